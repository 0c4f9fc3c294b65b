package parse

import (
	"slices"

	"ratetop/model/call"
	"ratetop/parse/stamp"
)

// partSize is how many held calls are packed together.
const partSize = 2048

// A heldCall is a call whose time may still be corrected.
type heldCall struct {
	call.Call
	doubt stamp.Doubt
}

// A backlog holds calls in the order of their lines, all but the latest in a fifth of the memory.
type backlog struct {
	packed   []*Pack
	latest   []heldCall
	count    int
	doubtful bool // some time leaves something open
}

// add reports whether the latest calls have been packed.
func (b *backlog) add(c *call.Call, doubt stamp.Doubt) bool {
	b.latest = append(b.latest, heldCall{*c, doubt})
	b.count++
	b.doubtful = b.doubtful || doubt != stamp.Doubt{} && c.Time != 0
	if len(b.latest) < partSize {
		return false
	}
	b.packed = append(b.packed, packHeld(b.latest))
	b.latest = b.latest[:0]
	return true
}

// take removes the first part, or else the last and turns it round. The calls are valid until the next use.
func (b *backlog) take(last bool) (part []heldCall) {
	switch n := len(b.packed); {
	case n == 0, last && len(b.latest) > 0:
		part, b.latest = b.latest, b.latest[:0]
	case last:
		part = b.packed[n-1].unpack(b.latest)
		b.packed = slices.Delete(b.packed, n-1, n)
	default:
		part = b.packed[0].unpack(nil)
		b.packed = slices.Delete(b.packed, 0, 1)
	}
	if last {
		slices.Reverse(part)
	}
	b.count -= len(part)
	return part
}

// times lists the times of the calls that have one.
func (b *backlog) times() []heldTime {
	times := make([]heldTime, 0, b.count)
	add := func(part []heldCall) {
		for i := range part {
			if c := &part[i]; c.Time != 0 {
				times = append(times, heldTime{c.Time, c.doubt})
			}
		}
	}
	var part []heldCall
	for _, p := range b.packed {
		part = p.unpack(part[:0])
		add(part)
	}
	add(b.latest)
	return times
}
