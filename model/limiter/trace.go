package limiter

import (
	"cmp"
	"slices"
	"time"

	"ratetop/model/call"
)

// A Trace is logged calls in the order in which a limiter decided them. It is the input of each algorithm's batch form,
// which gives the load that every call met: what a Limiter calls Used. A fit makes hundreds of such passes, so they
// need no capacity and do not allocate. Loads follow the logged outcomes, so one misplaced call does not derail the rest.
type Trace struct {
	Origin  call.Instant // other times are seconds from it
	Calls   []Call       // by At
	Ends    []float64    // of the accepted calls, rising; only a limit on calls in flight needs them
	Jitter  float64      // the seconds by which a call may be misplaced
	Opening int          // the index of the first call that is known to open a fixed window

	Counts [numCountings][]float64 // set by Count: how many calls before each index use up a limit
	Loads  []float64               // set by Measure; it must be as long as Calls
}

// A Call is one call of a Trace.
type Call struct {
	At, End float64 // when it was decided, and when it ended
	Sample  int32   // its place in the log
	Outcome Outcome
}

// Outcome is what the limit in question did with a call.
type Outcome uint8

// The outcomes.
const (
	Accepted         Outcome = iota
	Refused                  // by no limit that is known
	RefusedOtherwise         // by a known limit, so it says nothing of this one
)

// A Counting says which outcomes use up a limit.
type Counting uint8

// The countings.
const (
	CountsAccepted Counting = iota
	CountsPassed            // also the calls that a limit behind this one refused
	CountsAll
	numCountings
)

var costs = [numCountings][3]float64{
	CountsAccepted: {Accepted: 1},
	CountsPassed:   {Accepted: 1, RefusedOtherwise: 1},
	CountsAll:      {Accepted: 1, Refused: 1, RefusedOtherwise: 1},
}

// Includes says whether a call with that outcome uses up the limit.
func (c Counting) Includes(o Outcome) bool { return costs[c][o] > 0 }

// A Shape is a limit without its capacity.
type Shape struct {
	Algorithm     call.Algorithm
	Counting      Counting
	FromFirstCall bool
	InUse         bool    // the limit may be in use before the first call
	Window        float64 // in seconds; 0 for a bucket and for calls in flight
	Drain         float64 // the calls that a bucket drains each second
	Phase         float64 // the share of a weighted window that had passed at the first call
	Slack         float64 // the seconds by which a fixed window may open early, or a call in flight end early
}

// ShapeOf returns the shape of a limit that is unused before the first call.
func ShapeOf(l call.Limit) Shape {
	s := Shape{Algorithm: l.Algorithm, FromFirstCall: l.FromFirstCall}
	switch l.Algorithm {
	case call.LeakyBucket:
		s.Drain = call.Rate(l)
	case call.Concurrency:
		return s
	default:
		s.Window = l.Window.Seconds()
	}
	if call.CountsRefused(l) {
		s.Counting = CountsAll
	}
	return s
}

// Step is the gap between the highest load that fits and the lowest that does not: 1 where loads are whole calls.
func (s Shape) Step() float64 { return algorithms[s.Algorithm].step }

// Count sets Counts. It must follow any change to Calls.
func (t *Trace) Count() {
	for how := range t.Counts {
		counts := make([]float64, len(t.Calls)+1)
		for i, c := range t.Calls {
			counts[i+1] = counts[i] + costs[how][c.Outcome]
		}
		t.Counts[how] = counts
	}
}

// FirstKnown is the index of the first call whose load does not depend on calls before the trace.
func (t *Trace) FirstKnown(s Shape) int {
	if firstKnown := algorithms[s.Algorithm].firstKnown; s.InUse && firstKnown != nil {
		return firstKnown(t, s)
	}
	return 0
}

// Measure sets the loads of the first n calls. Those before the index that it returns mean nothing.
func (t *Trace) Measure(s Shape, n int) (from int) {
	algorithms[s.Algorithm].measure(t, s, n)
	return min(t.FirstKnown(s), n)
}

// Instant turns seconds from the origin into a time.
func (t *Trace) Instant(at float64) call.Instant { return t.Origin.Add(call.Seconds(at)) }

// after is the index of the first call at or after a time.
func (t *Trace) after(at float64) int {
	i, _ := slices.BinarySearchFunc(t.Calls, at, func(c Call, at float64) int { return cmp.Compare(c.At, at) })
	return i
}

// firstEdge is when the window of the first call began.
func (t *Trace) firstEdge(s Shape) float64 {
	if s.FromFirstCall {
		return t.Calls[0].At - s.Phase*s.Window
	}
	length := max(call.Seconds(s.Window), 1)
	first := t.Instant(t.Calls[0].At)
	return first.Add(-time.Duration(first) % length).Sub(t.Origin).Seconds()
}
