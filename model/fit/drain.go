package fit

import (
	"math"
	"ratetop/model/call"
	"ratetop/model/limiter"
)

// The search for a bucket's rate, in natural logarithms of its ratio to the least rate that is possible.
const (
	maxAboveLeast = 1.8 // 6 times: a client that backs off far leaves most of the rate unused
	maxBelowLeast = 0.4 // 0.67 times: misplaced calls can overstate the least rate
	// A step is a third of the distance from the least rate, up to 2% and a twentieth of that distance.
	nearStepRatio, farStep, farStepRatio = 3, 0.02, 20
	// The step around the best rate is then divided by refineSteps, refinements times.
	refinements, refineSteps = 2, 4
)

// tryBuckets tries drain rates around the least that is possible, most closely next to it: a bucket that stays full
// for n calls fits only within 1/n of its rate.
func (s *search) tryBuckets(how limiter.Counting) {
	floor := s.leastDrain()
	if floor <= 0 {
		return
	}
	best, least, gap := floor, math.Inf(1), 0.0
	tryAt := func(drain, step float64) {
		if score := s.try(limiter.Shape{Algorithm: call.LeakyBucket, Counting: how, Drain: drain}); score < least {
			best, least, gap = drain, score, step
		}
	}
	finest := 1 / float64(2*len(s.trace.Calls))
	for off := 0.0; off < maxAboveLeast; {
		step := min(max(off/nearStepRatio, finest), farStep+off/farStepRatio)
		tryAt(floor*math.Exp(off), step)
		if off > 0 && off < maxBelowLeast {
			tryAt(floor*math.Exp(-off), step)
		}
		off += step
	}
	for range refinements {
		if least > hopelessScore {
			return
		}
		around, step := best, gap/refineSteps
		for i := 1.0; i < refineSteps; i++ {
			tryAt(around*math.Exp(i*step), step)
			tryAt(around*math.Exp(-i*step), step)
		}
		gap = step
	}
}

// leastDrain is the rate that a bucket needs for the calls that it took after it was full, or by its readings.
func (s *search) leastDrain() (drain float64) {
	const (
		starts = 16  // each costs a pass over the calls after it
		room   = 1.5 // the calls that may still fit after a refusal or a rounded reading
		// A few misplaced calls give a short stretch any rate, so the rate is also taken over so many seconds more.
		// If that is lower by maxBurstRatio, it is the better one.
		handicap, maxBurstRatio = 2, 1.3
	)
	t := s.trace
	accepted, slack := t.Counts[limiter.CountsAccepted], 2*t.Jitter
	var steady float64
	raise := func(from int, rise func(to limiter.Call) float64) {
		for i := from + 1; i < len(t.Calls); i++ {
			drained, took := accepted[i+1]-accepted[from+1]-rise(t.Calls[i]), t.Calls[i].At-t.Calls[from].At+slack
			if drained > drain*took {
				drain = drained / took
			}
			if drained > steady*(took+handicap) {
				steady = drained / (took + handicap)
			}
		}
	}
	if s.by == byRefusals {
		for i := 0; i < len(t.spells); i += len(t.spells)/starts + 1 {
			raise(t.spells[i], func(limiter.Call) float64 { return room })
		}
		if drain > maxBurstRatio*steady {
			return steady
		}
		return drain
	}
	for i := 0; i < len(t.Calls); i += len(t.Calls)/starts + 1 {
		if before, ok := t.reading(t.Calls[i]); ok {
			raise(i, func(to limiter.Call) float64 {
				if used, ok := t.reading(to); ok {
					return used - before + room
				}
				return math.Inf(1)
			})
		}
	}
	return drain
}
