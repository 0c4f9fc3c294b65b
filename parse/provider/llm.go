package provider

import (
	"cmp"
	"math"
	"regexp"
	"strings"
	"time"

	"ratetop/model/call"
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
	tryAgain     = regexp.MustCompile(`try again in ((?:[\d.]+(?:ms|h|m|s))+)\b`)

	periods = map[string]time.Duration{"min": time.Minute, "hour": time.Hour, "day": day}

	// figureless are the messages that name a limit and no more: Anthropic's older ones, and Azure's.
	figureless = [...]struct{ text, limit string }{
		{"tokens has exceeded your per-minute", "tokens"}, {"requests has exceeded your per-minute", "requests"},
		{"exceeded token rate limit", "tokens"}, {"exceeded call rate limit", "requests"},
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
		return nil
	}
	var counted, period, size, used, requested string
	if m := openAIRefusal.FindStringSubmatch(text); m != nil {
		counted, period, size, used, requested = m[1], m[2], m[3], m[4], m[5]
	} else if m := anthropicRefusal.FindStringSubmatch(text); m != nil && strings.Contains(text, "would exceed") {
		counted, period, size = m[2], m[3], strings.ReplaceAll(m[1], ",", "")
	} else {
		return nil
	}
	if used == "" && requested != "" {
		used = "0" // "Request too large" is judged against the whole limit, as if none of it were in use
	}
	l := limitNames[strings.ReplaceAll(counted, " ", "")]
	l.Capacity, _ = Number(size)
	l.Window = periods[period]
	if l.Window != time.Minute {
		l.Name = keep(l.Name + "-per-" + period)
	}
	if stated := r.stated(&l); stated != nil {
		l.Name = stated.Name
	} else if use, ok := Number(used); ok {
		r.add(call.Reading{Limit: l, Used: use, Reset: duration(use/l.Capacity, l.Window)})
	}
	r.refused, r.cause = true, l.Name
	asked := &Asked{Limit: l.Name}
	if l.Unit == call.InTokens {
		asked.Tokens, _ = Number(requested)
	}
	if m := refusedModel.FindStringSubmatch(text); m != nil {
		asked.Model = cmp.Or(m[1], m[2])
	}
	if m := tryAgain.FindStringSubmatch(text); m != nil {
		if d, err := time.ParseDuration(m[1]); err == nil {
			r.wait(inBody, duration(float64(d), 1))
		}
	}
	return asked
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

// IsLLMPath says whether a path is one that OpenAI, Anthropic and the hosts that copy them serve models on.
func IsLLMPath(path string) bool {
	for _, end := range [...]string{"/chat/completions", "/v1/completions", "/v1/embeddings", "/v1/responses", "/v1/messages"} {
		if strings.HasSuffix(path, end) {
			return true
		}
	}
	return false
}
