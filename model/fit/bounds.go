package fit

import (
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"ratetop/model/call"
	"ratetop/model/limiter"
)

// Bounds are the rates at which a bucket gives the outcomes of a log of whole seconds.
type bounds struct {
	limiter.TrialBucket
	rates [2]float64 // where none is too high, they end at the highest that was tried
	sizes [2]float64 // that fit about as well

	leastIfDisordered float64 // the lowest rate that fits if lines are a little out of order
	luckyShuffles     int     // how many shuffles of the outcomes fit as well
	luckyStart        float64 // the chance that random refusals would spare the calls that first fill it
}

const (
	// ratePrecision is the ratio at which a search for a rate ends. It is within limiter.DrainDoubt, so none is missed.
	ratePrecision = 1.002
	// sizeSteps keeps the sizes that are tried within a sixteenth of each other.
	sizeSteps = 16
	// minSureSize is the least size that does not run dry between refusals, which hides some of its rate.
	minSureSize = 3
)

// A slow call is logged after later ones, which puts a bucket's level off by some calls.
var disorders = []int{0, 1, 2, 4}

const (
	slightDisorder = 2    // a confident rate must hold up to this disorder
	farLarger      = 1.25 // a size that grows so much, beyond the disorder itself, is another bucket
)

// A boundsSearch holds buckets against lines.
type boundsSearch struct {
	lines      []limiter.Line
	rates      [2]float64 // the least and the most that are tried
	sizes      []float64  // that are tried, rising
	statedSize float64
}

