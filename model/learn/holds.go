package learn

import (
	"cmp"
	"slices"

	"ratetop/model/call"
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
	slices.SortStableFunc(candidates, func(a, b candidate) int { return cmp.Compare(a.drain, b.drain) })
	plain := newTrace(e)
	for _, how := range plain.timings() {
		t := plain.retimed(how)
		for _, inUse := range []bool{false, true} {
			for i, c := range candidates {
				c.inUse = inUse
				candidates[i] = t.aligned(c)
			}
			v := t.judge(candidates, lenient)
			if v.holds() && (!inUse || 2*v.unknown <= v.refusals) {
				return v.explained, true
			}
			explained = max(explained, v.explained-v.unknown)
		}
	}
	return explained, false
}

// aligned fills in what a call.Limit does not say: a shape's slack or phase.
func (t *trace) aligned(c candidate) candidate {
	c.slack, c.phase = 0, 0
	var others []candidate
	switch other := c; {
	case c.algorithm == call.Concurrency, c.algorithm == call.FixedWindow && c.fromFirstCall:
		slacks := t.slacks(c.algorithm)
		for _, other.slack = range slacks[1:] {
			others = append(others, other)
		}
	case c.algorithm == call.WeightedWindow && c.fromFirstCall && c.inUse:
		for i := 1.0; i < 4*phases; i++ {
			other.phase = i / (4 * phases)
			others = append(others, other)
		}
	default:
		return c
	}
	best := t.judge([]candidate{c}, lenient)
	for _, other := range others {
		if best.holds() {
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

func (v verdict) holds() bool {
	return 10*v.explained >= 9*v.refusals && 5*v.spellsExplained >= 4*v.spells && 25*v.excess <= v.accepted
}

func (v verdict) roughlyHolds() bool {
	return 4*v.explained >= 3*v.refusals && 3*v.spellsExplained >= 2*v.spells && 8*v.excess <= v.accepted
}

// How many times the trace's tolerance a load may be off by.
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
	marks := make([]mark, len(t.calls))
	for _, c := range limits {
		from := t.measureAt(c, marks)
		edge, tolerance := c.capacity-1+c.step()/2, tolerances*t.tolerance(c)
		for i, load := range t.loads {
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
	for i, c := range t.calls {
		switch c.outcome {
		case Accepted:
			v.accepted++
			if marks[i]&markExceeded != 0 {
				v.excess++
			}
		case Refused:
			v.refusals++
			if marks[i] != 0 {
				v.explained++
			}
			if marks[i] == markUnknown {
				v.unknown++
			}
		case RefusedOtherwise:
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

// drainDoubt is the share by which a bucket's rate may be off. Without it, a long log would fit no rate but the exact one.
const drainDoubt = 0.003

// measureAt is measure for all calls and a known capacity. That gives a bucket's level as a range, which outcomes
// narrow, and each call gets the end of it that suits its outcome. A refusal that another limit has marked may have
// passed through the bucket.
func (t *trace) measureAt(c candidate, marks []mark) (from int) {
	if c.algorithm != call.LeakyBucket {
		return t.measure(c.shape, len(t.calls))
	}
	var low, high float64
	if c.inUse {
		high = c.capacity
	}
	last, fits, tolerance := t.calls[0].at, c.capacity-1, t.tolerance(c)
	for i, p := range t.calls {
		drained := c.drain * (p.at - last)
		low, high, last = low-drained*(1+drainDoubt), high-drained*(1-drainDoubt), p.at
		if p.outcome == Refused && marks != nil && marks[i]&markFull != 0 {
			p.outcome = RefusedOtherwise
		}
		switch p.outcome {
		case Accepted:
			t.loads[i] = low
			high = min(high, max(low, fits+tolerance))
		case Refused:
			t.loads[i] = high
			low = max(low, min(high, fits-tolerance))
		case RefusedOtherwise:
		}
		low, high = max(low, 0), max(high, 0)
		switch {
		case p.outcome == Accepted:
			low, high = low+1, high+1
		case c.counting == countsAll:
			low, high = min(low+1, c.capacity), min(high+1, c.capacity)
		case p.outcome == RefusedOtherwise:
			high = max(high, min(high+1, c.capacity))
		}
	}
	if c.inUse && len(t.spells) > 0 {
		from, _ = t.endOf(t.spells[0]) // any bucket can be full once
	}
	return from
}
