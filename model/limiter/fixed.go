package limiter

import (
	"math"
	"time"

	"ratetop/model/call"
)

// fixed is a window that forgets all its use at once when it ends. Windows follow each other on the clock or from a
// reset that the server stated, or each opens with the first call after the last.
type fixed struct {
	capacity      float64
	window        time.Duration // 0 when unknown
	fromFirstCall bool
	used          float64
	ends          call.Instant // of the window that used is in; 0 while unknown
	anchor        Reading      // it stands in while ends is unknown
}

func newFixed(l call.Limit, _ time.Duration) Limiter {
	return &fixed{capacity: l.Capacity, window: l.Window, fromFirstCall: l.FromFirstCall}
}

func (w *fixed) Add(at call.Instant, cost float64, _ time.Duration) {
	w.used = w.Used(at) + cost
	w.ends = w.endAfter(at)
}

// endAfter is the end of the window that holds t.
func (w *fixed) endAfter(t call.Instant) call.Instant {
	switch {
	case t < w.ends || w.window <= 0:
		return w.ends
	case w.fromFirstCall:
		return t.Add(w.window)
	}
	return t.Add(w.window - t.Sub(w.ends)%w.window)
}

func (w *fixed) Used(at call.Instant) float64 {
	switch {
	case w.ends == 0:
		return w.Aged(w.anchor, at)
	case at >= w.ends:
		return 0
	}
	return w.used
}

func (w *fixed) RoomAt(at call.Instant, cost float64) call.Instant {
	switch {
	case w.Used(at)+cost <= w.capacity+rounding:
		return at
	case cost > w.capacity+rounding:
		return 0
	}
	return w.ends
}

func (w *fixed) Anchor(r Reading) {
	w.anchor, w.used = r, r.Used
	if r.ResetAt != 0 {
		w.ends = r.ResetAt
	}
}

func (w *fixed) Aged(r Reading, at call.Instant) float64 { return held(r, at, w.window) }

func (w *fixed) ResetAt(at call.Instant) call.Instant {
	if w.ends == 0 || w.fromFirstCall && at >= w.ends {
		return 0
	}
	return w.endAfter(at)
}

func (w *fixed) Fills(t Trend) bool { return t.fullBefore(w.ResetAt(t.To), w.window) }

func firstKnownFixed(t *Trace, s Shape) int {
	if s.FromFirstCall {
		return t.Opening
	}
	return t.after(t.firstEdge(s) + s.Window)
}

const (
	// maxEdgeShare caps the doubt about an edge, as a share of the window, so that most calls have a certain window.
	maxEdgeShare = 0.25
	// reopenShare of that doubt must pass after a refusal before an accepted call shows a new window. One that comes
	// sooner was only placed out of order.
	reopenShare = 0.25
)

// measureFixed gives calls near an edge the benefit of the doubt: a refusal just after it belongs to the old window,
// and a call that is accepted just before it, with the window full, to the new one.
func measureFixed(t *Trace, s Shape, n int) {
	cost, jitter := costs[s.Counting], min(t.Jitter, maxEdgeShare*s.Window)
	ends := math.Inf(-1)
	if !s.FromFirstCall {
		ends = t.firstEdge(s)
	}
	var used, usedBefore, endedBefore float64
	fullAt := math.Inf(1)
	from := 0
	if s.InUse {
		from = firstKnownFixed(t, s)
	}
	for i := from; i < n; i++ {
		c := t.Calls[i]
		early := s.Slack
		if c.At > fullAt+reopenShare*jitter {
			early = jitter
		}
		if c.At >= ends-early && c.Outcome != Refused && cost[c.Outcome] > 0 {
			usedBefore, endedBefore = used, ends
			used, fullAt = 0, math.Inf(1)
			if s.FromFirstCall {
				ends = c.At + s.Window
			} else {
				ends += s.Window * max(math.Floor((c.At-ends)/s.Window)+1, 1)
			}
		}
		t.Loads[i] = used
		switch {
		case c.Outcome != Refused:
			used += cost[c.Outcome]
		case c.At >= ends+jitter:
			t.Loads[i] = 0
		case c.At < endedBefore+jitter && usedBefore > used:
			t.Loads[i] = usedBefore
		case c.At < fullAt:
			fullAt = c.At
		}
	}
}
