package model

import (
	"cmp"
	"time"
)

// maxLimitsPerKey caps the names that replies can add to a key.
const maxLimitsPerKey = 32

// A reading with no window and no reset says nothing after this long.
const readingLife = 10 * time.Minute

// limit tracks the use of one Limit on one key.
type limit struct {
	// What every call needs comes first, to share cache lines.
	Limit
	profiled bool // it comes from a profile or an override, so that calls can be counted against it
	reported bool
	peak     float64

	// Estimates, in time order.
	countedAt Instant // the latest call that was counted with no reading of its own
	window    window
	trend     trend
	level     float64 // of a bucket, at levelAt
	levelAt   Instant
	rate      float64 // Limit.drain
	audit     *audit

	latest report // as calls arrive
	seen   report // in time order

	spilled  float64 // accepted calls that level had no room for
	logged   float64 // the window's sum at the time of seen
	refusals int64
}

// report is a reading in the limit's own unit.
type report struct {
	used, capacity float64
	at, arrived    Instant // the call's start and end; 1 when it has no time
	resetAt        Instant
	endpoint       *endpoint
}

func newLimit(l Limit, profiled bool) *limit {
	return &limit{Limit: l, rate: l.drain(), profiled: profiled, peak: Unknown}
}

// convert makes a report of a reading. A usage percentage takes the unit of the profile's limit.
func (l *limit) convert(rep *report, r *Reading, c *Call, p *endpoint) {
	rep.used, rep.capacity, rep.at, rep.arrived, rep.resetAt, rep.endpoint = r.Used, r.Capacity, max(c.Start(), 1), max(c.Time, 1), 0, p
	if r.Unit == InPercent && l.Unit != InPercent {
		rep.used, rep.capacity = r.Used*l.Capacity/100, l.Capacity
	}
	if l.Algorithm == LeakyBucket && rep.used > rep.capacity {
		rep.used = rep.capacity
	}
	if r.Reset >= 0 && c.Time != 0 {
		rep.resetAt = c.Time.Add(r.Reset)
	}
}

// keep replaces held by next, unless held is the better guide.
//
// A bucket may be per API, so the fullest of the endpoints' readings stands for the key: that is right either way.
// Among calls that overlapped, the order of the replies is not the order in which the server counted them.
func (l *limit) keep(held, next *report) {
	switch {
	case held.at == 0:
	case l.Algorithm == LeakyBucket && next.at >= held.arrived && next.capacity == held.capacity:
		if next.endpoint != held.endpoint && next.used < held.used-l.rate*float64(next.at.Sub(held.at))*1e-9 {
			return
		}
	case l.Algorithm == LeakyBucket || l.Scope == PerEndpoint:
		if next.endpoint != held.endpoint || next.at < held.arrived {
			t := max(held.at, next.at)
			if l.aged(next, t)*held.capacity < l.aged(held, t)*next.capacity {
				return
			}
		}
	case next.at < held.at:
		return
	}
	*held = *next
}

// aged is what a report still says at t.
func (l *limit) aged(r *report, t Instant) float64 {
	age := max(t.Sub(r.at), 0)
	switch {
	case r.arrived == 1:
	case l.Algorithm == LeakyBucket && l.rate > 0:
		return max(r.used-l.rate*float64(age)*1e-9, 0)
	case r.resetAt != 0:
		if t > max(r.resetAt, r.arrived) {
			return 0
		}
	case age > cmp.Or(l.Window, readingLife):
		return 0
	}
	return r.used
}

// count adds calls to the estimate. A bucket takes accepted calls at their start; a window takes refused ones too.
func (l *limit) count(s *step, read bool) {
	switch {
	case !l.profiled || l.Window <= 0:
	case l.Algorithm != LeakyBucket:
		if l.Algorithm == FixedWindow && l.resetAfter(l.countedAt) <= s.at {
			l.window = window{}
		}
		l.window.add(s.at, l.amountOf(s), l.Window)
		l.countedAt = max(l.countedAt, s.at)
	case !read && s.call.Class != Throttled && s.key.Origin == FromLog && l.Unit == InCalls:
		level := l.drained(s.start) + 1
		l.spilled += max(level-l.Capacity, 0)
		l.level, l.levelAt, l.countedAt = min(level, l.Capacity), max(l.levelAt, s.start), max(l.countedAt, s.at)
	}
}

func (l *limit) amountOf(s *step) float64 {
	if l.Unit == InSeconds {
		return float64(max(s.call.Duration, 0)) * 1e-9
	}
	return float64(s.calls)
}

// read takes a reading in time order, and anchors the estimate to it.
func (l *limit) read(r *report) {
	l.keep(&l.seen, r)
	if l.Algorithm == LeakyBucket {
		l.level, l.levelAt = l.seen.used, l.seen.at
	} else if l.seen.arrived == r.arrived {
		l.logged = l.window.at(r.arrived, l.Window)
	}
}

