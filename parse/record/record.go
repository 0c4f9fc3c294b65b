// Package record holds what a line says, field by field, whatever its format.
package record

import (
	"slices"
	"strings"
	"time"

	"ratetop/parse/amount"
	"ratetop/parse/provider"
)

// A Field is one thing that a line can say.
type Field uint8

// The fields.
const (
	None      Field = iota
	Time            // when the response arrived
	Start           // when the request was sent
	Day             // the date, where Time is only a time of day
	OuterTime       // when a wrapper took the line
	Prefix          // text that may start with a timestamp
	Date            // the response header
	Status
	Code // a status only if the rest of the line is about HTTP
	Method
	URL // whole, or from the path on
	Query
	RequestLine // "GET /x HTTP/1.1"
	Host
	Duration
	Chosen // by --key-by
	Key
	Credential
	User
	Client
	Job
	Container
	Agent
	Logger
	Env
	RequestID
	Idempotency
	Message
	Error
	Body
	Matched   // the names of the refusals that a hook found in a reply
	LimitReq  // nginx's $limit_req_status
	LimitConn // and its $limit_conn_status
	Zone      // of a line of nginx's error log
	EnvoyFlags
	GRPCStatus  // beside an HTTP status
	Termination // HAProxy's state at the end of the request
	Writer      // the kind of Google Cloud resource that logged the line
	Event       // the line is one of ratetop's own events
	Sampled     // the line is a span

	Attempt  // which try the call is: from 1 in most logs, from 0 in some
	Retries  // how many tries came before it
	BodyHash // of the request

	Model
	Tokens
	InputTokens
	OutputTokens
	CacheTokens // written to a prompt cache; Anthropic gives them apart from the input's
	CachedInput // read from one; OpenTelemetry counts them in the input
	Points
	AskedPoints // what a query had to have available
	Cost        // points, money or anything else
	fields

	// These are kept in lists.
	Header
	Secret
	HeaderText // headers written as one string
)

// A Role is what a name in a log stands for.
type Role struct {
	Header    *provider.Kind
	Unit      time.Duration // of a Duration; 0 when the name does not say
	Field     Field
	Rank      uint8 // the highest wins a field
	Loose     bool  // the name means this even in running text
	InHeaders bool  // it is a response header, so the others are logged too
	Chosen    bool
}

const (
	outer  = 1 // the rank of all that a wrapper says
	placed = 200
	mapped = 250
)

// A Record is the fields of a line. Its strings point into the line until it is absorbed by another.
type Record struct {
	ranks         [fields]uint8
	values        [fields]string // stale where the rank is 0
	Unit          time.Duration
	Headers       []provider.Header
	Secrets       []string
	HeaderText    string
	HeadersLogged bool
	BadStatus     bool // a status was given as a number that is none
	AccessLog     bool
	UTC           bool          // times with no zone are in UTC
	startUnit     time.Duration // the unit that the name of Start implies
}

const maxListed = 64

const dateLength = 19 // of 2026-12-25T15:04:05

// Reset empties the record.
func (r *Record) Reset() {
	r.ranks, r.Headers, r.Secrets = [fields]uint8{}, r.Headers[:0], r.Secrets[:0]
	r.HeaderText, r.startUnit = "", 0
	r.HeadersLogged, r.BadStatus, r.AccessLog, r.UTC = false, false, false, false
}

// Has reports whether the line gave a field.
func (r *Record) Has(f Field) bool { return r.ranks[f] != 0 }

// TellsOfGate reports whether nginx or Envoy said what its limits did.
func (r *Record) TellsOfGate() bool {
	return r.ranks[LimitReq]|r.ranks[LimitConn]|r.ranks[EnvoyFlags] != 0
}

// Get returns a field, or "".
func (r *Record) Get(f Field) string {
	if r.ranks[f] == 0 {
		return ""
	}
	return r.values[f]
}

// Drop forgets a field.
func (r *Record) Drop(f Field) { r.ranks[f] = 0 }

