package limiter

import (
	"math"
	"time"

	"ratetop/model/call"
)

// weighted is two fixed windows, as HAProxy and Cloudflare keep them: the use is this window's calls, and the share of
// the last one's that a sliding window would still hold if they had come evenly. Windows follow each other on the
// clock, or from a first call until both are empty.
type weighted struct {
	capacity          float64
	window            time.Duration
	fromFirstCall     bool
	began             call.Instant // this window
	current, previous float64
}

func newWeighted(l call.Limit, _ time.Duration) Limiter {
	return &weighted{capacity: l.Capacity, window: l.Window, fromFirstCall: l.FromFirstCall}
}

// movedTo returns the state with t in the current window.
func (w weighted) movedTo(t call.Instant) weighted {
	switch age := t.Sub(w.began); {
	case age < w.window || w.window <= 0:
	case age < 2*w.window:
		w.began, w.previous, w.current = w.began.Add(w.window), w.current, 0
	case w.fromFirstCall:
		w.began, w.previous, w.current = t, 0, 0
	default:
		w.began, w.previous, w.current = t.Add(-age%w.window), 0, 0
	}
	return w
}

func (w *weighted) Add(at call.Instant, cost float64, _ time.Duration) {
	*w = w.movedTo(at)
	w.current += cost
}

func (w *weighted) Used(at call.Instant) float64 {
	now := w.movedTo(at)
	return now.current + now.previous*(1-float64(max(at.Sub(now.began), 0))/float64(max(w.window, 1)))
}

func (w *weighted) RoomAt(at call.Instant, cost float64) call.Instant {
	switch {
	case w.Used(at)+cost <= w.capacity+rounding:
		return at
	case cost > w.capacity+rounding || w.window <= 0:
		return 0
	}
	then := w.movedTo(at)
	if then.current+cost > w.capacity+rounding {
		then = then.movedTo(then.began.Add(w.window))
	}
	faded := 1 - max(w.capacity-cost-then.current, 0)/then.previous
	return then.began.Add(time.Duration(faded*float64(w.window)) + 1)
}

// Anchor scales both windows to the reading, which does not say how it is split between them.
func (w *weighted) Anchor(r Reading) {
	*w = w.movedTo(r.At)
	if used := w.Used(r.At); used > 0 {
		w.current, w.previous = w.current*r.Used/used, w.previous*r.Used/used
	} else {
		w.current, w.previous = r.Used, 0
	}
}

func (w *weighted) Aged(r Reading, at call.Instant) float64 { return held(r, at, w.window) }

func (w *weighted) ResetAt(call.Instant) call.Instant { return 0 }

func (w *weighted) Fills(t Trend) bool {
	return t.Rise/t.To.Sub(t.From).Seconds() > w.capacity/w.window.Seconds()
}

func firstKnownWeighted(t *Trace, s Shape) int { return t.after(t.firstEdge(s) + 2*s.Window) }

func measureWeighted(t *Trace, s Shape, n int) {
	cost, began, perSecond := costs[s.Counting], t.firstEdge(s), 1/s.Window
	var current, previous float64
	for i, c := range t.Calls[:n] {
		switch age := c.At - began; {
		case age < s.Window:
		case age < 2*s.Window:
			began, previous, current = began+s.Window, current, 0
		case s.FromFirstCall:
			began, previous, current = c.At, 0, 0
		default:
			began, previous, current = began+s.Window*math.Floor(age*perSecond), 0, 0
		}
		t.Loads[i] = current + previous*(1-(c.At-began)*perSecond)
		current += cost[c.Outcome]
	}
}
