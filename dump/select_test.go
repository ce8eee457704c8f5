package dump_test

import (
	"slices"
	"testing"

	"github.com/kicdump/kicdump/filters"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/object"
)

// A minimal reproduction must reproduce: cut down to one faulty object, a case still has each of that object's faults.
func TestOnlyKeepsTheFaultsOfAnObject(t *testing.T) {
	eachRecordedCase(t, func(t *testing.T, c recordedCase) {
		input := c.input(t, "cluster.json", kong.TraditionalCompatible)
		faultsOf := func(pass *pipeline.Pass) map[object.Ref][]string {
			if err := (pipeline.Pipeline{Filters: filters.All()}).Run(t.Context(), pass); err != nil {
				t.Fatal(err)
			}
			faults := map[object.Ref][]string{}
			for _, f := range pass.Findings() {
				if f.Severity >= pipeline.Dropped && input.Objects.Find(f.Subject()) != nil && !slices.Contains(faults[f.Subject()], f.Code) {
					faults[f.Subject()] = append(faults[f.Subject()], f.Code)
				}
			}
			return faults
		}
		for ref, want := range faultsOf(input.Fork()) {
			pattern, err := pipeline.ParsePattern(ref.String())
			if err != nil {
				t.Fatal(err)
			}
			minimal := input.Fork()
			if err := filters.Only(t.Context(), minimal, pattern); err != nil {
				t.Fatal(err)
			}
			if got := faultsOf(minimal)[ref]; !slices.Equal(got, want) {
				t.Errorf("%s has %v in the whole, and %v in the reproduction", ref, want, got)
			}
		}
	})
}
