package fit

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"ratetop/model/call"
	"ratetop/model/limiter"
)

// A pool is four workers that back off with jitter when they are refused, as a server logs them in whole seconds.
type pool struct {
	limit   call.Limit
	batches int     // with a pause after each
	takes   float64 // the mean seconds of an accepted call
}

func (p pool) play(r *rand.Rand) Evidence {
	rate, lim := call.Rate(p.limit), limiter.NewExact(p.limit)
	began := epoch.Add(call.Seconds(1e5 * r.Float64()))
	var samples []Sample
	for range p.batches {
		orders := int(p.limit.Capacity + 13*rate/float64(p.batches))
		next, tries := []float64{0, 0, 0, 0}, []int{0, 0, 0, 0}
		var at float64
		for orders > 0 {
			worker := slices.Index(next, slices.Min(next))
			at = next[worker]
			now := began.Add(call.Seconds(at))
			s := Sample{End: now, Duration: call.Unknown, Wait: call.Unknown, Used: call.Unknown, Reset: call.Unknown}
			if lim.RoomAt(now, 1) == now {
				lim.Add(now, 1, 0)
				takes := p.takes * (0.4 + 0.6*r.ExpFloat64())
				s.End = now.Add(call.Seconds(takes))
				next[worker] += takes + 0.08 + r.Float64()/500
				tries[worker] = 0
				orders--
			} else {
				s.Outcome = limiter.Refused
				next[worker] += 0.2 * float64(int(1)<<min(tries[worker], 3)) * (1 + r.Float64()/2)
				tries[worker]++
			}
			samples = append(samples, s)
		}
		began = began.Add(call.Seconds(at) + time.Second + call.Seconds(r.Float64()))
	}
	return scenario{view: "coarse"}.log(samples)
}

func drawPool(r *rand.Rand, leastSize, mostSize, batches int) pool {
	return pool{limit: bucket(float64(leastSize+r.IntN(mostSize-leastSize+1)), 2+18*r.Float64()), batches: batches}
}

func TestTheTrueBucketFitsItsWholeSeconds(t *testing.T) {
	for i := range 5 * *draws {
		r := seeded(30, i)
		p := drawPool(r, 1, 31, oneOf(r, 1, 4))
		lines := linesOf(p.play(r).Samples)
		if got := (limiter.TrialBucket{Size: p.limit.Capacity}).Test(lines, call.Rate(p.limit)); got != limiter.RateFits {
			t.Errorf("draw %d: got %d for %s", i, got, limitText(p.limit))
		}
		if got := (limiter.TrialBucket{Size: p.limit.Capacity, InUse: true}).Test(lines[len(lines)/3:], call.Rate(p.limit)); got != limiter.RateFits {
			t.Errorf("draw %d, begun midway: got %d for %s", i, got, limitText(p.limit))
		}
	}
}

// What-if paces at the lower end of the range, so that must hardly ever be above the true rate, and seldom far below it.
func TestWholeSecondsBoundTheRate(t *testing.T) {
	t.Parallel()
	for k, c := range []struct {
		name                         string
		leastSize, mostSize, batches int
	}{
		{"1, steady", 1, 1, 1},
		{"1, in batches", 1, 1, 4},
		{"2, steady", 2, 2, 1},
		{"2, in batches", 2, 2, 4},
		{"3 to 10, steady", 3, 10, 1},
		{"3 to 10, in batches", 3, 10, 4},
		{"11 to 31, steady", 11, 31, 1},
		{"11 to 31, in batches", 11, 31, 4},
	} {
		t.Run(c.name, func(t *testing.T) {
			var told, near, above int
			for i := range *draws {
				r := seeded(31+k, i)
				p := drawPool(r, c.leastSize, c.mostSize, c.batches)
				limits, _ := Fit(p.play(r))
				if limits == nil {
					continue
				}
				told++
				got, rate := limits[0], call.Rate(p.limit)
				if got.Confident && !rateWithin(got.Limit, p.limit, 0.15) {
					t.Errorf("draw %d: confident of %s for %s", i, limitText(got.Limit), limitText(p.limit))
				}
				switch least := got.RateRange[0]; {
				case least > rate:
					above++
					t.Logf("draw %d: rates %v for %s", i, got.RateRange, limitText(p.limit))
				case 1.2*least >= rate:
					near++
				}
			}
			checkDocumented(t, c.name, *draws, atLeast(told), atLeast(near), never(above))
		})
	}
}

func TestWholeSecondsAreNeverSureOfAWrongBucket(t *testing.T) {
	t.Parallel()
	for i := range 2 * *draws {
		r := seeded(40, i)
		p := drawPool(r, 1, 31, oneOf(r, 1, 4))
		p.takes = 0.05 // so lines are out of order
		e := p.play(r)
		limits, _ := Fit(e)
		if limits != nil && limits[0].Confident && !rateWithin(limits[0].Limit, p.limit, 0.15) {
			t.Errorf("draw %d: confident of %s for %s", i, limitText(limits[0].Limit), limitText(p.limit))
		}
		share := 0.05 + r.Float64()/2
		for j := range e.Samples {
			e.Samples[j].Outcome = limiter.Accepted
			if r.Float64() < share {
				e.Samples[j].Outcome = limiter.Refused
			}
		}
		if limits, _ := Fit(e); limits != nil && limits[0].Confident {
			t.Errorf("draw %d: confident of %s for random refusals", i, limitText(limits[0].Limit))
		}
	}
}
