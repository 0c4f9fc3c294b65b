package limit

import (
	"ratetop/model/call"
	"ratetop/model/snapshot"
)

// estimated is a limit on calls or seconds whose size and window are known, so that the logged calls can be counted
// against it. A reading beats the estimate until calls have outdated it.
type estimated struct{ reported }

func asEstimated(l *Limit) kind {
	if !l.countable {
		return nil
	}
	return estimated{}
}

// Observe leaves a counter's rise out of a bucket, since a scrape does not say how its calls were spread.
func (estimated) Observe(l *Limit, c *Call, _ bool) {
	if !l.counts(c) {
		return
	}
	if l.bucket {
		if c.Origin != call.FromLog || l.Unit != call.InCalls {
			return
		}
		l.noteOverrun(c)
	}
	l.add(c)
}

func (e estimated) Use(l *Limit, t call.Instant) use {
	if l.Unit == call.InCalls || l.Unit == call.InSeconds && l.covered.Timed {
		return e.newest(l, t)
	}
	return e.reported.Use(l, t)
}

// newest is the estimate or the reading, whichever knows more at t. A log of errors only gives no estimate.
func (e estimated) newest(l *Limit, t call.Instant) use {
	r := l.reading()
	outdated := r.At == 0 || l.bucket || t.Sub(r.At) > l.Window
	if l.countedAt > r.Arrived && outdated && l.covered.Accepted {
		return use{used: l.limiter.Used(t), capacity: l.Capacity, basis: snapshot.Estimated}
	}
	return e.reported.Use(l, t)
}

// refutingShare of a limit in accepted calls beyond its room, with none refused, is more than blurred times explain.
const refutingShare = 0.25

func (estimated) Refuted(l *Limit) bool {
	return float64(l.overrun) > refutingShare*l.Capacity && l.Refusals == 0
}
