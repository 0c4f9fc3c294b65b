package provider

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/valyala/fastjson"

	"ratetop/model/call"
	"ratetop/parse/view"
)

// A Reply is what was logged of a response.
type Reply struct {
	Profile *Profile // nil when unknown
	Headers []Header
	Text    string // the body or error message
	Refusal string // the limit that a proxy's own log blames, if it says that it refused the call
	GraphQL GraphQLRefusal

	// Interpret sets these.
	Asked  *Asked // nil unless the text is an LLM API's refusal
	Steady bool   // some reading is of a limit that refills steadily
}

// An Interpreter reads replies. One goroutine uses it.
type Interpreter struct {
	Set        *Set
	reader     reader
	lower      []byte
	json       fastjson.Parser
	lastSearch markerSearch
	cache      *replyCache // made for the first reply that it could hold
}

// slabSize is how many readings are allocated at once.
const slabSize = 128

var cafe24Fill = regexp.MustCompile(`occur\. \((\d+/\d+)\)`)

// Interpret sets the call's Class, Wait, Limits and Cause, given its Status, Time and Date.
func (in *Interpreter) Interpret(c *call.Call, reply *Reply) {
	switch {
	case reply.Text != "" || reply.Refusal != "" || reply.GraphQL != NotRefused:
		in.interpret(c, reply)
	case c.Status < 400 && len(reply.Headers) == 0: // most replies
		c.Class, c.Wait = c.Status.Class(), call.Unknown
	default:
		in.interpretCached(c, reply)
	}
}

func (in *Interpreter) interpret(c *call.Call, reply *Reply) {
	r := &in.reader
	if cap(r.readings)-len(r.readings) < maxReadings {
		r.readings = make([]call.Reading, 0, slabSize)
	}
	r.now, r.first, r.groups = c.Time, len(r.readings), r.groups[:0]
	r.waits = [...]time.Duration{call.Unknown, call.Unknown, call.Unknown}
	r.dated, r.usedNow, r.refused, r.cause, r.unsized.Name = false, false, false, "", ""
	if c.Date != 0 {
		r.now = c.Date // so that a wrong clock does not distort a wait
	}
	for _, h := range reply.Headers {
		h.read(r, h.Kind, h.Value)
	}
	r.placeStated(reply.Profile)
	for i := range r.groups {
		r.resolve(&r.groups[i])
	}
	if (c.Status == 429 || c.Status == 4) && len(r.readings) == r.first && strings.Contains(reply.Text, "occur. (") {
		if m := cafe24Fill.FindStringSubmatch(reply.Text); m != nil {
			r.cafe24Bucket(callLimit, m[1])
		}
	}

	if c.Status == 429 || c.Status == 413 || c.Status == 4 {
		reply.Asked = r.llmRefusal(reply.Text)
		r.datedWait(reply.Text)
	}

	c.Limits = nil
	if n := len(r.readings); n > r.first {
		c.Limits = r.readings[r.first:n:n]
	}
	for i := range c.Limits {
		l := &c.Limits[i]
		if l.Name == "" {
			l.Name = "requests"
		}
		reply.Steady = reply.Steady || Steady(&l.Limit)
		if reply.Profile != nil {
			l.Scope = reply.Profile.Scope
		}
	}
	c.Wait, c.Cause, c.Class = call.Unknown, "", c.Status.Class()
	for priority, wait := range &r.waits {
		if wait >= 0 {
			c.Wait = wait
			if priority == inHeader && r.dated {
				c.Traits |= call.CoarseWait
			}
			break
		}
	}
	if c.Status >= 400 || reply.Text != "" || reply.Refusal != "" || reply.GraphQL != NotRefused {
		in.classify(c, reply)
	}
	if c.Class == call.Throttled && r.unsized.Name != "" {
		c.Unsized = new(r.unsized)
	}
}

func (in *Interpreter) classify(c *call.Call, reply *Reply) {
	r := &in.reader
	spent := r.unsized.Name != "" || slices.ContainsFunc(c.Limits, func(l call.Reading) bool {
		return (l.Algorithm == call.FixedWindow || Steady(&l.Limit)) && l.Used >= l.Capacity
	})
	switch m := in.marker(c.Status, reply); {
	case reply.Refusal != "":
		c.Class, r.cause = call.Throttled, reply.Refusal
	case reply.GraphQL == SecondaryRefusal:
		c.Class, c.Cause = call.Throttled, "secondary"
	case reply.GraphQL == PrimaryRefusal:
		c.Class = call.Throttled
	case m != nil && m.Benign:
		c.Class = call.OtherClass
	case m != nil && m.Overloaded:
		c.Class = call.Unavailable
	case m != nil:
		c.Class, c.Cause = call.Throttled, m.Cause
	case r.refused && c.Status >= 400, c.Status == 403 && spent, (c.Status == 403 || c.Status == 418) && c.Wait >= 0:
		c.Class = call.Throttled
	}
	if c.Class == call.Throttled && r.cause != "" {
		c.Cause = keep(r.cause)
	}
}

// A markerSearch is what a short text was found to hold. Most logs give all their failures one such message.
type markerSearch struct {
	text    []byte
	status  call.Status
	profile *Profile
	found   *Marker
}

func (in *Interpreter) marker(status call.Status, reply *Reply) *Marker {
	last := &in.lastSearch
	if len(reply.Text) > 64 {
		return in.findMarker(status, reply)
	}
	if last.status != status || last.profile != reply.Profile || string(last.text) != reply.Text {
		*last = markerSearch{append(last.text[:0], reply.Text...), status, reply.Profile, in.findMarker(status, reply)}
	}
	return last.found
}

func (in *Interpreter) findMarker(status call.Status, reply *Reply) *Marker {
	in.lower = in.lower[:0]
	for _, b := range []byte(reply.Text[:min(len(reply.Text), maxText)]) {
		if b-'A' < 26 {
			b |= 0x20
		}
		in.lower = append(in.lower, b)
	}
	lower := view.String(in.lower)
	var own []Marker
	if reply.Profile != nil {
		own = reply.Profile.Markers
	}
	for _, list := range [...][]Marker{own, in.Set.distinct} {
		for i := range list {
			m := &list[i]
			// A 429 is a throttle already, and a 401 or a 500 that quotes one is none.
			applies := m.Status == status || m.Status == 0 && (status == 400 || status == 403 || status == 503 || status == 509 ||
				status == 4 || status == 429 && m.Cause != "" || !m.Distinct && status >= 400)
			if applies && strings.Contains(lower, m.Text) && (m.Code == "" || hasCode(reply.Text, m.Code)) {
				return m
			}
		}
	}
	return nil
}

// maxText is how much of a body is searched for markers.
const maxText = 16 << 10

// hasCode looks for "code": value, however it is quoted.
func hasCode(text, code string) bool {
	for {
		_, rest, ok := strings.Cut(text, "code")
		if !ok {
			return false
		}
		value := strings.TrimLeft(rest, `\"': =`)
		if after, ok := strings.CutPrefix(value, code); ok && len(value) < len(rest) && (after == "" || after[0]-'0' > 9) {
			return true
		}
		text = rest
	}
}
