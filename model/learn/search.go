package learn

import (
	"cmp"
	"math"
	"slices"

	"ratetop/model/call"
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
	leaders    [call.Concurrency + 1]candidate // the best of each algorithm
	partial    candidate                       // the one that explains most refusals alone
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

// phases is how many starts are tried for a weighted window that is already in use.
const phases = 8

// searchAll goes on to a limit that is in use at the start of the log, if nothing fits cleanly without.
func searchAll(t *trace, by criterion) *search {
	s := newSearch(t, by, !t.FromStart).run().retime()
	if !s.inUse && !s.settled() {
		if inUse := newSearch(t, by, true).run().retime(); inUse.best.score < min(s.best.score/3, maxScore) {
			return inUse
		}
	}
	return s
}

// retime gives the best candidates a second chance under the other timings, and keeps those that gain by it.
func (s *search) retime() *search {
	if s.best.score > 1.5*hopelessScore {
		return s
	}
	byScore := func(a, b candidate) int {
		return cmp.Or(cmp.Compare(a.score, b.score), cmp.Compare(a.rate(), b.rate()))
	}
	most := 8 + 1<<15/len(s.trace.calls)
	again := slices.DeleteFunc(slices.Clone(s.candidates), func(c candidate) bool { return c.algorithm == call.LeakyBucket })
	slices.SortStableFunc(again, byScore)
	again = append(again[:min(len(again), most)], s.leaders[call.LeakyBucket])
	again = slices.DeleteFunc(again, func(c candidate) bool {
		return c.score < cleanScore/10 || c.score >= chanceScore || c.score > maxScore+4*s.best.score
	})
	plain := s.trace
	for _, how := range plain.timings() {
		if how == plain.timing || len(again) == 0 {
			continue
		}
		s.trace = plain.retimed(how)
		gained := false
		for i, c := range again {
			score := s.try(c.shape)
			if score >= 0.9*c.score {
				continue
			}
			gained = true
			again[i].score = score
			if c.algorithm == call.LeakyBucket && score < 2*s.best.score+cleanScore {
				s.tryBuckets(c.counting)
				again[i] = s.leaders[call.LeakyBucket]
			}
		}
		if !gained && how.lag > 0.05 {
			break
		}
	}
	s.trace = plain
	return s
}

func newSearch(t *trace, by criterion, inUse bool) *search {
	s := &search{trace: t, by: by, inUse: inUse, histogram: make(histogram, len(t.calls)+3)}
	s.best.score = chanceScore
	for i := range s.leaders {
		s.leaders[i].score = chanceScore
	}
	return s
}

func (s *search) run() *search {
	t := s.trace
	countings := []counting{countsAccepted}
	if n := len(t.calls); t.counts[countsPassed][n] > t.counts[countsAccepted][n] {
		countings = append(countings, countsPassed)
	}
	if len(t.spells) > 0 {
		countings = append(countings, countsAll)
	}
	if s.by == byReadings && t.Window > 0 {
		for _, how := range countings {
			s.try(shape{algorithm: call.LeakyBucket, counting: how, drain: t.Size / t.Window.Seconds()})
		}
		s.tryWindow(t.Window.Seconds(), countings)
		return s
	}
	for _, l := range t.Likely {
		if call.Defined(l) {
			s.try(candidateOf(l).shape)
		}
	}
	if t.timed {
		for _, slack := range t.slacks(call.Concurrency) {
			s.try(shape{algorithm: call.Concurrency, slack: slack})
		}
	}
	for _, how := range countings {
		if how != countsAll {
			s.tryBuckets(how)
		}
	}
	for _, window := range t.windows() {
		s.tryWindow(window, countings)
	}
	if len(t.spells) > 0 && !s.inUse && !s.bounded && !s.settled() {
		s.tryBuckets(countsAll)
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

// slacks lists the values of shape.slack that are worth trying.
func (t *trace) slacks(a call.Algorithm) [3]float64 {
	if a == call.Concurrency {
		return [3]float64{0, min(t.takes/100, 0.01), min(t.takes/25, 0.05)}
	}
	return [3]float64{0, t.jitter() / 2, t.jitter()}
}

func (s *search) tryWindow(window float64, countings []counting) {
	for _, how := range countings {
		s.try(shape{algorithm: call.SlidingWindow, counting: how, window: window})
		// With its filling left out, a long weighted window mimics any limit that stays full.
		if !s.inUse || !s.trace.FromStart {
			s.try(shape{algorithm: call.WeightedWindow, counting: how, window: window})
			s.tryPhases(shape{algorithm: call.WeightedWindow, counting: how, window: window, fromFirstCall: true})
		}
		// A fixed window that was full once looks just like an outage.
		if how == countsAll || s.by == byRefusals && s.trace.spanOf(s.trace.spells) < window/2 {
			continue
		}
		s.try(shape{algorithm: call.FixedWindow, counting: how, window: window})
		for _, slack := range s.trace.slacks(call.FixedWindow) {
			fixed := shape{algorithm: call.FixedWindow, counting: how, window: window, fromFirstCall: true, slack: slack}
			if score := s.try(fixed); score == 0 || score > 2*hopelessScore {
				break
			}
		}
	}
}

// tryPhases looks for the start of a weighted window, more closely where that is promising.
func (s *search) tryPhases(weighted shape) {
	best, least := 0.0, s.try(weighted)
	if !s.inUse {
		return
	}
	tryAt := func(phase float64) {
		weighted.phase = phase - math.Floor(phase)
		if score := s.try(weighted); score < least {
			best, least = phase, score
		}
	}
	for i := 2.0; i < phases; i += 2 {
		tryAt(i / phases)
	}
	for step := 1.0 / phases; step > 0.005 && least < min(5*step, 3*s.best.score); step /= 2 {
		around := best
		tryAt(around - step)
		tryAt(around + step)
	}
}

// tryBuckets tries drain rates around the least that is possible, most closely next to it: a bucket that stays full
// for n calls fits only within 1/n of its rate.
func (s *search) tryBuckets(how counting) {
	floor := s.leastDrain()
	if floor <= 0 {
		return
	}
	best, least, gap := floor, math.Inf(1), 0.0
	tryAt := func(drain, step float64) {
		if score := s.try(shape{algorithm: call.LeakyBucket, counting: how, drain: drain}); score < least {
			best, least, gap = drain, score, step
		}
	}
	finest := 0.5 / float64(len(s.trace.calls))
	for off := 0.0; off < 1.8; {
		step := min(max(off/3, finest), 0.02+off/20)
		tryAt(floor*math.Exp(off), step)
		if off > 0 && off < 0.4 {
			tryAt(floor*math.Exp(-off), step)
		}
		off += step
	}
	for range 2 {
		if least > hopelessScore {
			return
		}
		around, step := best, gap/4
		for i := 1.0; i < 4; i++ {
			tryAt(around*math.Exp(i*step), step)
			tryAt(around*math.Exp(-i*step), step)
		}
		gap = step
	}
}

// leastDrain is the rate that a bucket needs for the calls that it took after it was full, or by its readings.
func (s *search) leastDrain() (drain float64) {
	const starts = 16
	t := s.trace
	accepted, slack := t.counts[countsAccepted], 2*t.jitter()
	raise := func(from int, rise func(to placed) float64) {
		for i := from + 1; i < len(t.calls); i++ {
			drained, took := accepted[i+1]-accepted[from+1]-rise(t.calls[i]), t.calls[i].at-t.calls[from].at+slack
			if drained > drain*took {
				drain = drained / took
			}
		}
	}
	if s.by == byRefusals {
		for i := 0; i < len(t.spells); i += len(t.spells)/starts + 1 {
			raise(t.spells[i], func(placed) float64 { return 1.5 })
		}
		return drain
	}
	for i := 0; i < len(t.calls); i += len(t.calls)/starts + 1 {
		if before, ok := t.reading(t.calls[i]); ok {
			raise(i, func(to placed) float64 {
				if used, ok := t.reading(to); ok {
					return used - before + 1.5
				}
				return math.Inf(1)
			})
		}
	}
	return drain
}

// try scores a shape: on the first calls, and on ever more of them while it may still be among the best.
func (s *search) try(sh shape) float64 {
	t := s.trace
	sh.inUse = s.inUse
	from := t.firstKnown(sh)
	if !s.enoughFrom(from) {
		return chanceScore
	}
	var c candidate
	n := s.firstLook(from)
	for {
		t.measure(sh, n)
		if s.by == byReadings {
			c = t.scoreReadings(sh, from, n)
		} else {
			c = t.corrected(s.histogram.split(t, sh, from, n), from, n)
		}
		if n == len(t.calls) {
			break
		}
		if c.score > min(hopelessScore, 2*s.best.score+0.02+20/float64(n-from)) {
			c.score = max(c.score, hopelessScore+c.score/2)
			break
		}
		n = min(3*n, len(t.calls))
	}
	c.trace = t
	if c.score <= maxScore {
		c.errors = s.errors(c, from)
	}
	if c.score <= hopelessScore {
		s.candidates = append(s.candidates, c)
	}
	if c.score < s.leaders[sh.algorithm].score {
		s.leaders[sh.algorithm] = c
	}
	if c.score < s.best.score {
		s.best = c
	}
	if c.alone > s.partial.alone && c.counting != countsAll {
		s.partial = c
	}
	return c.score
}

// errors is how many calls c gets wrong, scaled up from those whose load is known. A near miss counts for less.
func (s *search) errors(c candidate, from int) (errors float64) {
	t, n := s.trace, len(s.trace.calls)
	if s.by == byReadings {
		return c.score * readingErrors
	}
	fits, full := c.capacity-1, c.capacity-1+c.step()
	for i, load := range t.loads[from:] {
		switch outcome := t.calls[from+i].outcome; {
		case outcome == Accepted && load > fits:
			errors += min(load-fits, 1)
		case outcome == Refused && load < full:
			errors += min(full-load, 1)
		}
	}
	if c.inUse && c.algorithm == call.WeightedWindow {
		errors *= 2 // it has more to adjust than the others
	}
	return errors * t.refusalsBefore(n) / (t.refusalsBefore(n) - t.refusalsBefore(from))
}

// settled says whether the best candidate fits as well as the log's times allow.
func (s *search) settled() bool {
	best := s.best
	return best.score <= cleanScore || s.by == byRefusals && best.score <= maxScore/3 && best.trace.judge([]candidate{best}, strict).errors() == 0
}

// partialWindow is the window that explains most refusals alone. It looks at all calls, since the longer of two limits
// may not be reached in the first ones.
func (s *search) partialWindow() (best candidate) {
	t := s.trace
	for _, window := range t.windows() {
		for _, sh := range []shape{
			{algorithm: call.FixedWindow, fromFirstCall: true}, {algorithm: call.FixedWindow}, {algorithm: call.SlidingWindow},
		} {
			sh.window, sh.inUse = window, s.inUse
			if c := s.histogram.split(t, sh, t.measure(sh, len(t.calls)), len(t.calls)); c.alone > best.alone {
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
		return 2*from <= len(t.calls)
	}
	return 2*t.refusalsBefore(from) <= t.refusalsBefore(len(t.calls))
}

// firstLook is how many calls it takes to tell a hopeless shape, when loads are known from an index on.
func (s *search) firstLook(from int) int {
	const calls, acceptedAfter = 96, 24
	t := s.trace
	if s.by == byReadings {
		return min(from+2*calls, len(t.calls))
	}
	i, _ := slices.BinarySearch(t.spells, from)
	if i == len(t.spells) {
		return len(t.calls)
	}
	first := t.spells[i]
	refusals, accepted := t.refusalsBefore, t.counts[countsAccepted]
	n := first + calls
	for n < len(t.calls) && (refusals(n)-refusals(first) < minRefusals || accepted[n]-accepted[first] < acceptedAfter) {
		n += calls / 4
	}
	return min(n, len(t.calls))
}
