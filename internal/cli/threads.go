package cli

import (
	"os"
	"runtime"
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
