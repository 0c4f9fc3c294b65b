package heap

import (
	"runtime/debug"
	"testing"
)

func TestHowFarTheHeapMayGrow(t *testing.T) {
	for _, c := range []struct {
		name       string
		heap, goal uint64 // in MB
		newKeys    uint64
		reading    input
	}{
		{"at the start", 4, 26, 0, storedInput},
		{"a long log on a few keys", 20, 42, 200, storedInput},
		{"a large heap whose keys have all come", 200, 222, 0, storedInput},
		{"a huge one", 1000, 1100, 0, storedInput},
		{"some keys come", 100, 155, 10_000, storedInput},
		{"very many come at the start", 4, 134, 50_000, storedInput},
		{"and go on coming", 100, 314, 100_000, storedInput},
		{"a small dashboard", 10, 20, 50_000, liveInput},
		{"a large one", 256, 384, 0, liveInput},
	} {
		if goal := c.heap + growth(c.heap<<20, c.newKeys, c.reading)>>20; goal != c.goal {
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
	ForStoredInput()
	for range 20_000 {
		NoteKey()
	}
	if collects(60) || !collects(60) || !collects(40) {
		t.Error("new keys do not put off one collection, and only one")
	}
}
