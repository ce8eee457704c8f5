package diff_test

import (
	"testing"

	"github.com/kicdump/kicdump/dump/internal/difftest"
	"github.com/kicdump/kicdump/filters"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/router"
)

func routerOf(t *testing.T, manifests, flavor string) *router.Router {
	t.Helper()
	pass := difftest.PassOf(t, manifests, flavor)
	if err := (pipeline.Pipeline{Filters: filters.All(), To: pipeline.Model}).Run(t.Context(), pass); err != nil {
		t.Fatal(err)
	}
	r := router.New(pass.Model, pass.Settings)
	r.TargetsUnknown = func(*kong.Service) bool { return true }
	return r
}
