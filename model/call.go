// Package model turns API calls into the state of their keys: counts, limits, retries, findings and what-ifs.
//
// It is arithmetic on event time, with no clock, file or terminal. Give an [Engine] calls and metrics, and take a
// [Snapshot] whenever there is something to show.
package model

import (
	"strconv"
	"strings"
	"time"
	"unique"
)

// Instant is a time in Unix nanoseconds. Zero means unknown.
type Instant int64

// InstantOf converts t. The zero time gives zero.
func InstantOf(t time.Time) Instant {
	if t.IsZero() {
		return 0
	}
	return Instant(t.UnixNano())
}

// Time converts i, in UTC. Zero gives the zero time.
func (i Instant) Time() time.Time {
	if i == 0 {
		return time.Time{}
	}
	return time.Unix(0, int64(i)).UTC()
}

// Add returns i moved by d.
func (i Instant) Add(d time.Duration) Instant { return i + Instant(d) }

// Sub returns the time from earlier to i.
func (i Instant) Sub(earlier Instant) time.Duration { return time.Duration(i - earlier) }

// Unknown stands for a duration or a count that the input does not give.
const Unknown = -1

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
	ID          uint64 // request id

	Limits []Reading
	Cause  string // the limit that the reply itself blames, such as "secondary"

	Source string
	Line   int64
	Detail Detail // nil unless the parser was asked for it

	Status Status
	Class  Class
	Traits Traits
}

// NewCall returns a call of which nothing more is known. A Call must start so, or have all of these fields set.
func NewCall(at time.Time, who Caller, endpoint string, status Status) Call {
	return Call{
		Time: InstantOf(at), Duration: Unknown, Wait: Unknown, Caller: unique.Make(who), Endpoint: unique.Make(endpoint),
		Status: status, Class: status.Class(),
	}
}

// Start is when the request was sent, or Time when the duration is unknown.
func (c *Call) Start() Instant { return c.Time.Add(-max(c.Duration, 0)) }

// Method is the HTTP method, or empty.
func (c *Call) Method() string { return methodOf(c.Endpoint.Value()) }

func methodOf(endpoint string) string {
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

// A Caller says who made a call and whom it counts against.
type Caller struct {
	Key, Host, Job, Env string
	Provider            *Provider // nil when unknown
	Kind                KeyKind
	JobGuessed          bool // Job is only the source's name
}

// KeyKind says where a key's name came from.
type KeyKind uint8

// The kinds of key, weakest first.
const (
	ByHost KeyKind = iota
	ByAddress
	ByUser
	ByCredential
	ByName
)

func (k KeyKind) String() string {
	return [...]string{"host", "address", "user", "credential", "name"}[k]
}

// Status is an HTTP status. The values 1 to 5 stand for a status known only by class, and 0 for none.
type Status uint16

func (s Status) String() string {
	if s >= 1 && s <= 5 {
		return strconv.Itoa(int(s)) + "xx"
	}
	return strconv.Itoa(int(s))
}

// Class is the class that the status has when nothing else in the reply says more.
func (s Status) Class() Class {
	switch {
	case s == 0:
		return NoResponse
	case s/100 == 2, s == 304, s == 2:
		return OK
	case s == 429:
		return Throttled
	case s == 401:
		return Unauthorized
	case s == 403:
		return Forbidden
	case s == 503, s == 529:
		return Unavailable
	}
	return OtherClass
}

// Class is what a response means for rate limiting.
type Class uint8

// The classes. NoResponse is a request that timed out, which is counted apart from calls.
const (
	OK Class = iota
	Throttled
	Unauthorized
	Forbidden
	Unavailable
	OtherClass
	NoResponse
)

func (c Class) String() string {
	return [...]string{"ok", "throttled", "unauthorized", "forbidden", "unavailable", "other", "no_response"}[c]
}

// Traits is a set of facts about how a call was logged.
type Traits uint8

// The traits.
const (
	CoarseTime    Traits = 1 << iota // Time is good to a second at best
	CoarseWait                       // Wait came from a date, so it is good to a second
	HeadersLogged                    // a Retry-After would have been seen
	SecretLogged                     // the line held a raw credential
	SmallPage                        // the query asks for few items
	ProxyRefusal                     // from nginx's error log, whose access log has the same call
	AccessLog                        // from a server's access log
)

// Has reports whether any of the traits in some is set.
func (t Traits) Has(some Traits) bool { return t&some != 0 }

func (c *Call) failed() bool { return c.Class != OK && (c.Class != OtherClass || c.Status >= 400) }
