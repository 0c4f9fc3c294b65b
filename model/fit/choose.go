package fit

import (
	"cmp"
	"math"
	"slices"

	"ratetop/model/call"
	"ratetop/model/limiter"
)

// A choice is the candidate that a search chose.
type choice struct {
	candidate
	by    criterion
	ties  []candidate // those that fit about as well, itself included
	check verdict
}

// What ties with the best candidate. A few calls near a limit's edge fall either way, so a small lead proves nothing.
const (
	tieScoreRatio, tieScoreMargin = 3, maxScore / 2
	tieErrorRatio, tieErrorMargin = 1.5, 1 // these candidates make up the ranges that are shown
	// The limit itself is chosen from those that are all but equal.
	equalErrorRatio, equalErrorMargin = 1.05, 0.1
)

// What a confident fit needs, beside a confidentScore.
const (
	// maxRateDoubt is how far the rates that tie may lie from its own. It keeps the rate within the 15% that is promised.
	maxRateDoubt = 0.12
	// minCoarseWindow is the shortest window, in seconds, whose edges whole seconds place well enough.
	minCoarseWindow = 4
	// minWindowsRefused is how many windows its refusals span, so that it was full in more than one.
	minWindowsRefused = 1.5
)

const day = 24 * 3600 // in seconds

// choose narrows the candidates that tie by what else is known, and takes the safest.
func (s *search) choose() choice {
	t := s.trace
	f := choice{candidate: s.best, by: s.by}
	if s.best.score > maxScore {
		return f
	}
	ties := keep(s.candidates, func(c candidate) bool { return c.score <= min(tieScoreRatio*s.best.score+tieScoreMargin, maxScore) })
	// Each refusal pins the level of a bucket that counts them, which hides a drain too slow for the accepted calls.
	leastDrain := s.leastDrain()
	ties = keep(ties, func(c candidate) bool {
		return !c.pinned() || c.Drain >= leastDrain
	})
	least, _ := extent(ties, func(c candidate) float64 { return c.errors })
	ties = keep(ties, func(c candidate) bool { return c.errors <= tieErrorRatio*least+tieErrorMargin })
	ties = keep(ties, func(c candidate) bool { return c.capacity == t.Size })
	ties = t.byStatedTimes(ties, s.by)
	f.ties = ties

	least, _ = extent(ties, func(c candidate) float64 { return c.errors })
	equals := keep(ties, func(c candidate) bool { return c.errors <= equalErrorRatio*least+equalErrorMargin })
	equals = keep(equals, func(c candidate) bool { return c.Window > 0 && c.Window == t.Window.Seconds() })
	equals = keep(equals, func(c candidate) bool { return slices.ContainsFunc(t.Likely, c.matches) })
	equals = keep(equals, candidate.plausible)
	f.candidate = safest(equals)
	f.check = f.trace.judge([]candidate{f.candidate}, lenient)
	return f
}

// maxRateSpread is the ratio within which the rate of a doubtful limit must be known, to be told at all.
const maxRateSpread = 1.2

// chooseByRefusals is choose, wary of the shapes that absorb rough times and missing calls at nearly any rate. Unless
// such a limit is sure, any other is better. With no other, its rate needs more to go on than its score.
func (s *search) chooseByRefusals() choice {
	f := s.choose()
	if !f.flexible() || !f.usable() {
		return f
	}
	l := describe([]choice{f})[0]
	if l.SureRate {
		return f
	}
	others := *s
	others.candidates = slices.DeleteFunc(slices.Clone(s.candidates), candidate.flexible)
	if len(others.candidates) > 0 {
		others.best = slices.MinFunc(others.candidates, func(a, b candidate) int { return cmp.Compare(a.score, b.score) })
		if other := others.choose(); other.usableAlone() && !vague(describe([]choice{other})[0]) {
			return other
		}
	}
	doubtful := vague(l)
	if f.pinned() {
		doubtful = f.score > confidentScore || f.Drain > maxRateSpread*s.leastDrain()
	}
	if doubtful {
		f.score = chanceScore
	}
	return f
}

func vague(l call.LearnedLimit) bool { return l.RateRange[1] > maxRateSpread*l.RateRange[0] }

// flexible is true of a pinned bucket, and of a weighted window, whose fading suits most ways of refilling.
func (c candidate) flexible() bool { return c.pinned() || c.Algorithm == call.WeightedWindow }

// pinned is true of a bucket that counts refusals, since each of them sets its level.
func (c candidate) pinned() bool {
	return c.Algorithm == call.LeakyBucket && c.Counting == limiter.CountsAll
}

// keep returns the candidates that pass a test, or all of them if none does.
func keep(all []candidate, passes func(candidate) bool) []candidate {
	var kept []candidate
	for _, c := range all {
		if passes(c) {
			kept = append(kept, c)
		}
	}
	if kept == nil {
		return all
	}
	return kept
}

func (c candidate) matches(l call.Limit) bool {
	const rounding = 1e-6 // a limit's window is kept in whole nanoseconds
	return c.Algorithm == l.Algorithm && c.capacity == l.Capacity && math.Abs(c.rate()-call.Rate(l)) <= rounding*c.rate()
}

