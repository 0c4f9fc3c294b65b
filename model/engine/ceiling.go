package engine

import (
	"time"

	"ratetop/model/call"
)

// A ceiling is the most use of a limit that the logged calls can explain. Readings above it show unseen calls.
//
// It is only ever raised by a reading, never lowered, and it counts every call of the key. So it stays above the truth
// when buckets are per API, when refusals count, and when the log starts with a full bucket.
type ceiling struct {
	level    float64
	at       call.Instant
	resetAt  call.Instant // of the window that level is for
	lastRead call.Instant
	slowest  time.Duration // of the recent calls
	ends     *latestEnds   // nil for a bucket
	*rises                 // noRises until there is one
}

// latestEnds is a ring of the ends of the latest calls.
type latestEnds struct {
	at   [16]call.Instant
	next int
}

// noRises is shared by the ceilings that have had none, which are most. It is never written to.
var noRises rises

// rises are what readings have shown above a ceiling.
type rises struct {
	// A rise is pending until the calls that were in flight have been logged: they may explain it.
	pending      float64
	pendingFrom  call.Instant // the reading before it
	pendingTo    call.Instant // start of the latest call that showed it
	pendingUntil call.Instant

	lastUnseen call.Instant // the end of the latest rise that stood
	lateCalls  float64      // were in flight then, but logged after it stood; they count against the next
	hostCalls  int64        // by the host's other keys, as of then
}

// resetSlack is how far apart rounding can put two statements of one reset.
const resetSlack = 2 * time.Second

// Unseen is a rise in a limit's use that the logged calls do not explain.
type Unseen struct {
	Limit     *Limit
	Calls     float64
	Span      time.Duration // the time in which they were made
	HostCalls int64         // by the host's other keys, since the rise before
}

// Plus adds up two rises of one limit.
func (u Unseen) Plus(next Unseen) Unseen {
	return Unseen{next.Limit, u.Calls + next.Calls, u.Span + next.Span, u.HostCalls + next.HostCalls}
}

// Rate is the unseen calls a second.
func (u Unseen) Rate() float64 { return u.Calls / max(u.Span.Seconds(), 1) }

// UnseenByLimit sums the rises of each limit.
type UnseenByLimit []Unseen

// Add returns the sums with one more rise.
func (sums UnseenByLimit) Add(u Unseen) UnseenByLimit {
	for i := range sums {
		if sums[i].Limit == u.Limit {
			sums[i] = sums[i].Plus(u)
			return sums
		}
	}
	return append(sums, u)
}

// Most returns the largest sum, and whether it is enough to speak of.
func (sums UnseenByLimit) Most() (most Unseen, enough bool) {
	for _, u := range sums {
		if u.Calls > most.Calls {
			most = u
		}
	}
	return most, most.Calls >= 10
}

// checkable says whether the limit's readings count calls in a way that can be followed.
func (l *Limit) checkable(r *reading) bool {
	return l.Unit == call.InCalls && (l.bucket && l.Window > 0 || r.ResetAt != 0)
}

// add raises the ceiling by a call, unless that explains a pending rise.
func (top *ceiling) add(l *Limit, c *Facts) {
	top.slowest = max(top.slowest-top.slowest/64, c.Call.Duration)
	if top.pending > 0 && c.At > top.pendingUntil {
		top.confirm(l, c)
	}
	if l.bucket && c.Start > top.at {
		if top.level -= l.rate * float64(c.Start.Sub(top.at)) * 1e-9; top.level < 0 {
			top.level = 0
		}
	}
	top.at = max(top.at, c.Start)
	if !l.bucket {
		if top.ends == nil {
			top.ends = new(latestEnds)
		}
		top.ends.at[top.ends.next] = c.At
		top.ends.next = (top.ends.next + 1) % len(top.ends.at)
	}

	calls := float64(c.Calls)
	if cost := c.Call.Cost; cost != nil {
		calls = max(calls, cost.Points) // some APIs count a call as several
	}
	if top.pending > 0 && c.Start <= top.pendingTo.Add(c.Blur()) {
		explained := min(top.pending, calls)
		top.pending -= explained
		calls -= explained
	} else if c.Start <= top.lastUnseen && top.lastUnseen != 0 {
		top.lateCalls += calls
	}
	top.level += calls
}

// followReset takes a reading that states another reset, and so cannot be compared. Only a reset that has passed lowers
// the ceiling: one that moves before its time is that of a bucket, and says when it is whole again.
func (top *ceiling) followReset(c *Facts, r *reading) {
	if r.ResetAt < top.resetAt { // a slow reply, or another window of the same name
		return
	}
	overtook := -1 // the calls that the server may have counted after this one; the ring holds this one too
	for _, end := range top.ends.at {
		if end >= c.Start.Add(-c.Blur()) {
			overtook++
		}
	}
	if c.At.Add(resetSlack) >= top.resetAt && overtook < len(top.ends.at)-1 {
		top.level = 0
	}
	top.level = max(top.level, r.Used+float64(overtook))
	top.resetAt = r.ResetAt
}

// compare holds a call's reading against the ceiling.
func (top *ceiling) compare(l *Limit, c *Facts, r *reading) {
	least, since := r.Used, top.lastRead
	top.lastRead = max(top.lastRead, c.Start)
	if l.bucket {
		// A reading is rounded up, a blurred time drains too much or too little, and a slow reply's has drained since.
		least -= 1 + l.rate*float64(c.Blur()+top.at.Sub(c.Start))*1e-9
		if top.level > r.Capacity {
			top.level = r.Capacity
		}
	} else if r.ResetAt.Sub(top.resetAt).Abs() > resetSlack {
		top.followReset(c, r)
		return
	}
	switch rise := least - top.level; {
	case rise <= 0:
	case since == 0, !c.Row.hasReadings && (l.Scope == call.PerEndpoint || l.bucket && c.At.Sub(c.Key.began) < l.Window):
		top.level = r.Used // the allowance, or this endpoint's own, may have been filled before the log began
	default:
		if top.rises == &noRises {
			top.rises = new(rises)
		}
		if top.pending == 0 {
			top.pendingFrom, top.pendingUntil = since, c.At.Add(time.Second+2*top.slowest)
		}
		top.level = least
		top.pending += rise
		top.pendingTo = max(top.pendingTo, c.Start)
	}
}

// confirm raises OnUnseen for a rise that no call in flight has explained.
func (top *ceiling) confirm(l *Limit, c *Facts) {
	u := Unseen{Limit: l, Calls: top.pending, Span: top.pendingTo.Sub(max(top.pendingFrom, top.lastUnseen))}
	top.pending = 0
	explained := min(top.lateCalls, u.Calls)
	top.lateCalls -= explained
	u.Calls -= explained
	if u.Calls < 0.5 {
		return
	}
	hostCalls := c.registry.callsOfOthers(c.Key)
	if top.lastUnseen != 0 {
		u.HostCalls = hostCalls - top.hostCalls
		if quiet := top.pendingFrom.Sub(top.lastUnseen); quiet > 0 && quiet < 5*time.Second {
			u.Span += quiet // too short to be a pause of the consumer's
		}
	}
	top.lastUnseen, top.hostCalls = top.pendingTo, hostCalls
	if !c.Is(OnUnseen) || u.Calls > c.Unseen.Calls {
		c.Events |= OnUnseen
		c.Unseen = u
	}
}
