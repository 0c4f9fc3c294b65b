package fit

import (
	"cmp"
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

// Each other timing costs a sort and a pass for each candidate, so only those that may gain are retimed.
const (
	minRetimed       = 8               // candidates, and as many more as retimedCalls pays for
	retimedCalls     = 1 << 15         // calls measured under each timing
	perfectScore     = cleanScore / 10 // it has nothing to gain
	retimeScoreRatio = 4               // a candidate so far behind the best, beyond maxScore, does not catch up
	retimeGain       = 0.9             // a score above this share of the former one is noise
	shortLag         = 0.05            // once a longer lag gains nothing, only a near miss tries still longer ones
)

// retime gives the best candidates a second chance under the other timings, and keeps those that gain by it.
func (s *search) retime() *search {
	if s.best.score > beyondRepairScore {
		return s
	}
	byScore := func(a, b candidate) int {
		return cmp.Or(cmp.Compare(a.score, b.score), cmp.Compare(a.rate(), b.rate()))
	}
	most := minRetimed + retimedCalls/len(s.trace.Calls)
	again := slices.DeleteFunc(slices.Clone(s.candidates), func(c candidate) bool { return c.Algorithm == call.LeakyBucket })
	slices.SortStableFunc(again, byScore)
	again = append(again[:min(len(again), most)], s.bestBucket)
	again = slices.DeleteFunc(again, func(c candidate) bool {
		return c.score < perfectScore || c.score >= chanceScore || c.score > maxScore+retimeScoreRatio*s.best.score
	})
	plain := s.trace
	for _, how := range plain.timings() {
		if how == plain.timing || len(again) == 0 {
			continue
		}
		s.trace = plain.retimed(how)
		gained := false
		for i, c := range again {
			score := s.try(c.Shape)
			if score >= retimeGain*c.score {
				continue
			}
			gained = true
			again[i].score = score
			if c.Algorithm == call.LeakyBucket && score < 2*s.best.score+cleanScore {
				s.tryBuckets(c.Counting)
				again[i] = s.bestBucket
			}
		}
		if !gained && how.lag > shortLag && !s.nearMiss() {
			break
		}
	}
	s.trace = plain
	return s
}

// nearMiss says whether the best candidate passes, yet gets too many calls wrong to be sure of.
func (s *search) nearMiss() bool {
	return s.by == byRefusals && s.best.score <= confidentScore && !s.best.trace.judge([]candidate{s.best}, strict).holds(closely)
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

// The search for a bucket's rate, in natural logarithms of its ratio to the least rate that is possible.
const (
	maxAboveLeast = 1.8 // 6 times: a client that backs off far leaves most of the rate unused
	maxBelowLeast = 0.4 // 0.67 times: misplaced calls can overstate the least rate
	// A step is a third of the distance from the least rate, up to 2% and a twentieth of that distance.
	nearStepRatio, farStep, farStepRatio = 3, 0.02, 20
	// The step around the best rate is then divided by refineSteps, refinements times.
	refinements, refineSteps = 2, 4
)

// tryBuckets tries drain rates around the least that is possible, most closely next to it: a bucket that stays full
// for n calls fits only within 1/n of its rate.
func (s *search) tryBuckets(how limiter.Counting) {
	floor := s.leastDrain()
	if floor <= 0 {
		return
	}
	best, least, gap := floor, math.Inf(1), 0.0
	tryAt := func(drain, step float64) {
		if score := s.try(limiter.Shape{Algorithm: call.LeakyBucket, Counting: how, Drain: drain}); score < least {
			best, least, gap = drain, score, step
		}
	}
	finest := 1 / float64(2*len(s.trace.Calls))
	for off := 0.0; off < maxAboveLeast; {
		step := min(max(off/nearStepRatio, finest), farStep+off/farStepRatio)
		tryAt(floor*math.Exp(off), step)
		if off > 0 && off < maxBelowLeast {
			tryAt(floor*math.Exp(-off), step)
		}
		off += step
	}
	for range refinements {
		if least > hopelessScore {
			return
		}
		around, step := best, gap/refineSteps
		for i := 1.0; i < refineSteps; i++ {
			tryAt(around*math.Exp(i*step), step)
			tryAt(around*math.Exp(-i*step), step)
		}
		gap = step
	}
}

// leastDrain is the rate that a bucket needs for the calls that it took after it was full, or by its readings.
func (s *search) leastDrain() (drain float64) {
	const (
		starts = 16  // each costs a pass over the calls after it
		room   = 1.5 // the calls that may still fit after a refusal or a rounded reading
		// A few misplaced calls give a short stretch any rate, so the rate is also taken over so many seconds more.
		// If that is lower by maxBurstRatio, it is the better one.
		handicap, maxBurstRatio = 2, 1.3
	)
	t := s.trace
	accepted, slack := t.Counts[limiter.CountsAccepted], 2*t.Jitter
	var steady float64
	raise := func(from int, rise func(to limiter.Call) float64) {
		for i := from + 1; i < len(t.Calls); i++ {
			drained, took := accepted[i+1]-accepted[from+1]-rise(t.Calls[i]), t.Calls[i].At-t.Calls[from].At+slack
			if drained > drain*took {
				drain = drained / took
			}
			if drained > steady*(took+handicap) {
				steady = drained / (took + handicap)
			}
		}
	}
	if s.by == byRefusals {
		for i := 0; i < len(t.spells); i += len(t.spells)/starts + 1 {
			raise(t.spells[i], func(limiter.Call) float64 { return room })
		}
		if drain > maxBurstRatio*steady {
			return steady
		}
		return drain
	}
	for i := 0; i < len(t.Calls); i += len(t.Calls)/starts + 1 {
		if before, ok := t.reading(t.Calls[i]); ok {
			raise(i, func(to limiter.Call) float64 {
				if used, ok := t.reading(to); ok {
					return used - before + room
				}
				return math.Inf(1)
			})
		}
	}
	return drain
}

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
