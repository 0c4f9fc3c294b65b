package model

import "time"

// A window has this many slots at most, so use is forgotten up to 1/600 of its length early or late.
const windowSlots = 300

// window sums amounts over the latest span of time.
type window struct {
	slots []slot // oldest first
	sum   float64
}

type slot struct {
	middle Instant
	amount float64
}

// add counts an amount. One that is older than the newest slot joins that slot.
func (w *window) add(t Instant, amount float64, span time.Duration) {
	w.sum += amount
	half := span / (2 * windowSlots)
	if n := len(w.slots); n > 0 && t < w.slots[n-1].middle.Add(half) {
		w.slots[n-1].amount += amount
		return
	}
	for len(w.slots) > 0 && t.Sub(w.slots[0].middle) >= span {
		w.sum, w.slots = w.sum-w.slots[0].amount, w.slots[1:]
	}
	if len(w.slots) == 0 {
		w.sum = amount // sheds rounding errors
	}
	w.slots = append(w.slots, slot{t.Add(half), amount})
}

// at is the sum at t, which is no earlier than the last add.
func (w *window) at(t Instant, span time.Duration) float64 {
	sum := w.sum
	for _, s := range w.slots {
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
	for _, s := range w.slots {
		if sum <= level {
			break
		}
		sum, t = sum-s.amount, s.middle.Add(span)
	}
	return t
}

// since sums the amounts from t on.
func (w *window) since(t Instant) (sum float64) {
	for i := len(w.slots) - 1; i >= 0 && w.slots[i].middle >= t; i-- {
		sum += w.slots[i].amount
	}
	return sum
}
