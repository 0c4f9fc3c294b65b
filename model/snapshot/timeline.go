package snapshot

import (
	"math/bits"
	"slices"
	"time"

	"ratetop/model/call"
)

// A Timeline is a key's history: a point for each second with calls, coarser with age. Peaks survive the coarsening.
type Timeline struct {
	closed []Point // never changed, only appended to or replaced
	open   Point
}

// Points returns the timeline, oldest first.
func (t Timeline) Points() []Point {
	if t.open.Seconds == 0 {
		return nil
	}
	return append(slices.Clip(t.closed), t.open)
}

// A Point sums up the time from At on.
type Point struct {
	At                     call.Instant
	Seconds                uint32
	Calls, Refused, Failed uint32  // Failed counts the denied and the unavailable
	Peak                   [3]int8 // percent by Track, up to 127, or Unknown
}

func (p *Point) absorb(later Point) {
	p.Seconds = max(p.Seconds, uint32(later.At.Sub(p.At)/time.Second)+later.Seconds)
	p.Calls += later.Calls
	p.Refused += later.Refused
	p.Failed += later.Failed
	for i, peak := range later.Peak {
		p.Peak[i] = max(p.Peak[i], peak)
	}
}

// An Incident is a run of failures on one key with no long gap.
type Incident struct {
	From, To        time.Time
	Refused, Failed int64
}

// Record adds a point to a timeline, which it keeps to about budget points.
func Record(t *Timeline, p Point, budget int) {
	switch {
	case t.open.Seconds == 0:
		t.open = p
	case p.At <= t.open.At:
		p.At = t.open.At
		t.open.absorb(p)
	default:
		t.closed = append(t.closed, t.open)
		t.open = p
		for fineness := budget / 8; len(t.closed) >= budget; fineness /= 2 {
			if coarser := coarsen(t.closed, p.At, fineness, budget); len(coarser) <= budget*3/4 || fineness == 0 {
				t.closed = coarser
			}
		}
	}
}

// coarsen merges points into cells of at most age/fineness, a power of two seconds wide.
func coarsen(points []Point, now call.Instant, fineness, budget int) []Point {
	merged := make([]Point, 0, budget)
	for i, p := range points {
		if n := len(merged); n > 0 {
			last := &merged[n-1]
			age := uint64(now.Sub(p.At) / time.Second)
			shift := max(bits.Len64(age/uint64(max(fineness, 1)))-1, 0)
			if int64(last.At/1e9)>>shift == int64(p.At/1e9)>>shift || fineness == 0 && i%2 == 1 {
				last.absorb(p)
				continue
			}
		}
		merged = append(merged, p)
	}
	return merged
}
