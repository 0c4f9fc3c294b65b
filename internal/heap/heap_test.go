package heap

import (
	"runtime/debug"
	"testing"
)

func TestHowFarTheHeapMayGrow(t *testing.T) {
	for _, c := range []struct {
		name                  string
		heap, allocated, goal uint64 // in MB
		objects               uint64
		reading               input
	}{
		{"at the start", 4, 4, 26, 12_000, storedInput},
		{"buffers fill", 20, 26, 42, 20_000, storedInput},
		{"a long log", 20, 900, 42, 50_000, storedInput},
		{"a large heap with garbage", 200, 400, 222, 1_500_000, storedInput},
		{"a huge one", 1000, 4000, 1100, 9_000_000, storedInput},
		{"new keys come", 20, 26, 120, 102_400, storedInput},
		{"and go on coming", 100, 125, 300, 700_000, storedInput},
		{"a small dashboard", 10, 900, 20, 50_000, liveInput},
		{"a large one", 256, 900, 384, 2_000_000, liveInput},
	} {
		if goal := c.heap + growth(c.heap<<20, c.allocated<<20, c.objects, c.reading)>>20; goal != c.goal {
			t.Errorf("%s: up to %d MB, want %d", c.name, goal, c.goal)
		}
	}
}

var garbage []byte

func TestOnlyATunedCommandOnStoredInputCollectsWhenDue(t *testing.T) {
	t.Setenv("GOGC", "")
	defer debug.SetGCPercent(debug.SetGCPercent(100))
	collects := func(megabytes int) bool {
		const forced = "/gc/cycles/forced:gc-cycles"
		before := measure(forced)
		for range megabytes {
			garbage = make([]byte, 1<<20)
			CollectIfDue()
		}
		return measure(forced) > before
	}
	tuning.Lock()
	tuning.on, tuning.input = false, anyInput
	tuning.Unlock()
	ForStoredInput()
	if collects(40) {
		t.Error("a program that only uses the packages is collected for")
	}
	Tune()
	ForLiveInput()
	if collects(40) {
		t.Error("live input waits for a collection")
	}
	ForStoredInput()
	if collects(2) || !collects(200) {
		t.Error("stored input is not collected after some 22 MB")
	}
}
