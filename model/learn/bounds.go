package learn

import (
	"math"
	"math/rand/v2"
	"slices"

	"ratetop/model/call"
)

// Bounds are the rates at which a bucket gives the outcomes of a log of whole seconds.
type bounds struct {
	trialBucket
	rates [2]float64 // where none is too high, they end at the highest that was tried
	sizes [2]float64 // that fit about as well

	leastIfDisordered float64 // the lowest rate that fits if lines are a little out of order
	luckyShuffles     int     // how many shuffles of the outcomes fit as well
	luckyStart        float64 // the chance that random refusals would spare the calls that first fill it
}

// ratePrecision is the ratio at which a search for a rate ends.
const ratePrecision = 1.002

// A boundsSearch holds buckets against lines.
type boundsSearch struct {
	lines      []line
	rates      [2]float64 // the least and the most that are tried
	sizes      []float64  // that are tried, rising
	statedSize float64
}

func newBoundsSearch(e Evidence) boundsSearch {
	s := boundsSearch{lines: linesOf(e.Samples), statedSize: e.Size}
	var accepted, inSecond, busiest, seconds float64
	for _, l := range s.lines {
		if l.passed > 0 {
			seconds += l.passed
			inSecond = 0
		}
		if l.outcome == Accepted {
			accepted++
			inSecond++
			busiest = max(busiest, inSecond)
		}
	}
	s.rates = [2]float64{1 / (seconds + 1), 2 * busiest}
	for size := 1.0; size < accepted; size += max(1, math.Floor(size/16)) {
		s.sizes = append(s.sizes, size)
	}
	return s
}

// boundBucket finds a bucket that explains every line of a log of whole seconds.
func boundBucket(e Evidence) (bounds, bool) {
	s := newBoundsSearch(e)
	b, ok := s.boundInAnyOrder(!e.FromStart)
	if !ok && e.FromStart {
		b, ok = s.boundInAnyOrder(true)
	}
	if ok {
		b.luckyShuffles, b.luckyStart = s.luck(b)
	}
	return b, ok
}

// boundInAnyOrder takes the least disorder that fits, unless more of it shows a far larger and slower bucket: lines
// that are out of order can pass for those of a small and fast one.
func (s boundsSearch) boundInAnyOrder(inUse bool) (best bounds, found bool) {
	var least float64
	for _, disorder := range []int{0, 1, 2, 4} {
		b, ok := s.bound(trialBucket{disorder: disorder, inUse: inUse})
		if !ok {
			continue
		}
		if disorder <= 2 {
			least = b.rates[0]
		}
		if !found || b.size > 1.25*best.size+float64(disorder)+1 && b.rates[0] < best.rates[0] {
			best, found = b, true
		}
	}
	best.leastIfDisordered = least
	return best, found
}

// bound finds the sizes and rates of a bucket. A small one can explain runs of accepted calls as the luck of their
// times, so the largest sizes that fit are taken.
func (s boundsSearch) bound(b trialBucket) (bounds, bool) {
	if s.statedSize > 0 {
		if stated, ok := s.ratesOf(b, s.statedSize); ok {
			return stated, true
		}
	}
	var largest []bounds
	var leastSize float64
	for i, size := range slices.Backward(s.sizes) {
		if size < leastSize {
			break
		}
		sized, ok := s.ratesOf(b, size)
		if !ok {
			continue
		}
		if b.inUse && i == len(s.sizes)-1 {
			return s.shallowest(sized), true
		}
		if largest == nil {
			leastSize = size - min(sized.rates[0]/4, size/5) // some calls drain while it fills
		}
		largest = append(largest, sized)
	}
	if largest == nil {
		return bounds{}, false
	}
	middle := largest[len(largest)/2]
	for _, other := range largest {
		middle.widen(other)
	}
	return middle, true
}

// shallowest is for a bucket that the log never shows empty, which fits at any size from some size up.
func (s boundsSearch) shallowest(deep bounds) bounds {
	b, rate := deep.trialBucket, min(1.01*deep.rates[0], deep.rates[1])
	for _, b.size = range s.sizes {
		if b.test(s.lines, rate) == rateFits {
			break
		}
	}
	shallow := s.around(b, rate)
	shallow.rates[0] = min(shallow.rates[0], deep.rates[0])
	return shallow
}

func (b *bounds) widen(other bounds) {
	b.rates = [2]float64{min(b.rates[0], other.rates[0]), max(b.rates[1], other.rates[1])}
	b.sizes = [2]float64{min(b.sizes[0], other.size), max(b.sizes[1], other.size)}
}

func (s boundsSearch) ratesOf(b trialBucket, size float64) (bounds, bool) {
	b.size = size
	rate, ok := s.anyRate(b)
	if !ok {
		return bounds{}, false
	}
	return s.around(b, rate), true
}

