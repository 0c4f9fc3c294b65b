package call

import (
	"slices"
	"strings"
	"time"
)

// An Ordered is a call at its turn in time order.
type Ordered struct {
	Call     *Call
	Endpoint *Endpoint
	Number   int64 // its place among all calls
	Calls    int64 // more than 1 for a counter's rise, and 0 for a gauge
	At       Instant
	Start    Instant
	Origin   Origin
	Counted  bool // it is within the span that was asked for; earlier calls only warm up the estimates
	InOrder  bool // it has a time, and its key has had no later call
	Timely   bool // it is InOrder and from a log, so the gaps between calls mean something
}

// untimedBlur is how long a call of unknown duration is taken to last at most.
const untimedBlur = 500 * time.Millisecond

// Blur is how far the call's start may be from the truth.
func (c *Ordered) Blur() time.Duration {
	switch {
	case c.Call.Traits.Has(CoarseTime):
		return time.Second
	case c.Call.Duration < 0:
		return untimedBlur
	}
	return 0
}

// Request is a hash of the call's method and URL, or 0 when the log has no path.
func (c *Ordered) Request() uint64 {
	if c.Call.Request == 0 {
		return 0
	}
	return c.Call.Request ^ c.Endpoint.methodHash
}

// SmallFetch says whether the call fetches one item or a small page, which a batch could do with others.
func (c *Ordered) SmallFetch() bool {
	return c.Endpoint.fetchesOne || c.Endpoint.fetches && c.Call.Traits.Has(SmallPage)
}

// An Endpoint is a method and a path, with what their text tells.
type Endpoint struct {
	Name, Method string
	Number       int // its place among an engine's endpoints
	Write        bool
	Item         bool // the path has an id in it

	fetches, fetchesOne, prompt bool
	methodHash                  uint64
}

// NewEndpoint reads a name such as "GET /orders/{id}".
func NewEndpoint(name string) Endpoint {
	p := Endpoint{Name: name, Method: MethodOf(name), Item: strings.Contains(name, "{")}
	for _, b := range []byte(p.Method) {
		p.methodHash = p.methodHash*31 + uint64(b)
	}
	p.Write = slices.Contains([]string{"POST", "PUT", "PATCH", "DELETE"}, p.Method)
	p.fetches = strings.HasPrefix(name, "GET /")
	p.fetchesOne = p.fetches && strings.HasSuffix(name, "}")
	p.prompt = slices.ContainsFunc(promptPaths, func(end string) bool { return strings.HasSuffix(name, end) })
	return p
}

// Clone copies a call with its readings, which would otherwise keep those of its whole block in memory.
func (c *Call) Clone() *Call {
	copied := *c
	copied.Limits = slices.Clone(c.Limits)
	return &copied
}

// promptPaths are the ends of paths that only ask an LLM for an answer.
var promptPaths = []string{"/completions", "/embeddings", "/v1/responses", ":generateContent", ":streamGenerateContent"}

// AsksModel says whether the call goes to an LLM.
func (c *Ordered) AsksModel() bool {
	return c.Endpoint.prompt || ModelOf(c.Call) != "" || c.Call.Caller.Value().Host == "api.anthropic.com"
}
