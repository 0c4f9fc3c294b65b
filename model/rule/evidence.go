package rule

import (
	"slices"

	"ratetop/model/engine"
)

const maxEvidence = 4

// evidence is the calls that an episode quotes.
type evidence struct {
	quotes   [maxEvidence]*engine.Quote
	kept     uint8
	ownsLast bool // nothing else holds it, so the next may be written over it
}

// list returns the calls as they are now. e may be nil.
func (e *evidence) list() []*engine.Quote {
	if e == nil {
		return nil
	}
	e.ownsLast = false
	return slices.Clone(e.quotes[:e.kept])
}

// add quotes one more call, if there is room.
func (e *evidence) add(c *engine.Quote) {
	if e.kept < maxEvidence {
		e.quotes[e.kept], e.ownsLast = c, false
		e.kept++
	}
}

// follow keeps the first calls, with room for another job's first, and the latest.
func (e *evidence) follow(c *engine.Facts, firstOfJob bool) {
	if e.kept < maxEvidence-1 || e.kept < maxEvidence && firstOfJob {
		e.add(c.Quote())
		return
	}
	if !e.ownsLast {
		e.quotes[e.kept-1], e.ownsLast = new(engine.Quote), true
	}
	c.QuoteInto(e.quotes[e.kept-1])
}
