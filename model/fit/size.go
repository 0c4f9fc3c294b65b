package fit

import (
	"math"
	"slices"

	"ratetop/model/call"
	"ratetop/model/limiter"
)

// A bucket that stays nearly full refuses the same calls at any size. Only one that has run dry shows where its bottom is.
const (
	// A bucket so much larger is tried. No error of the log's times makes up for that, if the true one ran dry.
	deeperRatio, deeperMargin = 2, 4
	// A rise is deeper than another if it is so much higher, which a wrong time or two does not make it.
	deepRiseRatio, deepRiseMargin = 1.15, 1
)

func deeperThan(size float64) float64 { return deeperRatio*size + deeperMargin }

func isDeeper(rise, other float64) bool { return rise > deepRiseRatio*other+deepRiseMargin }

// fitsDeeper says whether a far larger bucket, in use before the trace, explains the calls about as well as c.
func (t *trace) fitsDeeper(c candidate, leastRate float64) bool {
	if c.Algorithm != call.LeakyBucket || c.capacity == t.Size {
		return false
	}
	if t.coarse == len(t.Calls) && t.secondsFitDeeper(c.capacity) {
		return true
	}
	mostErrors := tieErrorRatio*float64(t.judge([]candidate{c}, strict).errors()) + tieErrorMargin
	deeper := c
	deeper.InUse, deeper.capacity = true, deeperThan(c.capacity)
	// A rate that is a little too high makes a bucket seem to run dry.
	return slices.ContainsFunc([]float64{c.Drain, leastRate}, func(drain float64) bool {
		deeper.Drain = drain
		return float64(t.judge([]candidate{deeper}, strict).errors()) <= mostErrors
	})
}

// secondsFitDeeper is fitsDeeper by what a log of whole seconds tells for certain.
func (t *trace) secondsFitDeeper(size float64) bool {
	_, fits := newBoundsSearch(t.Evidence).anyRate(limiter.TrialBucket{Size: deeperThan(size), Disorder: slices.Max(disorders), InUse: true})
	return fits
}

// setConfidence takes the confidence from a size that is a lower bound, unless the log opens by filling the bucket.
// A log that was cut from a busy stretch opens with a rise like any other, and says next to nothing of the size.
func (t *trace) setConfidence(l *call.LearnedLimit, sureRate bool) {
	sureRate = sureRate && errorsOnlyShare(t.Samples) <= maxErrorsOnlyIfSure
	l.SureRate, l.Confident = sureRate, sureRate
	if l.AtLeast && sureRate {
		l.Confident = isDeeper(t.Rises(call.Rate(l.Limit)))
	}
}

// Deepen returns a bucket whose size is a lower bound with the larger size that more of the key's calls show, if they
// show one and the bucket holds for them. It costs a few passes and no search.
func Deepen(l call.LearnedLimit, e Evidence) (deeper call.LearnedLimit, ok bool) {
	if !l.AtLeast || !l.SureRate || len(e.Samples) == 0 {
		return l, false
	}
	t := newTrace(e)
	// The highest rate that fits gives the lowest rise, so a long run at about the rate does not pass for a filling.
	if !isDeeper(max(t.Rises(l.RateRange[1]*(1+limiter.DrainDoubt))), l.Capacity) {
		return l, false
	}
	c := candidateOf(l.Limit)
	c.InUse = true
	rise := max(t.Rises(l.RateRange[1]))
	c.capacity = math.Ceil(rise - c.Drain*t.precision().usual)
	if c.capacity <= l.Capacity || !t.judge([]candidate{c}, lenient).holds(closely) {
		return l, false
	}
	l = resized(l, c.capacity)
	l.SizeRange = [2]float64{math.Floor(rise - t.tolerance(c)), math.Ceil(rise + t.tolerance(c))}
	l.AtLeast = t.fitsDeeper(c, l.RateRange[0])
	t.setConfidence(&l, true)
	return l, true
}

// KeepSize returns a later fit of a bucket with the size of an earlier one, if the later calls only bound it from below.
func KeepSize(later, earlier call.LearnedLimit) call.LearnedLimit {
	sameBucket := earlier.Algorithm == call.LeakyBucket && math.Abs(call.Rate(later.Limit)/call.Rate(earlier.Limit)-1) <= maxRateDoubt
	if !later.AtLeast || !sameBucket || !earlier.SureRate || earlier.Capacity < later.Capacity {
		return later
	}
	later = resized(later, earlier.Capacity)
	later.SizeRange, later.AtLeast = earlier.SizeRange, earlier.AtLeast
	later.Confident = later.Confident || later.SureRate && earlier.Confident
	return later
}

// resized keeps a bucket's rate.
func resized(l call.LearnedLimit, size float64) call.LearnedLimit {
	l.Window = call.Seconds(size / call.Rate(l.Limit))
	l.Capacity = size
	return l
}
