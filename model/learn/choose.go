package learn

import (
	"cmp"
	"math"
	"slices"

	"ratetop/model/call"
)

// A fit is the candidate that a search settled on.
type fit struct {
	candidate
	by    criterion
	ties  []candidate // those that fit about as well, itself included
	check verdict
}

// maxRateDoubt is how far the rates that tie may lie from a confident limit's.
const maxRateDoubt = 0.12

// minCoarseWindow is the shortest window whose edges whole seconds place well enough.
const minCoarseWindow = 4

// choose narrows the candidates that tie by what else is known, and takes the safest.
func (s *search) choose() fit {
	t := s.trace
	f := fit{candidate: s.best, by: s.by}
	if s.best.score > maxScore {
		return f
	}
	ties := keep(s.candidates, func(c candidate) bool { return c.score <= min(3*s.best.score+maxScore/2, maxScore) })
	// Each refusal pins the level of a bucket that counts them, which hides a drain too slow for the accepted calls.
	leastDrain := s.leastDrain()
	ties = keep(ties, func(c candidate) bool {
		return c.algorithm != call.LeakyBucket || c.counting != countsAll || c.drain >= leastDrain
	})
	least, _ := extent(ties, func(c candidate) float64 { return c.errors })
	ties = keep(ties, func(c candidate) bool { return c.errors <= 1.5*least+1 })
	ties = keep(ties, func(c candidate) bool { return c.capacity == t.Size })
	ties = t.byStatedTimes(ties, s.by)
	f.ties = ties

	least, _ = extent(ties, func(c candidate) float64 { return c.errors })
	equals := keep(ties, func(c candidate) bool { return c.errors <= 1.05*least+0.1 })
	equals = keep(equals, func(c candidate) bool { return c.window > 0 && c.window == t.Window.Seconds() })
	equals = keep(equals, func(c candidate) bool { return slices.ContainsFunc(t.Likely, c.matches) })
	equals = keep(equals, candidate.plausible)
	f.candidate = safest(equals)
	f.check = f.trace.judge([]candidate{f.candidate}, lenient)
	return f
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
	return c.algorithm == l.Algorithm && c.capacity == l.Capacity && math.Abs(c.rate()-call.Rate(l)) <= 1e-6*c.rate()
}

// plausible is false for a window on the clock that does not go into a day. Those are rare, and among so many lengths
// one may have its edges in the right places by chance.
func (c candidate) plausible() bool {
	onClock := !c.fromFirstCall && (c.algorithm == call.FixedWindow || c.algorithm == call.WeightedWindow)
	return !onClock || math.Mod(24*3600, c.window) == 0
}

// strictness orders algorithms of one size and rate by how soon they refuse.
var strictness = [...]int{call.SlidingWindow: 0, call.WeightedWindow: 2, call.FixedWindow: 1, call.LeakyBucket: 3, call.Concurrency: 4}

// safest is the candidate with the lowest rate. Buckets stand for a range of rates, of which the middle is taken. A
// limit on calls in flight has one number to the others' two, so it wins any tie.
func safest(equals []candidate) candidate {
	var buckets, others []candidate
	for _, c := range equals {
		if c.algorithm == call.LeakyBucket {
			buckets = append(buckets, c)
		} else {
			others = append(others, c)
		}
	}
	if buckets != nil {
		buckets = keep(buckets, func(c candidate) bool { return c.counting != countsAll })
		low, high := extent(buckets, candidate.rate)
		middle := math.Sqrt(low * high)
		others = append(others, slices.MinFunc(buckets, func(a, b candidate) int {
			return cmp.Compare(math.Abs(a.drain-middle), math.Abs(b.drain-middle))
		}))
	}
	return slices.MinFunc(others, func(a, b candidate) int {
		return cmp.Or(
			cmp.Compare(a.rate(), b.rate()),
			cmp.Compare(strictness[a.algorithm], strictness[b.algorithm]),
			cmp.Compare(a.errors, b.errors),
			cmp.Compare(b.counting, a.counting),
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
func (f fit) usable() bool { return f.score <= maxScore && f.check.roughlyHolds() }

// confident says whether the fit is close, seen often enough, and alone in its rate.
func (f fit) confident(rates [2]float64) bool {
	t := f.trace
	if rates[0] < f.rate()*(1-maxRateDoubt) || rates[1] > f.rate()*(1+maxRateDoubt) {
		return false
	}
	if t.CoarseTime && f.window > 0 && f.window < minCoarseWindow {
		return false
	}
	if f.by == byReadings {
		return f.score <= maxReadingScore/2
	}
	first, _ := slices.BinarySearch(t.spells, t.firstKnown(f.shape))
	spells := t.spells[first:]
	if f.counting == countsAll && len(spells) < 2*minSpells {
		return false // only the first refusal of a spell says much
	}
	return f.score <= confidentScore && len(spells) >= minSpells &&
		t.spanOf(spells) >= max(1.5*f.window, f.limit().Window.Seconds()) &&
		t.judge([]candidate{f.candidate}, strict).holds()
}

// describe turns fits into limits.
func describe(fits []fit) []call.LearnedLimit {
	limits := make([]call.LearnedLimit, len(fits))
	for i, f := range fits {
		l := &limits[i]
		l.Limit = f.limit()
		l.Explained, l.Refusals = f.check.explained, f.check.refusals
		l.SizeRange[0], l.SizeRange[1] = extent(f.ties, func(c candidate) float64 { return c.capacity })
		if f.algorithm != call.Concurrency {
			rated := keep(f.ties, func(c candidate) bool { return c.rate() > 0 })
			l.RateRange[0], l.RateRange[1] = extent(rated, candidate.rate)
		}
		for _, c := range f.ties {
			if c.algorithm != f.algorithm && !slices.Contains(l.AlsoFits, c.algorithm) {
				l.AlsoFits = append(l.AlsoFits, c.algorithm)
			}
		}
		slices.Sort(l.AlsoFits)
		rivalled := len(l.AlsoFits) > 0 && (f.algorithm == call.Concurrency || slices.Contains(l.AlsoFits, call.Concurrency))
		l.Confident = !rivalled && f.confident(l.RateRange)
	}
	return limits
}
