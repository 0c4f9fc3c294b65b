package engine

import (
	"math/bits"
	"unique"
	"unsafe"
)

// byHandle is a map from interned values. It hashes a handle's address with one multiplication, where a Go map's two
// look-ups took a twentieth of a report's time. The zero value is empty.
type byHandle[K comparable, V any] struct {
	slots []handleSlot[K, V] // a power of two, at most half of them in use
	used  int
	shift uint8
}

type handleSlot[K comparable, V any] struct {
	handle unique.Handle[K]
	value  *V
}

func (m *byHandle[K, V]) slot(h unique.Handle[K]) *handleSlot[K, V] {
	address := *(*uintptr)(unsafe.Pointer(&h)) // a handle is one pointer, and what it points to never moves
	for i := int(uint64(address) * golden >> m.shift); ; i++ {
		if s := &m.slots[i&(len(m.slots)-1)]; s.handle == h || s.value == nil {
			return s
		}
	}
}

// golden is 2⁶⁴ ÷ φ, whose multiples spread evenly.
const golden = 0x9e3779b97f4a7c15

// get returns nil for a handle that was not put.
func (m *byHandle[K, V]) get(h unique.Handle[K]) *V {
	if m.used == 0 {
		return nil
	}
	return m.slot(h).value
}

// put adds a handle that is not there.
func (m *byHandle[K, V]) put(h unique.Handle[K], value *V) {
	if old := m.slots; 2*m.used >= len(old) {
		m.slots = make([]handleSlot[K, V], max(2*len(old), 1024))
		clear(m.slots) // fresh memory that is first read, then written, costs two page faults
		m.shift = uint8(bits.LeadingZeros64(uint64(len(m.slots))) + 1)
		for _, s := range old {
			if s.value != nil {
				*m.slot(s.handle) = s
			}
		}
	}
	*m.slot(h) = handleSlot[K, V]{h, value}
	m.used++
}

func (m *byHandle[K, V]) clear() { *m = byHandle[K, V]{} }