// Put sets a field from its place in a format.
func (r *Record) Put(f Field, value string) {
	if !absent(value) {
		r.ranks[f], r.values[f] = placed, value
	}
}

// PutDuration is Put for a duration in a known unit.
func (r *Record) PutDuration(value string, unit time.Duration) {
	r.Set(&Role{Field: Duration, Rank: placed, Unit: unit}, value)
}

// OfferDuration is Offer for a duration that is written with its unit.
func (r *Record) OfferDuration(value string) {
	r.Set(&Role{Field: Duration, Rank: outer + 1}, value)
}

// Offer sets a field that the line has not given otherwise.
func (r *Record) Offer(f Field, value string) {
	if r.ranks[f] <= outer && !absent(value) {
		r.ranks[f], r.values[f] = outer+1, value
	}
}

func absent(value string) bool { return value == "" || mayBeAbsent[value[0]] && isPlaceholder(value) }

func isPlaceholder(value string) bool {
	switch value {
	case "-", "null", "None", "nil", "<nil>", "N/A", "undefined":
		return true
	}
	return false
}

var mayBeAbsent = [256]bool{'-': true, 'n': true, 'N': true, '<': true, 'u': true}

// Set takes a named value.
func (r *Record) Set(role *Role, value string) {
	if role.InHeaders {
		r.HeadersLogged = true
	}
	if absent(value) {
		return
	}
	if role.Chosen {
		r.Put(Chosen, value)
	}
	f, rank, unit := role.Field, role.Rank, role.Unit
	switch f {
	case None:
		return
	case Header, Secret, HeaderText:
		r.list(role, value)
		return
	case Credential:
		r.list(role, value)
	case Status, Code:
		if value == "200" {
			break
		}
		value = amount.Narrow(value)
		if _, ok := StatusOf(value); !ok {
			r.BadStatus = r.BadStatus || f == Status && (value[0]-'0' <= 9 || strings.ContainsAny(value[:1], "-#") || value == "NaN" || value == "Infinity")
			return
		}
	case Time:
		if len(value) < dateLength && isSpan(value) { // HAR, and many a hand-made log
			f, rank, unit = Duration, outer+1, 0
		}
	case Start:
		r.startUnit = max(r.startUnit, unit)
	case Day:
		if strings.HasSuffix(value, " GMT") {
			f = Date
		}
	case Tokens:
		if !role.Loose && !isFigure(value) {
			return // a bare "tokens" may hold anything
		}
	case Duration:
		if !amount.StartsWithDigit(value) && value[0] != 'P' {
			return
		}
		if len(value) >= dateLength && (value[2] == '/' || value[4] == '-') { // API Gateway's requestTime is a date
			f, rank = Start, outer+1
		}
	default:
	}
	if rank > r.ranks[f] {
		r.ranks[f], r.values[f] = rank, value
		if f == Duration {
			r.Unit = unit
		}
	}
}

func (r *Record) list(role *Role, value string) {
	switch {
	case role.Field == HeaderText:
		r.HeaderText = value
	case role.Field != Header:
		if len(r.Secrets) < maxListed && !slices.Contains(r.Secrets, value) {
			r.Secrets = append(r.Secrets, value)
		}
	case len(r.Headers) < maxListed:
		if h := (provider.Header{Kind: role.Header, Value: value}); len(r.Headers) == 0 || !slices.Contains(r.Headers, h) {
			r.Headers = append(r.Headers, h)
		}
	}
}

// isFigure says whether a value is meant as a number, even one that is negative or too large.
func isFigure(s string) bool {
	_, ok := amount.Number(s)
	return ok || strings.Trim(s, "-0123456789") == ""
}

// isSpan tells 17.161 or 12ms from a time.
func isSpan(s string) bool {
	whole := len(s) - len(strings.TrimLeft(s, "0123456789"))
	if whole == 5 && s[0] == '4' && len(s) > 5 && s[5] == '.' {
		return false // a spreadsheet's count of days
	}
	return whole > 0 && whole < 8 && !strings.ContainsAny(s, ":-/e") && strings.Count(s, ".") < 2
}
