package learn

import (
	"cmp"
	"slices"
	"time"

	"ratetop/model/call"
)

// A trace is the samples in the order in which the limiter is taken to have decided them.
type trace struct {
	Evidence
	timing  timing
	origin  call.Instant
	calls   []placed
	spells  []int                   // the index of each spell's first refusal
	opening int                     // the index of the first call that must have opened a window, if the limit is a fixed one
	counts  [numCountings][]float64 // how many calls before each index use up a limit
	ends    []float64               // of the accepted calls, in order
	takes   float64                 // their mean duration
	timed   bool                    // most accepted calls have a duration
	loads   []float64               // of the shape last measured
}

// A placed call has its times in seconds from the trace's origin.
type placed struct {
	at, end float64
	sample  int32
	outcome Outcome
}

// A timing is a guess at when calls were decided, which a log does not say.
type timing struct {
	refusedAtEnd bool    // and not at their start, which may come before a connection is made
	lag          float64 // the seconds that an accepted call of unknown duration took
}

// A counting says which outcomes use up a limit.
type counting uint8

const (
	countsAccepted counting = iota
	countsPassed            // also those that a limit behind this one refused
	countsAll
	numCountings
)

var costs = [numCountings][3]float64{
	countsAccepted: {Accepted: 1},
	countsPassed:   {Accepted: 1, RefusedOtherwise: 1},
	countsAll:      {Accepted: 1, Refused: 1, RefusedOtherwise: 1},
}

func newTrace(e Evidence) *trace { return place(e, timing{}) }

// place needs at least one sample.
func place(e Evidence, how timing) *trace {
	n := len(e.Samples)
	t := &trace{Evidence: e, timing: how, origin: e.Samples[0].End, calls: make([]placed, n), loads: make([]float64, n)}
	for i, s := range e.Samples {
		t.calls[i] = placed{end: s.End.Sub(t.origin).Seconds(), sample: int32(i), outcome: s.Outcome}
	}
	if e.CoarseTime {
		spread(t.calls)
	}
	timedLead := 0
	for i, s := range e.Samples {
		c := &t.calls[i]
		switch {
		case s.Outcome != Accepted && (how.refusedAtEnd || s.Duration < 0):
			c.at = c.end
		case s.Duration < 0:
			c.at = c.end - how.lag
			timedLead--
		default:
			c.at = c.end - s.Duration.Seconds()
			if s.Outcome == Accepted {
				timedLead++
			}
		}
	}
	t.timed = timedLead > 0
	if t.timed {
		t.noteEnds()
	}
	slices.SortFunc(t.calls, func(a, b placed) int {
		if d := a.rank() - b.rank(); d != 0 {
			return cmp.Compare(d, 0)
		}
		return int(a.sample - b.sample)
	})
	t.index()
	return t
}

func (t *trace) noteEnds() {
	t.ends = make([]float64, 0, len(t.calls))
	for _, c := range t.calls {
		if c.outcome == Accepted {
			t.ends = append(t.ends, c.end)
			t.takes += c.end - c.at
		}
	}
	t.takes /= float64(len(t.ends))
	slices.Sort(t.ends)
}

// rank puts the accepted calls of one instant before its refusals.
func (c placed) rank() float64 {
	if c.outcome == Accepted {
		return c.at
	}
	return c.at + 1e-5
}

// spread deals the calls of each whole second evenly over it.
func spread(calls []placed) {
	for len(calls) > 0 {
		n := 1
		for n < len(calls) && calls[n].end == calls[0].end {
			n++
		}
		for i := range n {
			calls[i].end += (float64(i) + 0.5) / float64(n)
		}
		calls = calls[n:]
	}
}

func (t *trace) index() {
	for how := range t.counts {
		counts := make([]float64, len(t.calls)+1)
		for i, c := range t.calls {
			counts[i+1] = counts[i] + costs[how][c.outcome]
		}
		t.counts[how] = counts
	}
	t.spells = nil
	last := Accepted
	for i, c := range t.calls {
		if c.outcome == Refused && last == Accepted {
			t.spells = append(t.spells, i)
		}
		if c.outcome != RefusedOtherwise {
			last = c.outcome
		}
	}
	t.opening = t.firstOpening()
}

