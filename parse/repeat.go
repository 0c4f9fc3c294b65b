package parse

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

// near says whether two mentions are close enough in time to be of one response. Unknown times do not say no.
func near(a, b stamp.Stamp) bool {
	within := repeatWithin
	if a.Coarse || b.Coarse {
		within = time.Second
	}
	return a.At == 0 || b.At == 0 || a.At.Sub(b.At).Abs() <= within
}

func isFailure(status call.Status) bool { return status >= 400 || status == format.Unnumbered }

// mayRefuse says whether servers send a status with a refusal.
func mayRefuse(status call.Status) bool {
	switch status {
	case format.Unnumbered, 400, 403, 418, 420, 429, 503, 509:
		return true
	}
	return false
}

// sameStatus says whether two mentions can be of one response. A refusal may be told once with its status and once without.
func sameStatus(a, b call.Status) bool {
	return a == b || (a == format.Unnumbered || b == format.Unnumbered) && mayRefuse(a) && mayRefuse(b)
}

// fits says whether a mention can be of this response, by its status and by the wait that it quotes.
func (x *exchange) fits(f *fragment, status call.Status) bool {
	bothRefused := x.mention.Refused && f.Refused && (x.status == format.Unnumbered || status == format.Unnumbered)
	otherWait := f.Wait != 0 && x.mention.Wait != 0 && (f.Wait-x.mention.Wait).Abs() >= time.Second
	return (bothRefused || sameStatus(x.status, status)) && !otherWait
}

// continuedBy says whether a refusal with no status and no time is a line of this response's body or message.
func (x *exchange) continuedBy(f *fragment, status call.Status) bool {
	if status != format.Unnumbered || x.status == format.Unnumbered || f.own.At != 0 || f.Exception {
		return false
	}
	return x.mention.Block && f.line-x.lastLine <= maxBodyLines || x.fits(f, status) && f.line-x.line <= maxMessageLines
}

// startsLike says whether two lines of prose start with the same three words. Where no time tells them apart, that shows
// one statement, though its values have more words in one line than in the other.
func (x *exchange) startsLike(f *fragment) bool {
	if !f.Weak || !x.mention.Weak || f.Exception {
		return false
	}
	first, words := x.mention.Text, 0
	for i := 1; i < min(len(first), len(f.Text)) && first[i-1] == f.Text[i-1] && words < 3; i++ {
		if first[i-1] >= 'A' && first[i] == ' ' && f.Text[i] == ' ' {
			words++
		}
	}
	return words == 3
}

// repeated finds the latest response that the fragment can be one more mention of.
func (a *Assembler) repeated(f *fragment, status call.Status, request uint64) *exchange {
	at := cmp.Or(f.own, f.inherited)
	for i := len(a.open) - 1; i >= 0; i-- {
		x := a.open[i]
		if at.At != 0 && x.loggedBy[0] == f.Statement { // as nearly all are, in a busy log
			continue
		}
		inTime := func() bool {
			return x.near(at) || f.Block && x.mention.Block && x == a.current || f.AfterBody && at.At.Sub(x.at().At).Abs() <= answerWithin
		}
		if !x.loggedBy.has(f.Statement) && x.fits(f, status) && inTime() && (at.At != 0 || !x.startsLike(f)) &&
			(request == 0 || x.request == 0 || request == x.request) && agree(&f.rec, &x.rec) {
			return x
		}
		// With no times to go by, prose can only speak of the latest responses, and a trace of the last few.
		if at.At == 0 && (f.Weak && !x.fits(f, status) || len(a.open)-i >= 8) {
			break
		}
	}
	return nil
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

// repeatedBy reports whether the fragment repeats a call that came whole.
func (w *wholeCalls) repeatedBy(f *fragment, status call.Status, request uint64) bool {
	at := cmp.Or(f.own, f.inherited)
	for back := range len(w.ring) {
		old := &w.ring[(int(w.next)+len(w.ring)-1-back)%len(w.ring)]
		if old.at != 0 && sameStatus(old.status, status) && (request == 0 || request == old.request) && !old.loggedBy.has(f.Statement) &&
			f.line-old.line <= maxDistance && near(at, stamp.Stamp{At: old.at}) {
			old.loggedBy.add(f.Statement)
			return true
		}
	}
	return false
}

// supersede drops the response that a whole call repeats, since the call tells more. It reports whether there was one.
func (a *Assembler) supersede(c *call.Call) bool {
	for i, x := range slices.Backward(a.open) {
		same := x.request == c.Request || x.request == 0 && c.Status >= 400
		if !x.sent && same && sameStatus(x.status, c.Status) && x.at().At != 0 && c.Time.Sub(x.at().At).Abs() <= wholeRepeatWithin {
			a.open = slices.Delete(a.open, i, i+1)
			a.unsent--
			x.sent = true
			return true
		}
	}
	return false
}

// wholeCalls remembers the latest calls that came whole, since other lines may repeat them.
type wholeCalls struct {
	ring [16]wholeCall
	next uint8
}

type wholeCall struct {
	at          call.Instant
	line        int64
	request, id uint64
	loggedBy    statements
	status      call.Status
}

// wholeRepeatWithin is how soon a second record of a failure must follow to be the same response.
const wholeRepeatWithin = 20 * time.Millisecond

// repeats reports whether another statement has just logged the same failure, and remembers the call if not.
func (w *wholeCalls) repeats(c *call.Call, statement uint32) bool {
	if statement != 0 && c.Request != 0 {
		for i := range w.ring {
			old := &w.ring[i]
			if old.request != c.Request || old.status != c.Status || old.loggedBy.has(statement) || c.Line-old.line > maxDistance {
				continue
			}
			gap := c.Time.Sub(old.at).Abs()
			if c.ID != 0 && c.ID == old.id && gap <= time.Second || (c.ID == 0 || old.id == 0) && gap <= wholeRepeatWithin {
				old.loggedBy.add(statement)
				return true
			}
		}
	}
	w.remember(c, statement)
	return false
}

func (w *wholeCalls) remember(c *call.Call, statement uint32) {
	slot := &w.ring[w.next%uint8(len(w.ring))]
	slot.at, slot.line, slot.request, slot.id, slot.status = c.Time, c.Line, c.Request, c.ID, c.Status
	slot.loggedBy = statements{}
	slot.loggedBy[0] = statement
	w.next = (w.next + 1) % uint8(len(w.ring))
}

// statements lists the log statements that have mentioned one response.
type statements [8]uint32

// has is true of any statement once the list is full, so that it takes no more mentions.
func (v *statements) has(statement uint32) bool {
	return slices.Contains(v[:], statement) || v[len(v)-1] != 0
}

func (v *statements) add(statement uint32) {
	if i := slices.Index(v[:], 0); i >= 0 {
		v[i] = statement
	}
}
