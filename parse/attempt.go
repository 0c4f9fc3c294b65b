package parse

import (
	"slices"

	"ratetop/parse/format"
	"ratetop/parse/record"
)

// A dump is the object that is printed, indented, under a line with an attempt's tag.
type dump struct {
	attempt uint32 // 0 outside a dump
	kind    format.Kind
	line    int64
}

// mentionAttempt joins a fragment to the exchange with the same tag, however the lines of others fall between. It
// reports whether the fragment had a tag, or lay in a dump under one.
func (a *Assembler) mentionAttempt(f *fragment) bool {
	switch {
	case f.Attempt != 0:
		a.dump = dump{attempt: f.Attempt, kind: f.Kind, line: f.line}
	case a.dump.attempt == 0 || f.Text == "" || f.Text[0] > ' ' || f.line-a.dump.line > maxDistance:
		a.dump = dump{}
		return false
	}
	a.current = nil
	if a.dump.kind == format.Body {
		// Its names and numbers are the API's, and only its usage is of the call.
		if x := a.attempted(a.dump.attempt); x != nil && f.rec.TellsOfCost() {
			var cost record.Record
			cost.TakeCost(&f.rec)
			x.rec.Absorb(&cost)
		}
		return true
	}
	f.Attempt = a.dump.attempt
	x := a.attempted(f.Attempt)
	if x == nil {
		if f.OnlyRepeats {
			return true
		}
		x = a.ask(f)
		x.attempt = f.Attempt
	}
	if f.Kind == format.Response && !x.answered && a.dump.kind != format.Request {
		a.asked = slices.DeleteFunc(a.asked, func(asked *exchange) bool { return asked == x })
		f.Nested = false // its time is that of the line above the dump, not the request's
		a.answer(x, f)
		x.sent = a.whole.repeatedBy(f, x.status, requestOf(&f.rec))
		if x.sent {
			a.unsent--
		}
	}
	if !x.answered {
		f.rec.Drop(record.Status)
	}
	x.absorb(f)
	return true
}

// attempted returns the exchange that has a tag, or nil.
func (a *Assembler) attempted(attempt uint32) *exchange {
	for _, list := range [...][]*exchange{a.open, a.asked} {
		for _, x := range slices.Backward(list) {
			if x.attempt == attempt {
				return x
			}
		}
	}
	return nil
}
