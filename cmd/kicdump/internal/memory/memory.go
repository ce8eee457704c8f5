// Package memory paces the garbage collector.
//
// A fixed rate would cost a small input time or a large one memory, and a fixed limit would have the collector run
// without end on an input that needs more. So it runs seldom while the heap is small, and often once it is large.
package memory

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// budget is what the process may grow to between collections, while what is live leaves room for that.
const budget = 300 << 20

// Pace sets the collector's pace for the rest of the process, unless $GOGC does. $GOMEMLIMIT still holds.
func Pace() {
	if os.Getenv("GOGC") != "" {
		return
	}
	debug.SetGCPercent(400)
	ceiling := debug.SetMemoryLimit(-1) // This only reads it.
	followLiveHeap(ceiling)
}

// followLiveHeap sets the limit now, and again after each collection.
func followLiveHeap(ceiling int64) {
	heap := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(heap)
	debug.SetMemoryLimit(min(ceiling, limitFor(int64(heap[0].Value.Uint64()), int64(heap[1].Value.Uint64()))))

	garbage := new(*byte)
	runtime.AddCleanup(garbage, followLiveHeap, ceiling)
}

// limitFor gives more room to a run that has made much garbage, which would else spend half its time on collections.
func limitFor(live, allocated int64) int64 {
	room := min(max(allocated/8, live/3), live*4/5)
	return max(budget, live+room)
}
