package parse

import (
	"cmp"
	"encoding/json"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unique"

	"ratetop/internal/human"
	"ratetop/model"
	"ratetop/parse/internal/names"
	"ratetop/parse/internal/provider"
	"ratetop/parse/internal/record"
)

// eventFormat is the version of the events format. Saved events must open in every later release, so fields may be
// added, but none may change its meaning.
const eventFormat = 1

// event is one line of `ratetop events`.
type event struct {
	Time      time.Time    `json:"time,omitzero"`
	Source    string       `json:"source"`
	Line      int64        `json:"line"`
	Job       string       `json:"job,omitempty"`
	Key       string       `json:"key"`
	Host      string       `json:"host,omitempty"`
	Method    string       `json:"method,omitempty"`
	Endpoint  string       `json:"endpoint,omitempty"`
	Status    eventStatus  `json:"status,omitempty"`
	Class     string       `json:"class"`
	Duration  *float64     `json:"duration_ms,omitempty"`
	Wait      *float64     `json:"retry_after_s,omitempty"`
	RequestID string       `json:"request_id,omitempty"`
	Limits    []eventLimit `json:"limits,omitempty"`

	URL             string    `json:"url,omitempty"`
	Env             string    `json:"env,omitempty"`
	Provider        string    `json:"provider,omitempty"`
	KeyKind         string    `json:"key_kind"`
	JobGuessed      bool      `json:"job_guessed,omitempty"`
	Cause           string    `json:"cause,omitempty"`
	ServerDate      time.Time `json:"server_date,omitzero"`
	RequestHash     string    `json:"request_hash,omitempty"`
	IdempotencyHash string    `json:"idempotency_hash,omitempty"`
	Traits          []string  `json:"traits,omitempty"`
	Format          int       `json:"ratetop"`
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

// eventStatus is a number, or a string such as "4xx" when only the class is known.
type eventStatus model.Status

func (s eventStatus) MarshalJSON() ([]byte, error) {
	if s < 100 {
		return json.Marshal(model.Status(s).String())
	}
	return json.Marshal(uint16(s))
}

func (s *eventStatus) UnmarshalJSON(text []byte) error {
	n, err := strconv.ParseUint(strings.Trim(string(text), `"x`), 10, 10)
	*s = eventStatus(n)
	return err
}

// traitNames are in the order of the bits of model.Traits.
var traitNames = []string{"coarse_time", "coarse_wait", "headers_logged", "secret_logged", "small_page", "proxy_refusal", "access_log"}

// WriteEvents writes each call as one line of JSON. Read back as a log, the lines give the same figures.
func WriteEvents(w io.Writer, calls []model.Call) error {
	out := json.NewEncoder(w)
	out.SetEscapeHTML(false)
	for i := range calls {
		if err := out.Encode(eventOf(&calls[i])); err != nil {
			return err
		}
	}
	return nil
}

func eventOf(c *model.Call) *event {
	who := c.Caller.Value()
	e := &event{
		Time: c.Time.Time(), Source: c.Source, Line: c.Line, Job: who.Job, Key: who.Key, Host: who.Host,
		Method: c.Method(), Endpoint: c.Endpoint.Value(), Status: eventStatus(c.Status), Class: c.Class.String(),
		Duration: in(c.Duration, time.Millisecond), Wait: in(c.Wait, time.Second),
		Env: who.Env, KeyKind: who.Kind.String(), JobGuessed: who.JobGuessed, Cause: c.Cause, ServerDate: c.Date.Time(),
		RequestHash: hex(c.Request), IdempotencyHash: hex(c.Idempotency), Format: eventFormat,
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
	for bit, name := range traitNames {
		if c.Traits.Has(1 << bit) {
			e.Traits = append(e.Traits, name)
		}
	}
	return e
}

func in(d, unit time.Duration) *float64 {
	if d < 0 {
		return nil
	}
	return new(float64(d) / float64(unit))
}

func from(n *float64, unit time.Duration) time.Duration {
	if n == nil || *n < 0 || *n*float64(unit) > 1e17 {
		return model.Unknown
	}
	return time.Duration(math.Round(*n * float64(unit)))
}

func hex(hash uint64) string {
	if hash == 0 {
		return ""
	}
	return strconv.FormatUint(hash, 16)
}

// named finds the constant, up to last, that prints as name. It gives the zero value for any other name.
func named[E interface {
	~uint8
	String() string
}](name string, last E) E {
	for e := range last + 1 {
		if e.String() == name {
			return e
		}
	}
	return 0
}

func (w *Worker) takeEvent(text string) {
	b := w.block
	var e event
	if err := json.Unmarshal([]byte(text), &e); err != nil || e.Format != eventFormat || e.Time.Year() > 2200 {
		b.problem(w.line, "broken event, or one from a later ratetop")
		return
	}
	who := model.Caller{
		Key: names.Tidy(e.Key), Host: names.Host(e.Host), Job: names.Tidy(cmp.Or(w.origin.Job, e.Job)), Env: names.Tidy(e.Env),
		Kind: named(e.KeyKind, model.ByName), JobGuessed: e.JobGuessed && w.origin.Job == "",
	}
	if w.parser.opts.KeyBy == "host" && who.Host != "" {
		who.Key, who.Kind = who.Host, model.ByHost
	}
	who.Key = cmp.Or(w.parser.opts.KeyNames[who.Key], who.Key)
	if p := cmp.Or(w.parser.namer.Providers.Named(e.Provider), w.parser.namer.Profile); p != nil {
		who.Provider = &p.Provider
	}
	c := model.Call{
		Time: max(model.InstantOf(e.Time), 0), Duration: from(e.Duration, time.Millisecond), Wait: from(e.Wait, time.Second),
		Date: max(model.InstantOf(e.ServerDate), 0), Caller: unique.Make(who), Endpoint: unique.Make(names.Tidy(e.Endpoint)),
		Cause: names.Tidy(e.Cause), Source: w.origin.Name, Line: w.line, Status: model.Status(e.Status), Class: named(e.Class, model.NoResponse),
		ID: hashOfID(e.RequestID),
	}
	c.Request, _ = strconv.ParseUint(e.RequestHash, 16, 64)
	c.Idempotency, _ = strconv.ParseUint(e.IdempotencyHash, 16, 64)
	for bit, name := range traitNames {
		if slices.Contains(e.Traits, name) {
			c.Traits |= 1 << bit
		}
	}
	var r record.Record
	for _, l := range e.Limits {
		if l.Limit > 0 && l.Used >= 0 {
			c.Limits = append(c.Limits, model.Reading{Used: l.Used, Reset: from(l.Reset, time.Second), Limit: model.Limit{
				Name: names.Tidy(l.Name), Capacity: l.Limit, Window: max(from(&l.Window, time.Second), 0),
				Algorithm: named(l.Algorithm, model.LeakyBucket), Unit: named(l.Unit, model.Points), Scope: named(l.Scope, model.PerAddress),
			}})
			r.Headers = append(r.Headers, provider.Header{Kind: &provider.Kind{Name: names.Tidy(l.Name)}, Value: human.Number(l.Used) + "/" + human.Number(l.Limit)})
		}
	}
	if w.parser.opts.Detail {
		r.Put(record.URL, e.URL)
		r.Put(record.RequestID, e.RequestID)
		t := targetOf(&r)
		c.Detail = newDetail(&r, text, &t)
	}
	b.countFormat("events", 1)
	b.countFields(&c, who.Kind > model.ByAddress, !who.JobGuessed, false)
	b.calls, b.notes = append(b.calls, c), append(b.notes, callNote{unitless: -1})
}
