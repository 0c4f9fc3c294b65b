// Package assemble joins the lines that tell of one response, so that each call is counted once.
//
// A line is either a complete call or a fragment, such as a status line, a header or the head of a stack trace. The
// first of the [rules] that fits a line decides what becomes of it.
package assemble

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"ratetop/model/call"
	"ratetop/parse/format"
	"ratetop/parse/record"
	"ratetop/parse/stamp"
)

const (
	// maxDistance is how many lines can lie between two mentions of one exchange.
	maxDistance = 1000
	// maxOpen caps the responses that later lines can still add to. It caps the unanswered requests too.
	maxOpen = 64
)

// A Joiner takes the lines of one source in order. One goroutine uses it.
type Joiner struct {
	// Emit receives each response that was joined from fragments, once. It must not keep the pointer.
	Emit func(*Response)
	// Arrived is when the lines that are being added were read. It is zero for a stored file.
	Arrived time.Time

	open     []*exchange // responses that later lines can add to, oldest first
	requests []*exchange // with no response yet, oldest first
	current  *exchange   // what the previous fragment belonged to, or nil
	spare    *exchange   // a closed one that can be used again, or nil
	standIn  exchange    // takes the rest of a dump whose call is counted already
	pending  int         // how many of the open responses are still to be emitted

	dump     taggedDump
	counted  countedCalls
	failures failures
}

// Add takes a fragment, which it may change.
func (j *Joiner) Add(f *Fragment) {
	j.closeDistant(f.Line)
	for i := range rules {
		r := &rules[i]
		if r.fragment != nil && (r.kind == f.Kind || r.kind == anyKind) && r.fragment(j, f) {
			return
		}
	}
}

// Admit takes a call that one line gave completely, and reports whether it is to be counted.
func (j *Joiner) Admit(c Call) bool {
	j.closeDistant(c.Line)
	for i := range rules {
		if r := &rules[i]; r.call != nil {
			if v := r.call(j, c); v != undecided {
				return v == count
			}
		}
	}
	return true
}

// AdmitPlain is a quicker Admit for a success that has no Statement. While a response is open it reports false, and
// the call needs Admit.
func (j *Joiner) AdmitPlain(c *call.Call) bool {
	if len(j.open) > 0 {
		return false
	}
	j.counted.add(Call{Call: c})
	return true
}

// Pending reports whether a response is still to be emitted.
func (j *Joiner) Pending() bool { return j.pending > 0 }

// FlushIdle emits the responses that no line has added to since the previous FlushIdle.
func (j *Joiner) FlushIdle() {
	for _, x := range j.open {
		if !x.touched {
			j.emit(x)
		}
		x.touched = false
	}
}

// Flush emits every pending response. Later lines that repeat one are still not counted.
func (j *Joiner) Flush() {
	for _, x := range j.open {
		j.emit(x)
	}
}

// previous returns the exchange of the previous fragment, unless that is far behind. It may return nil.
func (j *Joiner) previous(f *Fragment) *exchange {
	if j.current != nil && f.Line-j.current.lastLine > maxDistance/2 {
		return nil
	}
	return j.current
}

// join adds a fragment to an exchange, which the next fragment may then continue.
func (j *Joiner) join(x *exchange, f *Fragment) {
	j.current = x
	x.absorb(f)
}

// skip passes over a fragment whose call is counted already, and over the lines that continue it.
func (j *Joiner) skip(f *Fragment) {
	x := &j.standIn
	x.status, x.answered, x.done = f.Status, true, true
	x.Line, x.Own, x.Inherited = f.Line, f.Own, f.Inherited
	x.Mention = format.Mention{Role: f.Role, Refused: f.Refused, Wait: f.Wait}
	x.lastHeader, x.hasTitle = stamp.Stamp{}, false
	j.join(x, f)
}

// startRequest opens an exchange that has no response yet.
func (j *Joiner) startRequest(f *Fragment) *exchange {
	if len(j.requests) == maxOpen {
		j.requests = slices.Delete(j.requests, 0, 1)
	}
	x := &exchange{Response: Response{Own: f.Own, Inherited: f.Inherited, Line: f.Line, LineHash: f.LineHash}}
	j.requests = append(j.requests, x)
	return x
}

func (j *Joiner) newExchange() *exchange {
	x := j.spare
	if x == nil {
		return new(exchange)
	}
	j.spare = nil
	*x = exchange{}
	return x
}

// answer gives an exchange the status of a fragment, which makes it an open response.
func (j *Joiner) answer(x *exchange, f *Fragment) {
	x.status, x.answered = f.Status, true
	x.Line, x.LineHash = f.Line, f.LineHash
	x.Arrived = j.Arrived
	x.loggedBy = statements{}
	x.Inherited = cmp.Or(f.Inherited, x.at())
	if f.Nested {
		x.Inherited = cmp.Or(x.Own, x.Inherited)
	}
	x.Own, x.Mention = f.Own, f.Mention
	x.Mention.Text = strings.Clone(f.Text)
	if f.Role == format.Complete { // it lacks a time, and its text will be read as a body
		x.Mention.Role = format.Plain
	}
	x.Record.Drop(record.Duration)
	if len(j.open) == maxOpen {
		j.closeOldest()
	}
	j.open = append(j.open, x)
	j.pending++
	failed := f.failure()
	failed.request = cmp.Or(failed.request, x.request)
	j.failures.add(&failed)
}

// closeDistant closes the responses that are too far from a line for it to add to them.
func (j *Joiner) closeDistant(line int64) {
	for len(j.open) > 0 && (line-j.open[0].lastLine > maxDistance || line < j.open[0].Line) {
		j.closeOldest()
	}
}

func (j *Joiner) closeOldest() {
	x := j.open[0]
	j.emit(x)
	j.counted.addClosed(x)
	j.open[0] = nil
	j.open = j.open[1:]
	if x != j.current {
		j.spare = x
	}
}

func (j *Joiner) emit(x *exchange) {
	if !x.done {
		j.discard(x)
		j.Emit(&x.Response)
	}
}

// discard keeps a pending response from being emitted. It can still take the lines that repeat it.
func (j *Joiner) discard(x *exchange) {
	x.done = true
	j.pending--
}

// near says whether two mentions are close enough in time to be of one response. An unknown time is near any.
func near(a, b stamp.Stamp) bool {
	within := repeatWithin
	if a.Coarse || b.Coarse {
		within = time.Second
	}
	return a.At == 0 || b.At == 0 || a.At.Sub(b.At).Abs() <= within
}
