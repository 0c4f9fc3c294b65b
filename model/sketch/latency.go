// Package sketch holds distributions in bounded memory, with quantiles by nearest rank that are within 1%.
package sketch

import (
	"math"
	"slices"
	"time"
)

// A bin is a float's exponent and first six mantissa bits: at most 1/64 wide, so its middle is within 0.8%.
const (
	binShift = 52 - 6
	binOfOne = 1023 << 6
)

// Latency is a distribution of durations, made for cheap adding. The zero value is empty.
//
// Durations are first only listed, and counted into bins a batch at a time. Most rows never need bins, and the rest
// touch them seldom, which matters when thousands of rows compete for the processor's cache.
type Latency struct {
	listed [15]uint16
	length uint16
	*binned
}

type binned struct {
	pending []uint16 // while there are few, listing them takes less room than bins
	bins    []uint32
	first   int    // the number of bins[0]
	zeros   uint32 // kept apart, or one 0 would stretch bins down to a nanosecond
}

const (
	// maxPending keeps the count of any one bin, with those listed, within a byte.
	maxPending = 240
	// maxSortedFew is the longest list that sortFew, whose work grows with the square, is used for.
	maxSortedFew = 24
)

// BinOf returns the bin of a duration.
func BinOf(d time.Duration) uint16 {
	if d <= 0 {
		return 0
	}
	return uint16(math.Float64bits(float64(d))>>binShift - binOfOne + 1)
}

// List adds a duration.
func (l *Latency) List(bin uint16) {
	if int(l.length) >= len(l.listed) {
		l.takeListed()
	}
	l.listed[l.length] = bin
	l.length++
}

func (l *Latency) takeListed() {
	l.take(l.listed[:l.length])
	l.length = 0
}

func (l *Latency) take(list []uint16) {
	if l.binned == nil {
		l.binned = new(binned)
	}
	if len(l.bins) == 0 && len(l.pending)+len(list) <= maxPending {
		if need := len(l.pending) + len(list); need > cap(l.pending) && need > 2*len(l.listed) {
			l.pending = slices.Grow(l.pending, min(4*need, maxPending)-len(l.pending))
		}
		l.pending = append(l.pending, list...)
		return
	}
	l.count(l.pending)
	l.count(list)
	l.pending = nil
}

func (l *binned) count(list []uint16) {
	bins, first := l.bins, l.first
	for i, bin := range list {
		at := uint(int(bin) - first)
		if at >= uint(len(bins)) {
			l.widenAndCount(list[i:])
			return
		}
		bins[at]++
	}
}

func (l *binned) widenAndCount(list []uint16) {
	low, high := math.MaxInt, 0
	for _, bin := range list {
		if bin != 0 {
			low, high = min(low, int(bin)), max(high, int(bin))
		}
	}
	l.cover(low, high+1)
	for _, bin := range list {
		if bin == 0 {
			l.zeros++
		} else {
			l.bins[int(bin)-l.first]++
		}
	}
}

func (l *binned) cover(from, to int) {
	if from >= to {
		return
	}
	if len(l.bins) == 0 {
		l.first = from
	}
	from, to = min(from, l.first), max(to, l.first+len(l.bins))
	if to-from > len(l.bins) {
		wider := l.bins[:cap(l.bins)]
		if len(wider) < to-from {
			wider = make([]uint32, to-from)
		}
		wider = wider[:to-from]
		end := l.first - from + copy(wider[l.first-from:], l.bins)
		clear(wider[:l.first-from])
		clear(wider[end:])
		l.bins, l.first = wider, from
	}
}

// Reset empties the distribution, and keeps its memory.
func (l *Latency) Reset() {
	l.length = 0
	if l.binned != nil {
		*l.binned = binned{pending: l.pending[:0], bins: l.bins[:0]}
	}
}

// Merge adds all of other.
func (l *Latency) Merge(other *Latency) {
	if list := other.listed[:other.length]; len(list) <= len(l.listed[l.length:]) {
		l.length += uint16(copy(l.listed[l.length:], list))
	} else {
		l.take(list)
	}
	if other.binned == nil {
		return
	}
	l.take(other.pending)
	l.cover(other.first, other.first+len(other.bins))
	l.zeros += other.zeros
	for i, n := range other.bins {
		l.bins[other.first-l.first+i] += n
	}
}

// Quantiles returns the 50th, 90th and 99th percentiles, or false when nothing was added.
func (l *Latency) Quantiles() (q [3]time.Duration, ok bool) {
	list := l.listed[:l.length]
	if l.binned != nil {
		l.takeListed()
		list = l.pending
	}
	if l.binned == nil || len(l.bins) == 0 && l.zeros == 0 {
		return quantilesOf(list), len(list) > 0
	}
	all := l.binned
	all.count(all.pending)
	all.pending = all.pending[:0]
	total := int64(all.zeros)
	for _, n := range all.bins {
		total += int64(n)
	}
	seen, next := int64(all.zeros), 0
	for i, percent := range percentiles {
		for want := rank(total, percent); seen < want; next++ {
			seen += int64(all.bins[next])
		}
		if next > 0 {
			q[i] = middleOf(all.first + next - 1)
		}
	}
	return q, total > 0
}

// quantilesOf is for at most maxPending bins, which it may sort. Counting them is quicker where they lie close.
func quantilesOf(list []uint16) (q [3]time.Duration) {
	if len(list) == 0 {
		return q
	}
	if len(list) <= maxSortedFew {
		sortFew(list)
		return quantilesOfSorted(list)
	}
	low, high := slices.Min(list), slices.Max(list)
	var counts [1024]uint8
	if int(high-low) >= len(counts) {
		slices.Sort(list)
		return quantilesOfSorted(list)
	}
	for _, bin := range list {
		counts[bin-low]++
	}
	next, seen := 0, int64(0)
	for i, percent := range percentiles {
		for want := rank(int64(len(list)), percent); seen < want; next++ {
			seen += int64(counts[next])
		}
		q[i] = middleOf(int(low) + next - 1)
	}
	return q
}

func quantilesOfSorted(list []uint16) (q [3]time.Duration) {
	for i, percent := range percentiles {
		q[i] = middleOf(int(list[rank(int64(len(list)), percent)-1]))
	}
	return q
}

// sortFew does not branch on the values. The library's sort does, and the processor guesses half of those branches wrong.
func sortFew(list []uint16) {
	for i, bin := range list {
		next := int(bin)
		for j, other := range list[:i] {
			list[j], next = uint16(min(int(other), next)), max(int(other), next)
		}
		list[i] = uint16(next)
	}
}

func middleOf(bin int) time.Duration {
	if bin == 0 {
		return 0
	}
	return time.Duration(math.Float64frombits(uint64(bin-1+binOfOne)<<binShift | 1<<(binShift-1)))
}

var percentiles = [3]int64{50, 90, 99}

func rank(total, percent int64) int64 { return (total*percent + 99) / 100 }
