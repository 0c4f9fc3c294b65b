package limiter

// This file has the batch forms of a bucket whose capacity is given. They follow its lowest and highest possible level.

// DrainDoubt is the share by which a bucket's rate may be off. Without it, a long log would fit only the exact rate.
const DrainDoubt = 0.003

// MeasureBucketOf is Measure for a bucket of a known capacity. Outcomes narrow the range of its level, to within a
// tolerance in calls, and each call gets the end of the range that suits its outcome. A call that was refused while
// another limit was full may have passed through the bucket.
func (t *Trace) MeasureBucketOf(s Shape, capacity, tolerance float64, otherWasFull func(i int) bool) {
	var low, high float64
	if s.InUse {
		high = capacity
	}
	last, fits := t.Calls[0].At, capacity-1
	for i, p := range t.Calls {
		drained := s.Drain * (p.At - last)
		low, high = low-drained*(1+DrainDoubt), high-drained*(1-DrainDoubt)
		last = p.At
		if p.Outcome == Refused && otherWasFull(i) {
			p.Outcome = RefusedOtherwise
		}
		switch p.Outcome {
		case Accepted:
			t.Loads[i] = low
			high = min(high, max(low, fits+tolerance))
		case Refused:
			t.Loads[i] = high
			low = max(low, min(high, fits-tolerance))
		case RefusedOtherwise:
		}
		low, high = max(low, 0), max(high, 0)
		switch {
		case p.Outcome == Accepted:
			low, high = low+1, high+1
		case s.Counting == CountsAll:
			low, high = min(low+1, capacity), min(high+1, capacity)
		case p.Outcome == RefusedOtherwise:
			high = max(high, min(high+1, capacity))
		}
	}
}

// A Line is what a log of whole seconds tells for certain of a call, beside its place in the order.
type Line struct {
	Passed  float64 // the seconds since the line before
	Outcome Outcome
}

// A TrialBucket is a bucket without its rate, to be held against lines.
type TrialBucket struct {
	Size     float64
	Disorder int  // the calls by which its level may be off, since a slow call is logged after later ones
	InUse    bool // it may hold calls before the first line
}

// A RateTest says whether any placing of the calls within their seconds gives the logged outcomes at a rate.
type RateTest uint8

// The results of a test.
const (
	RateFits RateTest = iota
	RateTooLow
	RateTooHigh
)

// Test follows the lowest and the highest level that the lines allow. Within a second, levels are kept as if nothing
// had drained yet.
func (b TrialBucket) Test(lines []Line, rate float64) RateTest {
	var (
		low, high float64
		drained   float64 // the least that has, in this second
		refilled  float64 // the level if the bucket ran dry, and the calls since then came at the second's very end
	)
	most := b.Size + float64(b.Disorder/2)
	full := most - 1 - float64(b.Disorder)
	if full < 0 {
		return RateTooHigh // it could refuse when empty
	}
	fast, slow := rate*(1+DrainDoubt), rate*(1-DrainDoubt)
	if b.InUse {
		high = slow + most
	}
	for _, l := range lines {
		if l.Passed > 0 {
			low = max(low-fast*l.Passed, 0)
			high = max(max(high, slow+refilled)-slow*l.Passed, 0)
			drained, refilled = 0, 0
		}
		switch l.Outcome {
		case Accepted:
			drained = max(drained, low+1-most)
			if drained > fast {
				return RateTooLow
			}
			low = max(low, drained) + 1
			high = min(max(high, drained)+1, slow+most)
			refilled = min(refilled+1, most)
		case Refused:
			if refilled > full {
				high = max(high, slow+refilled)
			} else {
				refilled = 0
			}
			if high <= drained+full {
				return RateTooHigh
			}
			low = max(low, drained+full)
		case RefusedOtherwise: // it may have passed through the bucket
			high = min(high+1, slow+most)
			refilled = min(refilled+1, most)
		}
	}
	return RateFits
}
