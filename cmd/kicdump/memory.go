package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// heapBudget is what the heap may grow to between collections, while what is live leaves room for that.
const heapBudget = 330 << 20

// paceCollector has the collector run seldom while the heap is small, and often once it is large, unless $GOGC says how.
// A fixed rate would cost a small input time or a large one memory, and a fixed limit would stall an input that needs more.
func paceCollector() {
	if os.Getenv("GOGC") != "" {
		return
	}
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	room := int(100*heapBudget/max(1, live[0].Value.Uint64())) - 100
	debug.SetGCPercent(min(max(room, 25), 300))
	runtime.AddCleanup(new(*byte), func(struct{}) { paceCollector() }, struct{}{}) // It runs after the next collection.
}
