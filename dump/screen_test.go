package dump_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/kong"
)

// One gateway sees every case, so that broken entities meet the shapes of sound ones.
func TestAGatewayForManyGivesTheSameVerdicts(t *testing.T) {
	for _, router := range recordedRouters {
		plain := kong.Gateway{RouterFlavor: router}
		fast := plain.ForMany()
		for _, c := range recordedCases(t) {
			pass := c.input(t, "cluster.json", router)
			runTo(t, pipeline.Model, pass)
			for _, entity := range pass.Model.Entities() {
				if difference := cmp.Diff(plain.Problems(entity), fast.Problems(entity)); difference != "" {
					t.Errorf("%s, %s:\n%s", c.name, entity, difference)
				}
			}
		}
	}
}
