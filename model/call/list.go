package call

import (
	"cmp"
	"iter"
	"slices"
)

// packSize is how many calls of a List are packed together.
const packSize = 1024

// A Packer stores calls in less memory than they take, and returns what gives them back. It keeps no hold on the slice.
type Packer func(calls []Call) (unpack func() []Call)

// A List holds very many calls, which come roughly in time order. The zero value is empty, and packs nothing.
type List struct {
	Pack Packer

	times  []Instant // of each call, or zero once it is removed
	packs  []func() []Call
	latest []Call // those that are in no pack
}

// Len counts the calls that were added, including the removed ones.
func (l *List) Len() int { return len(l.times) }

// Add appends a call that has a time. Its place is the Len before.
func (l *List) Add(c *Call) {
	l.times = append(l.times, c.Time)
	l.latest = append(l.latest, *c)
	if len(l.latest) == packSize && l.Pack != nil {
		l.packs = append(l.packs, l.Pack(l.latest))
		l.latest = l.latest[:0]
	}
}

// Remove takes out the call at a place.
func (l *List) Remove(place int) { l.times[place] = 0 }

// ByTime returns the calls that the list has now, oldest first. It takes a pack apart only while its calls are due.
func (l *List) ByTime() (calls iter.Seq[*Call], count int) {
	var order []int
	for place, t := range l.times {
		if t != 0 {
			order = append(order, place)
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(l.times[a], l.times[b]) })
	packs, latest := l.packs, slices.Clone(l.latest)
	return func(yield func(*Call) bool) { unpackInOrder(order, packs, latest, yield) }, len(order)
}

func unpackInOrder(order []int, packs []func() []Call, latest []Call, yield func(*Call) bool) {
	packed := len(packs) * packSize
	due, unpacked := make([]int, len(packs)), make([][]Call, len(packs))
	for _, place := range order {
		if place < packed {
			due[place/packSize]++
		}
	}
	take := func(place int) *Call {
		if place >= packed {
			return &latest[place-packed]
		}
		i := place / packSize
		if unpacked[i] == nil {
			unpacked[i] = packs[i]()
		}
		c := &unpacked[i][place%packSize]
		due[i]--
		if due[i] == 0 {
			unpacked[i] = nil
		}
		return c
	}
	for _, place := range order {
		if !yield(take(place)) {
			return
		}
	}
}
