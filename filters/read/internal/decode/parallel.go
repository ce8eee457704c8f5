package decode

import (
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/kicdump/kicdump/pipeline"
)

// InParallel calls do for each element. It fails only if do panics.
func InParallel[T any](all []T, do func(T)) error {
	var workers errgroup.Group
	workers.SetLimit(runtime.GOMAXPROCS(0))
	for batch := range slices.Chunk(all, 1+len(all)/256) { // Neighbours stay with one core.
		workers.Go(func() (err error) {
			defer pipeline.Recover(&err)
			for _, one := range batch {
				do(one)
			}
			return nil
		})
	}
	return workers.Wait()
}
