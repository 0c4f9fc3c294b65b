package fit

import (
	"cmp"
	"slices"

	"ratetop/model/limiter"
)

// A trace is the samples in the order in which the limiter is taken to have decided them.
type trace struct {
	Evidence
	limiter.Trace
	timing timing
	spells []int   // the index of each spell's first refusal
	takes  float64 // the mean duration of the accepted calls
	coarse int     // how many calls have a time in whole seconds
	timed  bool    // most accepted calls have a duration
}

// A timing is a guess at when calls were decided, which a log does not say.
type timing struct {
	refusedAtEnd bool    // and not at their start, which may come before a connection is made
	lag          float64 // the seconds that an accepted call of unknown duration took
}

func newTrace(e Evidence) *trace { return place(e, timing{}) }

// place needs at least one sample.
func place(e Evidence, how timing) *trace {
	n := len(e.Samples)
	t := &trace{Evidence: e, timing: how}
	t.Trace = limiter.Trace{Origin: e.Samples[0].End, Calls: make([]limiter.Call, n), Loads: make([]float64, n)}
	for i, s := range e.Samples {
		t.Calls[i] = limiter.Call{End: s.End.Sub(t.Origin).Seconds(), Sample: int32(i), Outcome: s.Outcome}
		if s.Coarse {
			t.coarse++
		}
	}
	t.spread()
	timedLead := 0
	for i, s := range e.Samples {
		c := &t.Calls[i]
		switch {
		case s.Outcome != limiter.Accepted && (how.refusedAtEnd || s.Duration < 0):
			c.At = c.End
		case s.Duration < 0:
			c.At = c.End - how.lag
			timedLead--
		default:
			c.At = c.End - s.Duration.Seconds()
			if s.Outcome == limiter.Accepted {
				timedLead++
			}
		}
	}
	t.timed = timedLead > 0
	t.Jitter = t.precision().worst
	if t.timed {
		t.noteEnds()
	}
	slices.SortFunc(t.Calls, func(a, b limiter.Call) int {
		if d := rank(a) - rank(b); d != 0 {
			return cmp.Compare(d, 0)
		}
		return int(a.Sample - b.Sample)
	})
	t.index()
	return t
}

func (t *trace) noteEnds() {
	t.Ends = make([]float64, 0, len(t.Calls))
	for _, c := range t.Calls {
		if c.Outcome == limiter.Accepted {
			t.Ends = append(t.Ends, c.End)
			t.takes += c.End - c.At
		}
	}
	t.takes /= float64(len(t.Ends))
	slices.Sort(t.Ends)
}

// rank puts the accepted calls of one instant before its refusals.
func rank(c limiter.Call) float64 {
	if c.Outcome == limiter.Accepted {
		return c.At
	}
	const instant = 1e-5 // below the millisecond that logs resolve, and above the rounding of floats
	return c.At + instant
}

// spread deals the calls that have a time in whole seconds evenly over their second. They must be in the log's order.
func (t *trace) spread() {
	for first := 0; first < len(t.Samples) && t.coarse > 0; {
		next, n := first, 0
		for ; next < len(t.Samples) && t.Samples[next].End == t.Samples[first].End; next++ {
			if t.Samples[next].Coarse {
				n++
			}
		}
		for dealt := 0; first < next; first++ {
			if t.Samples[first].Coarse {
				t.Calls[first].End += float64(2*dealt+1) / float64(2*n)
				dealt++
			}
		}
	}
}

func (t *trace) mostlyCoarse() bool { return 2*t.coarse > len(t.Calls) }

func (t *trace) index() {
	t.Count()
	t.spells = nil
	last := limiter.Accepted
	for i, c := range t.Calls {
		if c.Outcome == limiter.Refused && last == limiter.Accepted {
			t.spells = append(t.spells, i)
		}
		if c.Outcome != limiter.RefusedOtherwise {
			last = c.Outcome
		}
	}
	t.Opening = t.firstOpening()
}