// around finds the bounds on both sides of a rate that fits.
func (s boundsSearch) around(b trialBucket, rate float64) bounds {
	return bounds{
		trialBucket: b,
		rates:       [2]float64{s.edge(b, rate, s.rates[0]), s.edge(b, rate, s.rates[1])},
		sizes:       [2]float64{b.size, b.size},
	}
}

func (s boundsSearch) anyRate(b trialBucket) (rate float64, ok bool) {
	for low, high := s.rates[0], s.rates[1]; high > low*ratePrecision; {
		rate = math.Sqrt(low * high)
		switch b.test(s.lines, rate) {
		case rateFits:
			return rate, true
		case rateTooLow:
			low = rate
		case rateTooHigh:
			high = rate
		}
	}
	return 0, false
}

// edge is the last rate that fits, on the way from one that does to another.
func (s boundsSearch) edge(b trialBucket, fits, beyond float64) float64 {
	for max(fits/beyond, beyond/fits) > ratePrecision {
		rate := math.Sqrt(fits * beyond)
		if b.test(s.lines, rate) == rateFits {
			fits = rate
		} else {
			beyond = rate
		}
	}
	return fits
}

// A small and fast bucket fits nearly any log, so a fit is held against shuffles of some lines' outcomes.
const shuffles, maxLuckyShuffles, maxShuffledLines = 100, 20, 512

func (s boundsSearch) luck(b bounds) (fits int, start float64) {
	first := slices.IndexFunc(s.lines, func(l line) bool { return l.outcome == Refused })
	if first > maxShuffledLines/2 {
		s.lines, first = s.lines[first-maxShuffledLines/2:], maxShuffledLines/2
		b.inUse = true
	}
	s.lines = slices.Clone(s.lines[:min(len(s.lines), maxShuffledLines)])
	s.rates[1] = b.rates[0] * (1 + 2*drainDoubt)
	filling := min(first, int(b.size))
	moved := s.lines[filling:]
	random := rand.New(rand.NewPCG(0, 0))
	for i := 0; i < shuffles && fits < maxLuckyShuffles; i++ {
		random.Shuffle(len(moved), func(i, j int) { moved[i].outcome, moved[j].outcome = moved[j].outcome, moved[i].outcome })
		if _, ok := s.anyRate(b.trialBucket); ok {
			fits++
		}
	}
	var spared float64
	for _, l := range s.lines {
		if l.outcome != Refused {
			spared++
		}
	}
	return fits, math.Pow(spared/float64(len(s.lines)), float64(filling))
}

// beatsChance says whether no shuffle fits, or few do and the start of the log speaks for a bucket too.
func (b bounds) beatsChance() bool {
	return b.luckyShuffles == 0 || b.luckyShuffles < maxLuckyShuffles && float64(b.luckyShuffles)*b.luckyStart < 0.25
}

// likelyRate is the middle of the bounds. The lower one is short by about a second's calls in the longest stretch of
// refusals, which caps how much of a loose upper one counts.
func (b bounds) likelyRate(t *trace) float64 {
	doubt := 1 + 1/max(t.longestStretch(), 2)
	if b.size < 3 {
		doubt = 1.25 // it often runs dry between refusals, so no stretch shows its whole rate
	}
	return b.rates[0] * math.Sqrt(min(b.rates[1]/b.rates[0], doubt))
}

// longestStretch is the seconds of the longest run of refusals with no more than a second and a half between them.
func (t *trace) longestStretch() (longest float64) {
	began, last := 0.0, math.Inf(-1)
	for _, c := range t.calls {
		if c.outcome != Refused {
			continue
		}
		if c.at-last > 1.5 {
			began = c.at
		}
		last = c.at
		longest = max(longest, last-began)
	}
	return longest
}

// maxRateError is how far a likely rate is taken to lie above the true one at most.
const maxRateError = 1.15

// describe turns bounds into a limit. The lowest rates of wide bounds are left out, since they need calls at the very
// edges of their seconds.
func (b bounds) describe(t *trace) call.LearnedLimit {
	rate := b.likelyRate(t)
	l := call.LearnedLimit{Limit: candidate{shape: shape{algorithm: call.LeakyBucket, drain: rate}, capacity: b.size}.limit()}
	l.RateRange = [2]float64{max(b.rates[0], rate/maxRateError), b.rates[1]}
	l.SizeRange = b.sizes
	l.Refusals = int(t.refusalsBefore(len(t.calls)))
	l.Explained = l.Refusals
	plain := b.luckyShuffles == 0 && b.disorder == 0 && b.inUse != t.FromStart && b.size > 2
	narrow := b.rates[1] <= rate*(1+maxRateDoubt) && rate <= b.leastIfDisordered*maxRateError
	disputed := hasReadings(t.Evidence) // or the fit to them would have found it
	l.Confident = plain && narrow && !disputed && t.spanOf(t.spells) >= max(l.Window.Seconds(), minCoarseWindow)
	return l
}
