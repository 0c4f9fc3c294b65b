package learn

import (
	"time"

	"ratetop/model/call"
)

// A line is what a log of whole seconds tells for certain of a call, beside its place in the order.
type line struct {
	passed  float64 // the seconds since the line before
	outcome Outcome
}

func linesOf(samples []Sample) []line {
	lines := make([]line, len(samples))
	latest := samples[0].End
	for i, s := range samples {
		lines[i].outcome = s.Outcome
		if passed := s.End/call.Instant(time.Second) - latest/call.Instant(time.Second); passed > 0 {
			lines[i].passed, latest = float64(passed), s.End
		}
	}
	return lines
}

// A trialBucket is a bucket but for its rate, to be held against lines.
type trialBucket struct {
	size     float64
	disorder int // the calls by which its level may be off, since a slow call is logged after later ones
	inUse    bool
}

// A rateTest says whether any placing of the calls within their seconds gives the logged outcomes at a rate.
type rateTest uint8

const (
	rateFits rateTest = iota
	rateTooLow
	rateTooHigh
)

// test follows the lowest and the highest level that the lines allow. Within a second, levels are kept as if nothing
// had drained yet.
func (b trialBucket) test(lines []line, rate float64) rateTest {
	var (
		low, high float64
		drained   float64 // the least that has, in this second
		refilled  float64 // the level if the bucket ran dry, and the calls since then came at the second's very end
	)
	most := b.size + float64(b.disorder/2)
	full := most - 1 - float64(b.disorder)
	if full < 0 {
		return rateTooHigh // it could refuse when empty
	}
	fast, slow := rate*(1+drainDoubt), rate*(1-drainDoubt)
	if b.inUse {
		high = slow + most
	}
	for _, l := range lines {
		if l.passed > 0 {
			low = max(low-fast*l.passed, 0)
			high = max(max(high, slow+refilled)-slow*l.passed, 0)
			drained, refilled = 0, 0
		}
		switch l.outcome {
		case Accepted:
			drained = max(drained, low+1-most)
			if drained > fast {
				return rateTooLow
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
				return rateTooHigh
			}
			low = max(low, drained+full)
		case RefusedOtherwise: // it may have passed through the bucket
			high = min(high+1, slow+most)
			refilled = min(refilled+1, most)
		}
	}
	return rateFits
}
