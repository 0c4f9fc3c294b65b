// Package heap decides when the command collects its garbage. It does nothing until Tune is called, or if GOGC is set.
package heap

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
)

// The collector runs when there is so much garbage. Live input is allowed more, since each collection delays the screen,
// but no more than the live heap: it may run for weeks.
const usualGarbage, liveGarbage = 22 << 20, 128 << 20

// Collecting frees little while three quarters of all that is allocated stays, as it does while new keys come, and it takes
// time by the object. Such a heap may grow by so much for each of its objects, and by so much at most.
const growingPerObject, growingAtMost = 1 << 10, 200 << 20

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
	on     bool
	input  input
	cycles uint64 // of the collector, when it was last tuned
	due    uint64 // with storedInput: the bytes ever allocated at which the next collection is due
}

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
	}
}

// CollectIfDue is for the goroutine that the others wait for. While it stands still, no pointers are written that the
// collector would have to note: that takes a tenth off the CPU time with 100,000 keys.
func CollectIfDue() {
	tuning.Lock()
	defer tuning.Unlock()
	if tuning.input == storedInput && measure(allocatedBytes) >= tuning.due {
		runtime.GC()
		retune()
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
	heap, allocated := measure(liveBytes), measure(allocatedBytes)
	room := growth(heap, allocated, measure(objects), tuning.input)
	tuning.cycles = measure(cycles)
	if tuning.input != storedInput {
		debug.SetGCPercent(percentOf(heap, room))
		return
	}
	tuning.due = allocated + room
	debug.SetGCPercent(percentOf(heap, room*8/5)) // for work that does not call CollectIfDue
}

// The runtime's metrics.
const (
	liveBytes      = "/gc/heap/live:bytes"
	allocatedBytes = "/gc/heap/allocs:bytes"
	objects        = "/gc/heap/objects:objects"
	cycles         = "/gc/cycles/total:gc-cycles"
)

func measure(name string) uint64 {
	sample := []metrics.Sample{{Name: name}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

// growth is by how much the heap may grow before the next collection, and at least a tenth.
func growth(heap, everAllocated, objects uint64, reading input) uint64 {
	room, garbageSoFar := uint64(usualGarbage), everAllocated-min(heap, everAllocated)
	switch {
	case reading == liveInput:
		room = min(liveGarbage, max(heap, leastHeap))
	case garbageSoFar < heap/3+usualGarbage/4:
		room = min(max(objects*growingPerObject, usualGarbage), growingAtMost)
	}
	return max(room, heap/10)
}

func percentOf(heap, room uint64) int { return int(100 * room / max(heap, leastHeap)) }
