package fit

import (
	"math"

	"ratetop/model/limiter"
)

// A limit that is fitted to a part of the calls is too low by the share that is missing.
const (
	// maxMissing keeps that error within 20%, with some room for an estimate from few spells.
	maxMissing = 0.15
	// The share of refusals that may come from jobs which log errors only. It overstates their share of accepted calls,
	// since steady jobs keep calling while the heavy ones back off.
	maxErrorsOnly, maxErrorsOnlyIfSure = 0.33, 0.05
	// A job logs errors only if so many of its calls are refused, none is accepted, and the chance of that is so small.
	minErrorsOnly, errorsOnlyChance = 3, 0.01
)

// errorsOnlyShare is the share of refusals that come from jobs which log no accepted calls.
func errorsOnlyShare(samples []Sample) float64 {
	var byJob [math.MaxUint8 + 1][outcomes]int32
	var all [outcomes]float64
	for i := range samples {
		byJob[samples[i].Job][samples[i].Outcome]++
		all[samples[i].Outcome]++
	}
	refusedShare := 1 - all[limiter.Accepted]/float64(len(samples))
	var errorsOnly float64
	for _, job := range &byJob {
		refused := float64(job[limiter.Refused])
		if job[limiter.Accepted] == 0 && refused >= minErrorsOnly && math.Pow(refusedShare, refused) < errorsOnlyChance {
			errorsOnly += refused
		}
	}
	return errorsOnly / max(all[limiter.Refused], 1)
}

// missingShare estimates the share of a window's calls that the log lacks, as where successes are sampled. A window is
// full at the same count each time. If each call is missing with a chance m, the logged counts have a variance of m
// times their mean. Refusals that stand alone are left out, since they may have another cause.
func (f choice) missingShare() float64 {
	t := f.trace
	t.Measure(f.Shape, len(t.Calls))
	var loads tally
	var squares float64
	for _, spell := range f.knownSpells() {
		if end, _ := t.endOf(spell); end > spell+1 {
			loads.add(tally{1, t.Loads[spell]})
			squares += t.Loads[spell] * t.Loads[spell]
		}
	}
	if loads.n < 2 || loads.sum == 0 {
		return 0
	}
	mean, blur := loads.sum/loads.n, f.rate()*t.precision().usual
	variance := (squares - loads.sum*mean) / (loads.n - 1)
	return (variance - blur*blur) / mean
}
