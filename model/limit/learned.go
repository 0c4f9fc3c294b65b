package limit

import (
	"ratetop/model/call"
	"ratetop/model/snapshot"
)

// learned is a limit that was fitted to the calls. Its figures are a little off, so the replies keep its estimate true.
type learned struct {
	estimated
	shortfall float64 // what refusals have lately added to a bucket's estimate
	strayed   bool    // the calls have plainly differed from the fit
}

func asLearned(l *Limit) kind {
	if l.Learned == nil {
		return nil
	}
	return new(learned)
}

const (
	// learnedFullFrom is the fill from which a learned limit counts as full, less one call.
	learnedFullFrom = 0.7
	// leastRefuting is the fewest accepted calls beyond its room that refute a learned limit. A large one takes its size.
	leastRefuting = 20
	// A shortfall of more than twice the size and strayMargin calls shows a wrong fit. Each counted call excuses a little.
	strayMargin, excusedPerCall = 10, 0.1
)

func (k *learned) Observe(l *Limit, c *Call, stated bool) {
	if !l.counts(c) {
		return
	}
	if !stated && c.Call.Class != call.Throttled && l.limiter.Used(l.timeOf(c)) >= l.Capacity {
		k.acceptedWhileFull(l, c)
	} else {
		k.estimated.Observe(l, c, stated)
	}
	if k.shortfall > 0 && l.countedAt == c.At {
		k.shortfall -= excusedPerCall
	}
}

// acceptedWhileFull notes that the fit is a little off. Counting the call would add such errors up.
func (k *learned) acceptedWhileFull(l *Limit, c *Call) {
	if !c.Call.Traits.Has(call.CoarseTime) || !l.short {
		l.overrun++
		k.strayed = k.strayed || k.Refuted(l)
	}
	if l.countsRefused || l.Window <= 0 {
		l.add(c)
	}
	l.countedAt = max(l.countedAt, c.At)
}

func (k *learned) Use(l *Limit, t call.Instant) use {
	switch {
	case l.stated != nil:
		return k.estimated.Use(l, t)
	case l.countedAt == 0 && l.pool == nil, k.Refuted(l):
		return use{capacity: l.Capacity}
	}
	return use{used: min(l.limiter.Used(t), l.Capacity), capacity: l.Capacity, basis: snapshot.Estimated}
}

func (k *learned) Full(l *Limit, u use, refused bool) bool {
	if u.exact {
		return k.estimated.Full(l, u, refused)
	}
	return u.used > max(learnedFullFrom*u.capacity-1, 0)
}

// Blamed takes a refusal as proof that the limit is full. A bucket's estimate would otherwise drift for as long as the
// bucket is never empty.
func (k *learned) Blamed(l *Limit, c *Call) {
	l.overrun = 0
	short := l.Capacity - 1 - l.limiter.Used(c.Start)
	if short > 0 && l.bucket && l.Window > 0 && l.stated == nil {
		l.limiter.Add(c.Start, short, 0)
		k.shortfall += short
		k.strayed = k.strayed || k.shortfall > 2*l.Capacity+strayMargin
	}
}

func (*learned) Refuted(l *Limit) bool { return float64(l.overrun) > max(l.Capacity, leastRefuting) }
