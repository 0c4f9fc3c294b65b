package model

import "time"

// wakes lists the jobs that woke on a key's latest round minute.
type wakes struct {
	minute  Instant
	jobs    []*job
	calls   []Call // the first of each
	rested  int    // how many were seen to be idle before; at the start of a log that is unknown
	accused int    // how many have been noted
}

const (
	wakeAfterIdle = 15 * time.Second
	wakeWithin    = 5 * time.Second // of the minute: an interpreter takes a moment to start
)

func (s *step) followWake(began Instant) {
	if s.start.Sub(s.job.lastEnd) < wakeAfterIdle || s.events&onRetry != 0 {
		return
	}
	minute := s.at - s.at%Instant(time.Minute)
	if s.start.Sub(minute) > wakeWithin || s.start.Sub(minute) < -time.Second || len(s.key.jobs) < 2 {
		return
	}
	w := s.key.wakes
	if w == nil || w.minute != minute {
		w = &wakes{minute: minute}
		s.key.wakes = w
	}
	w.jobs, w.calls = append(w.jobs, s.job), append(w.calls, s.evidence())
	if s.start.Sub(began) >= wakeAfterIdle {
		w.rested++
	}
}
