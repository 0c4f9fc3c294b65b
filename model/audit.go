package model

import "time"

// audit compares a limit's readings with the most that the logged calls can explain.
//
// The ceiling is only ever raised by a reading, never lowered, and it counts every call of the key. So it stays above
// the truth when buckets are per API, when refusals count, and when the log starts with a full bucket.
type audit struct {
	ceiling float64
	at      Instant
	resetAt Instant // of the window that the ceiling is for

	// A rise stays in doubt until the calls that were in flight have been logged: they may explain it.
	doubt            float64
	doubtFrom, until Instant
	doubtAt          Instant // start of the latest call that raised it
	slowest          time.Duration
	lastRead         Instant

	unseen         float64       // calls that nothing explains
	watched        time.Duration // the time in which they were made
	first, last    Instant
	siblings, base int64 // calls by the host's other keys since first
}

// auditable says whether the limit's readings count calls in a way that can be followed.
func (l *limit) auditable(r *report) bool {
	return l.Unit == InCalls && (l.Algorithm == LeakyBucket && l.rate > 0 || r.resetAt != 0)
}

// check adds a call to the ceiling and holds its reading, which may be nil, against it. It reports whether an earlier
// rise turned out to be unexplained.
func (a *audit) check(l *limit, s *step, r *report) (confirmed bool) {
	a.slowest = max(a.slowest-a.slowest/64, s.call.Duration)
	if a.doubt > 0 && s.at > a.until {
		confirmed = a.confirm(s.key)
	}
	if l.Algorithm == LeakyBucket {
		a.ceiling = max(a.ceiling-l.rate*float64(max(s.start.Sub(a.at), 0))*1e-9, 0)
	}
	a.at = max(a.at, s.start)
	if repaid := min(a.doubt, float64(s.calls)); repaid > 0 && s.start <= a.doubtAt.Add(s.blur()) {
		a.doubt -= repaid
	} else {
		a.ceiling += float64(s.calls)
	}
	if r != nil {
		a.compare(l, s, r)
	}
	return confirmed
}

func (a *audit) compare(l *limit, s *step, r *report) {
	least, since := r.used, a.lastRead
	a.lastRead = s.start
	if l.Algorithm == LeakyBucket {
		// A reading is rounded up, and a blurred time drains too much or too little.
		least -= 1 + l.rate*s.blur().Seconds()
		a.ceiling = min(a.ceiling, r.capacity)
	} else if r.resetAt.Sub(a.resetAt).Abs() > 2*time.Second {
		a.ceiling, a.resetAt = r.used, r.resetAt
		return
	}
	rise := least - a.ceiling
	switch {
	case rise <= 0:
	case !s.lane.heard && (l.Scope == PerEndpoint || l.Algorithm == LeakyBucket && s.at.Sub(s.key.began) < l.Window):
		a.ceiling = r.used // this endpoint's own allowance may have been filled before the log began
	case since == 0:
		a.ceiling = r.used
	default:
		if a.doubt == 0 {
			a.doubtFrom, a.until = since, s.at.Add(time.Second+2*a.slowest)
		}
		a.ceiling, a.doubt, a.doubtAt = least, a.doubt+rise, max(a.doubtAt, s.start)
	}
}

func (a *audit) confirm(k *key) bool {
	doubt := a.doubt
	a.doubt = 0
	if doubt < 0.5 {
		return false
	}
	others := k.host.calls - k.ordered
	if a.first == 0 {
		a.first, a.base = a.doubtFrom, others
	}
	a.unseen, a.watched = a.unseen+doubt, a.watched+a.doubtAt.Sub(max(a.doubtFrom, a.last))
	if quiet := a.doubtFrom.Sub(a.last); a.last != 0 && quiet > 0 && quiet < 5*time.Second {
		a.watched += quiet // too short to be a pause of the consumer's
	}
	a.last, a.siblings = a.doubtAt, others-a.base
	return true
}

// rate is the unseen calls a second.
func (a *audit) rate() float64 { return a.unseen / max(a.watched.Seconds(), 1) }
