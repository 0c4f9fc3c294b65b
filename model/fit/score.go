package fit

import (
	"math"

	"ratetop/model/call"
	"ratetop/model/limiter"
)

// A score is how far calls lie on the wrong side of a capacity, over how far they would with shuffled outcomes.
const (
	cleanScore     = 0.01 // the errors of a log's times leave about this much, so nothing else is tried
	confidentScore = 0.08 // the tables in doc.go give how often these two find a limit, and a wrong one
	maxScore       = 0.15
	hopelessScore  = 0.4 // a shape that scores so on the first calls is not measured on the rest
	// beyondRepairScore is more than any other timing or correction brings down to hopelessScore.
	beyondRepairScore = 1.5 * hopelessScore
	chanceScore       = 1

	// Readings give the load of every call and not only its side, so the true shape scores lower on them.
	confidentReadingScore = 0.05
	maxReadingScore       = 0.1
	readingErrors         = 100 // the errors that readings stand for at a score of 1
)

func scoreOf(wrong, chance float64) float64 {
	const minChance = 0.5 // loads that vary by less than half a call in all show nothing
	if chance < minChance {
		return chanceScore
	}
	return min(max(wrong, 0)/chance, chanceScore)
}

// A candidate is a shape with the whole capacity that suits it best.
type candidate struct {
	limiter.Shape
	capacity float64
	score    float64
	chance   float64 // what the score was divided by
	errors   float64 // scores favour models with high loads, so this ranks those that pass
	trace    *trace  // that it was scored on

	// As one of two limits: how many refusals it explains at a capacity that hardly any accepted call exceeds.
	alone, aloneCapacity float64
}

// rate is the calls that it allows each second, or 0 for a limit on calls in flight.
func (c candidate) rate() float64 {
	if c.Window > 0 {
		return c.capacity / c.Window
	}
	return c.Drain
}

func (c candidate) limit() call.Limit {
	l := call.Limit{
		Name: "window", Capacity: c.capacity, Window: call.Seconds(c.Window), Algorithm: c.Algorithm,
		Counts: call.CountsAccepted, FromFirstCall: c.FromFirstCall,
	}
	// A full fixed window is no fuller for counting its own refusals.
	if c.Counting == limiter.CountsAll || c.Counting == limiter.CountsPassed && c.Algorithm == call.FixedWindow {
		l.Counts = call.CountsAll
	}
	switch c.Algorithm {
	case call.LeakyBucket:
		l.Name = "bucket"
		l.Window = call.Seconds(c.capacity / c.Drain)
	case call.Concurrency:
		l.Name = "concurrency"
	default:
	}
	return l
}

func candidateOf(l call.Limit) candidate {
	return candidate{Shape: limiter.ShapeOf(l), capacity: l.Capacity}
}

// A tally is a number of loads and their sum.
type tally struct{ n, sum float64 }

func (a *tally) add(b tally) {
	a.n += b.n
	a.sum += b.sum
}

func (a tally) minus(b tally) tally { return tally{a.n - b.n, a.sum - b.sum} }

// over is how far the loads lie above a level, in all.
func (a tally) over(level float64) float64 { return a.sum - a.n*level }

// A histogram tallies loads by outcome. Bin i has those that need a capacity of i, which gives the score of every
// whole capacity with no sort.
type histogram [][outcomes]tally

const (
	outcomes = limiter.RefusedOtherwise + 1
	// toBin rounds a load up, and adds the call itself. A whole load that floats put a little high keeps its bin.
	toBin = 2 - 1e-6
	// An accepted call over a capacity cancels so many of the refusals that it explains, and more where accepted calls
	// are scarce. Refusals may be another limit's, but no limit lets a call through when it is full.
	baseExcessWeight, scarceExcessWeight = 4, 10
)

// newHistogram has a bin for every load that so many calls can make.
func newHistogram(calls int) histogram { return make(histogram, calls+1+int(math.Ceil(toBin))) }

