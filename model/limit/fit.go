package limit

import (
	"slices"
	"time"

	"ratetop/model/call"
	"ratetop/model/limiter"
)

// Fitted says whether a fit may set the limit: it was learned, or replies state its size but not how it gives calls back.
func (l *Limit) Fitted() bool {
	return l.Learned != nil || !l.countable && !l.bucket && l.Unit == call.InCalls && l.Model() == ""
}

// StatedWindow is the window that replies give to the limit, or 0.
func (l *Limit) StatedWindow() time.Duration { return l.reading().window }

// Strayed says whether the calls have plainly differed from a learned limit since this was last asked.
func (s *Set) Strayed() (strayed bool) {
	for _, l := range s.Limits {
		if k, ok := l.kind.(*learned); ok {
			strayed = strayed || k.strayed
			k.strayed = false
		}
	}
	return strayed
}

// SetLearned gives the key its learned limits, in place of earlier ones. A stated limit of the same name wins.
func (s *Set) SetLearned(fitted []call.LearnedLimit) {
	s.Limits = slices.DeleteFunc(s.Limits, func(l *Limit) bool {
		outdated := l.Learned != nil && !slices.ContainsFunc(fitted, func(next call.LearnedLimit) bool { return next.Name == l.Name })
		if outdated && l.Refusals > 0 {
			s.otherCauses = AddCause(s.otherCauses, l.ID(), l.Refusals)
		}
		return outdated
	})
	for i := range fitted {
		l := s.Limit(fitted[i].Name)
		if l == nil {
			l = s.addLimit(fitted[i].Limit, "", true)
		} else if !l.Fitted() {
			continue
		}
		l.Learned, l.overrun = &fitted[i].Learned, 0
		s.redefine(l, fitted[i].Limit)
	}
}

// Relearn is SetLearned for a key that has had calls, up to a time. recent adds those calls to a limiter that is new.
// Of the refusals that had no cause, it returns those that the fits explain.
func (s *Set) Relearn(fitted []call.LearnedLimit, at call.Instant, recent func(limiter.Limiter, call.Limit)) (explained []Explained) {
	s.SetLearned(fitted)
	for _, l := range s.Limits {
		if l.Learned == nil {
			continue
		}
		if l.countedAt == 0 && l.pool == nil {
			recent(l.limiter, l.Limit)
			l.countedAt = at
		}
		if l.Learned.OfHost {
			continue // the fit does not say which keys it refused
		}
		l.peak = max(l.peak, l.Capacity)
		if n := min(s.Unexplained(), int64(l.Learned.Explained)); n > 0 && l.RefusesWith == 0 {
			explained = append(explained, s.explain(l, n))
		}
	}
	return explained
}

// StaysFull is the longest that a limit refuses every call.
func (l *Limit) StaysFull() time.Duration {
	const (
		coarseTime = 2 * time.Second  // by which two whole-second times may differ from the truth
		slowCall   = 10 * time.Second // after which a call in flight has made room
	)
	switch {
	case l.Window == 0:
		return slowCall
	case l.bucket:
		return call.Seconds(1/l.rate) + coarseTime
	}
	return l.Window + coarseTime
}
