// Package history reads keys' timelines and incidents, for charts and for seeking.
package history

import (
	"cmp"
	"slices"
	"time"

	"ratetop/model/call"
	"ratetop/model/headroom"
	"ratetop/model/snapshot"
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
	Calls, Refused, Failed float64 // per cell, or per second where cells are shorter
	Peak                   [3]int8 // percent by track, or call.Unknown
}

// Sample sums points up by cell. Peaks survive.
func (w Window) Sample(points []snapshot.Point) []Cell {
	cells := make([]Cell, w.Cells)
	for i := range cells {
		cells[i].Peak = [3]int8{call.Unknown, call.Unknown, call.Unknown}
	}
	for i, p := range points {
		if i > 0 {
			w.bridge(cells, points[i-1], p)
		}
		from := p.At.Time()
		to := from.Add(time.Duration(p.Seconds)*time.Second - 1)
		if to.Before(w.From) || from.After(w.To) {
			continue
		}
		first, last := w.Cell(from), w.Cell(to)
		n := float64(max(min(last-first+1, int(p.Seconds)), 1))
		for j := first; j <= last; j++ {
			c := &cells[j]
			c.Calls, c.Refused, c.Failed = c.Calls+float64(p.Calls)/n, c.Refused+float64(p.Refused)/n, c.Failed+float64(p.Failed)/n
			for track, peak := range p.Peak {
				c.Peak[track] = max(c.Peak[track], peak)
			}
		}
	}
	return cells
}

// steady is the longest gap between calls in which a limit's use counts as unchanged. It is indexed by track.
var steady = [3]time.Duration{2 * time.Second, 15 * time.Second, 15 * time.Second}

// bridge carries use across a short gap between calls, which would otherwise look like an empty limit.
func (w Window) bridge(cells []Cell, before, after snapshot.Point) {
	from, to := before.At.Time().Add(time.Duration(before.Seconds)*time.Second), after.At.Time()
	if !to.After(from) || to.Before(w.From) || from.After(w.To) {
		return
	}
	for track, longest := range steady {
		for i := w.Cell(from); i <= w.Cell(to) && to.Sub(from) <= longest; i++ {
			cells[i].Peak[track] = max(cells[i].Peak[track], min(before.Peak[track], after.Peak[track]))
		}
	}
}

// roundingError keeps 29.999999999999996% from being cut to 29%.
const roundingError = 1e-9

// FillGaps gives the cells that have no call the model's estimate of a limit's use, from its first known use up to now.
func (w Window) FillGaps(cells []Cell, points []snapshot.Point, g snapshot.Gauge, now time.Time) {
	track := g.Track()
	for gap := range headroom.Gaps(points, g, now) {
		if gap.To.Before(w.From) || gap.From.After(w.To) {
			continue
		}
		step := w.To.Sub(w.From) / time.Duration(w.Cells)
		for i := w.Cell(gap.From); i <= w.Cell(gap.To); i++ {
			if cells[i].Peak[track] < 0 {
				cells[i].Peak[track] = int8(gap.PercentAt(w.From.Add(step*time.Duration(i))) + roundingError)
			}
		}
	}
}

// Known reports whether any cell has a figure for the track.
func Known(cells []Cell, t call.Track) bool {
	return slices.ContainsFunc(cells, func(c Cell) bool { return c.Peak[t] >= 0 })
}

// Refine puts fine points in the place of the coarse ones that start in their span.
func Refine(coarse, fine []snapshot.Point) []snapshot.Point {
	if len(fine) == 0 {
		return coarse
	}
	from, to := fine[0].At, fine[len(fine)-1].At
	startsAt := func(p snapshot.Point, t call.Instant) int { return cmp.Compare(p.At, t) }
	i, _ := slices.BinarySearchFunc(coarse, from, startsAt)
	j, _ := slices.BinarySearchFunc(coarse, to+1, startsAt)
	return slices.Concat(coarse[:i], fine, coarse[j:])
}

// Nearest returns the index of the incident at t or last before it, else of the first. It is -1 when there is none.
func Nearest(incidents []snapshot.Incident, t time.Time) int {
	i := len(incidents) - 1
	for i > 0 && incidents[i].From.After(t) {
		i--
	}
	return i
}

// Lead is how long before a key's refusals their cause can lie: a quota fills over its whole window, while a bucket
// fills in seconds.
func Lead(k *snapshot.Key) time.Duration {
	for _, g := range k.Limits {
		if len(k.ThrottledBy) > 0 && g.Name == k.ThrottledBy[0].Limit && g.Track() != call.BucketTrack {
			return min(cmp.Or(g.Window, time.Hour), time.Hour)
		}
	}
	return 0
}

// About reports whether a finding is about the key, or about its provider and touches it.
func About(f *snapshot.Finding, key call.KeyID) bool {
	return f.Key == key || slices.Contains(f.Keys, key.Name)
}
