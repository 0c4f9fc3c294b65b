package prose

import "strings"

// Differ says whether two texts tell of different responses, by the providers that they name or the messages that they quote.
func Differ(a, b string) bool {
	if second := providerIn(b); second != "" {
		if first := providerIn(a); first != "" && first != second {
			return true
		}
	}
	first, second := quotedMessage(a), quotedMessage(b)
	return first != "" && second != "" && !strings.Contains(a, second) && !strings.Contains(b, first)
}

// providerNames are the words that name who served a model. OpenAI is known only by its host and its ids, since its client calls them all.
var providerNames = [...]struct{ word, provider string }{
	{"groq", "groq"}, {"gemini", "google"}, {"generativelanguage", "google"}, {"anthropic", "anthropic"}, {"cerebras", "cerebras"},
	{"organization org-", "openai"}, {"organization `org_", "groq"},
	{"api.openai.com", "openai"}, {"api.mistral.ai", "mistral"}, {"api.deepseek.com", "deepseek"},
}

// providerIn returns the provider that a text names first, or "". A router serves the models of any.
func providerIn(text string) (provider string) {
	text = strings.ToLower(text[:min(len(text), maxText)])
	if hasAny(text, "openrouter", "bedrock", "vertex") {
		return ""
	}
	first := len(text)
	for _, name := range &providerNames {
		before, after, found := strings.Cut(text, name.word)
		if found && len(before) < first && !isInName(before, after) && !isNextChoice(before) {
			first, provider = len(before), name.provider
		}
	}
	return provider
}

// isInName says whether a word between two texts is part of a logger's or a job's name, as in app.gemini and gemini_client.
func isInName(before, after string) bool {
	endsModule := strings.HasSuffix(before, ".") && !strings.HasPrefix(after, ".")
	return endsModule || strings.HasSuffix(before, "_") || strings.HasPrefix(after, "_")
}

// isNextChoice says whether the provider after a text is one that the program is about to try.
func isNextChoice(before string) bool {
	return strings.HasSuffix(before, "trying ") || strings.HasSuffix(before, " to ") && hasAny(before, "fall", "switch")
}

// messageStart is how much of a quoted message is compared. A logger may cut the rest.
const messageStart = 24

// quotedMessage returns the start of the message in a body that a text quotes, or "".
func quotedMessage(text string) string {
	_, rest, found := strings.Cut(text, `"message":`)
	if !found {
		_, rest, _ = strings.Cut(text, `'message':`)
	}
	rest = strings.TrimPrefix(rest, " ")
	if rest == "" || rest[0] != '"' && rest[0] != '\'' {
		return ""
	}
	rest = rest[1:min(len(rest), messageStart+1)]
	return rest[:strings.IndexAny(rest+`"`, `"'\`)]
}

// minLeadWords is how many plain words show that a line's start is a message, and not only a level and a logger.
const minLeadWords = 4

// SameLead says whether two lines have the same words up to the error that each quotes with the given status. Then one
// statement wrote both, however the errors differ.
func SameLead(a, b, status string) bool {
	lead := leadOf(a, status)
	if lead == "" || lead != leadOf(b, status) {
		return false
	}
	plain := 0
	for word := range strings.FieldsSeq(lead) {
		if strings.Trim(word, "abcdefghijklmnopqrstuvwxyz:,") == "" {
			plain++
		}
	}
	return plain >= minLeadWords
}

// leadOf returns what comes before a quoted error, without its digits, or "".
func leadOf(line, status string) string {
	end := len(line)
	for _, opening := range [...]string{": ", `="`, "="} {
		if at := strings.Index(line[:end], opening+status+" "); at >= 0 {
			end = at
		}
	}
	if end == len(line) {
		return ""
	}
	return strings.Map(func(c rune) rune {
		if c >= '0' && c <= '9' {
			return -1
		}
		return c
	}, line[:end])
}
