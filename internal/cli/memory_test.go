package cli

import "testing"

func TestHowFarTheHeapMayGrow(t *testing.T) {
	for _, c := range []struct {
		name                  string
		heap, allocated, goal uint64 // in MB
		live                  bool
	}{
		{"at the start", 4, 4, 26, false},
		{"a long log", 20, 900, 42, false},
		{"a large heap with garbage", 200, 400, 222, false},
		{"a huge one", 1000, 4000, 1100, false},
		{"new keys come", 80, 100, 224, false},
		{"and go on coming", 180, 230, 292, false},
		{"a small dashboard", 10, 900, 20, true},
		{"a large one", 256, 900, 384, true},
	} {
		percent := uint64(gcPercent(c.heap<<20, c.allocated<<20, c.live))
		if goal := c.heap * (100 + percent) / 100; goal > c.goal || goal < c.goal-2 {
			t.Errorf("%s: up to %d MB, want %d", c.name, goal, c.goal)
		}
	}
}
