package parse

import (
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/segmentio/encoding/json"

	"ratetop/model/call"
)

// eventFormat is the version of the events format. Saved events must open in every later release, so fields may be
// added, but none may change its meaning.
const eventFormat = 1

// event is one line of `ratetop events`.
type event struct {
	Time      *time.Time    `json:"time,omitempty"`
	Source    string        `json:"source"`
	Line      int64         `json:"line"`
	Job       string        `json:"job,omitempty"`
	Key       string        `json:"key"`
	Host      string        `json:"host,omitempty"`
	Method    string        `json:"method,omitempty"`
	Endpoint  string        `json:"endpoint,omitempty"`
	Status    eventStatus   `json:"status,omitempty"`
	Class     string        `json:"class"`
	Duration  *float64      `json:"duration_ms,omitempty"`
	Wait      *float64      `json:"retry_after_s,omitempty"`
	RequestID string        `json:"request_id,omitempty"`
	Limits    []eventLimit  `json:"limits,omitempty"`
	Unsized   *eventUnsized `json:"spent_limit,omitempty"`

	Model        string   `json:"model,omitempty"`
	Tokens       *float64 `json:"tokens,omitempty"`
	InputTokens  *float64 `json:"input_tokens,omitempty"`
	OutputTokens *float64 `json:"output_tokens,omitempty"`
	Points       *float64 `json:"points,omitempty"`
	Attempt      uint8    `json:"attempt,omitempty"`

	URL             string     `json:"url,omitempty"`
	Env             string     `json:"env,omitempty"`
	Address         string     `json:"address,omitempty"`
	Gate            *eventGate `json:"gate,omitempty"`
	Provider        string     `json:"provider,omitempty"`
	KeyKind         string     `json:"key_kind"`
	JobGuessed      bool       `json:"job_guessed,omitempty"`
	Cause           string     `json:"cause,omitempty"`
	ServerDate      *time.Time `json:"server_date,omitempty"`
	RequestHash     string     `json:"request_hash,omitempty"`
	IdempotencyHash string     `json:"idempotency_hash,omitempty"`
	FirstTry        uint32     `json:"first_try,omitempty"`
	Traits          []string   `json:"traits,omitempty"`
	Format          int        `json:"ratetop"`
}

type eventLimit struct {
	Name      string   `json:"name"`
	Limit     float64  `json:"limit"`
	Used      float64  `json:"used"`
	Reset     *float64 `json:"reset_s,omitempty"`
	Window    float64  `json:"window_s,omitempty"`
	Algorithm string   `json:"algorithm"`
	Unit      string   `json:"unit"`
	Scope     string   `json:"scope"`
}

type eventUnsized struct {
	Name  string   `json:"name"`
	Reset *float64 `json:"reset_s,omitempty"`
}

type eventGate struct {
	RefusedBy   string `json:"refused_by,omitempty"`
	DelayedBy   string `json:"delayed_by,omitempty"`
	WouldRefuse string `json:"would_refuse,omitempty"`
}

// eventStatus is a number, or a string such as "4xx" when only the class is known.
type eventStatus call.Status

func (s eventStatus) MarshalJSON() ([]byte, error) {
	if s < 100 {
		return strconv.AppendQuote(nil, call.Status(s).String()), nil
	}
	return strconv.AppendUint(nil, uint64(s), 10), nil
}

func (s *eventStatus) UnmarshalJSON(text []byte) error {
	n, err := strconv.ParseUint(strings.Trim(string(text), `"x`), 10, 10)
	*s = eventStatus(n)
	return err
}

// traitNames are in the order of the bits of call.Traits.
var traitNames = []string{"coarse_time", "coarse_wait", "headers_logged", "secret_logged", "small_page", "proxy_refusal", "access_log", "sampled"}

// WriteEvents writes each call as one line of JSON. Read back as a log, the lines give the same figures.
func WriteEvents(w io.Writer, calls []call.Call) error {
	write := EventWriter(w)
	for i := range calls {
		if err := write(&calls[i]); err != nil {
			return err
		}
	}
	return nil
}

// EventWriter is WriteEvents for one call at a time.
func EventWriter(w io.Writer) func(*call.Call) error {
	out := json.NewEncoder(w) // three times as fast as the standard one
	out.SetEscapeHTML(false)
	var e event
	return func(c *call.Call) error {
		e.set(c)
		return out.Encode(&e)
	}
}

// set makes the event that of a call, in the memory of the one before.
func (e *event) set(c *call.Call) {
	who := c.Caller.Value()
	*e = event{
		Limits: e.Limits[:0], Traits: e.Traits[:0],
		Time: timeOrNil(c.Time), Source: c.Source, Line: c.Line, Job: who.Job, Key: who.Key, Host: who.Host,
		Method: c.Method(), Endpoint: c.Endpoint.Value(), Status: eventStatus(c.Status), Class: c.Class.String(),
		Duration: in(c.Duration, time.Millisecond), Wait: in(c.Wait, time.Second),
		Address: who.Address, Gate: (*eventGate)(c.Gate),
		Env: who.Env, KeyKind: who.Kind.String(), JobGuessed: who.JobGuessed, Cause: c.Cause, ServerDate: timeOrNil(c.Date),
		RequestHash: hex(c.Request), IdempotencyHash: hex(c.Idempotency), FirstTry: c.FirstTry, Attempt: c.Attempt, Format: eventFormat,
	}
	if cost := c.Cost; cost != nil {
		e.Model, e.Tokens, e.Points = cost.Model, known(cost.Tokens), known(cost.Points)
		e.InputTokens, e.OutputTokens = known(cost.Input), known(cost.Output)
	}
	if who.Provider != nil {
		e.Provider = who.Provider.Name
	}
	if c.Detail != nil {
		e.URL, e.RequestID = c.Detail.URL(), c.Detail.RequestID()
	}
	for _, l := range c.Limits {
		e.Limits = append(e.Limits, eventLimit{
			l.Name, l.Capacity, l.Used, in(l.Reset, time.Second), l.Window.Seconds(), l.Algorithm.String(), l.Unit.String(), l.Scope.String(),
		})
	}
	if u := c.Unsized; u != nil {
		e.Unsized = &eventUnsized{u.Name, in(u.Reset, time.Second)}
	}
	for bit, name := range traitNames {
		if c.Traits.Has(1 << bit) {
			e.Traits = append(e.Traits, name)
		}
	}
}

func timeOrNil(at call.Instant) *time.Time {
	if at == 0 {
		return nil
	}
	return new(at.Time())
}

func instantOrZero(t *time.Time) call.Instant {
	if t == nil {
		return 0
	}
	return max(call.InstantOf(*t), 0)
}

func in(d, unit time.Duration) *float64 {
	if d < 0 {
		return nil
	}
	return new(float64(d) / float64(unit))
}

func known(n float64) *float64 {
	if n < 0 {
		return nil
	}
	return &n
}

func hex(hash uint64) string {
	if hash == 0 {
		return ""
	}
	return strconv.FormatUint(hash, 16)
}
