package learn

import (
	"math"

	"ratetop/model/call"
)

// A shape is a limit but for its capacity. It gives the load that each call met, which is what package limiter calls
// Used. Loads follow the log's own outcomes, so that one misplaced call does not derail the rest. They are worked out
// here because a fit takes hundreds of passes, and a Limiter needs the capacity and allocates.
type shape struct {
	algorithm     call.Algorithm
	counting      counting
	fromFirstCall bool
	inUse         bool    // before the first call
	window        float64 // seconds
	drain         float64 // of a bucket, a second
	phase         float64 // the share of a weighted window that had passed at the first call
	slack         float64 // the seconds by which a fixed window may open early, or a call in flight end early
}

// step is the gap between the highest load that fits and the lowest that does not.
func (s shape) step() float64 {
	if s.algorithm == call.LeakyBucket || s.algorithm == call.WeightedWindow {
		return 0
	}
	return 1
}

// firstKnown is the index of the first call whose load does not depend on calls before the trace.
func (t *trace) firstKnown(s shape) int {
	start := t.calls[0].at
	switch {
	case !s.inUse || s.algorithm == call.Concurrency || s.algorithm == call.LeakyBucket:
		return 0
	case s.algorithm == call.SlidingWindow:
		return t.after(start + s.window)
	case s.algorithm == call.WeightedWindow:
		return t.after(t.firstEdge(s) + 2*s.window)
	case s.fromFirstCall:
		return t.opening
	}
	return t.after(t.firstEdge(s) + s.window)
}

// firstEdge is when the window of the first call began.
func (t *trace) firstEdge(s shape) float64 {
	if s.fromFirstCall {
		return t.calls[0].at - s.phase*s.window
	}
	return t.clockEdge(s.window)
}

// measure sets the loads of the calls from the index that it returns up to n.
func (t *trace) measure(s shape, n int) (from int) {
	from = min(t.firstKnown(s), n)
	switch s.algorithm {
	case call.LeakyBucket:
		t.measureBucket(s, n)
	case call.SlidingWindow:
		t.measureSliding(s, n)
	case call.FixedWindow:
		t.measureFixed(s, from, n)
	case call.WeightedWindow:
		t.measureWeighted(s, n)
	case call.Concurrency:
		t.measureInFlight(s, n)
	}
	return from
}

func (t *trace) measureBucket(s shape, n int) {
	calls, loads := t.calls[:n], t.loads[:n]
	fill(s, calls, loads, 0)
	if s.inUse {
		fill(s, calls, loads, startingLevel(s, calls, loads))
	}
}

// fill lets a load go one call below empty, so that a capacity of 1 has two sides.
func fill(s shape, calls []placed, loads []float64, level float64) {
	last, unaccepted := calls[0].at, bucketGuess{counting: s.counting}
	for i, c := range calls {
		level -= s.drain * (c.at - last)
		last = c.at
		loads[i] = level
		if level < 0 {
			loads[i] = max(level, -1)
			level = 0
		}
		if s.counting == countsAccepted {
			level += costs[countsAccepted][c.outcome]
		} else {
			level = unaccepted.after(c.outcome, level)
		}
	}
}

// A bucketGuess follows a bucket that calls may fill without being accepted. That depends on the capacity, which it
// takes from the first refusals or, until there is one, from the highest level.
type bucketGuess struct {
	counting counting
	capacity float64
	refused  tally // the levels at the first refusals
	settled  bool
	unsure   int // for so many more calls, outcomes correct the level
}

// after returns the level after a call.
func (b *bucketGuess) after(outcome Outcome, level float64) float64 {
	if outcome == Refused && !b.settled {
		b.refused.add(tally{1, level})
		b.capacity = math.Floor(b.refused.sum/b.refused.n) + 1
	}
	b.unsure--
	switch {
	case outcome == Accepted && b.refused.n == 0:
		b.capacity = max(b.capacity, math.Ceil(level+1))
		return level + 1
	case outcome == Accepted && b.unsure > 0:
		return min(level+1, b.capacity)
	case outcome == Accepted:
		return level + 1
	case b.counting == countsAll:
		b.settled = b.refused.n > 0
		return min(level+1, b.capacity)
	case outcome == Refused && b.unsure > 0:
		return max(level, b.capacity-1)
	case outcome == RefusedOtherwise:
		// It took a place only if there was one, which a small error of time can turn.
		b.settled, b.unsure = b.refused.n > 0, 16
		if level+1 <= b.capacity {
			return level + 1
		}
	}
	return level
}

