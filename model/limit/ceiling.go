package limit

import (
	"time"

	"ratetop/model/call"
	"ratetop/model/limiter"
)

// A ceiling is the most use of a limit that the logged calls can explain. Readings above it show unseen calls.
//
// It is only ever raised by a reading, never lowered, and it counts every call of the key. So it stays above the truth
// when buckets are per API, when refusals count, and when the log starts with a full bucket.
type ceiling struct {
	level    float64
	at       call.Instant
	resetAt  call.Instant  // of the window that level is for
	lastRead call.Instant  // the start of the latest call with a reading
	slowest  time.Duration // of the recent calls
	ends     *latestEnds   // nil for a bucket
	rises    *rises        // nil until there is one
}

// latestEnds is a ring of the ends of the latest calls.
type latestEnds struct {
	at   [16]call.Instant
	next int
}

// rises are what readings have shown above a ceiling.
type rises struct {
	// A rise is pending until the calls that were in flight have been logged: they may explain it.
	pending      float64
	pendingFrom  call.Instant // the reading before it
	pendingTo    call.Instant // the start of the latest call that showed it
	pendingUntil call.Instant

	confirmed      int          // rises that nothing explained
	confirmedCalls float64      // their sum
	confirmedTo    call.Instant // pendingTo of the latest of them
	lateCalls      float64      // were in flight then, but logged after it was confirmed; they count against the next
	hostCalls      int64        // by the host's other keys, as of then
}

const (
	// resetSlack is how far apart rounding can put two statements of one reset.
	resetSlack = 2 * time.Second
	// slowestFades is the share by which the slowest duration is forgotten with each call.
	slowestFades = 64
	// leastPause is the shortest time between two rises that may be a pause of the unseen caller's.
	leastPause = 5 * time.Second
	// leastConfirmed is the rise below which rounding may have made it.
	leastConfirmed = 0.5
)

// checkCeiling follows a call on a limit that replies state. own is its reading, or nil.
func (l *Limit) checkCeiling(c *Call, f *Facts, own *reading) {
	top := l.stated.ceiling
	if top == nil {
		checkable := own != nil && c.Origin == call.FromLog && l.Unit == call.InCalls && (l.bucket && l.Window > 0 || own.ResetAt != 0)
		if !checkable {
			return
		}
		top = new(ceiling)
		l.stated.ceiling = top
	}
	if r := top.rises; r != nil && r.pending > 0 && c.At > r.pendingUntil {
		if u := r.confirm(c); u.Calls > 0 && (f.Unseen.Limit == nil || u.Calls > f.Unseen.Calls) {
			u.Limit = l
			f.Unseen = u
		}
	}
	top.add(l, c)
	if own != nil {
		top.compare(l, c, own)
	}
}

// add raises the ceiling by a call, unless that explains a pending rise.
func (top *ceiling) add(l *Limit, c *Call) {
	top.slowest = max(top.slowest-top.slowest/slowestFades, c.Call.Duration)
	if l.bucket {
		top.level = limiter.Drain(top.level, l.rate, c.Start.Sub(top.at))
	} else {
		if top.ends == nil {
			top.ends = new(latestEnds)
		}
		top.ends.at[top.ends.next] = c.At
		top.ends.next = (top.ends.next + 1) % len(top.ends.at)
	}
	top.at = max(top.at, c.Start)

	calls := l.Cost
	if cost := c.Call.Cost; cost != nil {
		calls = max(calls, cost.Points) // some APIs count a call as several
	}
	switch r := top.rises; {
	case r == nil:
	case r.pending > 0 && c.Start <= r.pendingTo.Add(c.Blur()):
		explained := min(r.pending, calls)
		r.pending -= explained
		calls -= explained
	case c.Start <= r.confirmedTo:
		r.lateCalls += calls
	}
	top.level += calls
}

// followReset takes a reading that states another reset, and so cannot be compared. Only a reset that has passed lowers
// the ceiling: one that moves before its time is that of a bucket, and says when it is empty again.
func (top *ceiling) followReset(c *Call, r *reading) {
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
func (top *ceiling) compare(l *Limit, c *Call, r *reading) {
	least, since := r.Used, top.lastRead
	top.lastRead = max(top.lastRead, c.Start)
	if l.bucket {
		// A reading is rounded up, a blurred time drains too much or too little, and a slow reply's has drained since.
		least = limiter.Drain(least-1, l.rate, c.Blur()+top.at.Sub(c.Start))
		if top.level > r.Capacity {
			top.level = r.Capacity
		}
	} else if r.ResetAt.Sub(top.resetAt).Abs() > resetSlack {
		top.followReset(c, r)
		return
	}
	rise := least - top.level
	if rise <= 0 {
		return
	}
	// The allowance, or this endpoint's own, may have been filled before the log began.
	mayBeOwn := l.Scope == call.PerEndpoint || l.bucket && c.At.Sub(c.KeyBegan) < l.Window
	if since == 0 || !c.EndpointRead && mayBeOwn {
		top.level = r.Used
		return
	}
	if top.rises == nil {
		top.rises = new(rises)
	}
	if top.rises.pending == 0 {
		top.rises.pendingFrom, top.rises.pendingUntil = since, c.At.Add(time.Second+2*top.slowest)
	}
	top.level = least
	top.rises.pending += rise
	top.rises.pendingTo = max(top.rises.pendingTo, c.Start)
}

// confirm returns what no call in flight has explained of the pending rise.
func (r *rises) confirm(c *Call) Unseen {
	u := Unseen{Calls: r.pending, Span: r.pendingTo.Sub(max(r.pendingFrom, r.confirmedTo))}
	r.pending = 0
	explained := min(r.lateCalls, u.Calls)
	r.lateCalls -= explained
	u.Calls -= explained
	if u.Calls < leastConfirmed {
		return Unseen{}
	}
	if r.confirmedTo != 0 {
		u.HostCalls = c.HostCalls - r.hostCalls
		if quiet := r.pendingFrom.Sub(r.confirmedTo); quiet > 0 && quiet < leastPause {
			u.Span += quiet
		}
	}
	r.confirmed++
	r.confirmedCalls += u.Calls
	r.confirmedTo, r.hostCalls = r.pendingTo, c.HostCalls
	return u
}
