package model

import "time"

// hold is the time in which a lane was told not to call.
type hold struct {
	from, until Instant
	wait        time.Duration
}

// waitSlack is how much of a wait may be lost to rounding.
func waitSlack(t Traits) time.Duration {
	slack := 50 * time.Millisecond
	if t.Has(CoarseTime) {
		slack += time.Second
	}
	if t.Has(CoarseWait) {
		slack += time.Second
	}
	return slack
}

func (s *step) extendHold() {
	if s.lane.hold == nil {
		s.lane.hold = new(hold)
	}
	h := s.lane.hold
	if s.events&onHold == 0 {
		h.from = s.at
	}
	if until := s.at.Add(s.call.Wait - waitSlack(s.call.Traits)); until > h.until {
		h.until, h.wait = until, s.call.Wait
	}
}