// startingLevel is the highest level at the first call that lets in all the accepted ones, given their loads from
// empty. It has no effect once the bucket has run dry.
func startingLevel(s shape, calls []placed, loads []float64) float64 {
	var top float64
	for i, c := range calls {
		if c.outcome == Accepted && loads[i] > top {
			top = loads[i]
		}
	}
	added, peak, lowest := 0.0, -1.0, 0.0
	for _, c := range calls {
		rise := added - s.drain*(c.at-calls[0].at)
		if c.outcome == Accepted && rise > peak {
			peak = rise
		}
		if rise < peak-top-2 {
			return max(math.Round(top)-peak, 0)
		}
		if rise < lowest {
			lowest = rise
		}
		if c.outcome == Accepted {
			added++
		}
	}
	if s.counting != countsAccepted {
		return max(math.Round(top)-peak, 0)
	}
	return max(math.Ceil(peak-lowest-0.1)-peak, 0)
}

func (t *trace) measureSliding(s shape, n int) {
	counts, oldest := t.counts[s.counting], 0
	for i, c := range t.calls[:n] {
		for oldest < i && t.calls[oldest].at <= c.at-s.window {
			oldest++
		}
		t.loads[i] = counts[i] - counts[oldest]
	}
}

// measureFixed gives calls near an edge the benefit of the doubt: a refusal just after it belongs to the old window,
// and a call that is accepted just before it, with the window full, to the new one.
func (t *trace) measureFixed(s shape, from, n int) {
	cost, jitter := costs[s.counting], min(t.jitter(), s.window/4)
	ends := math.Inf(-1)
	if !s.fromFirstCall {
		ends = t.clockEdge(s.window)
	}
	var used, usedBefore, endedBefore float64
	fullAt := math.Inf(1)
	for i := from; i < n; i++ {
		c := t.calls[i]
		early := s.slack
		if c.at > fullAt+jitter/4 {
			early = jitter
		}
		if c.at >= ends-early && c.outcome != Refused && cost[c.outcome] > 0 {
			usedBefore, endedBefore = used, ends
			used, fullAt = 0, math.Inf(1)
			if s.fromFirstCall {
				ends = c.at + s.window
			} else {
				ends += s.window * max(math.Floor((c.at-ends)/s.window)+1, 1)
			}
		}
		t.loads[i] = used
		switch {
		case c.outcome != Refused:
			used += cost[c.outcome]
		case c.at >= ends+jitter:
			t.loads[i] = 0
		case c.at < endedBefore+jitter && usedBefore > used:
			t.loads[i] = usedBefore
		case c.at < fullAt:
			fullAt = c.at
		}
	}
}

func (t *trace) measureWeighted(s shape, n int) {
	cost, began, perSecond := costs[s.counting], t.firstEdge(s), 1/s.window
	var current, previous float64
	for i, c := range t.calls[:n] {
		switch age := c.at - began; {
		case age < s.window:
		case age < 2*s.window:
			began, previous, current = began+s.window, current, 0
		case s.fromFirstCall:
			began, previous, current = c.at, 0, 0
		default:
			began, previous, current = began+s.window*math.Floor(age*perSecond), 0, 0
		}
		t.loads[i] = current + previous*(1-(c.at-began)*perSecond)
		current += cost[c.outcome]
	}
}

// measureInFlight lets a call have ended early only in favour of an accepted one.
func (t *trace) measureInFlight(s shape, n int) {
	var ended, nearlyEnded int
	for i, c := range t.calls[:n] {
		for ended < len(t.ends) && t.ends[ended] < c.at {
			ended++
		}
		for nearlyEnded < len(t.ends) && t.ends[nearlyEnded]-s.slack < c.at {
			nearlyEnded++
		}
		gone := ended
		if c.outcome == Accepted {
			gone = nearlyEnded
		}
		t.loads[i] = max(t.counts[countsAccepted][i]-float64(gone), 0)
	}
}
