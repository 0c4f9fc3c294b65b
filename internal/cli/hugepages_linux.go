package cli

import (
	"runtime"
	"syscall"
)

// askForHugePages marks the memory that the heap is about to grow into. Calls scatter over thousands of rows, and on
// small pages the processor's address cache misses on most of them. Go itself never asks, and many systems wait to be.
func askForHugePages() {
	_ = syscall.Madvise(make([]byte, smallHeap), syscall.MADV_HUGEPAGE) // it is only a hint
	runtime.GC()                                                        // gives the block back to the heap
}
