package fit

import (
	"math"

	"ratetop/model/call"
	"ratetop/model/limiter"
)

// minDependence is in standard errors. Refusals at random reach it in about one log of 50, over all look-backs.
const minDependence = 3

// Hopeless says whether a search would most likely end in call.NoFit, at a small share of its cost.
// It misses about one limit in 200 that a search finds.
func Hopeless(e Evidence) bool {
	if shortage(e.Samples, minSpells) != call.NoReason || hasReadings(e) || DependsOnRate(e.Samples) {
		return false
	}
	// Calls in flight, and a full bucket in whole seconds, hardly show in the times between calls.
	t := newTrace(e)
	if t.coarse == len(t.Calls) {
		if b, ok := boundBucket(e); ok && b.beatsChance() {
			return false
		}
	}
	return !t.timed || newSearch(t, byRefusals, false).try(limiter.Shape{Algorithm: call.Concurrency}) > hopelessScore
}

// DependsOnRate says whether refusals depend at all on how lately calls were accepted. It compares refused with
// accepted calls by the time back to the 1st, 2nd, 4th and further accepted call before them, which costs far less
// than a fit. Refusals that fail it are not worth one.
func DependsOnRate(samples []Sample) bool {
	accepted := make([]call.Instant, 0, len(samples))
	for i := range samples {
		if samples[i].Outcome == limiter.Accepted {
			accepted = append(accepted, samples[i].End)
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
func dependence(samples []Sample, accepted []call.Instant, back int) float64 {
	usual := float64(back) * float64(accepted[len(accepted)-1]-accepted[0]) / float64(len(accepted))
	var byOutcome [outcomes]tally
	var squares float64
	before := 0
	for i := range samples {
		s := &samples[i]
		if before >= back && s.Outcome != limiter.RefusedOtherwise {
			// This is from 0 to 1, so that a long pause weighs no more than a short one.
			recency := usual / (usual + float64(s.End-accepted[before-back]))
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