// plausible is false for a window on the clock that does not go into a day. Those are rare, and among so many lengths
// one may have its edges in the right places by chance.
func (c candidate) plausible() bool {
	onClock := !c.FromFirstCall && (c.Algorithm == call.FixedWindow || c.Algorithm == call.WeightedWindow)
	return !onClock || math.Mod(day, c.Window) == 0
}

// strictness orders algorithms of one size and rate by how soon they refuse.
var strictness = []call.Algorithm{call.SlidingWindow, call.FixedWindow, call.WeightedWindow, call.LeakyBucket, call.Concurrency}

// safest is the candidate with the lowest rate. Buckets stand for a range of rates, of which the middle is taken. A
// limit on calls in flight has one number to the others' two, so it wins any tie.
func safest(equals []candidate) candidate {
	var buckets, others []candidate
	for _, c := range equals {
		if c.Algorithm == call.LeakyBucket {
			buckets = append(buckets, c)
		} else {
			others = append(others, c)
		}
	}
	if buckets != nil {
		buckets = keep(buckets, func(c candidate) bool { return c.Counting != limiter.CountsAll })
		low, high := extent(buckets, candidate.rate)
		middle := math.Sqrt(low * high)
		others = append(others, slices.MinFunc(buckets, func(a, b candidate) int {
			return cmp.Compare(math.Abs(a.Drain-middle), math.Abs(b.Drain-middle))
		}))
	}
	return slices.MinFunc(others, func(a, b candidate) int {
		return cmp.Or(
			cmp.Compare(a.rate(), b.rate()),
			cmp.Compare(slices.Index(strictness, a.Algorithm), slices.Index(strictness, b.Algorithm)),
			cmp.Compare(a.errors, b.errors),
			cmp.Compare(b.Counting, a.Counting),
		)
	})
}

func extent(all []candidate, of func(candidate) float64) (low, high float64) {
	low = math.Inf(1)
	for _, c := range all {
		low, high = min(low, of(c)), max(high, of(c))
	}
	return low, high
}

// usable says whether a fit to refusals is worth telling of.
func (f choice) usable() bool { return f.score <= maxScore && f.check.holds(roughly) }

// usableAlone is usable for the only limit, where no other accounts for spells that begin at odd loads.
func (f choice) usableAlone() bool {
	switch {
	case !f.usable():
		return false
	case f.Window == 0:
		return true
	case f.InUse && f.trace.FromStart && len(f.knownSpells()) <= minSpells:
		return false // its start is chosen to suit a spell, so it needs one more
	}
	return f.missingShare() <= maxMissing
}

// knownSpells are those whose loads do not depend on calls before the trace.
func (f choice) knownSpells() []int {
	first, _ := slices.BinarySearch(f.trace.spells, f.trace.FirstKnown(f.Shape))
	return f.trace.spells[first:]
}

// confident says whether the fit is close, seen often enough, and alone in its rate.
func (f choice) confident(rates [2]float64) bool {
	t := f.trace
	if rates[0] < f.rate()*(1-maxRateDoubt) || rates[1] > f.rate()*(1+maxRateDoubt) {
		return false
	}
	if t.mostlyCoarse() && f.Window > 0 && f.Window < minCoarseWindow {
		return false
	}
	if f.by == byReadings {
		return f.score <= confidentReadingScore
	}
	spells := f.knownSpells()
	if f.Counting == limiter.CountsAll && len(spells) < 2*minSpells {
		return false // only the first refusal of a spell says much
	}
	return f.score <= confidentScore && len(spells) >= minSpells &&
		t.spanOf(spells) >= max(minWindowsRefused*f.Window, f.limit().Window.Seconds()) &&
		t.judge([]candidate{f.candidate}, strict).holds(closely)
}

// describe turns fits into limits.
func describe(fits []choice) []call.LearnedLimit {
	limits := make([]call.LearnedLimit, len(fits))
	for i, f := range fits {
		l := &limits[i]
		l.Limit = f.limit()
		l.Explained, l.Refusals = f.check.explained, f.check.refusals
		l.SizeRange[0], l.SizeRange[1] = extent(f.ties, func(c candidate) float64 { return c.capacity })
		if f.Algorithm != call.Concurrency {
			rated := keep(f.ties, func(c candidate) bool { return c.rate() > 0 })
			l.RateRange[0], l.RateRange[1] = extent(rated, candidate.rate)
		}
		for _, c := range f.ties {
			if c.Algorithm != f.Algorithm && !slices.Contains(l.AlsoFits, c.Algorithm) {
				l.AlsoFits = append(l.AlsoFits, c.Algorithm)
			}
		}
		slices.Sort(l.AlsoFits)
		rivalled := len(l.AlsoFits) > 0 && (f.Algorithm == call.Concurrency || slices.Contains(l.AlsoFits, call.Concurrency))
		l.AtLeast = f.trace.fitsDeeper(f.candidate, l.RateRange[0])
		f.trace.setConfidence(l, !rivalled && f.confident(l.RateRange))
	}
	return limits
}
