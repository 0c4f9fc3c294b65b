package engine

import (
	"ratetop/model/call"
	"ratetop/model/snapshot"
)

// A viewMemory holds the parts of one key's view. The zero value allocates each part by itself.
type viewMemory struct {
	keys     store[snapshot.Key]
	gauges   store[snapshot.Gauge]
	rows     store[snapshot.Row]
	statuses store[snapshot.StatusCount]
	waits    store[snapshot.Waits]
	bins     store[call.WaitBin]
	findings []Finding
	limit    Limit // a calm one, brought up to date
	kept     bool  // the view becomes the key's
}

// reuse has the next view written over the last.
func (m *viewMemory) reuse() *viewMemory {
	m.keys.reuse()
	m.gauges.reuse()
	m.rows.reuse()
	m.statuses.reuse()
	m.waits.reuse()
	m.bins.reuse()
	m.findings = m.findings[:0]
	return m
}

// A store hands out slices.
type store[T any] struct {
	items []T
	spare int // how many more it allocates than are asked for
}

// take returns an empty slice with room for n.
func (s *store[T]) take(n int) []T {
	used := len(s.items)
	if used+n > cap(s.items) {
		s.items, used = make([]T, 0, n+s.spare), 0
	}
	s.items = s.items[:used+n]
	return s.items[used : used : used+n]
}

func (s *store[T]) hold(value T) *T { return &append(s.take(1), value)[0] }

func (s *store[T]) reuse() { s.items, s.spare = s.items[:0], 256 }
