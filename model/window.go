package model

import (
	"iter"
	"time"
)

// A window has this many slots at most, so use is forgotten up to 1/600 of its length early or late.
const windowSlots = 300

// window sums amounts over the latest span of time. What most calls need is in the struct itself, not behind closed.
type window struct {
	sum    float64
	open   slot
	oldest Instant // the middle of the first slot
	closed []slot  // from head on, oldest first
	head   int
}

type slot struct {
	middle Instant
	amount float64
}

// add counts an amount. One that is older than the open slot joins that slot.
func (w *window) add(t Instant, amount float64, span time.Duration) {
	if half := span / (2 * windowSlots); t >= w.open.middle.Add(half) {
		w.turn(t, t.Add(half), span)
	}
	w.sum, w.open.amount = w.sum+amount, w.open.amount+amount
}

// turn opens a new slot, and forgets those that have left the window by t.
func (w *window) turn(t, middle Instant, span time.Duration) {
	if t.Sub(w.open.middle) >= span {
		*w = window{open: slot{middle: middle}, oldest: middle, closed: w.closed[:0]}
		return
	}
	if len(w.closed) == cap(w.closed) && 8*w.head > len(w.closed) {
		w.closed, w.head = w.closed[:copy(w.closed, w.closed[w.head:])], 0
	}
	w.closed, w.open = append(w.closed, w.open), slot{middle: middle}
	for t.Sub(w.oldest) >= span {
		w.sum -= w.closed[w.head].amount
		w.head++
		w.oldest = w.closed[w.head].middle
	}
}

func (w *window) slots() iter.Seq[slot] {
	return func(yield func(slot) bool) {
		for _, s := range w.closed[w.head:] {
			if !yield(s) {
				return
			}
		}
		yield(w.open)
	}
}

// at is the sum at t, which is no earlier than the last add.
func (w *window) at(t Instant, span time.Duration) float64 {
	sum := w.sum
	if t.Sub(w.oldest) < span {
		return max(sum, 0)
	}
	for s := range w.slots() {
		if t.Sub(s.middle) < span {
			return max(sum, 0)
		}
		sum -= s.amount
	}
	return 0
}

// fallsTo returns when the sum will be down to level.
func (w *window) fallsTo(level float64, span time.Duration) (t Instant) {
	sum := w.sum
	for s := range w.slots() {
		if sum <= level {
			break
		}
		sum, t = sum-s.amount, s.middle.Add(span)
	}
	return t
}

// since sums the amounts from t on.
func (w *window) since(t Instant) (sum float64) {
	if w.open.middle >= t {
		sum = w.open.amount
	}
	for i := len(w.closed) - 1; i >= w.head && w.closed[i].middle >= t; i-- {
		sum += w.closed[i].amount
	}
	return sum
}
