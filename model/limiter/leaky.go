package limiter

import (
	"math"
	"time"

	"ratetop/model/call"
)

// leaky is a bucket that each call fills and that drains at a steady rate. A token bucket and GCRA behave the same.
type leaky struct {
	capacity, rate float64 // rate is a second's drain, or 0 when unknown
	level          float64
	levelAt        call.Instant
}

func newLeaky(l call.Limit, _ time.Duration) Limiter {
	return &leaky{capacity: l.Capacity, rate: call.Rate(l)}
}

func (b *leaky) Add(at call.Instant, cost float64, _ time.Duration) {
	b.level = min(b.Used(at)+cost, b.capacity)
	b.levelAt = max(b.levelAt, at)
}

func (b *leaky) Used(at call.Instant) float64 { return Drain(b.level, b.rate, at.Sub(b.levelAt)) }

// Drain is the level of a bucket after an idle time. It is never below 0, and a negative time drains nothing.
func Drain(level, perSecond float64, idle time.Duration) float64 {
	level -= perSecond * float64(max(idle, 0)) * 1e-9
	if level > 0 {
		return level
	}
	return 0
}

func (b *leaky) RoomAt(at call.Instant, cost float64) call.Instant {
	excess := b.Used(at) + cost - b.capacity
	switch {
	case excess <= rounding:
		return at
	case b.rate == 0 || cost > b.capacity+rounding:
		return 0
	}
	return max(at, b.levelAt).Add(call.Seconds(excess/b.rate) + 1)
}

func (b *leaky) Anchor(r Reading) { b.level, b.levelAt = r.Used, r.At }

func (b *leaky) Aged(r Reading, at call.Instant) float64 {
	if b.rate == 0 || r.Arrived == NoTime {
		return held(r, at, 0)
	}
	return Drain(r.Used, b.rate, at.Sub(r.At))
}

func (b *leaky) ResetAt(call.Instant) call.Instant { return 0 }

// Fills wants a rise of two, since readings are rounded.
func (b *leaky) Fills(t Trend) bool { return t.Rise >= 2 }

func measureBucket(t *Trace, s Shape, n int) {
	calls, loads := t.Calls[:n], t.Loads[:n]
	fill(s, calls, loads, 0)
	if s.InUse {
		fill(s, calls, loads, startingLevel(s, calls, loads))
	}
}

// fill lets a load go one call below empty, so that a capacity of 1 has two sides.
func fill(s Shape, calls []Call, loads []float64, level float64) {
	last, unaccepted := calls[0].At, bucketGuess{counting: s.Counting}
	for i, c := range calls {
		level -= s.Drain * (c.At - last)
		last = c.At
		loads[i] = level
		if level < 0 {
			loads[i] = max(level, -1)
			level = 0
		}
		if s.Counting == CountsAccepted {
			level += costs[CountsAccepted][c.Outcome]
		} else {
			level = unaccepted.after(c.Outcome, level)
		}
	}
}

// A bucketGuess follows a bucket that calls may fill without being accepted. That depends on the capacity, which it
// takes from the first refusals or, until there is one, from the highest level.
type bucketGuess struct {
	counting            Counting
	capacity            float64
	refusals, refusedAt float64 // how many refusals the capacity rests on, and the sum of their levels
	capacityKnown       bool
	unsure              int // for so many more calls, outcomes correct the level
}

// unsureCalls is how long outcomes correct the level after a call that may or may not have taken a place. If they
// always did, any rate would fit.
const unsureCalls = 16

// after returns the level after a call.
func (b *bucketGuess) after(outcome Outcome, level float64) float64 {
	if outcome == Refused && !b.capacityKnown {
		b.refusals++
		b.refusedAt += level
		b.capacity = math.Floor(b.refusedAt/b.refusals) + 1
	}
	b.unsure--
	switch {
	case outcome == Accepted && b.refusals == 0:
		b.capacity = max(b.capacity, math.Ceil(level+1))
		return level + 1
	case outcome == Accepted && b.unsure > 0:
		return min(level+1, b.capacity)
	case outcome == Accepted:
		return level + 1
	case b.counting == CountsAll:
		b.capacityKnown = b.refusals > 0
		return min(level+1, b.capacity)
	case outcome == Refused && b.unsure > 0:
		return max(level, b.capacity-1)
	case outcome == RefusedOtherwise:
		// It took a place only if there was one, which a small error of time can turn.
		b.capacityKnown = b.refusals > 0
		b.unsure = unsureCalls
		if level+1 <= b.capacity {
			return level + 1
		}
	}
	return level
}

// startingLevel is the highest level at the first call that lets in all the accepted ones, given their loads from
// empty. It has no effect once the bucket has run dry.
func startingLevel(s Shape, calls []Call, loads []float64) float64 {
	const (
		dryMargin  = 2   // a fall of so many calls more than the bucket holds shows that it ran dry
		levelError = 0.1 // a level so little above a whole number is an error of time, not one more place
	)
	var top float64
	for i, c := range calls {
		if c.Outcome == Accepted && loads[i] > top {
			top = loads[i]
		}
	}
	added, peak, lowest := 0.0, -1.0, 0.0
	for _, c := range calls {
		rise := added - s.Drain*(c.At-calls[0].At)
		if c.Outcome == Accepted && rise > peak {
			peak = rise
		}
		if rise < peak-top-dryMargin {
			return max(math.Round(top)-peak, 0)
		}
		if rise < lowest {
			lowest = rise
		}
		if c.Outcome == Accepted {
			added++
		}
	}
	if s.Counting != CountsAccepted {
		return max(math.Round(top)-peak, 0)
	}
	return max(math.Ceil(peak-lowest-levelError)-peak, 0)
}

// Rises returns how far a bucket's level rose before the first refusal, and how far at most after one. The bucket is at
// least as large as either. Each refusal starts the count anew, so an error in the rate does not add up.
func (t *Trace) Rises(drain float64) (first, later float64) {
	highest := &first
	level, last := 0.0, t.Calls[0].At
	for _, c := range t.Calls {
		level = max(level-drain*(c.At-last), 0)
		last = c.At
		switch c.Outcome {
		case Accepted:
			level++
			*highest = max(*highest, level)
		case Refused:
			level, highest = 0, &later
		case RefusedOtherwise:
		}
	}
	return first, later
}
