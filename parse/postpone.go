package parse

import (
	"ratetop/model/call"
	"ratetop/parse/format"
	"ratetop/parse/record"
	"ratetop/parse/stamp"
)

// With very many callers, each look-up of one waits for memory. A Worker then postpones the building of a few calls, and
// reads ahead for them together. The calls come out the same.
const maxPostponed = 16

// A postponedCall has its place among the block's calls, and is still to be built.
type postponedCall struct {
	rec     record.Record
	mention format.Mention
	request request
	at      stamp.Stamp
	atStart bool
}

// postpone takes the block's last call.
func (w *Worker) postpone(c *call.Call, r *record.Record, m *format.Mention, at stamp.Stamp, atStart bool) {
	n := len(w.postponed)
	if w.postponed == nil {
		w.postponed = make([]postponedCall, 0, maxPostponed)
	}
	w.postponed = w.postponed[:n+1]
	p := &w.postponed[n]
	p.rec.Copy(r)
	p.mention, p.at, p.atStart = *m, at, atStart

	p.request = request{}
	w.readRequest(c, r, &p.request)
	w.names.Expect(r, &p.request.naming)
	if n+1 == maxPostponed {
		w.buildPostponed()
	}
}

// buildPostponed comes before another call or a problem is added to the block.
func (w *Worker) buildPostponed() {
	if len(w.postponed) == 0 {
		return
	}
	w.names.PrefetchExpected()
	first := len(w.block.calls) - len(w.postponed)
	for i := range w.postponed {
		p := &w.postponed[i]
		w.buildAt(first+i, &p.request, &p.rec, &p.mention, p.at, p.atStart)
	}
	w.postponed = w.postponed[:0]
}
