package names

import "hash/maphash"

// A hash stands for a list of texts and numbers. Its seed is random, so two lists are as good as never taken for one.
type hash uint64

var seed = maphash.MakeSeed()

// spread is odd, so multiplying by it loses no bit. It makes a hash depend on the order of the list.
const spread = 0x9e3779b97f4a7c15

func (h hash) with(text string) hash {
	if text == "" {
		return h.withNumber(0)
	}
	return h.withNumber(maphash.String(seed, text))
}

func (h hash) withNumber(n uint64) hash { return (h + hash(n) + 1) * spread }

const (
	// fewValues is how far a table grows whether or not its values are used again.
	fewValues = 1 << 13
	// maxValues caps a table.
	maxValues = 1 << 18
)

// A table caches values by a hash. When it is full it grows if old values are still looked up, as a fleet's keys are.
// If they are not, as with rotating tokens, it evicts them all.
type table[V any] struct {
	slots   []slot[V] // a power of two, at most half of them in use
	used    int32
	oldHits int32 // look-ups that found a value that was added long before
}

type slot[V any] struct {
	hash   uint64 // 0 when it is free
	number int32  // counts up as values are added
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

// find returns nil for a hash that was not added.
func (t *table[V]) find(h hash) *V {
	s := t.slot(uint64(h) | 1)
	if s.hash == 0 {
		return nil
	}
	if t.used-s.number > fewValues/8 && t.oldHits < maxValues {
		t.oldHits++
	}
	return &s.value
}

func (t *table[V]) add(h hash, value V) *V {
	if 2*int(t.used) >= len(t.slots) {
		t.makeRoom()
	}
	s := t.slot(uint64(h) | 1)
	*s = slot[V]{uint64(h) | 1, t.used, value}
	t.used++
	return &s.value
}

func (t *table[V]) makeRoom() {
	old, oldHits := t.slots, t.oldHits
	t.oldHits = 0
	if t.used >= fewValues && oldHits < t.used/64 || t.used >= maxValues {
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
