package model

import (
	"math/bits"
	"slices"
	"time"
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
	At                     Instant
	Seconds                uint32
	Calls, Refused, Failed uint32  // Failed counts 401s, true 403s and 503s
	Peak                   [3]int8 // percent by Track, up to 127, or Unknown
}

func (p *Point) absorb(later Point) {
	p.Seconds = max(p.Seconds, uint32(later.At.Sub(p.At)/time.Second)+later.Seconds)
	p.Calls, p.Refused, p.Failed = p.Calls+later.Calls, p.Refused+later.Refused, p.Failed+later.Failed
	for i, peak := range later.Peak {
		p.Peak[i] = max(p.Peak[i], peak)
	}
}

// An Incident is a run of failures on one key with no long gap.
type Incident struct {
	From, To        time.Time
	Refused, Failed int64
}

const (
	incidentGap  = time.Minute
	maxIncidents = 100 // a key; past that the smallest is dropped

	// A key has maxPoints while the total allows, and never fewer than minPoints.
	minPoints, maxPoints, totalPoints = 8, 768, 400_000
)

type history struct {
	timeline  Timeline
	incidents []Incident
}

func (k *key) remember(s *step, keys int) {
	if k.history == nil {
		k.history = new(history)
	}
	p := Point{At: s.at - s.at%Instant(time.Second), Seconds: 1, Calls: uint32(s.calls)}
	for i, fill := range s.fills {
		p.Peak[i] = int8(max(min(fill*100+0.5, 127), Unknown))
	}
	switch s.call.Class {
	case Throttled:
		p.Refused = p.Calls
	case Unauthorized, Forbidden, Unavailable:
		p.Failed = p.Calls
	case OK, OtherClass, NoResponse:
	}
	k.history.timeline.add(p, min(max(totalPoints/keys, minPoints), maxPoints))
	if run := max(s.job.denied, int64(s.lane.denied), k.unavailable); p.Failed > 0 && run >= s.run {
		p.Failed = uint32(s.shareOf(run))
		k.history.mark(s.at.Time(), p)
	} else if p.Refused > 0 {
		k.history.mark(s.at.Time(), p)
	}
}

func (t *Timeline) add(p Point, budget int) {
	switch {
	case t.open.Seconds == 0:
		t.open = p
	case p.At <= t.open.At:
		p.At = t.open.At
		t.open.absorb(p)
	default:
		t.closed, t.open = append(t.closed, t.open), p
		for fineness := budget / 8; len(t.closed) >= budget; fineness /= 2 {
			if coarser := coarsen(t.closed, p.At, fineness, budget); len(coarser) <= budget*3/4 || fineness == 0 {
				t.closed = coarser
			}
		}
	}
}

// coarsen merges points into cells of at most age/fineness, a power of two seconds wide.
func coarsen(points []Point, now Instant, fineness, budget int) []Point {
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

func (h *history) mark(t time.Time, p Point) {
	n := len(h.incidents)
	if n == 0 || t.Sub(h.incidents[n-1].To) > incidentGap {
		if n == maxIncidents {
			least := slices.MinFunc(h.incidents, func(a, b Incident) int { return int(a.Refused + a.Failed - b.Refused - b.Failed) })
			i := slices.Index(h.incidents, least)
			h.incidents = slices.Delete(h.incidents, i, i+1)
		}
		h.incidents = append(h.incidents, Incident{From: t, To: t})
	}
	in := &h.incidents[len(h.incidents)-1]
	in.Refused, in.Failed = in.Refused+int64(p.Refused), in.Failed+int64(p.Failed)
	if t.After(in.To) {
		in.To = t
	}
}
