package fit

import (
	"math"
	"slices"

	"ratetop/model/call"
	"ratetop/model/limiter"
)

// A search scores shapes on one trace.
type search struct {
	trace      *trace
	by         criterion
	inUse      bool
	bounded    bool // a bucket that counts only accepted calls is known to fit
	histogram  histogram
	candidates []candidate // those that are not hopeless
	best       candidate
	bestBucket candidate
	partial    candidate // the one that explains most refusals alone
}

// A criterion is what loads are held against.
type criterion uint8

const (
	byRefusals criterion = iota
	byReadings
)

// windows are the lengths that are tried, in seconds.
var windows = []float64{
	1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30,
	35, 40, 45, 50, 60, 75, 90, 100, 120, 150, 180, 240, 300, 600, 900, 1200, 1800,
	3600, 2 * 3600, 3 * 3600, 4 * 3600, 6 * 3600, 8 * 3600, 12 * 3600, 24 * 3600,
}

// inUseGain is how many times better a limit must score for being in use at the start of the log. That frees its first
// calls, which helps any shape a little.
const inUseGain = 3

// searchAll goes on to a limit that is in use at the start of the log, if nothing fits cleanly without.
func searchAll(t *trace, by criterion) *search {
	s := newSearch(t, by, !t.FromStart).run().retime()
	if !s.inUse && !s.clean() {
		if inUse := newSearch(t, by, true).run().retime(); inUse.best.score < min(s.best.score/inUseGain, maxScore) {
			return inUse
		}
	}
	return s
}

func newSearch(t *trace, by criterion, inUse bool) *search {
	s := &search{trace: t, by: by, inUse: inUse, histogram: newHistogram(len(t.Calls))}
	s.best.score = chanceScore
	s.bestBucket.score = chanceScore
	return s
}

func (s *search) run() *search {
	t := s.trace
	countings := []limiter.Counting{limiter.CountsAccepted}
	if n := len(t.Calls); t.Counts[limiter.CountsPassed][n] > t.Counts[limiter.CountsAccepted][n] {
		countings = append(countings, limiter.CountsPassed)
	}
	if len(t.spells) > 0 {
		countings = append(countings, limiter.CountsAll)
	}
	if s.by == byReadings && t.Window > 0 {
		for _, how := range countings {
			s.try(limiter.Shape{Algorithm: call.LeakyBucket, Counting: how, Drain: t.Size / t.Window.Seconds()})
		}
		s.tryWindow(t.Window.Seconds(), countings)
		return s
	}
	for _, l := range t.Likely {
		if call.Defined(l) {
			s.try(candidateOf(l).Shape)
		}
	}
	if t.timed {
		for _, slack := range t.slacks(call.Concurrency) {
			s.try(limiter.Shape{Algorithm: call.Concurrency, Slack: slack})
		}
	}
	for _, how := range countings {
		if how != limiter.CountsAll {
			s.tryBuckets(how)
		}
	}
	for _, window := range t.windows() {
		s.tryWindow(window, countings)
	}
	if len(t.spells) > 0 && !s.inUse && !s.bounded && !s.clean() {
		s.tryBuckets(limiter.CountsAll)
	}
	return s
}

// windows adds the lengths that headers suggest to the usual ones, and leaves out those that the trace cannot show.
func (t *trace) windows() []float64 {
	lengths := append(slices.Clone(windows), t.Window.Seconds())
	for _, stated := range t.statedWindows() {
		if !slices.ContainsFunc(lengths, func(w float64) bool { return math.Abs(w-stated) <= 1 }) {
			lengths = append(lengths, stated)
		}
	}
	slices.Sort(lengths)
	return slices.DeleteFunc(slices.Compact(lengths), func(w float64) bool { return w < 1 || w > t.span() })
}

// A call leaves the server before the client logs its end. That takes a small share of the call, and at most about
// as long as a reply travels.
const (
	nearEndRatio, nearEndSeconds = 100, 0.01
	farEndRatio, farEndSeconds   = 25, 0.05
)

// slacks lists the values of Shape.Slack that are worth trying.
func (t *trace) slacks(a call.Algorithm) []float64 {
	if a == call.Concurrency {
		return []float64{0, min(t.takes/nearEndRatio, nearEndSeconds), min(t.takes/farEndRatio, farEndSeconds)}
	}
	return []float64{0, t.Jitter / 2, t.Jitter}
}

func (s *search) tryWindow(window float64, countings []limiter.Counting) {
	for _, how := range countings {
		s.try(limiter.Shape{Algorithm: call.SlidingWindow, Counting: how, Window: window})
		// With its filling left out, a long weighted window mimics any limit that stays full.
		if !s.inUse || !s.trace.FromStart {
			s.try(limiter.Shape{Algorithm: call.WeightedWindow, Counting: how, Window: window})
			s.tryPhases(limiter.Shape{Algorithm: call.WeightedWindow, Counting: how, Window: window, FromFirstCall: true})
		}
		// A fixed window that was full once looks just like an outage.
		if how == limiter.CountsAll || s.by == byRefusals && s.trace.spanOf(s.trace.spells) < window/2 {
			continue
		}
		s.try(limiter.Shape{Algorithm: call.FixedWindow, Counting: how, Window: window})
		for _, slack := range s.trace.slacks(call.FixedWindow) {
			fixed := limiter.Shape{Algorithm: call.FixedWindow, Counting: how, Window: window, FromFirstCall: true, Slack: slack}
			if score := s.try(fixed); score == 0 || score > 2*hopelessScore {
				break
			}
		}
	}
}

// The search for the start of a weighted window that is already in use, in shares of the window.
const (
	phases      = 8     // every second of so many is tried, and then steps halve around the best
	finestPhase = 0.005 // it moves a load by half a call in 100
	// Halving goes on while a step may account for the score, and the score is near the best of any shape.
	scorePerPhase, phaseScoreRatio = 5, 3
)

// tryPhases looks for the start of a weighted window, more closely where that is promising.
func (s *search) tryPhases(weighted limiter.Shape) {
	best, least := 0.0, s.try(weighted)
	if !s.inUse {
		return
	}
	tryAt := func(phase float64) {
		weighted.Phase = phase - math.Floor(phase)
		if score := s.try(weighted); score < least {
			best, least = phase, score
		}
	}
	for i := 2.0; i < phases; i += 2 {
		tryAt(i / phases)
	}
	for step := 1.0 / phases; step > finestPhase && least < min(scorePerPhase*step, phaseScoreRatio*s.best.score); step /= 2 {
		around := best
		tryAt(around - step)
		tryAt(around + step)
	}
}

// clean says whether the best candidate fits as well as the log's times allow.
func (s *search) clean() bool {
	const nearlyClean = maxScore / 3 // it is clean too if every call is within the error of its time
	best := s.best
	return best.score <= cleanScore || s.by == byRefusals && best.score <= nearlyClean && best.trace.judge([]candidate{best}, strict).errors() == 0
}

// partialWindow is the window that explains most refusals alone. It looks at all calls, since the longer of two limits
// may not be reached in the first ones.
func (s *search) partialWindow() (best candidate) {
	t := s.trace
	for _, window := range t.windows() {
		for _, sh := range []limiter.Shape{
			{Algorithm: call.FixedWindow, FromFirstCall: true}, {Algorithm: call.FixedWindow}, {Algorithm: call.SlidingWindow},
		} {
			sh.Window, sh.InUse = window, s.inUse
			if c := s.histogram.split(t, sh, t.Measure(sh, len(t.Calls)), len(t.Calls)); c.alone > best.alone {
				best = c
			}
		}
	}
	best.trace = t
	return best
}
