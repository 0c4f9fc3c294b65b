package history

import (
	"time"

	"ratetop/model/call"
	"ratetop/model/snapshot"
)

// A level is a limit's use, in percent, at a moment.
type level struct {
	at      time.Time
	percent float64
}

// Carry estimates a limit's use in the cells that have no call, from the first reading up to now.
func (w Window) Carry(cells []Cell, points []snapshot.Point, g snapshot.Gauge, now time.Time) {
	track := g.Track()
	if track == call.BucketTrack && g.Window <= 0 {
		return // calls in flight leave nothing behind
	}
	var last level
	fill := func(next level) {
		if last.at.IsZero() || !next.at.After(last.at) || next.at.Before(w.From) || last.at.After(w.To) {
			return
		}
		step := w.To.Sub(w.From) / time.Duration(w.Cells)
		for i := w.Cell(last.at); i <= w.Cell(next.at); i++ {
			if cells[i].Peak[track] < 0 {
				cells[i].Peak[track] = int8(between(g.Limit, last, next, w.From.Add(step*time.Duration(i))))
			}
		}
	}
	for _, p := range points {
		if p.Peak[track] >= 0 {
			percent := float64(p.Peak[track])
			fill(level{p.At.Time(), percent})
			last = level{p.At.Time().Add(time.Duration(p.Seconds) * time.Second), percent}
		}
	}
	present := level{now, last.percent}
	if g.Basis != snapshot.NoBasis && g.Capacity > 0 {
		present.percent = 100 * g.Fill()
	}
	fill(present)
}

// between is the use at t, where no call came after from and before to.
func between(l call.Limit, from, to level, t time.Time) float64 {
	gap, elapsed := to.at.Sub(from.at), max(t.Sub(from.at), 0)
	switch {
	case l.Window <= 0:
		return min(from.percent, to.percent)
	case elapsed >= l.Window:
		return 0
	case l.Track() == call.BucketTrack:
		return max(from.percent-100*elapsed.Seconds()/l.Window.Seconds(), 0)
	case gap < l.Window && to.percent >= from.percent:
		return from.percent
	case l.Algorithm == call.FixedWindow && !l.FromFirstCall:
		if t.Truncate(l.Window).After(from.at) {
			return 0
		}
		return from.percent
	case gap < l.Window:
		return from.percent + (to.percent-from.percent)*elapsed.Seconds()/gap.Seconds()
	}
	return from.percent * (1 - elapsed.Seconds()/l.Window.Seconds())
}
