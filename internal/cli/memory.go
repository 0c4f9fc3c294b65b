package cli

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"sync/atomic"
)

// The collector runs when there is so much garbage, or as a share of the live heap between these percentages. Live
// input is allowed more, since each collection delays the screen.
const (
	usualGarbage, liveGarbage     = 22 << 20, 128 << 20
	leastGCPercent, mostGCPercent = 10, 100
)

// Collecting a heap that only grows, as it does while new keys come, frees nothing. So between these sizes it is left alone.
const growingFrom, growingTo = 32 << 20, 232 << 20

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
		debug.SetGCPercent(gcPercent(samples[0].Value.Uint64()+1, samples[1].Value.Uint64(), followsLiveInput.Load()))
		tuneAfterEachCollection()
	}, struct{}{})
}

func gcPercent(liveBytes, everAllocated uint64, liveInput bool) int {
	garbage, garbageSoFar := uint64(usualGarbage), everAllocated-min(liveBytes, everAllocated)
	switch {
	case liveInput:
		garbage = liveGarbage
	case liveBytes >= growingFrom && liveBytes < growingTo/2 && garbageSoFar < liveBytes/2:
		return int(100 * (growingTo - liveBytes) / liveBytes)
	case garbageSoFar < liveBytes/2:
		garbage = min(usualGarbage*everAllocated/(garbageSoFar+1), 5*usualGarbage)
	}
	return int(min(max(100*garbage/liveBytes, leastGCPercent), mostGCPercent))
}
