package engine

import (
	"cmp"
	"slices"
	"time"

	"ratetop/model/call"
	"ratetop/model/snapshot"
)

// QuietAt says whether the key had been silent for long by then, with no block that still stood.
func (k *Key) QuietAt(t call.Instant) bool {
	_, waitEnds := k.LastRefusal()
	return k.last != 0 && t.Sub(k.last) > staleAfter && waitEnds < t
}

// makeRoom has stale keys make way, once the keys are at their cap: up to a fifth of all, and the untroubled before
// those that were refused. It looks once a minute.
func (e *Engine) makeRoom() {
	now := e.ordered
	if e.queue.len() == 0 {
		now = max(now, e.last)
	}
	if len(e.keys) < MaxKeys || now.Sub(e.searchedAt) < time.Minute {
		return
	}
	e.searchedAt = now
	e.sumRows()
	var stale []*Key
	for _, k := range e.keyList {
		if !k.overflow && k.QuietAt(now) && !k.awaitsRetry() {
			stale = append(stale, k)
		}
	}
	slices.SortStableFunc(stale, func(a, b *Key) int {
		return cmp.Or(cmp.Compare(min(a.Refusals, 1), min(b.Refusals, 1)), cmp.Compare(a.last, b.last))
	})
	for _, k := range stale[:min(len(stale), MaxKeys/5)] {
		e.retire(k)
	}
	e.keyList = slices.DeleteFunc(e.keyList, func(k *Key) bool { return e.keys[e.hashOf(k.KeyID)] != k })
	for i := range e.interned {
		e.interned[i].jobs.clear()
	}
}

// retire moves a key's counts to the overflow key, and forgets the rest.
func (e *Engine) retire(k *Key) {
	heir := e.overflowKey(k.Origin)
	into := e.rowAt(e.jobOf(heir, snapshot.Overflow, false), e.overflowEndpoint(k.Origin))
	for _, j := range k.Jobs {
		for _, row := range j.rows() {
			into.merge(&row.counter)
		}
		e.rows -= len(j.rows())
		e.spareIndexes = append(e.spareIndexes, j.Index)
	}
	if k.Counted {
		into.countsChanged()
	}
	for _, o := range e.opts.Observers {
		o.Forget(k)
	}
	delete(e.keys, e.hashOf(k.KeyID))
	e.spareNumbers = append(e.spareNumbers, k.Number)
}
