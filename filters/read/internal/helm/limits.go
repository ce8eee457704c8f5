package helm

import (
	"errors"
	"runtime/metrics"
	"time"

	"github.com/kicdump/kicdump/pipeline"
)

// docs/input.md lists these limits.
const (
	maxTime   = 20 * time.Second
	maxMemory = 256 << 20
	maxCount  = 16 << 20
)

// ErrTooLarge is for a chart that is past a limit. It may still be running, since a template cannot be stopped.
var ErrTooLarge = errors.New("it takes too long or too much memory to render")

// bounded is for the functions of templates, whose panics become errors.
func bounded(count int) int {
	if count > maxCount || count < -maxCount {
		panic(ErrTooLarge)
	}
	return count
}

// limited gives up on work that is past a limit.
func limited[T any](work func() (T, error)) (none T, _ error) {
	var result T
	done, before := make(chan error, 1), memoryIn("/memory/classes/heap/objects:bytes")
	go func() {
		var err error
		defer func() { done <- err }()
		defer pipeline.Recover(&err)
		result, err = work()
	}()
	deadline, poll := time.After(maxTime), time.Tick(5*time.Millisecond)
	for {
		select {
		case err := <-done:
			return result, err
		case <-deadline:
			return none, ErrTooLarge
		case <-poll:
			if memoryIn("/gc/heap/live:bytes") > before+maxMemory {
				return none, ErrTooLarge
			}
		}
	}
}

// memoryIn adds the stacks to a metric of the heap.
func memoryIn(heap string) uint64 {
	samples := []metrics.Sample{{Name: heap}, {Name: "/memory/classes/heap/stacks:bytes"}}
	metrics.Read(samples)
	return samples[0].Value.Uint64() + samples[1].Value.Uint64()
}