// split scores the measured loads of calls from to n, and leaves the histogram empty.
func (h histogram) split(t *trace, s limiter.Shape, from, n int) candidate {
	top := 0
	for i, load := range t.Loads[from:n] {
		bin := min(int(load+toBin), len(h)-1)
		h[bin][t.Calls[from+i].Outcome].add(tally{1, load})
		top = max(top, bin)
	}
	bins := h[:top+1]
	defer clear(bins)
	var accepted, refused tally
	for i := range bins {
		accepted.add(bins[i][limiter.Accepted])
		refused.add(bins[i][limiter.Refused])
	}
	best := candidate{Shape: s, capacity: 1, score: chanceScore}
	if accepted.n < minAccepted/2 || refused.n < minRefusals/2 {
		return best
	}
	share, least := refused.n/(refused.n+accepted.n), math.Inf(1)
	excessWeight := baseExcessWeight + scarceExcessWeight*refused.n/accepted.n
	acceptedIn, refusedIn := bins[0][limiter.Accepted], bins[0][limiter.Refused]
	for capacity := 1; capacity <= top; capacity++ {
		acceptedIn.add(bins[capacity][limiter.Accepted])
		refusedIn.add(bins[capacity][limiter.Refused])
		acceptedOut, refusedOut := accepted.minus(acceptedIn), refused.minus(refusedIn)
		fits := float64(capacity - 1)
		full := fits + s.Step()
		if wrong := acceptedOut.over(fits) - refusedIn.over(full); wrong < least {
			least = wrong
			chance := (1-share)*(acceptedOut.over(fits)+refusedOut.over(fits)) -
				share*(acceptedIn.over(full)+refusedIn.over(full))
			best.capacity = float64(capacity)
			best.score, best.chance = scoreOf(wrong, chance), chance
		}
		if alone := refusedOut.n - excessWeight*acceptedOut.n; alone > best.alone {
			best.alone, best.aloneCapacity = alone, float64(capacity)
		}
	}
	// A few refusals for other reasons lie far from the capacity, so they are counted and not measured.
	if counted := scoreOf(refused.n-best.alone, share*accepted.n); counted < min(best.score, maxScore) {
		best.score, best.capacity = counted, best.aloneCapacity
	}
	return best
}

// corrected allows for two things that the plain score gets wrong.
//
// Where a limit stays full, loads hardly vary and the errors of the log's times outweigh them, so a call within such
// an error of the capacity weighs little. And where refusals count, each raises the load of the next, so that any run
// of them would fit: the calls that follow an accepted one must fit by themselves too.
func (t *trace) corrected(c candidate, from, n int) candidate {
	const (
		nearWeight = 0.1 // above 0, so that of two shapes within the error the closer wins
		minBlur    = 0.1 // in calls; less is not worth another pass
	)
	if c.Algorithm == call.WeightedWindow && c.capacity < 2 {
		c.score = chanceScore // no load is below 0, so none could speak against a refusal
	}
	if c.score > beyondRepairScore {
		return c
	}
	blur := c.rate() * t.precision().usual
	if c.Algorithm != call.FixedWindow && blur > minBlur && c.score > cleanScore {
		wrong, chance := t.misfit(c, from, n, blur, false)
		c.score = min(c.score, scoreOf(wrong+nearWeight*c.score*c.chance, chance+nearWeight*c.chance))
	}
	if c.Counting == limiter.CountsAll && c.score <= hopelessScore {
		wrong, chance := t.misfit(c, from, n, blur, true)
		c.score = max(c.score, scoreOf(wrong, chance))
	}
	return c
}

// misfit returns the two parts of a score, with each distance less by blur.
func (t *trace) misfit(c candidate, from, n int, blur float64, afterAccepted bool) (wrong, chance float64) {
	var calls, above, below [outcomes]float64
	fits, full := c.capacity-1+blur, c.capacity-1+c.Step()-blur
	for i := from; i < n; i++ {
		if afterAccepted && i > 0 && t.Calls[i-1].Outcome != limiter.Accepted {
			continue
		}
		outcome, load := t.Calls[i].Outcome, t.Loads[i]
		calls[outcome]++
		if load > fits {
			above[outcome] += load - fits
		}
		if load < full {
			below[outcome] += full - load
		}
	}
	share := calls[limiter.Refused] / max(calls[limiter.Refused]+calls[limiter.Accepted], 1)
	return above[limiter.Accepted] + below[limiter.Refused],
		(1-share)*(above[limiter.Accepted]+above[limiter.Refused]) + share*(below[limiter.Accepted]+below[limiter.Refused])
}

// tolerance is how many calls a load may be off by, since times are.
func (t *trace) tolerance(c candidate) float64 {
	if c.Algorithm == call.Concurrency {
		return 0
	}
	const maxShare = 0.25 // of the capacity; with more, a small limit would explain any refusal
	return min(c.rate()*t.Jitter, maxShare*c.capacity)
}
