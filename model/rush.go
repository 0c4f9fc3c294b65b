package model

import "time"

// rush is a run of seconds in each of which a job started more than rushCalls calls.
type rush struct {
	second          Instant // when the current second began
	before          float64 // the fill when the run began
	calls, most     int32   // in the current second, and in the busiest one
	accepted        int32   // in the whole run
	filled, accused bool
}

const rushCalls = 10

// rushTime is the call's start. Taking a duration off a whole second would only blur which second it was in.
func (s *step) rushTime() Instant {
	if s.call.Traits.Has(CoarseTime) {
		return s.at
	}
	return s.start
}

func (s *step) followRush() {
	r := &s.job.rush
	if age := s.rushTime().Sub(r.second); age >= time.Second {
		if r.calls <= rushCalls || age >= 2*time.Second {
			*r = rush{before: s.before}
		}
		r.second, r.calls = s.rushTime(), 0
	}
	r.calls++
	r.most, r.filled = max(r.most, r.calls), r.filled || s.events&onFull != 0
	if s.call.Class != Throttled {
		r.accepted++
	}
	if r.filled && r.most > rushCalls {
		s.events |= onRush
	}
}
