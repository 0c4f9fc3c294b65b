package engine

import (
	"math"
	"math/bits"
	"time"

	"ratetop/model/call"
	"ratetop/model/limiter"
)

// A quota is calm while it is far from full and no reply states it: a call can then change nothing but its use and
// its peak. Such calls are only listed, and counted when the list is full, a call comes that could do more, or the key is
// shown. Until then a new key has no quotas of its own, but its definitions' unused ones.
type calm struct {
	limits uint8 // a bit for each calm one among the key's first Limits
	listed uint8
	timed  bool // one of them counts seconds
	choosy bool // one of them does not count refusals

	// What still fits before one of them is no longer far from full.
	calls int32
	busy  time.Duration
}

// calmCalls holds each call as the nanoseconds since the first, and below those its duration in microseconds.
type calmCalls struct {
	first call.Instant
	calls [16]uint64
}

const (
	durationBits = 24
	maxCalmSpan  = time.Duration(1)<<(64-durationBits) - 1
	maxCalmCall  = (1<<durationBits - 1) * time.Microsecond
)

// secondsOf is what a call takes of a limit on call time.
func secondsOf(d time.Duration) float64 { return float64(d/time.Microsecond) / 1e6 }

// calmBelow is the fill up to which a quota is far from full. It leaves room for the rounding of Limit.Fill.
func calmBelow(near float64) float64 { return 0.99 * min(pressedFrom, forecastFrom, near) }

// mayBeCalm says whether the limit is a quota that only the calls tell of.
func (d *definition) mayBeCalm() bool {
	return d.countable && !d.short && (d.Unit == call.InCalls || d.Unit == call.InSeconds) && d.RefusesWith == 0
}

// makeCalm makes a limit calm, if it has room below a fill, and reports whether it has.
func (k *Key) makeCalm(place int, l *Limit, below float64) bool {
	q, room := &k.calm, min((below-max(float64(l.Fill), 0))*l.Capacity, 1e9)
	if room < 1 || place >= 8 || k.memory == nil {
		return false
	}
	if q.limits == 0 {
		q.timed, q.choosy, q.calls, q.busy = false, false, math.MaxInt32, math.MaxInt64
	}
	q.limits |= 1 << place
	q.choosy = q.choosy || !l.countsRefused
	if l.Unit == call.InSeconds {
		q.timed, q.busy = true, min(q.busy, call.Seconds(room))
	} else {
		q.calls = min(q.calls, int32(room))
	}
	return true
}

// takes lists a call in time order, and reports whether it could.
func (q *calm) takes(c *Facts, list *calmCalls) bool {
	lasts := c.Call.Duration
	if !q.timed {
		lasts = 0
	}
	if c.Call.Class != call.OK && (q.choosy || !c.countsAsAccepted()) || c.Calls != 1 || !c.Counted || q.calls == 0 || lasts < 0 || lasts > min(q.busy, maxCalmCall) {
		return false
	}
	if q.listed == 0 {
		list.first = c.At
	}
	if int(q.listed) >= len(list.calls) || c.At.Sub(list.first) > maxCalmSpan {
		return false
	}
	list.calls[q.listed] = uint64(c.At.Sub(list.first))<<durationBits | uint64(lasts/time.Microsecond)
	q.listed++
	q.calls--
	q.busy -= lasts
	return true
}

// countInto counts the listed calls against one of the calm limits.
func (q *calm) countInto(l *Limit, list *calmCalls) {
	if q.listed == 0 {
		return
	}
	var timesRoom [len(list.calls)]call.Instant
	var useRoom [len(list.calls)]float64
	times, use := timesRoom[:q.listed], useRoom[:q.listed]
	for i, listed := range list.calls[:q.listed] {
		times[i], use[i] = list.first+call.Instant(listed>>durationBits), 1
		if l.Unit == call.InSeconds {
			use[i] = secondsOf(time.Duration(listed&(1<<durationBits-1)) * time.Microsecond)
		}
	}
	limiter.AddEach(l.limiter, times, use)
	l.countedAt = max(l.countedAt, times[len(times)-1])
	for i, used := range use {
		if used > l.peak {
			l.peak = used
		}
		if l.trendDue(times[i]) {
			l.followTrend(used, times[i])
		}
	}
}

// others returns limits without the calm ones at their end.
func (q *calm) others(limits []*Limit) []*Limit {
	if first := bits.TrailingZeros8(q.limits); len(limits) <= 8 && uint(q.limits)+1<<first == 1<<len(limits) && first < len(limits) {
		return limits[:first]
	}
	return limits
}

// endCalm brings the key's calm limits up to date, and makes them its own.
func (k *Key) endCalm() {
	for left := k.calm.limits; left != 0; left &= left - 1 {
		l := &k.Limits[bits.TrailingZeros8(left)]
		if d := (*l).definition; *l == d.unused {
			*l = newLimit(d)
		}
		k.calm.countInto(*l, &k.memory.calm)
	}
	k.calm.limits, k.calm.listed = 0, 0
}

// upToDate returns the key's limit at a place, to be read. One that the key does not have of its own yet is made in spare.
func (k *Key) upToDate(place int, spare *Limit) *Limit {
	l := k.Limits[place]
	switch {
	case k.calm.limits>>place&1 == 0:
		return l
	case l != l.unused:
		k.endCalm()
		return l
	}
	reused := limiter.Renew(spare.limiter, l.Limit)
	*spare = *l
	spare.limiter = reused
	k.calm.countInto(spare, &k.memory.calm)
	return spare
}
