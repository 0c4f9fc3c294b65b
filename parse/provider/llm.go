package provider

import (
	"cmp"
	"math"
	"regexp"
	"strings"
	"time"

	"ratetop/model/call"
	"ratetop/parse/amount"
)

const day = 24 * time.Hour

// Steady says whether a limit is one of an LLM API's, which refill steadily.
func Steady(l *call.Limit) bool {
	return l.Algorithm == call.LeakyBucket && (l.Unit == call.InTokens || l.Name == "requests")
}

// refillWindow is how long a steady limit takes from empty to whole, or 0 when a reading does not show it. The reset
// is the time that the part in use takes. Use is rounded to a whole number, so a small one shows little.
func refillWindow(l *call.Reading, reset string) time.Duration {
	if strings.Contains(reset, ":") { // Anthropic's date, which depends on two clocks; its limits are all by the minute
		return time.Minute
	}
	if l.Used < 1 || l.Reset <= 0 {
		return 0
	}
	share, seconds := l.Used/l.Capacity, l.Reset.Seconds()
	switch whole := seconds / share; {
	case math.Abs(seconds-share*day.Seconds()) < 0.002:
		return day
	case seconds <= 1.05*(l.Used+1)/l.Capacity*time.Minute.Seconds():
		return time.Minute
	case l.Reset < 2*time.Minute && (l.Reset <= time.Minute+time.Second || whole < 20*time.Minute.Seconds()):
		return 0
	case whole > 6*time.Hour.Seconds():
		return day
	case whole > 20*time.Minute.Seconds():
		return time.Hour
	}
	return 0
}

// Asked is what a refusal's message says of the request.
type Asked struct {
	Model  string
	Limit  string  // the name of the limit that refused it
	Tokens float64 // of the kind that the limit counts; 0 when it does not say
}

var (
	// OpenAI and Groq: "on tokens per min (TPM): Limit 30000, Used 21000, Requested 14000".
	openAIRefusal = regexp.MustCompile(` on ((?:input |output )?tokens|requests) per (min|hour|day)\w*(?: \(\w+\))?[:.]` +
		`(?: Limit:? (\d+)(?:, Used (\d+))?(?:, Requested ~?(\d+))?)?`)
	// Anthropic: "rate limit of 20,000 input tokens per minute".
	anthropicRefusal = regexp.MustCompile(` of ([\d,]+) ((?:input |output )?tokens|requests) per (min|hour|day)`)

	refusedModel = regexp.MustCompile("(?:limit reached|too large) for (?:model )?`?([\\w.:/@-]+)`? (?:in |on |\\(for )|\\bmodel: ([\\w.:/@-]+)\\)")
	// Gemini: "limit: 20, model: gemini-2.5-flash", or the same among a quota's dimensions.
	geminiModel = regexp.MustCompile(`\bmodel[\\"']*: [\\"']*(gem[\w.-]*\w)`)
	// LiteLLM's proxy lists each of its limits: "current rpm: 2, rpm limit: 30, current tpm: 9100, tpm limit: 8000".
	currentUse = regexp.MustCompile(`current ([rt]pm): (\d+), [rt]pm limit: (\d+)`)

	periods = map[string]time.Duration{"min": time.Minute, "hour": time.Hour, "day": day}

	// figureless are the messages that name a limit and no more: Anthropic's older ones, and Azure's.
	figureless = [...]struct{ text, limit string }{
		{"tokens has exceeded your per-minute", "tokens"}, {"requests has exceeded your per-minute", "requests"},
		{"exceeded token rate limit", "tokens"}, {"exceeded call rate limit", "requests"},
		{"exceeded the token rate limit", "tokens"}, {"exceeded the call rate limit", "requests"},
	}
)

