// Package call holds the values that everything else works on: a call, its caller, a limit and a reading.
package call

import (
	"strings"
	"time"
	"unique"
)

// A Call is one HTTP response, however many lines mention it. It holds no credential.
type Call struct {
	Time     Instant       // when the response arrived
	Duration time.Duration // or Unknown
	Wait     time.Duration // Retry-After or the provider's equivalent, or Unknown
	Date     Instant       // the Date header, unless Time was taken from it

	Caller   unique.Handle[Caller]
	Endpoint unique.Handle[string] // "GET /orders/{id}"; empty when the log has no path

	// Hashes, zero where the log lacks the value.
	Request     uint64 // path and query
	Idempotency uint64
	ID          uint64 // request id; see SequentialIDs
	LineHash    uint64 // the text of its line, where logs are compared to find copies

	Cost   *Cost // nil when the log gives no model and no cost
	Limits []Reading
	Cause  string // the limit that the reply itself blames, such as "secondary"
	// Unsized is a limit that a refusal shows to be spent without stating its size, or nil. It has only a Name and a Reset.
	Unsized *Reading
	Gate    *Gate // nil unless a gateway logged what its limits did

	Source string
	Line   int64
	Detail Detail // nil unless the parser was asked for it

	FirstTry uint32 // the same in every try of one request, where the log links them; else 0

	Status  Status
	Class   Class
	Traits  Traits
	Attempt uint8 // which try of its request the log says that it is, from 1; 0 when it does not say
}

// NewCall returns a call of which nothing more is known. A Call must start so, or have all of these fields set.
func NewCall(at time.Time, who Caller, endpoint string, status Status) Call {
	return Call{
		Time: InstantOf(at), Duration: Unknown, Wait: Unknown, Caller: unique.Make(who), Endpoint: unique.Make(endpoint),
		Status: status, Class: status.Class(),
	}
}

// SequentialIDs reports whether two request ids differ only in their last two characters, as a counter's do.
func SequentialIDs(a, b uint64) bool { return a != b && a>>16 == b>>16 }

// Start is when the request was sent, or Time when the duration is unknown.
func (c *Call) Start() Instant { return c.Time.Add(-max(c.Duration, 0)) }

// Method is the HTTP method, or empty.
func (c *Call) Method() string { return MethodOf(c.Endpoint.Value()) }

// MethodOf is the method of an endpoint, or empty.
func MethodOf(endpoint string) string {
	if method, _, ok := strings.Cut(endpoint, " /"); ok {
		return method
	}
	return ""
}

// Detail is the text behind a call, with credentials replaced and control characters removed.
type Detail interface {
	Text() string // the source line
	URL() string
	RequestID() string
	Headers() []Header // the limit headers
}

// A Header is one response header as it was logged.
type Header struct{ Name, Value string }

// Traits is a set of facts about how a call was logged.
type Traits uint8

// The traits.
const (
	CoarseTime    Traits = 1 << iota // Time is good to a second at best
	CoarseWait                       // Wait came from a date, so it is good to a second
	HeadersLogged                    // a Retry-After would have been seen
	SecretLogged                     // the line held a raw credential
	SmallPage                        // the query asks for few items
	ProxyRefusal                     // from nginx's error log, whose access log has the same call; only a refusal has a status
	AccessLog                        // from a server's access log
	Sampled                          // from a span, so other calls may have been left out
)

// Has reports whether any of the traits in some is set.
func (t Traits) Has(some Traits) bool { return t&some != 0 }

// Failed says whether a call was refused, timed out or got an error.
func Failed(c *Call) bool { return c.Class != OK && (c.Class != OtherClass || c.Status >= 400) }
