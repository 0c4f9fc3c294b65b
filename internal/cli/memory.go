package cli

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"sync/atomic"
)

// The collector runs after so much is allocated, or as a share of the live heap between these percentages. Live input is
// allowed more, since each collection delays the screen.
const (
	leastGrowth, mostGrowth, liveGrowth = 22 << 20, 56 << 20, 128 << 20
	leastGCPercent, mostGCPercent       = 10, 100
)

// usualGarbage is what a collection is meant to find.
const usualGarbage = 14 << 20

var followsLiveInput atomic.Bool

// boundGarbage keeps a large heap from taking twice its size, unless GOGC says how to collect.
var boundGarbage = sync.OnceFunc(func() {
	if os.Getenv("GOGC") == "" {
		tuneAfterEachCollection()
	}
})

func tuneAfterEachCollection() {
	runtime.AddCleanup(new([32]byte), func(struct{}) {
		samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/heap/allocs:bytes"}}
		metrics.Read(samples)
		debug.SetGCPercent(gcPercent(float64(samples[0].Value.Uint64()+1), float64(samples[1].Value.Uint64()+1), followsLiveInput.Load()))
		tuneAfterEachCollection()
	}, struct{}{})
}

// gcPercent expects the same share of what is allocated to become garbage as so far. Collecting a heap that only grows,
// as it does while new keys come, frees nothing.
func gcPercent(liveBytes, everAllocated float64, liveInput bool) int {
	growth := float64(liveGrowth)
	if !liveInput {
		growth = min(max(usualGarbage/max(1-liveBytes/everAllocated, 0.01), leastGrowth), mostGrowth)
	}
	return int(min(max(100*growth/liveBytes, leastGCPercent), mostGCPercent))
}
