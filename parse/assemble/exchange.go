package assemble

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"ratetop/model/call"
	"ratetop/parse/format"
	"ratetop/parse/prose"
	"ratetop/parse/record"
	"ratetop/parse/stamp"
)

// A Fragment is a line that tells of a call but is no complete record of it.
type Fragment struct {
	format.Mention
	Record    record.Record
	Status    call.Status // of Record
	Request   uint64      // the hash of Record's path and query, or 0
	Line      int64
	LineHash  uint64
	Own       stamp.Stamp // the line's own time, if it has one
	Inherited stamp.Stamp // the time of the nearest earlier line that has one
}

func (f *Fragment) at() stamp.Stamp { return cmp.Or(f.Own, f.Inherited) }

// dropFields leaves a fragment nothing but its text.
func (f *Fragment) dropFields() {
	f.Record.Reset()
	f.Status, f.Request = 0, 0
}

// A Call is a call that one line gave completely, with what else that line shows.
type Call struct {
	*call.Call
	Job       uint64 // see JobOf
	Statement uint32 // see format.Mention
	Sequel    prose.Sequel
}

// A Response is what the fragments of one call add up to.
type Response struct {
	Record         record.Record
	Mention        format.Mention // the first that gave its status
	Line           int64          // of that mention
	LineHash       uint64
	Own, Inherited stamp.Stamp // as in Fragment
	Arrived        time.Time
}

// An exchange is a request or a response, as far as its lines have told it.
type exchange struct {
	Response
	loggedBy statements
	status   call.Status
	request  uint64
	attempt  uint32 // the tag on its lines, or 0

	lastHeader stamp.Stamp
	lastLine   int64

	answered bool // it has a status
	touched  bool // a line has added to it since FlushIdle
	done     bool // it was emitted or discarded
}

func (x *exchange) at() stamp.Stamp { return cmp.Or(x.Own, x.Inherited) }

// near says whether a mention at a time can still be of this exchange.
func (x *exchange) near(at stamp.Stamp) bool {
	return near(at, x.at()) || x.lastHeader.At != 0 && near(at, x.lastHeader)
}

// hasBody says whether headers and a body may follow the response's status.
func (x *exchange) hasBody() bool { return x.Mention.Role == format.StatusLine }

func (x *exchange) absorb(f *Fragment) {
	x.lastLine, x.touched = f.Line, true
	if f.Statement != 0 {
		x.loggedBy.add(f.Statement)
	}
	if x.answered && (f.Kind == format.Details || f.Role == format.StatusLine) {
		x.lastHeader = f.Own
	}
	if x.done {
		return
	}
	if f.Kind == format.Response || f.Kind == format.Body || f.Role.IsProse() {
		f.Record.Drop(record.Message)
		f.Record.Drop(record.Error)
		f.Record.Offer(record.Message, f.Text)
	}
	if x.status == record.Unnumbered && f.Kind == format.Response && f.Status >= 400 {
		x.status = f.Status
		x.Record.Drop(record.Status)
	}
	x.Mention.Refused = x.Mention.Refused || f.Refused
	x.Record.Absorb(&f.Record)
	x.request = cmp.Or(x.request, f.Request)
}

// sameStatus says whether two statuses can be of one response. A refusal may be told once with its status and once without.
func sameStatus(a, b call.Status) bool {
	return a == b || (a == record.Unnumbered || b == record.Unnumbered) && record.MayRefuse(a) && record.MayRefuse(b)
}

// agree says whether two records name no different caller or request.
func agree(a, b *record.Record) bool {
	for _, f := range [...]record.Field{record.RequestID, record.Key, record.Job, record.Container, record.Method} {
		if a.Has(f) && b.Has(f) && !strings.EqualFold(a.Get(f), b.Get(f)) {
			return false
		}
	}
	return true
}

// statements lists the log statements that have mentioned one response.
type statements [8]uint32

// has is true of any statement once the list is full, so that the response takes no more mentions.
func (v *statements) has(statement uint32) bool {
	return slices.Contains(v[:], statement) || v[len(v)-1] != 0
}

func (v *statements) add(statement uint32) {
	if i := slices.Index(v[:], 0); i >= 0 {
		v[i] = statement
	}
}