// firstOpening finds a call whose reply says that it is the window's first, or that ends a long spell. A short spell
// may be another limit's, or a matter of order.
func (t *trace) firstOpening() int {
	const longRatio = 3 // a long spell lasts a third of the longest
	var longest float64
	for _, spell := range t.spells {
		_, lasted := t.endOf(spell)
		longest = max(longest, lasted)
	}
	opening := len(t.Calls)
	for _, spell := range t.spells {
		if end, lasted := t.endOf(spell); lasted >= longest/longRatio {
			opening = end
			break
		}
	}
	for i, c := range t.Calls[:opening] {
		if used, ok := t.reading(c); ok && used == 1 && t.Size > 0 {
			return i
		}
	}
	return opening
}

// endOf returns the index of the accepted call that ends a spell and the time until then, which is 0 if there is none.
func (t *trace) endOf(spell int) (end int, lasted float64) {
	for end = spell; end < len(t.Calls); end++ {
		if t.Calls[end].Outcome == limiter.Accepted {
			return end, t.Calls[end].At - t.Calls[spell].At
		}
	}
	return end, 0
}

// untimedTimings double the lag through the usual lengths of an API call.
var untimedTimings = []timing{{}, {lag: 0.03}, {lag: 0.06}, {lag: 0.12}, {lag: 0.25}, {lag: 0.5}}

// timings lists the guesses that are worth trying, the plainest first.
func (t *trace) timings() []timing {
	switch {
	case t.timed:
		return []timing{{}, {refusedAtEnd: true}}
	case t.mostlyCoarse():
		return []timing{{}}
	}
	return untimedTimings
}

// retimed returns the trace under another timing.
func (t *trace) retimed(how timing) *trace {
	if how == t.timing {
		return t
	}
	return place(t.Evidence, how)
}

// A precision is how many seconds a log's times may misplace a call by.
type precision struct{ usual, worst float64 }

var (
	// A whole second leaves a call half a second from its middle, and the way to the server adds to that.
	coarsePrecision = precision{usual: 0.4, worst: 0.6}
	// A start is off by the time that the request takes to reach the server.
	timedPrecision = precision{usual: 0.01, worst: 0.05}
	// An end is off by the whole call, less the lag that is guessed.
	untimedPrecision = precision{usual: 0.06, worst: 0.1}
)

// precision is the mean over the calls, where only some have a time in whole seconds.
func (t *trace) precision() precision {
	fine := timedPrecision
	if !t.timed {
		fine = precision{untimedPrecision.usual, untimedPrecision.worst + t.timing.lag/2}
	}
	coarse := float64(t.coarse) / float64(len(t.Calls))
	return precision{
		usual: coarse*coarsePrecision.usual + (1-coarse)*fine.usual,
		worst: coarse*coarsePrecision.worst + (1-coarse)*fine.worst,
	}
}

// withOutcomes returns the trace with other outcomes for its refusals.
func (t *trace) withOutcomes(samples []Sample) *trace {
	changed := *t
	changed.Samples = samples
	changed.Calls = slices.Clone(t.Calls)
	for i, c := range t.Calls {
		changed.Calls[i].Outcome = samples[c.Sample].Outcome
	}
	changed.index()
	return &changed
}

// without returns the trace with the refusals that c explains put down to a known limit.
func (t *trace) without(c candidate) *trace {
	samples := slices.Clone(t.Samples)
	from := t.measureAt(c, nil)
	least := c.capacity - 1 - t.tolerance(c) + c.Step()/2
	for i, p := range t.Calls {
		if p.Outcome == limiter.Refused && (i < from || t.Loads[i] > least) {
			samples[p.Sample].Outcome = limiter.RefusedOtherwise
		}
	}
	return t.withOutcomes(samples)
}

func (t *trace) refusalsBefore(i int) float64 {
	return t.Counts[limiter.CountsAll][i] - t.Counts[limiter.CountsPassed][i]
}

func (t *trace) span() float64 { return t.Calls[len(t.Calls)-1].At - t.Calls[0].At }

// spanOf is the time from the first of some spells to the last.
func (t *trace) spanOf(spells []int) float64 {
	if len(spells) == 0 {
		return 0
	}
	return t.Calls[spells[len(spells)-1]].At - t.Calls[spells[0]].At
}
