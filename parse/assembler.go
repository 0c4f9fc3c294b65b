package parse

import (
	"time"

	"ratetop/model/call"
	"ratetop/parse/assemble"
	"ratetop/parse/stamp"
	"ratetop/parse/survey"
)

// An Assembler makes calls of one source's parsed blocks. It joins exchanges that span lines, merges repeated mentions
// of one response, and fills in times. One goroutine uses it.
type Assembler struct {
	parser  *Parser
	builder *builder // made when the first exchange ends: most sources never have one
	origin  *origin

	joiner    assemble.Joiner
	inherited stamp.Stamp // of the latest line that had one
	heading   uint32      // the statement of the line that inherited was read from
	busy      bool        // a block has come since Idle
	followed  bool        // its past has been read

	rows    requestRows
	tries   tries
	refills refills
	units   units
	denials denials
	order   order
	total   tally
	calls   int64
	head    []byte // the start of the text, to say what it looks like if it has no call
}

// NewAssembler returns an assembler.
func (p *Parser) NewAssembler() *Assembler {
	a := &Assembler{parser: p}
	a.joiner.Emit = a.putResponse
	a.order.reader = p.clock
	return a
}

// Assemble takes the source's next block, which must not be used again. The calls are valid until the Assembler's next
// use, and some may be held back for later lines.
func (a *Assembler) Assemble(b *Block) []call.Call {
	a.order.out = a.order.out[:0]
	a.origin = b.origin
	a.joiner.Arrived = b.Arrived
	a.busy = true
	if a.calls == 0 && len(b.calls) == 0 {
		a.head = append(a.head, b.data[:min(len(b.data), survey.OutlineSize-len(a.head))]...)
	}
	a.order.written = max(call.InstantOf(b.origin.Written), call.InstantOf(b.Arrived))
	if a.followed {
		a.order.arrived = call.InstantOf(b.Arrived)
	}
	calls, notes, fragments := b.calls, b.notes, b.fragments
	plainNote := callNote{unitless: -1}
	if len(fragments) == 0 && !a.joiner.Pending() && a.order.forwards && len(a.order.pending) == 0 && a.order.held.count == 0 {
		// No call can be added to the block's own, so they are passed on where they are.
		a.order.out, b.calls = calls[:0], a.order.out
	}
	for i := range calls {
		for ; len(fragments) > 0 && fragments[0].after == i; fragments = fragments[1:] {
			a.addFragment(&fragments[0])
		}
		c, note := &calls[i], &plainNote
		if len(notes) > 0 && notes[0].call == i {
			note, notes = &notes[0].callNote, notes[1:]
		} else if a.order.goesOn(c) && a.joiner.AdmitPlain(c) { // nearly every call
			a.calls++
			a.order.accept(c)
			continue
		}
		if a.joiner.Admit(assemble.Call{Call: c, Origin: note.origin}) {
			a.put(c, note)
		}
	}
	for i := range fragments {
		a.addFragment(&fragments[i])
	}
	if b.lastStamp.At != 0 {
		a.inherited, a.heading = b.lastStamp, b.lastHeading
	}
	a.total.add(&b.tally)
	blocks.Put(b)
	return a.order.out
}

func (a *Assembler) put(c *call.Call, note *callNote) {
	if note.wording != 0 && a.rows.repeats(c, note) {
		return
	}
	if note.unitless >= 0 {
		a.units.read(c, note, &a.order)
	}
	if note.try != fromOne {
		a.tries.number(c, note.try)
	}
	if note.routing != notHAProxy {
		a.denials.judge(c, note.routing)
	}
	if note.steady {
		a.refills.fillWindows(c)
	}
	if c.Class != call.NoResponse {
		a.calls++
	}
	a.order.put(c, note.doubt)
}

// Holding reports whether calls are held back.
func (a *Assembler) Holding() bool {
	return a.order.held.count > 0 || len(a.order.pending) > 0 || a.joiner.Pending() || a.inherited.At != 0
}

// Idle is for a source that is followed: call it every 50 ms or so while Holding. It returns the calls that no line
// has added to since the time before.
func (a *Assembler) Idle(now time.Time) []call.Call {
	a.order.out = a.order.out[:0]
	a.joiner.FlushIdle()
	if !a.busy {
		a.inherited = stamp.Stamp{} // a line that comes later takes its arrival time
	}
	if !a.busy || !a.order.backwards() {
		a.followed = true
		a.order.written = call.InstantOf(now)
		a.order.flush(now)
	}
	a.busy = false
	return a.order.out
}

// Flush returns every call that is held back, at the end of a file or of its past.
func (a *Assembler) Flush(now time.Time) []call.Call {
	a.FlushPart(now)
	a.order.flush(now)
	return a.order.out
}

// FlushPart is Flush for a few thousand calls at a time, as a newest-first file holds back all of them. Call it until it
// returns none.
func (a *Assembler) FlushPart(now time.Time) []call.Call {
	a.order.out = a.order.out[:0]
	a.followed = true
	a.joiner.Flush()
	a.order.flushPart(now)
	return a.order.out
}
