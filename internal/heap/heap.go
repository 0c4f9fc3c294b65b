// Package heap decides when the command collects its garbage. It does nothing until Tune is called, or if GOGC is set.
package heap

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"sync/atomic"
	"time"
)

// The collector runs when there is so much garbage. Live input is allowed more, since each collection delays the screen,
// but no more than the live heap: it may run for weeks.
const usualGarbage, liveGarbage = 22 << 20, 128 << 20

// What a new key allocates is no garbage, so with stored input each puts the next collection off by so much. They do so
// by no more than the live heap and firstForKeys, which frees what the start of a log needed, and never by more than mostForKeys.
const perKey, firstForKeys, mostForKeys = 3500, 104 << 20, 192 << 20

// leastHeap is where the runtime starts from.
const leastHeap = 4 << 20

// An input is what the command reads.
type input uint8

const (
	anyInput input = iota
	storedInput
	liveInput
)

var tuning struct {
	sync.Mutex
	on    bool
	input input

	// As of when it was last tuned.
	cycles, heap, allocated uint64
	room                    uint64 // that the runtime knows of
}

// newKeys counts those since the collector was last tuned.
var newKeys atomic.Uint64

// NoteKey says that there is one more key to hold.
func NoteKey() { newKeys.Add(1) }

// Tune keeps a large heap from taking twice its size.
func Tune() {
	tuning.Lock()
	defer tuning.Unlock()
	if !tuning.on && os.Getenv("GOGC") == "" {
		tuning.on = true
		retune()
		retuneAfterEachCollection()
	}
}

// ForLiveInput says that the command goes on for as long as it is watched.
func ForLiveInput() { expect(liveInput) }

// ForStoredInput says that the command ends with its input.
func ForStoredInput() { expect(storedInput) }

func expect(reading input) {
	tuning.Lock()
	defer tuning.Unlock()
	if tuning.on {
		tuning.input = reading
		retune()
		if reading == storedInput {
			watching.Do(func() { go watch() })
		}
	}
}

var watching sync.Once

// watch stands in for work that does not call CollectIfDue, such as printing. Left to the runtime, that would overshoot
// the room that many new keys have made.
func watch() {
	for range time.Tick(10 * time.Millisecond) {
		if newKeys.Load()*perKey > usualGarbage/4 {
			CollectIfDue()
		}
	}
}

// CollectIfDue is for the goroutine that the others wait for. While it stands still, no pointers are written that the
// collector would have to note.
func CollectIfDue() {
	tuning.Lock()
	defer tuning.Unlock()
	if tuning.input != storedInput {
		return
	}
	switch room := growth(tuning.heap, newKeys.Load(), storedInput); {
	case measure(allocatedBytes)-tuning.allocated >= room:
		runtime.GC()
		retune()
	case room > tuning.room+tuning.room/16:
		allow(room)
	}
}

func retuneAfterEachCollection() {
	runtime.AddCleanup(new([32]byte), func(struct{}) {
		tuning.Lock()
		defer tuning.Unlock()
		if measure(cycles) != tuning.cycles {
			retune()
		}
		retuneAfterEachCollection()
	}, struct{}{})
}

func retune() {
	tuning.cycles, tuning.heap, tuning.allocated = measure(cycles), measure(liveBytes), measure(allocatedBytes)
	newKeys.Store(0)
	allow(growth(tuning.heap, 0, tuning.input))
}

// allow tells the runtime by how much the heap may grow.
func allow(room uint64) {
	tuning.room = room
	if tuning.input == storedInput {
		room = room * 8 / 5 // the runtime starts early, and is not to come before CollectIfDue
	}
	debug.SetGCPercent(int(100 * room / max(tuning.heap, leastHeap)))
}

// The runtime's metrics.
const (
	liveBytes      = "/gc/heap/live:bytes"
	allocatedBytes = "/gc/heap/allocs:bytes"
	cycles         = "/gc/cycles/total:gc-cycles"
)

func measure(name string) uint64 {
	sample := []metrics.Sample{{Name: name}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

// growth is by how much the heap may grow before the next collection, and at least a tenth.
func growth(heap, newKeys uint64, reading input) uint64 {
	room := uint64(usualGarbage)
	switch reading {
	case liveInput:
		room = min(liveGarbage, max(heap, leastHeap))
	case storedInput:
		room += min(newKeys*perKey, heap+firstForKeys, mostForKeys)
	case anyInput:
	}
	return max(room, heap/10)
}
