package cli

import (
	"os"
	"runtime"
	"runtime/debug"
	"sync"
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

// ballast is never touched, so it takes no memory. The collector counts it all the same, and so runs less often on a
// small heap.
var ballast []byte //nolint:unused // holding it is its use

// setCollector allows 20 MB of garbage and a third of the live heap, unless GOGC says otherwise. By default a small heap
// is collected hundreds of times a second, and a large one doubles.
var setCollector = sync.OnceFunc(func() {
	if os.Getenv("GOGC") == "" {
		ballast = make([]byte, 64<<20)
		debug.SetGCPercent(33)
	}
})