// llmRefusal reads the message with which an LLM API refuses a call. It comes after the headers, which rank above it.
func (r *reader) llmRefusal(text string) *Asked {
	text = text[:min(len(text), maxText)]
	if !strings.Contains(text, "tokens per ") && !strings.Contains(text, "requests per ") {
		for _, f := range figureless {
			if strings.Contains(text, f.text) {
				r.cause = f.limit
			}
		}
		r.listedLimits(text)
		return geminiRefusal(text)
	}
	var counted, period, size, used, requested string
	if m := openAIRefusal.FindStringSubmatch(text); m != nil {
		counted, period, size, used, requested = m[1], m[2], m[3], m[4], m[5]
	} else if m := anthropicRefusal.FindStringSubmatch(text); m != nil && strings.Contains(text, "would exceed") {
		counted, period, size = m[2], m[3], m[1]
	} else {
		return geminiRefusal(text)
	}
	if used == "" && requested != "" {
		used = "0" // "Request too large" is judged against the whole limit, as if none of it were in use
	}
	l := limitNames[strings.ReplaceAll(counted, " ", "")]
	l.Capacity, _ = amount.Number(size)
	l.Window = periods[period]
	l.Name = nameFor(l.Name, period)
	if stated := r.stated(&l); stated != nil {
		l.Name = stated.Name
	} else if use, ok := amount.Plain(used); ok {
		r.add(call.Reading{Limit: l, Used: use, Reset: duration(use/l.Capacity, l.Window)})
	}
	r.refused, r.cause = true, l.Name
	asked := &Asked{Limit: l.Name}
	if l.Unit == call.InTokens {
		asked.Tokens, _ = amount.Plain(requested)
	}
	if m := refusedModel.FindStringSubmatch(text); m != nil {
		asked.Model = cmp.Or(m[1], m[2])
	}
	_, advice, _ := strings.Cut(text, "try again in ")
	if d, length := amount.LeadingSpan(advice); length > 0 {
		r.wait(inBody, d)
	}
	return asked
}

// geminiRefusal returns the model whose quota Gemini's message names, or nil.
func geminiRefusal(text string) *Asked {
	if strings.Contains(text, "generativelanguage") {
		if m := geminiModel.FindStringSubmatch(text); m != nil {
			return &Asked{Model: m[1]}
		}
	}
	return nil
}

// listedLimits reads the limits that a proxy's refusal lists with their use, and blames one that is spent.
func (r *reader) listedLimits(text string) {
	if !strings.Contains(text, "pm limit: ") {
		return
	}
	for _, m := range currentUse.FindAllStringSubmatch(text, 2) {
		next := call.Reading{Limit: limitNames["requests"], Reset: call.Unknown}
		if m[1] == "tpm" {
			next.Limit = limitNames["tokens"]
		}
		next.Window = time.Minute
		next.Used, _ = amount.Plain(m[2])
		next.Capacity, _ = amount.Plain(m[3])
		r.add(next)
		if next.Capacity > 0 && next.Used >= next.Capacity {
			r.cause = next.Name
		}
	}
}

// stated finds the reply's own reading of a limit that its message names: by name and size, by size, or by name.
func (r *reader) stated(l *call.Limit) (best *call.Reading) {
	for i := r.first; i < len(r.readings); i++ {
		have := &r.readings[i]
		named, sized := have.Name == l.Name, have.Capacity == l.Capacity && have.Unit == l.Unit
		if named && sized {
			return have
		}
		if sized || named && best == nil {
			best = have
		}
	}
	return best
}

// ModelIn returns the model that a path names: Gemini's, Azure's deployment, or Bedrock's.
func ModelIn(path string) string {
	if _, rest, ok := strings.Cut(path, "/openai/deployments/"); ok {
		name, _, _ := strings.Cut(rest, "/")
		return name
	}
	if _, rest, ok := strings.Cut(path, "/models/"); ok {
		switch name, action, _ := strings.Cut(rest, ":"); action {
		case "generateContent", "streamGenerateContent", "embedContent", "batchEmbedContents", "rawPredict", "streamRawPredict":
			return name
		}
	}
	if rest, ok := strings.CutPrefix(path, "/model/"); ok {
		if name, action, _ := strings.Cut(rest, "/"); strings.HasPrefix(action, "invoke") || strings.HasPrefix(action, "converse") {
			return strings.ReplaceAll(name, "%3A", ":")
		}
	}
	return ""
}

// ModelSpanPath starts the path that stands in for the URL of a gen_ai span, which has none.
const ModelSpanPath = "/gen_ai/"

// IsLLMPath says whether a path is one that OpenAI, Anthropic and the hosts that copy them serve models on.
func IsLLMPath(path string) bool {
	for _, end := range [...]string{"/chat/completions", "/v1/completions", "/v1/embeddings", "/v1/responses", "/v1/messages"} {
		if strings.HasSuffix(path, end) {
			return true
		}
	}
	return strings.HasPrefix(path, ModelSpanPath)
}
