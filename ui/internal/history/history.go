// Package history reads keys' timelines and incidents, for charts and for seeking.
package history

import (
	"cmp"
	"slices"
	"time"

	"ratetop/model"
)

// A Window is a span of time cut into equal cells.
type Window struct {
	From, To time.Time
	Cells    int
}

// Cell returns the cell that holds t, or the nearest.
func (w Window) Cell(t time.Time) int {
	share := float64(t.Sub(w.From)) / float64(max(w.To.Sub(w.From), 1))
	return int(max(min(share*float64(w.Cells), float64(w.Cells-1)), 0))
}

// A Cell sums up a key's calls in one cell of a window.
type Cell struct {
	Calls, Refused, Failed float64 // a point that covers several cells is shared among them
	Peak                   [3]int8 // percent by track, or model.Unknown
}

// Sample sums points up by cell. Peaks survive.
func (w Window) Sample(points []model.Point) []Cell {
	cells := make([]Cell, w.Cells)
	for i := range cells {
		cells[i].Peak = [3]int8{model.Unknown, model.Unknown, model.Unknown}
	}
	for _, p := range points {
		from := p.At.Time()
		to := from.Add(time.Duration(p.Seconds)*time.Second - 1)
		if to.Before(w.From) || from.After(w.To) {
			continue
		}
		first, last := w.Cell(from), w.Cell(to)
		n := float64(last - first + 1)
		for i := first; i <= last; i++ {
			c := &cells[i]
			c.Calls, c.Refused, c.Failed = c.Calls+float64(p.Calls)/n, c.Refused+float64(p.Refused)/n, c.Failed+float64(p.Failed)/n
			for track, peak := range p.Peak {
				c.Peak[track] = max(c.Peak[track], peak)
			}
		}
	}
	return cells
}

// Known reports whether any cell has a figure for the track.
func Known(cells []Cell, t model.Track) bool {
	return slices.ContainsFunc(cells, func(c Cell) bool { return c.Peak[t] >= 0 })
}

// Refine puts fine points in the place of the coarse ones that start in their span.
func Refine(coarse, fine []model.Point) []model.Point {
	if len(fine) == 0 {
		return coarse
	}
	from, to := fine[0].At, fine[len(fine)-1].At
	return append(slices.DeleteFunc(slices.Clone(coarse), func(p model.Point) bool { return p.At >= from && p.At <= to }), fine...)
}

// An Incident is an incident and its key.
type Incident struct {
	model.Incident
	Key *model.Key
}

// Incidents returns those of the keys, in the order that they ended.
func Incidents(keys ...*model.Key) (all []Incident) {
	for _, k := range keys {
		for _, in := range k.Incidents {
			all = append(all, Incident{in, k})
		}
	}
	slices.SortStableFunc(all, func(a, b Incident) int { return a.To.Compare(b.To) })
	return all
}

// Compare puts the worse incident first.
func Compare(a, b Incident) int { return cmp.Compare(b.Refused+b.Failed, a.Refused+a.Failed) }

// Nearest returns the index of the incident at t or last before it, else of the first. It is -1 when there is none.
func Nearest(incidents []model.Incident, t time.Time) int {
	i := len(incidents) - 1
	for i > 0 && incidents[i].From.After(t) {
		i--
	}
	return i
}

// About reports whether a finding is about the key, or about its provider and touches it.
func About(f *model.Finding, key model.KeyID) bool {
	return f.Key == key || slices.Contains(f.Keys, key.Name)
}
