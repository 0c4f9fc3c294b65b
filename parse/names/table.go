package names

import (
	"encoding/binary"
	"math/bits"
	"unsafe"
)

// A hash stands for a list of short texts. Its seed is random, so two lists are as good as never taken for one.
// The library's hashes cost three times as much on texts this short.
type hash struct{ sum, seed uint64 }

// with adds a text, which may be empty.
func (h hash) with(text string) hash {
	if text == "" {
		return hash{h.sum*3 + 1, h.seed}
	}
	return h.withBytes(text)
}

func (h hash) withBytes(text string) hash {
	b := unsafe.Slice(unsafe.StringData(text), len(text))
	var first, last uint64
	switch n := len(b); {
	case n >= 8:
		last = binary.LittleEndian.Uint64(b[n-8:])
		for ; len(b) > 16; b = b[8:] {
			h.sum = fold(binary.LittleEndian.Uint64(b)^h.sum, h.seed)
		}
		first = binary.LittleEndian.Uint64(b)
	case n >= 4:
		first, last = uint64(binary.LittleEndian.Uint32(b)), uint64(binary.LittleEndian.Uint32(b[n-4:]))
	default:
		first, last = uint64(b[0])<<8|uint64(b[n/2]), uint64(b[n-1])
	}
	h.sum = fold(first^h.sum, last^h.seed) + uint64(len(text))*h.seed
	return h
}

// fold multiplies, and lays the product's two halves over each other.
func fold(a, b uint64) uint64 {
	high, low := bits.Mul64(a, b)
	return high ^ low
}

// The values that a table holds before it first starts afresh, and at most.
const fewValues, maxValues = 1 << 13, 1 << 18

// A table holds values by a hash. When it is full it starts afresh, unless what it holds comes back: a fleet's keys
// do, and rotating tokens do not.
type table[V any] struct {
	slots    []slot[V] // a power of two, at most half of them in use
	used     int32
	cameBack int32 // look-ups that found one from long before
}

type slot[V any] struct {
	hash   uint64 // 0 when it is free
	number int32
	value  V
}

func newTable[V any]() table[V] { return table[V]{slots: make([]slot[V], 1024)} }

func (t *table[V]) slot(hash uint64) *slot[V] {
	for i := hash >> 32; ; i++ {
		if s := &t.slots[i&uint64(len(t.slots)-1)]; s.hash == hash || s.hash == 0 {
			return s
		}
	}
}

// prefetch reads the first two places of each hash, and returns any sum of that.
func (t *table[V]) prefetch(hashes []uint64) (sum uint64) {
	mask := uint64(len(t.slots) - 1)
	for _, hash := range hashes {
		sum += t.slots[hash>>32&mask].hash + t.slots[(hash>>32+1)&mask].hash
	}
	return sum
}

// find returns nil for a hash that was not added.
func (t *table[V]) find(h hash) *V {
	s := t.slot(h.sum | 1)
	if s.hash == 0 {
		return nil
	}
	if t.used-s.number > fewValues/8 && t.cameBack < maxValues {
		t.cameBack++
	}
	return &s.value
}

func (t *table[V]) add(h hash, value V) *V {
	if 2*int(t.used) >= len(t.slots) {
		t.makeRoom()
	}
	s := t.slot(h.sum | 1)
	*s = slot[V]{h.sum | 1, t.used, value}
	t.used++
	return &s.value
}

func (t *table[V]) makeRoom() {
	old, cameBack := t.slots, t.cameBack
	t.cameBack = 0
	if t.used >= fewValues && cameBack < t.used/64 || t.used >= maxValues {
		clear(t.slots)
		t.used = 0
		return
	}
	t.slots = make([]slot[V], min(4*len(old), 2*maxValues)) // doubling would leave as much garbage as table
	clear(t.slots)                                          // fresh memory that is first read, then written, costs two page faults
	for _, s := range old {
		if s.hash != 0 {
			*t.slot(s.hash) = s
		}
	}
}
