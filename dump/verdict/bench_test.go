package verdict_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/kicdump/kicdump/dump/verdict"
	"github.com/kicdump/kicdump/filters"
	"github.com/kicdump/kicdump/pipeline"
)

// BenchmarkCompare has every finding change, from one that lists things to one that does not.
func BenchmarkCompare(b *testing.B) {
	codes := filters.Codes()
	listing := codes[slices.IndexFunc(codes, func(c *pipeline.Code) bool { return c.Traits&pipeline.Listing != 0 })]
	for _, n := range []int{1000, 10000} {
		var before, after []pipeline.Finding
		for i := range n {
			before = append(before, pipeline.Finding{Code: listing.Name, Message: fmt.Sprint(i)})
			after = append(after, pipeline.Finding{Code: filters.Duplicate.Name, Message: fmt.Sprint(i)})
		}
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for b.Loop() {
				verdict.Compare(before, after)
			}
		})
	}
}
