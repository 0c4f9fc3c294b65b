package engine

import (
	"cmp"
	"slices"
	"time"

	"ratetop/model/call"
	"ratetop/model/snapshot"
)

// maxEvicted is the most keys that are evicted at one time.
const maxEvicted = MaxKeys / 5

// evictStaleKeys makes room once the keys are at their cap. Those that were never refused go first. It looks once a minute.
func (e *Engine) evictStaleKeys() {
	now := e.watermark
	if e.queue.len() == 0 {
		now = max(now, e.last)
	}
	if len(e.keys) < MaxKeys || now.Sub(e.evictedAt) < time.Minute {
		return
	}
	e.evictedAt = now
	e.countWaiting()
	e.addToTotals()
	var stale []*arrivedKey
	for _, k := range e.keyList {
		if k.evictableAt(now) {
			stale = append(stale, k)
		}
	}
	slices.SortStableFunc(stale, func(a, b *arrivedKey) int {
		return cmp.Or(cmp.Compare(min(a.ordered.Refusals, 1), min(b.ordered.Refusals, 1)), cmp.Compare(a.last, b.last))
	})
	for _, k := range stale[:min(len(stale), maxEvicted)] {
		e.evict(k)
	}
	e.keyList = slices.DeleteFunc(e.keyList, func(k *arrivedKey) bool { return e.keys[k.ordered.KeyID] != k })
	e.clearCaches()
}

func (k *arrivedKey) evictableAt(now call.Instant) bool {
	_, waitEnds := k.ordered.LastRefusal()
	return k.silentAt(now) && waitEnds < now && !k.ordered.awaitsRetry()
}

// evict moves a key's counts to the overflow key, and forgets the rest.
func (e *Engine) evict(k *arrivedKey) {
	origin := k.ordered.Origin
	heir := e.overflowKey(origin)
	into := e.rowOf(e.jobOf(heir, snapshot.Overflow, false), e.endpointOf(overflowEndpoint, origin, false))
	for _, j := range k.jobs {
		for _, row := range j.rows {
			into.counter.Merge(&row.counter)
		}
		e.rows -= len(j.rows)
		e.jobIndexes.giveBack(int(j.ordered.Index))
	}
	if k.counted {
		into.shownAt, heir.counted, heir.recount = 0, true, true
	}
	for _, o := range e.opts.Observers {
		o.Forget(&k.ordered)
	}
	delete(e.keys, k.ordered.KeyID)
	e.keyNumbers.giveBack(k.ordered.Number)
	e.keysSeen -= min(len(k.ordered.Jobs), 1)
}
