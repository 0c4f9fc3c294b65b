// Package sketch holds distributions in bounded memory, with quantiles by nearest rank that are within 1%.
package sketch

import (
	"math"
	"time"
)

// A bin is a float's exponent and first six mantissa bits: at most 1/64 wide, so its middle is within 0.8%.
const binShift = 52 - 6

// Latency is a distribution of durations, made for cheap adding. The zero value is empty.
type Latency struct {
	bins  []uint32
	first int32  // number of bins[0]
	zeros uint32 // kept apart, or one 0 would stretch bins down to a nanosecond
}

// Bin is where a duration falls, worked out once for every Latency that it joins.
type Bin int32

// BinOf returns the bin of d.
func BinOf(d time.Duration) Bin {
	return Bin(math.Float64bits(float64(max(d, 0))) >> binShift)
}

// Add counts one duration.
func (l *Latency) Add(b Bin) {
	if b == 0 {
		l.zeros++
		return
	}
	if i := int32(b) - l.first; i < 0 || int(i) >= len(l.bins) {
		l.cover(int32(b), int32(b)+1)
	}
	l.bins[int32(b)-l.first]++
}

func (l *Latency) cover(from, to int32) {
	if len(l.bins) == 0 {
		l.bins, l.first = append(l.bins, make([]uint32, to-from)...), from
		return
	}
	from, to = min(from, l.first), max(to, l.first+int32(len(l.bins)))
	if int(to-from) > len(l.bins) {
		wider := make([]uint32, to-from)
		copy(wider[l.first-from:], l.bins)
		l.bins, l.first = wider, from
	}
}

// Merge adds all of other.
func (l *Latency) Merge(other *Latency) {
	l.zeros += other.zeros
	if len(other.bins) == 0 {
		return
	}
	l.cover(other.first, other.first+int32(len(other.bins)))
	into := l.bins[other.first-l.first:][:len(other.bins)]
	for i, n := range other.bins {
		into[i] += n
	}
}

// Quantiles returns the 50th, 90th and 99th percentiles, or false when nothing was added.
func (l *Latency) Quantiles() (q [3]time.Duration, ok bool) {
	total := int64(l.zeros)
	for _, n := range l.bins {
		total += int64(n)
	}
	if total == 0 {
		return q, false
	}
	seen, next := int64(l.zeros), 0
	for i, percent := range percentiles {
		for want := rank(total, percent); seen < want; next++ {
			seen += int64(l.bins[next])
		}
		if next > 0 {
			q[i] = time.Duration(math.Float64frombits(uint64(int(l.first)+next-1)<<binShift | 1<<(binShift-1)))
		}
	}
	return q, true
}

var percentiles = [3]int64{50, 90, 99}

func rank(total, percent int64) int64 { return (total*percent + 99) / 100 }
