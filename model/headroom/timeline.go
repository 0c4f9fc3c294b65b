package headroom

import (
	"slices"
	"time"

	"ratetop/model/call"
	"ratetop/model/snapshot"
)

// FromTimelines makes the table of a span from the keys' timelines, with one limit for each track.
func FromTimelines(keys []*snapshot.Key, from, to time.Time, step time.Duration, zone *time.Location) Table {
	t, r := Table{Step: step}, NewRecorder(step, zone)
	if from.IsZero() {
		return t
	}
	r.covered[int64(r.stepOf(call.InstantOf(from)))] = true
	r.covered[int64(r.stepOf(call.InstantOf(to)))] = true
	steps := r.steps()
	for _, start := range steps {
		t.Steps = append(t.Steps, start.Time())
	}
	cells := make([][tracks][]cell, len(keys))
	for i, k := range keys {
		cells[i] = cellsOf(k, steps)
		for _, c := range cells[i][0] {
			r.covered[c.step] = true
		}
	}
	for i, k := range keys {
		var limits []Limit
		for track, own := range cells[i] {
			if slices.ContainsFunc(own, func(c cell) bool { return c.peak >= 0 }) {
				g, _ := k.Gauge(call.Track(track))
				limits = append(limits, Limit{Name: g.Name, Learned: g.Learned != nil, AtLeast: g.AtLeast, Peaks: r.peaks(own, steps, g.Window)})
			}
		}
		if len(limits) == 0 {
			t.NoLimit++
			continue
		}
		t.Keys = append(t.Keys, newKey(k.KeyID, limits))
	}
	t.rank()
	return t
}

const tracks = len(snapshot.Point{}.Peak)

// cellsOf gives each track a cell for every step in which the key had calls. Its peak is Unknown if they did not tell.
func cellsOf(k *snapshot.Key, steps []call.Instant) (cells [tracks][]cell) {
	var refuses [tracks]bool
	for track := range refuses {
		g, _ := k.Gauge(call.Track(track))
		refuses[track] = g.Refusals > 0 && g.Spent == nil
	}
	i := 0
	for _, p := range k.Timeline.Points() {
		fullest := slices.Index(p.Peak[:], slices.Max(p.Peak[:]))
		if p.Refused > 0 && p.Peak[fullest] >= 0 && refuses[fullest] {
			p.Peak[fullest] = max(p.Peak[fullest], 100)
		}
		for i+1 < len(steps) && steps[i+1] <= p.At {
			i++
		}
		end := p.At.Add(time.Duration(p.Seconds) * time.Second)
		for j := i; j < len(steps) && steps[j] < end; j++ {
			for track, percent := range p.Peak {
				cells[track] = withPeak(cells[track], steps[j], percent, end)
			}
		}
	}
	return cells
}

func withPeak(cells []cell, step call.Instant, percent int8, at call.Instant) []cell {
	if n := len(cells); n == 0 || cells[n-1].step < int64(step) {
		cells = append(cells, cell{step: int64(step), peak: call.Unknown})
	}
	if c := &cells[len(cells)-1]; percent >= 0 {
		c.last, c.lastAt = float32(percent)/100, at
		c.peak = max(c.peak, c.last)
	}
	return cells
}
