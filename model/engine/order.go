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
	uncounted  int // the last so many of the ring
	stragglers stragglers
	arrivals   uint64
}

// waiting is a call in the reorder buffer.
type waiting struct {
	call call.Call
	key  *arrivedKey
	from *caller
	row  *row // nil until it is counted
}

// A straggler came after a later call. Whatever the ring has of the same time came before it.
type straggler struct {
	waiting
	arrival uint64
}

func (r *reorder) len() int { return r.size + len(r.stragglers) }

func (r *reorder) slot(i int) *waiting { return &r.ring[(r.head+i)&(len(r.ring)-1)] }

// follows says whether a call is no earlier than those in the ring.
func (r *reorder) follows(c *call.Call) bool {
	return r.size == 0 || c.Time >= r.slot(r.size-1).call.Time
}

// push adds a call that follows, and is not counted yet.
func (r *reorder) push(c *call.Call) {
	if r.size == len(r.ring) {
		r.widen()
	}
	w := r.slot(r.size)
	w.call, w.row = *c, nil
	r.size++
	r.uncounted++
}

func (r *reorder) pushStraggler(w *waiting) {
	r.arrivals++
	heap.Push(&r.stragglers, &straggler{*w, r.arrivals})
}

// nextUncounted returns the first call that is not counted yet, for the caller to count, or nil.
func (r *reorder) nextUncounted() *waiting {
	if r.uncounted == 0 {
		return nil
	}
	r.uncounted--
	return r.slot(r.size - r.uncounted - 1)
}

func (r *reorder) widen() {
	wider := make([]waiting, max(4*r.size, 32))
	for i := range r.size {
		wider[i] = *r.slot(i)
	}
	r.ring, r.head = wider, 0
}

// pop removes the earliest call if it is no later than until, or returns nil. The result is valid until the next push.
func (r *reorder) pop(until call.Instant) *waiting {
	if len(r.stragglers) > 0 && (r.size == 0 || r.stragglers[0].call.Time < r.slot(0).call.Time) {
		if r.stragglers[0].call.Time > until {
			return nil
		}
		return &heap.Pop(&r.stragglers).(*straggler).waiting
	}
	if r.size == 0 || r.slot(0).call.Time > until {
		return nil
	}
	w := r.slot(0)
	r.head = (r.head + 1) & (len(r.ring) - 1)
	r.size--
	r.uncounted = min(r.uncounted, r.size)
	return w
}

// all yields the calls that wait, the stragglers last.
func (r *reorder) all(yield func(*waiting) bool) {
	for i := range r.size {
		if !yield(r.slot(i)) {
			return
		}
	}
	for _, s := range r.stragglers {
		if !yield(&s.waiting) {
			return
		}
	}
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
