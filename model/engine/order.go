package engine

import (
	"container/heap"

	"ratetop/model/call"
)

// maxReorder is the most calls that wait for their turn.
const maxReorder = 1 << 13

// reorder hands calls on by time, and in order of arrival where times are equal. Nearly all calls come in order and
// pass through a ring; only stragglers pay for the heap.
type reorder struct {
	ring       []waiting // its length is a power of two
	head, size int
	uncounted  int // the last so many of the ring are not in their rows' counts yet
	stragglers stragglers
	arrivals   uint64
}

// waiting is a call in the reorder buffer.
type waiting struct {
	call call.Call
	row  *Row
}

// A straggler came after a later call. Whatever the ring has of the same time came before it.
type straggler struct {
	waiting
	arrival uint64
}

func (r *reorder) len() int { return r.size + len(r.stragglers) }

func (r *reorder) slot(i int) *waiting { return &r.ring[(r.head+i)&(len(r.ring)-1)] }

// push reports whether the call is among the uncounted.
func (r *reorder) push(c *call.Call, row *Row) bool {
	if r.size > 0 && c.Time < r.slot(r.size-1).call.Time {
		r.arrivals++
		heap.Push(&r.stragglers, &straggler{waiting{*c, row}, r.arrivals})
		return false
	}
	if r.size == len(r.ring) {
		r.widen()
	}
	w := r.slot(r.size)
	w.call = *c
	w.row = row
	r.size++
	r.uncounted++
	return true
}

// widen ends at maxReorder exactly, so that a call takes the place of one that has just left, and is still in the cache.
func (r *reorder) widen() {
	wider := make([]waiting, max(4*r.size, maxReorder>>8))
	for i := range r.size {
		wider[i] = *r.slot(i)
	}
	r.ring, r.head = wider, 0
}

// pop removes the earliest call if it is no later than until. The result is valid until the next push.
func (r *reorder) pop(until call.Instant) (w *waiting, uncounted bool) {
	if len(r.stragglers) > 0 && (r.size == 0 || r.stragglers[0].call.Time < r.slot(0).call.Time) {
		if r.stragglers[0].call.Time > until {
			return nil, false
		}
		return &heap.Pop(&r.stragglers).(*straggler).waiting, false
	}
	if r.size == 0 || until != forever && r.slot(0).call.Time > until {
		return nil, false
	}
	w, uncounted = r.slot(0), r.uncounted == r.size
	r.head = (r.head + 1) & (len(r.ring) - 1)
	r.size--
	r.uncounted = min(r.uncounted, r.size)
	return w, uncounted
}

// stragglers is a heap.
type stragglers []*straggler

func (s stragglers) Len() int      { return len(s) }
func (s stragglers) Swap(i, j int) { s[i], s[j] = s[j], s[i] }
func (s *stragglers) Push(w any)   { *s = append(*s, w.(*straggler)) }

func (s stragglers) Less(i, j int) bool {
	a, b := s[i], s[j]
	return a.call.Time < b.call.Time || a.call.Time == b.call.Time && a.arrival < b.arrival
}

func (s *stragglers) Pop() any {
	last := len(*s) - 1
	w := (*s)[last]
	(*s)[last], *s = nil, (*s)[:last]
	return w
}