// firstOpening finds a call whose reply says that it is the window's first, or that ends a long spell. A short spell
// may be another limit's, or a matter of order.
func (t *trace) firstOpening() int {
	var longest float64
	for _, spell := range t.spells {
		_, lasted := t.endOf(spell)
		longest = max(longest, lasted)
	}
	opening := len(t.calls)
	for _, spell := range t.spells {
		if end, lasted := t.endOf(spell); lasted >= longest/3 {
			opening = end
			break
		}
	}
	for i, c := range t.calls[:opening] {
		if used, ok := t.reading(c); ok && used == 1 && t.Size > 0 {
			return i
		}
	}
	return opening
}

// endOf returns the index of the accepted call that ends a spell and the time until then, which is 0 if there is none.
func (t *trace) endOf(spell int) (end int, lasted float64) {
	for end = spell; end < len(t.calls); end++ {
		if t.calls[end].outcome == Accepted {
			return end, t.calls[end].at - t.calls[spell].at
		}
	}
	return end, 0
}

// timings lists the guesses that are worth trying, the plainest first.
func (t *trace) timings() []timing {
	switch {
	case t.timed:
		return []timing{{}, {refusedAtEnd: true}}
	case t.CoarseTime:
		return []timing{{}}
	}
	return []timing{{}, {lag: 0.03}, {lag: 0.06}, {lag: 0.12}, {lag: 0.25}, {lag: 0.5}}
}

// retimed returns the trace under another timing.
func (t *trace) retimed(how timing) *trace {
	if how == t.timing {
		return t
	}
	return place(t.Evidence, how)
}

// jitter is how many seconds a call may be misplaced by at worst.
func (t *trace) jitter() float64 {
	switch {
	case t.CoarseTime:
		return 0.6
	case t.timed:
		return 0.05
	}
	return 0.1 + t.timing.lag/2
}

// blur is how many seconds a call is misplaced by as a rule.
func (t *trace) blur() float64 {
	switch {
	case t.CoarseTime:
		return 0.4
	case t.timed:
		return 0.01
	}
	return 0.06
}

// withOutcomes returns the trace with other outcomes for its refusals.
func (t *trace) withOutcomes(samples []Sample) *trace {
	changed := *t
	changed.Samples = samples
	changed.calls = slices.Clone(t.calls)
	for i, c := range t.calls {
		changed.calls[i].outcome = samples[c.sample].Outcome
	}
	changed.index()
	return &changed
}

// without returns the trace with the refusals that c explains put down to a known limit.
func (t *trace) without(c candidate) *trace {
	samples := slices.Clone(t.Samples)
	from := t.measureAt(c, nil)
	least := c.capacity - 1 - t.tolerance(c) + c.step()/2
	for i, p := range t.calls {
		if p.outcome == Refused && (i < from || t.loads[i] > least) {
			samples[p.sample].Outcome = RefusedOtherwise
		}
	}
	return t.withOutcomes(samples)
}

// after is the index of the first call at or after a time.
func (t *trace) after(at float64) int {
	i, _ := slices.BinarySearchFunc(t.calls, at, func(c placed, at float64) int { return cmp.Compare(c.at, at) })
	return i
}

func (t *trace) refusalsBefore(i int) float64 {
	return t.counts[countsAll][i] - t.counts[countsPassed][i]
}

func (t *trace) span() float64 { return t.calls[len(t.calls)-1].at - t.calls[0].at }

// spanOf is the time from the first of some spells to the last.
func (t *trace) spanOf(spells []int) float64 {
	if len(spells) == 0 {
		return 0
	}
	return t.calls[spells[len(spells)-1]].at - t.calls[spells[0]].at
}

// clockEdge is a time before the first call at which a window on the clock begins.
func (t *trace) clockEdge(window float64) float64 {
	length := max(call.Seconds(window), 1)
	first := t.instant(t.calls[0].at)
	return first.Add(-time.Duration(first) % length).Sub(t.origin).Seconds()
}

func (t *trace) instant(at float64) call.Instant { return t.origin.Add(call.Seconds(at)) }
