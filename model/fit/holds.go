package fit

import (
	"cmp"
	"slices"

	"ratetop/model/call"
	"ratetop/model/limiter"
)

// Holds says whether limits explain the refusals, however few, and would have refused hardly any accepted call. It
// costs one pass over the samples where they do, and one for each guess at timing and earlier use where they do not.
// Refusals before a limit's load can be known count as explained.
func Holds(e Evidence, limits []call.Limit) (explained int, ok bool) {
	var candidates []candidate
	for _, l := range limits {
		if call.Defined(l) {
			candidates = append(candidates, candidateOf(l))
		}
	}
	if len(e.Samples) == 0 || len(candidates) == 0 {
		return 0, false
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int { return cmp.Compare(a.Drain, b.Drain) })
	plain := newTrace(e)
	for _, how := range plain.timings() {
		t := plain.retimed(how)
		for _, inUse := range []bool{false, true} {
			for i, c := range candidates {
				c.InUse = inUse
				candidates[i] = t.aligned(c)
			}
			v := t.judge(candidates, lenient)
			if v.holds(closely) && (!inUse || 2*v.unknown <= v.refusals) {
				return v.explained, true
			}
			explained = max(explained, v.explained-v.unknown)
		}
	}
	return explained, false
}

// aligned fills in what a call.Limit does not say: a shape's slack or phase.
func (t *trace) aligned(c candidate) candidate {
	c.Slack, c.Phase = 0, 0
	var others []candidate
	switch other := c; {
	case c.Algorithm == call.Concurrency, c.Algorithm == call.FixedWindow && c.FromFirstCall:
		slacks := t.slacks(c.Algorithm)
		for _, other.Slack = range slacks[1:] {
			others = append(others, other)
		}
	case c.Algorithm == call.WeightedWindow && c.FromFirstCall && c.InUse:
		const starts = 4 * phases // no halving follows, so they lie closer than in a search
		for i := 1.0; i < starts; i++ {
			other.Phase = i / starts
			others = append(others, other)
		}
	default:
		return c
	}
	best := t.judge([]candidate{c}, lenient)
	for _, other := range others {
		if best.holds(closely) {
			break
		}
		if v := t.judge([]candidate{other}, lenient); v.errors() < best.errors() {
			c, best = other, v
		}
	}
	return c
}

// A verdict counts the calls that limits get right and wrong.
type verdict struct {
	refusals, explained     int
	unknown                 int // of those explained: they came before a load was known
	spells, spellsExplained int // by their first refusal, which cannot be put down to the retries that follow
	accepted, excess        int
}

func (v verdict) errors() int { return v.refusals - v.explained + v.excess }

// A standard is what a verdict must reach, as the share of each kind of call that limits may get wrong: 1 in so many.
type standard struct{ refusals, spells, accepted int }

var (
	// closely leaves room for stray refusals and misplaced calls. A confident or a borrowed limit must reach it.
	closely = standard{refusals: 10, spells: 5, accepted: 25}
	// roughly leaves room for rough times, and for a few calls that are not in the log. Any limit must reach it.
	roughly = standard{refusals: 4, spells: 3, accepted: 8}
)

func (v verdict) holds(s standard) bool {
	return s.refusals*(v.refusals-v.explained) <= v.refusals &&
		s.spells*(v.spells-v.spellsExplained) <= v.spells &&
		s.accepted*v.excess <= v.accepted
}

// How many times the trace's tolerance a load may be off by. A limit that was fitted to other calls gets more.
const (
	strict  = 1
	lenient = 1.5
)

// A mark is what limits say of a call.
type mark uint8

const (
	markFull mark = 1 << iota
	markExceeded
	markUnknown
)

// judge holds limits against the outcomes. Buckets must come last.
func (t *trace) judge(limits []candidate, tolerances float64) verdict {
	marks := make([]mark, len(t.Calls))
	for _, c := range limits {
		from := t.measureAt(c, marks)
		edge, tolerance := c.capacity-1+c.Step()/2, tolerances*t.tolerance(c)
		for i, load := range t.Loads {
			switch {
			case i < from:
				marks[i] |= markUnknown
			case load > edge+tolerance:
				marks[i] |= markFull | markExceeded
			case load > edge-tolerance:
				marks[i] |= markFull
			}
		}
	}
	var v verdict
	for i, c := range t.Calls {
		switch c.Outcome {
		case limiter.Accepted:
			v.accepted++
			if marks[i]&markExceeded != 0 {
				v.excess++
			}
		case limiter.Refused:
			v.refusals++
			if marks[i] != 0 {
				v.explained++
			}
			if marks[i] == markUnknown {
				v.unknown++
			}
		case limiter.RefusedOtherwise:
		}
	}
	v.spells = len(t.spells)
	for _, i := range t.spells {
		if marks[i] != 0 {
			v.spellsExplained++
		}
	}
	return v
}

// measureAt sets the loads of all calls under a known capacity. marks, which may be nil, are those of other limits.
func (t *trace) measureAt(c candidate, marks []mark) (from int) {
	if c.Algorithm != call.LeakyBucket {
		return t.Measure(c.Shape, len(t.Calls))
	}
	otherWasFull := func(i int) bool { return marks != nil && marks[i]&markFull != 0 }
	t.MeasureBucketOf(c.Shape, c.capacity, t.tolerance(c), otherWasFull)
	if c.InUse && len(t.spells) > 0 {
		from, _ = t.endOf(t.spells[0]) // any bucket can be full once
	}
	return from
}