func (l *limit) drained(t Instant) float64 {
	return max(l.level-l.rate*float64(max(t.Sub(l.levelAt), 0))*1e-9, 0)
}

// resetAfter is the end of the clock-aligned window that holds t.
func (l *limit) resetAfter(t Instant) Instant { return t - t%Instant(l.Window) + Instant(l.Window) }

// use returns the limit's use and capacity at t. r is l.latest or l.seen. A report always beats an estimate.
func (l *limit) use(k *key, r *report, t Instant) (used, capacity float64, basis Basis) {
	estimable := l.countedAt != 0 && k.accepted && (l.Unit == InCalls || l.Unit == InSeconds && k.timed)
	switch {
	case l.Algorithm == LeakyBucket && estimable && l.countedAt > r.arrived:
		return l.drained(t), l.Capacity, Estimated
	case r.at == 0 && !estimable:
		return 0, l.Capacity, NoBasis
	case r.at == 0 || estimable && t.Sub(r.at) > l.Window && l.countedAt > r.arrived:
		if l.Algorithm == FixedWindow && t >= l.resetAfter(l.countedAt) {
			return 0, l.Capacity, Estimated
		}
		return l.window.at(t, l.Window), l.Capacity, Estimated
	case l.Algorithm == SlidingWindow && l.profiled && r.arrived == l.seen.arrived && r.arrived > 1 && t >= r.resetAt:
		return l.slid(r, t), r.capacity, Reported
	case l.Window == 0 && r.resetAt == 0 && r.arrived > 1 && t.Sub(r.at) > readingLife:
		return 0, r.capacity, NoBasis
	}
	return l.aged(r, t), r.capacity, Reported
}

// fillAt is the share in use at t, in time order; 0 when unknown.
func (l *limit) fillAt(k *key, t Instant) float64 {
	if l.Algorithm == LeakyBucket && l.drained(t) == 0 {
		return 0
	}
	used, capacity, _ := l.use(k, &l.seen, t)
	return used / capacity
}

// slid ages a sliding window's reading by the logged calls that have left the window or joined it since. What the
// log does not explain is taken to leave evenly.
func (l *limit) slid(r *report, t Instant) float64 {
	logged := l.window.at(t, l.Window)
	if r.used < l.logged {
		return logged * r.used / l.logged
	}
	left := 1 - float64(max(t.Sub(r.arrived), 0))/float64(l.Window)
	return logged + (r.used-l.logged)*max(left, 0)
}

// full says whether a use leaves no room. An estimate within 3 calls or 2% counts, since other calls were in flight.
func (l *limit) full(used, capacity float64, exact bool) bool {
	slack := 0.02 * capacity
	switch {
	case exact && l.Algorithm != LeakyBucket && l.Unit != InPoints:
		slack = 0.001 * capacity
	case exact && l.Unit == InCalls:
		slack = min(1, capacity/4)
	case l.Unit == InPoints:
		slack = 0.1 * capacity // one call can cost many
	case l.Unit == InCalls:
		slack = max(slack, min(3, capacity/4))
	}
	return used >= capacity-slack
}

// reopens returns when a limit that is full at t has room again, or 0 when that is unknown.
func (l *limit) reopens(t Instant) Instant {
	switch {
	case l.latest.resetAt >= t:
		return l.latest.resetAt
	case l.Window <= 0:
		return 0
	case l.Algorithm == LeakyBucket:
		return t.Add(seconds(1 / l.rate))
	case l.Algorithm == FixedWindow && l.profiled:
		return l.resetAfter(t)
	}
	return l.window.fallsTo(min(l.Capacity, l.window.at(t, l.Window))*0.995, l.Window)
}

func (l *limit) gauge(k *key, now Instant) Gauge {
	g := Gauge{Limit: l.Limit, Peak: l.peak, FullIn: Unknown}
	var capacity float64
	g.Used, capacity, g.Basis = l.use(k, &l.latest, now)
	g.Limit = g.resized(capacity)
	if g.Basis == NoBasis {
		return g
	}
	g.Peak, g.FullIn = max(g.Peak, g.Used), l.fullIn(g.Used, capacity, now)
	switch {
	case l.latest.resetAt >= now:
		g.ResetAt = l.latest.resetAt.Time()
	case l.Algorithm == FixedWindow && g.Basis == Estimated:
		g.ResetAt = l.resetAfter(now).Time()
	}
	return g
}

func seconds(s float64) time.Duration { return time.Duration(min(s, 1e9) * 1e9) }

// short says whether a single rush of calls can fill the limit.
func (l *limit) short() bool {
	return l.Algorithm == LeakyBucket || l.Window > 0 && l.Window <= time.Minute
}
