package fit

import (
	"math"

	"ratetop/model/limiter"
)

// minDependence is in standard errors. Refusals at random reach it in about one log of 50, over all look-backs.
const minDependence = 3

// DependsOnRate says whether refusals depend at all on how lately calls were accepted. It compares refused with
// accepted calls by the time back to the 1st, 2nd, 4th and further accepted call before them, which costs far less
// than a fit. Refusals that fail it are not worth one.
func DependsOnRate(samples []Sample) bool {
	var accepted []float64
	for _, s := range samples {
		if s.Outcome == limiter.Accepted {
			accepted = append(accepted, s.End.Sub(samples[0].End).Seconds())
		}
	}
	for back := 1; 2*back < len(accepted); back *= 2 {
		if math.Abs(dependence(samples, accepted, back)) >= minDependence {
			return true
		}
	}
	return false
}

// dependence is by how many standard errors refused calls differ from accepted ones in the time back to an earlier
// accepted call.
func dependence(samples []Sample, accepted []float64, back int) float64 {
	usual := float64(back) * (accepted[len(accepted)-1] - accepted[0]) / float64(len(accepted))
	var byOutcome [outcomes]tally
	var squares float64
	before := 0
	for _, s := range samples {
		if before >= back && s.Outcome != limiter.RefusedOtherwise {
			// This is from 0 to 1, so that a long pause weighs no more than a short one.
			recency := usual / (usual + s.End.Sub(samples[0].End).Seconds() - accepted[before-back])
			byOutcome[s.Outcome].add(tally{1, recency})
			squares += recency * recency
		}
		if s.Outcome == limiter.Accepted {
			before++
		}
	}
	in, out := byOutcome[limiter.Accepted], byOutcome[limiter.Refused]
	n := in.n + out.n
	mean := (in.sum + out.sum) / n
	variance := squares/n - mean*mean
	if in.n == 0 || out.n == 0 || !(variance > 0) {
		return 0
	}
	return (out.sum/out.n - in.sum/in.n) / math.Sqrt(variance*(1/in.n+1/out.n))
}
