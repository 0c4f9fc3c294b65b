package limiter

import (
	"iter"
	"time"

	"ratetop/model/call"
)

// sliding is a window that forgets each call one window after it. Calls within one grain of time share a slot. What
// most calls need is in the struct itself, not behind closed.
type sliding struct {
	window, grain time.Duration
	sum           float64
	open          slot
	oldest        call.Instant // the middle of the first slot
	closed        []slot       // from head on, oldest first
	head          int
	capacity      float64
	anchor        *slidingAnchor
}

type slot struct {
	middle call.Instant
	cost   float64
}

// A slidingAnchor is a reading, and how much had been counted when it came.
type slidingAnchor struct {
	Reading
	counted float64
}

func newSliding(l call.Limit, grain time.Duration) Limiter {
	return &sliding{window: l.Window, grain: grain, capacity: l.Capacity}
}

// Add puts a call that is older than the open slot into that slot.
func (w *sliding) Add(at call.Instant, cost float64, _ time.Duration) {
	if half := w.grain / 2; at >= w.open.middle.Add(half) {
		w.openSlot(at, at.Add(half))
	}
	w.sum += cost
	w.open.cost += cost
}

// openSlot also forgets the slots that have left the window by now.
func (w *sliding) openSlot(now, middle call.Instant) {
	if now.Sub(w.open.middle) >= w.window {
		w.sum, w.open, w.oldest, w.closed, w.head = 0, slot{middle: middle}, middle, w.closed[:0], 0
		return
	}
	if len(w.closed) == cap(w.closed) && 8*w.head > len(w.closed) {
		w.closed = w.closed[:copy(w.closed, w.closed[w.head:])]
		w.head = 0
	}
	w.closed = append(w.closed, w.open)
	w.open = slot{middle: middle}
	for now.Sub(w.oldest) >= w.window {
		w.sum -= w.closed[w.head].cost
		w.head++
		w.oldest = w.closed[w.head].middle
	}
}

func (w *sliding) slots() iter.Seq[slot] {
	return func(yield func(slot) bool) {
		for _, s := range w.closed[w.head:] {
			if !yield(s) {
				return
			}
		}
		yield(w.open)
	}
}

// counted is the sum of the calls that were added and are still in the window.
func (w *sliding) counted(at call.Instant) float64 {
	sum := w.sum
	for _, s := range w.closed[w.head:] {
		if at.Sub(s.middle) < w.window {
			return max(sum, 0)
		}
		sum -= s.cost
	}
	if at.Sub(w.open.middle) < w.window {
		return max(sum, 0)
	}
	return 0
}

func (w *sliding) counts() bool { return w.open.middle != 0 }

func (w *sliding) Used(at call.Instant) float64 {
	if a := w.anchor; a != nil && at.Sub(a.At) <= w.window {
		return w.Aged(a.Reading, at)
	}
	if at.Sub(w.oldest) < w.window && w.sum >= 0 {
		return w.sum
	}
	return w.counted(at)
}

// RoomAt waits for enough of the counted calls to leave, or for all of them where a reading says that there are more.
func (w *sliding) RoomAt(at call.Instant, cost float64) (room call.Instant) {
	excess := w.Used(at) + cost - w.capacity
	switch {
	case excess <= rounding:
		return at
	case cost > w.capacity+rounding || !w.counts():
		return 0
	}
	for s := range w.slots() {
		if leaves := s.middle.Add(w.window); leaves > at && excess > rounding {
			excess -= s.cost
			room = leaves
		} else if leaves > at {
			break
		}
	}
	return room
}

func (w *sliding) Anchor(r Reading) {
	if w.anchor == nil {
		w.anchor = new(slidingAnchor)
	}
	// The same reading says nothing of the calls since, unless it may be that of one of them.
	if w.anchor.Reading != r || r.Arrived >= w.open.middle.Add(-w.grain/2) {
		*w.anchor = slidingAnchor{r, w.counted(r.Arrived)}
	}
}

// Aged moves the anchor by the calls that have left the window or joined it since. What they do not explain is taken
// to leave evenly. Any other reading is held.
func (w *sliding) Aged(r Reading, at call.Instant) float64 {
	a := w.anchor
	if a == nil || r.Arrived != a.Arrived || r.Arrived == NoTime || at < r.ResetAt || !w.counts() {
		return held(r, at, w.window)
	}
	counted := w.counted(at)
	if r.Used < a.counted {
		return counted * r.Used / a.counted
	}
	left := 1 - float64(max(at.Sub(r.Arrived), 0))/float64(w.window)
	return counted + (r.Used-a.counted)*max(left, 0)
}

func (w *sliding) ResetAt(call.Instant) call.Instant { return 0 }

// Fills compares rates: use levels off at rate × window, however fast it climbs while the window is young.
func (w *sliding) Fills(t Trend) bool {
	if !w.counts() {
		return w.anchor != nil && t.fullBefore(w.anchor.ResetAt, w.window)
	}
	var added float64
	if w.open.middle >= t.From {
		added = w.open.cost
	}
	for i := len(w.closed) - 1; i >= w.head && w.closed[i].middle >= t.From; i-- {
		added += w.closed[i].cost
	}
	return max(added, t.Rise)/t.To.Sub(t.From).Seconds() > w.capacity/w.window.Seconds()
}

// Sum returns a limiter whose use is the sum of what was added within a span of time.
func Sum(span time.Duration) Limiter {
	return New(call.Limit{Algorithm: call.SlidingWindow, Window: span})
}

func firstKnownSliding(t *Trace, s Shape) int { return t.after(t.Calls[0].At + s.Window) }

func measureSliding(t *Trace, s Shape, n int) {
	counts, oldest := t.Counts[s.Counting], 0
	for i, c := range t.Calls[:n] {
		for oldest < i && t.Calls[oldest].At <= c.At-s.Window {
			oldest++
		}
		t.Loads[i] = counts[i] - counts[oldest]
	}
}
