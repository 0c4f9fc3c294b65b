package cli

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"sync/atomic"
)

// The collector runs when there should be so much garbage, or as a share of the live heap between these percentages. Live
// input is allowed more, since each collection delays the screen.
const (
	usualGarbage, liveGarbage     = 22 << 20, 128 << 20
	leastGCPercent, mostGCPercent = 10, 100
)

// mostGrowth bounds what is allocated between two collections while little of it turns out to be garbage.
const mostGrowth = 96 << 20

var followsLiveInput atomic.Bool

// boundGarbage keeps a large heap from taking twice its size, unless GOGC says how to collect.
var boundGarbage = sync.OnceFunc(func() {
	if os.Getenv("GOGC") == "" {
		tuneAfterEachCollection(heap{})
	}
})

// A heap is its bytes as a collection left them.
type heap struct{ live, everAllocated float64 }

func tuneAfterEachCollection(before heap) {
	runtime.AddCleanup(new([32]byte), func(before heap) {
		samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/heap/allocs:bytes"}}
		metrics.Read(samples)
		now := heap{float64(samples[0].Value.Uint64()), float64(samples[1].Value.Uint64())}
		debug.SetGCPercent(gcPercent(before, now, followsLiveInput.Load()))
		tuneAfterEachCollection(now)
	}, before)
}

// gcPercent expects the same share of what is allocated to be garbage as since the collection before. Collecting a heap
// that only grows, as it does while new keys come, frees nothing.
func gcPercent(before, now heap, live bool) int {
	growth := float64(liveGarbage)
	if !live {
		garbageShare := 1 - (now.live-before.live)/(now.everAllocated-before.everAllocated+1)
		growth = usualGarbage / min(max(garbageShare, float64(usualGarbage)/mostGrowth), 1)
	}
	return int(min(max(100*growth/(now.live+1), leastGCPercent), mostGCPercent))
}
