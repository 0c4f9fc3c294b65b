package cli

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"sync/atomic"
)

// spareThreads are added to GOMAXPROCS for drawing and key presses. Without them, each goroutine that handles a key
// press waits in Go's run queue behind the parsing workers.
const spareThreads = 2

// addSpareThreads leaves the choice to GOMAXPROCS where that is set.
var addSpareThreads = sync.OnceFunc(func() {
	if os.Getenv("GOMAXPROCS") == "" {
		runtime.GOMAXPROCS(runtime.GOMAXPROCS(0) + spareThreads)
	}
})

// The heap may grow by spareBytes and a part of what is live. By default a small heap is collected hundreds of times a
// second, and a large one doubles. Followed input is allowed more, since each collection delays the screen.
const spareBytes, storedPercent, followedPercent = 20 << 20, 8, 50

var sparePercent atomic.Int64

func setCollector(follow bool) {
	sparePercent.Store(storedPercent)
	if follow {
		sparePercent.Store(followedPercent)
	}
	startPacing()
}

// startPacing leaves the choice to GOGC where that is set.
var startPacing = sync.OnceFunc(func() {
	if os.Getenv("GOGC") == "" {
		paceCollector(struct{}{})
	}
})

// paceCollector sets the next collection, and runs again after it.
func paceCollector(struct{}) {
	const leastHeap = 4 << 20 // where the runtime starts from
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(int(sparePercent.Load()) + int(100*spareBytes/max(live[0].Value.Uint64(), leastHeap)))
	runtime.AddCleanup(new([32]byte), paceCollector, struct{}{})
}
