package cli

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"sync/atomic"
)

// The collector runs when there is so much garbage. Live input is allowed more, since each collection delays the screen,
// but no more than the live heap: it may run for weeks.
const usualGarbage, liveGarbage = 22 << 20, 128 << 20

// Collecting frees little while three quarters of all that is allocated stays, as it does while new keys come. Such a heap
// is left alone between the first two sizes, and from then on grows by the third.
const growingFrom, growingTo, growingBy = 64 << 20, 224 << 20, 112 << 20

// leastHeap is where the runtime starts from.
const leastHeap = 4 << 20

var followsLiveInput atomic.Bool

func tunesCollector() bool { return os.Getenv("GOGC") == "" }

// boundGarbage keeps a large heap from taking twice its size, unless GOGC says how to collect.
var boundGarbage = sync.OnceFunc(func() {
	if tunesCollector() {
		debug.SetGCPercent(gcPercent(0, 0, false))
		tuneAfterEachCollection()
	}
})

func collectForLiveInput() {
	if followsLiveInput.Store(true); tunesCollector() {
		debug.SetGCPercent(gcPercent(0, 0, true))
	}
}

func tuneAfterEachCollection() {
	runtime.AddCleanup(new([32]byte), func(struct{}) {
		samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/heap/allocs:bytes"}}
		metrics.Read(samples)
		debug.SetGCPercent(gcPercent(samples[0].Value.Uint64(), samples[1].Value.Uint64(), followsLiveInput.Load()))
		tuneAfterEachCollection()
	}, struct{}{})
}

// gcPercent is by how much the heap may grow before the next collection, and at least a tenth.
func gcPercent(heap, everAllocated uint64, liveInput bool) int {
	growth, garbageSoFar := uint64(usualGarbage), everAllocated-min(heap, everAllocated)
	heap = max(heap, leastHeap)
	switch {
	case liveInput:
		growth = min(liveGarbage, heap)
	case heap >= growingFrom && garbageSoFar < heap/3+usualGarbage/4:
		growth = max(growingTo-min(heap, growingTo), growingBy)
	}
	return int(max(100*growth/heap, 10))
}
