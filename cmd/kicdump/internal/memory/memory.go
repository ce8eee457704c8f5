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
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetMemoryLimit(limitFor(int64(live[0].Value.Uint64()), ceiling))

	garbage := new(*byte)
	runtime.AddCleanup(garbage, followLiveHeap, ceiling)
}

func limitFor(live, ceiling int64) int64 {
	return min(ceiling, max(budget, live+live/2))
}