func newBoundsSearch(e Evidence) boundsSearch {
	s := boundsSearch{lines: linesOf(e.Samples), statedSize: e.Size}
	var accepted, inSecond, busiest, seconds float64
	for _, l := range s.lines {
		if l.Passed > 0 {
			seconds += l.Passed
			inSecond = 0
		}
		if l.Outcome == limiter.Accepted {
			accepted++
			inSecond++
			busiest = max(busiest, inSecond)
		}
	}
	s.rates = [2]float64{1 / (seconds + 1), 2 * busiest}
	for size := 1.0; size < accepted; size += max(1, math.Floor(size/sizeSteps)) {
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
	for _, disorder := range disorders {
		b, ok := s.bound(limiter.TrialBucket{Disorder: disorder, InUse: inUse})
		if !ok {
			continue
		}
		if disorder <= slightDisorder {
			least = b.rates[0]
		}
		if !found || b.Size > farLarger*best.Size+float64(disorder)+1 && b.rates[0] < best.rates[0] {
			best, found = b, true
		}
	}
	best.leastIfDisordered = least
	return best, found
}

// bound finds the sizes and rates of a bucket. A small one can explain runs of accepted calls as the luck of their
// times, so the largest sizes that fit are taken.
func (s boundsSearch) bound(b limiter.TrialBucket) (bounds, bool) {
	if s.statedSize > 0 {
		if stated, ok := s.ratesOf(b, s.statedSize); ok {
			return stated, true
		}
	}
	// Some calls drain while a bucket fills, so sizes a little below the largest fit as well.
	const fillSeconds, maxDrainedShare = 0.25, 0.2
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
		if b.InUse && i == len(s.sizes)-1 {
			return s.shallowest(sized), true
		}
		if largest == nil {
			leastSize = size - min(fillSeconds*sized.rates[0], maxDrainedShare*size)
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
	const aboveLeast = 1.01 // the least rate itself fits only the largest size
	b, rate := deep.TrialBucket, min(aboveLeast*deep.rates[0], deep.rates[1])
	for _, b.Size = range s.sizes {
		if b.Test(s.lines, rate) == limiter.RateFits {
			break
		}
	}
	shallow := s.around(b, rate)
	shallow.rates[0] = min(shallow.rates[0], deep.rates[0])
	return shallow
}

func (b *bounds) widen(other bounds) {
	b.rates = [2]float64{min(b.rates[0], other.rates[0]), max(b.rates[1], other.rates[1])}
	b.sizes = [2]float64{min(b.sizes[0], other.Size), max(b.sizes[1], other.Size)}
}

func (s boundsSearch) ratesOf(b limiter.TrialBucket, size float64) (bounds, bool) {
	b.Size = size
	rate, ok := s.anyRate(b)
	if !ok {
		return bounds{}, false
	}
	return s.around(b, rate), true
}

// around finds the bounds on both sides of a rate that fits.
func (s boundsSearch) around(b limiter.TrialBucket, rate float64) bounds {
	return bounds{
		TrialBucket: b,
		rates:       [2]float64{s.edge(b, rate, s.rates[0]), s.edge(b, rate, s.rates[1])},
		sizes:       [2]float64{b.Size, b.Size},
	}
}

func (s boundsSearch) anyRate(b limiter.TrialBucket) (rate float64, ok bool) {
	for low, high := s.rates[0], s.rates[1]; high > low*ratePrecision; {
		rate = math.Sqrt(low * high)
		switch b.Test(s.lines, rate) {
		case limiter.RateFits:
			return rate, true
		case limiter.RateTooLow:
			low = rate
		case limiter.RateTooHigh:
			high = rate
		}
	}
	return 0, false
}

// edge is the last rate that fits, on the way from one that does to another.
func (s boundsSearch) edge(b limiter.TrialBucket, fits, beyond float64) float64 {
	for max(fits/beyond, beyond/fits) > ratePrecision {
		rate := math.Sqrt(fits * beyond)
		if b.Test(s.lines, rate) == limiter.RateFits {
			fits = rate
		} else {
			beyond = rate
		}
	}
	return fits
}

// A small and fast bucket fits nearly any log, so a fit is held against shuffles of some lines' outcomes.
const (
	shuffles         = 100
	maxLuckyShuffles = 20   // with so many that fit, the bounds are chance however the log starts
	maxShuffledLines = 512  // around the first refusal, which caps the cost
	maxLuck          = 0.25 // shuffles that fit and have the log's start too: 1 in 400
)

func (s boundsSearch) luck(b bounds) (fits int, start float64) {
	first := slices.IndexFunc(s.lines, func(l limiter.Line) bool { return l.Outcome == limiter.Refused })
	if first > maxShuffledLines/2 {
		s.lines, first = s.lines[first-maxShuffledLines/2:], maxShuffledLines/2
		b.InUse = true
	}
	s.lines = slices.Clone(s.lines[:min(len(s.lines), maxShuffledLines)])
	s.rates[1] = b.rates[0] * (1 + 2*limiter.DrainDoubt)
	filling := min(first, int(b.Size))
	moved := s.lines[filling:]
	random := rand.New(rand.NewPCG(0, 0))
	for i := 0; i < shuffles && fits < maxLuckyShuffles; i++ {
		random.Shuffle(len(moved), func(i, j int) { moved[i].Outcome, moved[j].Outcome = moved[j].Outcome, moved[i].Outcome })
		if _, ok := s.anyRate(b.TrialBucket); ok {
			fits++
		}
	}
	var spared float64
	for _, l := range s.lines {
		if l.Outcome != limiter.Refused {
			spared++
		}
	}
	return fits, math.Pow(spared/float64(len(s.lines)), float64(filling))
}

// beatsChance says whether no shuffle fits, or few do and the start of the log speaks for a bucket too.
func (b bounds) beatsChance() bool {
	return b.luckyShuffles == 0 || b.luckyShuffles < maxLuckyShuffles && float64(b.luckyShuffles)*b.luckyStart < maxLuck
}

const (
	// smallBucketDoubt is the ratio of rates for a bucket that runs dry between refusals, where no stretch shows its whole rate.
	smallBucketDoubt = 1.25
	// maxStretchGap is the seconds between two refusals of one stretch: they are in the same second or the next.
	maxStretchGap = 1.5
)

// likelyRate is the middle of the bounds. The lower one is short by about a second's calls in the longest stretch of
// refusals, which caps how much of a loose upper one counts.
func (b bounds) likelyRate(t *trace) float64 {
	doubt := 1 + 1/max(t.longestStretch(), 2)
	if b.Size < minSureSize {
		doubt = smallBucketDoubt
	}
	return b.rates[0] * math.Sqrt(min(b.rates[1]/b.rates[0], doubt))
}

// longestStretch is the seconds of the longest run of refusals that follow each other closely.
func (t *trace) longestStretch() (longest float64) {
	began, last := 0.0, math.Inf(-1)
	for _, c := range t.Calls {
		if c.Outcome != limiter.Refused {
			continue
		}
		if c.At-last > maxStretchGap {
			began = c.At
		}
		last = c.At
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
	l := call.LearnedLimit{Limit: candidate{Shape: limiter.Shape{Algorithm: call.LeakyBucket, Drain: rate}, capacity: b.Size}.limit()}
	l.RateRange = [2]float64{max(b.rates[0], rate/maxRateError), b.rates[1]}
	l.SizeRange = b.sizes
	l.Refusals = int(t.refusalsBefore(len(t.Calls)))
	l.Explained = l.Refusals
	plain := b.luckyShuffles == 0 && b.Disorder == 0 && b.InUse != t.FromStart && b.Size >= minSureSize
	narrow := b.rates[1] <= rate*(1+maxRateDoubt) && rate <= b.leastIfDisordered*maxRateError
	disputed := hasReadings(t.Evidence) // or the fit to them would have found it
	l.AtLeast = b.Size != t.Size && t.secondsFitDeeper(b.Size)
	t.setConfidence(&l, plain && narrow && !disputed && t.spanOf(t.spells) >= max(l.Window.Seconds(), minCoarseWindow))
	return l
}

func linesOf(samples []Sample) []limiter.Line {
	lines := make([]limiter.Line, len(samples))
	latest := samples[0].End
	for i, s := range samples {
		lines[i].Outcome = s.Outcome
		if passed := s.End/call.Instant(time.Second) - latest/call.Instant(time.Second); passed > 0 {
			lines[i].Passed, latest = float64(passed), s.End
		}
	}
	return lines
}
