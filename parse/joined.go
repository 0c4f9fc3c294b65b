package parse

import (
	"cmp"

	"ratetop/model/call"
	"ratetop/parse/assemble"
	"ratetop/parse/format"
	"ratetop/parse/record"
	"ratetop/parse/stamp"
)

// addFragment passes a fragment to the joiner, with what it inherits from earlier blocks.
func (a *Assembler) addFragment(f *fragment) {
	if f.Inherited.At == 0 {
		f.Inherited, f.heading = a.inherited, a.heading
	}
	// Each logger that prints a stack trace prints the same head, so the line above it tells their statements apart.
	if f.Role == format.Exception && f.Own.At == 0 {
		f.Statement ^= f.heading &^ 1
	}
	a.joiner.Add(&f.Fragment)
}

// putResponse makes a call of joined fragments. Without a time of its own, it takes its Date header's, the previous
// line's, or its arrival's.
func (a *Assembler) putResponse(x *assemble.Response) {
	if a.builder == nil {
		b := a.parser.newBuilder()
		a.builder = &b
	}
	b := a.builder
	b.begin(a.origin, &a.total)
	at, atStart := x.Own, false
	if x.Mention.Nested || x.Record.Has(record.Start) {
		if dumped, start := b.timeOf(&x.Record); dumped.At != 0 && (at.At == 0 || start) {
			at, atStart = dumped, start
		}
	}
	fromDate := false
	if date := b.utc.Parse(x.Record.Get(record.Date)); (at.At == 0 || at.Dateless) && date.At != 0 {
		at, fromDate = date, true
	}
	if at.At == 0 {
		at = cmp.Or(x.Inherited, stamp.Stamp{At: call.InstantOf(x.Arrived)})
		at.Coarse = true // near enough for a window, not for the gap between two calls
	}
	c := call.Call{Line: x.Line, LineHash: x.LineHash}
	var note callNote
	b.build(&c, &note, &x.Record, &x.Mention, at, atStart)
	if fromDate {
		c.Date = 0
	}
	a.put(&c, &note)
}
