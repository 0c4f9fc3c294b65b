package sketch

import (
	"cmp"
	"slices"
	"time"
)

// Waits is a distribution of durations that are mostly a few round numbers. It keeps three significant digits, so
// those come back exactly. The zero value is empty.
type Waits struct {
	Count    int64
	Min, Max time.Duration
	values   []value // ascending
}

const (
	// threeDigits is the first number with more digits than are kept.
	threeDigits = 1000
	// maxScanned is the most values that are searched one by one, which for so few is quicker than by halves.
	maxScanned = 8
)

type value struct {
	wait  time.Duration
	count int64
}

// Add counts n waits of length d.
func (w *Waits) Add(d time.Duration, n int64) {
	if n <= 0 {
		return
	}
	w.extend(n, d, d)
	if d%time.Second != 0 || d >= threeDigits*time.Second {
		step := time.Duration(1)
		for d/step >= threeDigits {
			step *= 10
		}
		d = d.Round(step)
	}
	w.insert(value{d, n})
}

// extend counts n more waits, which lie between shortest and longest.
func (w *Waits) extend(n int64, shortest, longest time.Duration) {
	if w.Count == 0 || shortest < w.Min {
		w.Min = shortest
	}
	w.Max = max(w.Max, longest)
	w.Count += n
}

func (w *Waits) insert(v value) {
	i := 0
	if len(w.values) > maxScanned {
		i, _ = slices.BinarySearchFunc(w.values, v, func(a, b value) int { return cmp.Compare(a.wait, b.wait) })
	}
	for i < len(w.values) && w.values[i].wait < v.wait {
		i++
	}
	if i < len(w.values) && w.values[i].wait == v.wait {
		w.values[i].count += v.count
		return
	}
	w.values = slices.Insert(w.values, i, v)
}

// Reset empties the distribution, and keeps its memory.
func (w *Waits) Reset() { *w = Waits{values: w.values[:0]} }

// Merge adds all of other.
func (w *Waits) Merge(other *Waits) {
	if other.Count == 0 {
		return
	}
	w.extend(other.Count, other.Min, other.Max)
	for _, v := range other.values {
		w.insert(v)
	}
}

// Quantiles returns the 50th, 90th and 99th percentiles of a distribution that is not empty.
func (w *Waits) Quantiles() (q [3]time.Duration) {
	var seen int64
	next := 0
	for i, percent := range percentiles {
		for want := rank(w.Count, percent); seen < want; next++ {
			seen += w.values[next].count
		}
		q[i] = min(max(w.values[next-1].wait, w.Min), w.Max)
	}
	return q
}

// UpTo counts the waits of at most d.
func (w *Waits) UpTo(d time.Duration) (n int64) {
	for _, v := range w.values {
		if v.wait <= d {
			n += v.count
		}
	}
	return n
}
