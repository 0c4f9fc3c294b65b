package learn

import (
	"math"

	"ratetop/model/call"
)

// A score is how far calls lie on the wrong side of a capacity, over how far they would with shuffled outcomes.
const (
	cleanScore      = 0.01 // nothing else is tried
	confidentScore  = 0.08
	maxScore        = 0.15
	maxReadingScore = 0.1
	hopelessScore   = 0.4 // on the first calls, so that the rest are not looked at
	chanceScore     = 1

	readingErrors = 100 // the errors that readings stand for at a score of 1
)

// scoreOf takes loads that hardly vary to show nothing.
func scoreOf(wrong, chance float64) float64 {
	if chance < 0.5 {
		return chanceScore
	}
	return min(max(wrong, 0)/chance, chanceScore)
}

// A candidate is a shape with the whole capacity that suits it best.
type candidate struct {
	shape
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
	if c.window > 0 {
		return c.capacity / c.window
	}
	return c.drain
}

func (c candidate) limit() call.Limit {
	l := call.Limit{
		Name: "window", Capacity: c.capacity, Window: call.Seconds(c.window), Algorithm: c.algorithm,
		Counts: call.CountsAccepted, FromFirstCall: c.fromFirstCall,
	}
	// A full fixed window is no fuller for counting its own refusals.
	if c.counting == countsAll || c.counting == countsPassed && c.algorithm == call.FixedWindow {
		l.Counts = call.CountsAll
	}
	switch c.algorithm {
	case call.LeakyBucket:
		l.Name = "bucket"
		l.Window = call.Seconds(c.capacity / c.drain)
	case call.Concurrency:
		l.Name = "concurrency"
	default:
	}
	return l
}

func candidateOf(l call.Limit) candidate {
	c := candidate{shape: shape{algorithm: l.Algorithm, fromFirstCall: l.FromFirstCall}, capacity: l.Capacity}
	switch l.Algorithm {
	case call.LeakyBucket:
		c.drain = call.Rate(l)
	case call.Concurrency:
		return c
	default:
		c.window = l.Window.Seconds()
	}
	if call.CountsRefused(l) {
		c.counting = countsAll
	}
	return c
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
type histogram [][3]tally

// split scores the measured loads of calls from to n, and leaves the histogram empty.
func (h histogram) split(t *trace, s shape, from, n int) candidate {
	top := 0
	for i, load := range t.loads[from:n] {
		bin := min(int(load+(2-1e-6)), len(h)-1)
		h[bin][t.calls[from+i].outcome].add(tally{1, load})
		top = max(top, bin)
	}
	bins := h[:top+1]
	defer clear(bins)
	var accepted, refused tally
	for i := range bins {
		accepted.add(bins[i][Accepted])
		refused.add(bins[i][Refused])
	}
	best := candidate{shape: s, capacity: 1, score: chanceScore}
	if accepted.n < minAccepted/2 || refused.n < minRefusals/2 {
		return best
	}
	share, least := refused.n/(refused.n+accepted.n), math.Inf(1)
	excessWeight := 4 + 10*refused.n/accepted.n
	acceptedIn, refusedIn := bins[0][Accepted], bins[0][Refused]
	for capacity := 1; capacity <= top; capacity++ {
		acceptedIn.add(bins[capacity][Accepted])
		refusedIn.add(bins[capacity][Refused])
		acceptedOut, refusedOut := accepted.minus(acceptedIn), refused.minus(refusedIn)
		fits := float64(capacity - 1)
		full := fits + s.step()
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
	const nearWeight = 0.1
	if c.algorithm == call.WeightedWindow && c.capacity < 2 {
		c.score = chanceScore // no load is below 0, so none could speak against a refusal
	}
	if c.score > 1.5*hopelessScore {
		return c
	}
	blur := c.rate() * t.blur()
	if c.algorithm != call.FixedWindow && blur > 0.1 && c.score > cleanScore {
		wrong, chance := t.misfit(c, from, n, blur, false)
		c.score = min(c.score, scoreOf(wrong+nearWeight*c.score*c.chance, chance+nearWeight*c.chance))
	}
	if c.counting == countsAll && c.score <= hopelessScore {
		wrong, chance := t.misfit(c, from, n, blur, true)
		c.score = max(c.score, scoreOf(wrong, chance))
	}
	return c
}

// misfit returns the two parts of a score, with each distance less by blur.
func (t *trace) misfit(c candidate, from, n int, blur float64, afterAccepted bool) (wrong, chance float64) {
	var calls, above, below [3]float64
	fits, full := c.capacity-1+blur, c.capacity-1+c.step()-blur
	for i := from; i < n; i++ {
		if afterAccepted && i > 0 && t.calls[i-1].outcome != Accepted {
			continue
		}
		outcome, load := t.calls[i].outcome, t.loads[i]
		calls[outcome]++
		if load > fits {
			above[outcome] += load - fits
		}
		if load < full {
			below[outcome] += full - load
		}
	}
	share := calls[Refused] / max(calls[Refused]+calls[Accepted], 1)
	return above[Accepted] + below[Refused],
		(1-share)*(above[Accepted]+above[Refused]) + share*(below[Accepted]+below[Refused])
}

// tolerance is how many calls a load may be off by, since times are.
func (t *trace) tolerance(c candidate) float64 {
	if c.algorithm == call.Concurrency {
		return 0
	}
	return min(c.rate()*t.jitter(), c.capacity/4)
}
