package model

import (
	"cmp"
	"time"
)

// trend remembers a limit's use at two earlier moments, one horizon apart, to tell how fast it fills.
type trend struct {
	due        Instant // a horizon after young
	old, young mark
}

type mark struct {
	at   Instant
	used float64
}

// horizon is long enough to even out single calls, and short against the time that the limit takes to fill.
func (l *limit) horizon() time.Duration {
	return min(max(cmp.Or(l.Window, time.Hour)/20, 2*time.Second), time.Minute)
}

// follow notes the use at t, and reports whether a horizon has passed.
func (l *limit) follow(used float64, t Instant) bool {
	tr := &l.trend
	if t < tr.due || t == 0 {
		return false
	}
	horizon, age := l.horizon(), t.Sub(tr.young.at)
	tr.old, tr.young, tr.due = tr.young, mark{t, used}, t.Add(horizon)
	if age > 4*horizon {
		tr.old = tr.young
	}
	return true
}

// fullIn forecasts how long the limit lasts at the current rate, or Unknown if it will not fill.
func (l *limit) fullIn(used, capacity float64, now Instant) time.Duration {
	from, horizon := l.trend.old, l.horizon()
	span := now.Sub(from.at)
	switch {
	case used >= capacity:
		return 0
	case span < horizon, span > 5*horizon, used <= from.used+capacity/200:
		return Unknown
	}
	left := seconds((capacity - used) / (used - from.used) * span.Seconds())
	switch {
	case l.Algorithm == LeakyBucket:
		if used < from.used+2 { // readings are rounded
			return Unknown
		}
	case l.Algorithm == SlidingWindow && l.profiled:
		// Use levels off at rate × window, however fast it climbs while the window is young.
		if max(l.window.since(from.at), used-from.used)/span.Seconds() <= l.rate {
			return Unknown
		}
	case l.seen.resetAt != 0:
		if now.Add(left) > l.seen.resetAt {
			return Unknown
		}
	case l.Algorithm == FixedWindow && l.profiled:
		if now.Add(left) > l.resetAfter(now) {
			return Unknown
		}
	case left > cmp.Or(l.Window, readingLife):
		return Unknown
	}
	return left
}
