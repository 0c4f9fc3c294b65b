package fit

import (
	"ratetop/model/call"
	"ratetop/model/limiter"
	"slices"
)

// Most shapes are wrong, and a few calls show it. This is what keeps a fit fast.
const (
	firstLookCalls    = 96 // after the first refusal
	firstLookAccepted = 24 // the first look goes on, by so many calls at a time, until it has so many accepted ones
	lookGrowth        = 3  // each look takes so many times the calls of the last
	// A shape is dropped at twice the best score and a margin, which is wider by so many calls' share of a short look.
	dropMargin, dropMarginCalls = 0.02, 20
)

// try scores a shape: on the first calls, and on ever more of them while it may still be among the best.
func (s *search) try(sh limiter.Shape) float64 {
	t := s.trace
	sh.InUse = s.inUse
	from := t.FirstKnown(sh)
	if !s.enoughFrom(from) {
		return chanceScore
	}
	var c candidate
	n := s.firstLook(from)
	for {
		t.Measure(sh, n)
		if s.by == byReadings {
			c = t.scoreReadings(sh, from, n)
		} else {
			c = t.corrected(s.histogram.split(t, sh, from, n), from, n)
		}
		if n == len(t.Calls) {
			break
		}
		dropAt := 2*s.best.score + dropMargin + dropMarginCalls/float64(n-from)
		if c.score > min(hopelessScore, dropAt) {
			c.score = max(c.score, hopelessScore+c.score/2)
			break
		}
		n = min(lookGrowth*n, len(t.Calls))
	}
	c.trace = t
	if c.score <= maxScore {
		c.errors = s.errors(c, from)
	}
	if c.score <= hopelessScore {
		s.candidates = append(s.candidates, c)
	}
	if sh.Algorithm == call.LeakyBucket && c.score < s.bestBucket.score {
		s.bestBucket = c
	}
	if c.score < s.best.score {
		s.best = c
	}
	if c.alone > s.partial.alone && c.Counting != limiter.CountsAll {
		s.partial = c
	}
	return c.score
}

// errors is how many calls c gets wrong, scaled up from those whose load is known. A near miss counts for less.
func (s *search) errors(c candidate, from int) (errors float64) {
	t, n := s.trace, len(s.trace.Calls)
	if s.by == byReadings {
		return c.score * readingErrors
	}
	fits, full := c.capacity-1, c.capacity-1+c.Step()
	for i, load := range t.Loads[from:] {
		switch outcome := t.Calls[from+i].Outcome; {
		case outcome == limiter.Accepted && load > fits:
			errors += min(load-fits, 1)
		case outcome == limiter.Refused && load < full:
			errors += min(full-load, 1)
		}
	}
	if c.InUse && c.Algorithm == call.WeightedWindow {
		errors *= 2 // it has more to adjust than the others
	}
	return errors * t.refusalsBefore(n) / (t.refusalsBefore(n) - t.refusalsBefore(from))
}

// enoughFrom says whether the calls from an index on are most of the evidence. A few calls fit anything.
func (s *search) enoughFrom(from int) bool {
	t := s.trace
	if s.by == byReadings {
		return 2*from <= len(t.Calls)
	}
	return 2*t.refusalsBefore(from) <= t.refusalsBefore(len(t.Calls))
}

// firstLook is how many calls it takes to tell a hopeless shape, when loads are known from an index on.
func (s *search) firstLook(from int) int {
	t := s.trace
	if s.by == byReadings {
		return min(from+2*firstLookCalls, len(t.Calls))
	}
	i, _ := slices.BinarySearch(t.spells, from)
	if i == len(t.spells) {
		return len(t.Calls)
	}
	first := t.spells[i]
	refusals, accepted := t.refusalsBefore, t.Counts[limiter.CountsAccepted]
	n := first + firstLookCalls
	for n < len(t.Calls) && (refusals(n)-refusals(first) < minRefusals || accepted[n]-accepted[first] < firstLookAccepted) {
		n += firstLookAccepted
	}
	return min(n, len(t.Calls))
}
