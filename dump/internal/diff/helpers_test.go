package diff_test

import (
	"strings"
	"testing"

	"github.com/kicdump/kicdump/dump"
	"github.com/kicdump/kicdump/dump/internal/baseline"
	"github.com/kicdump/kicdump/dump/internal/diff"
	"github.com/kicdump/kicdump/filters"
	"github.com/kicdump/kicdump/filters/read"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/router"
)

const surroundings = `
{apiVersion: v1, kind: Service, metadata: {name: one}, spec: {ports: [{name: web, port: 80}, {name: b, port: 81}]}}
---
{apiVersion: v1, kind: Service, metadata: {name: two}, spec: {ports: [{port: 80}]}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: GatewayClass
metadata: {name: kong, annotations: {konghq.com/gatewayclass-unmanaged: "true"}}
spec: {controllerName: konghq.com/kic-gateway-controller}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: kong}
spec: {gatewayClassName: kong, listeners: [{name: a, port: 80, protocol: HTTP}, {name: b, port: 443, protocol: HTTPS}]}
`

func passOf(t testing.TB, manifests, flavor string) *pipeline.Pass {
	t.Helper()
	pass, err := read.Reader{Stdin: strings.NewReader(manifests)}.Read("-")
	if err != nil {
		t.Fatal(err)
	}
	pass.Settings.RouterFlavor = flavor
	return pass
}

func compare(t testing.TB, was, is, flavor string) *diff.Diff {
	t.Helper()
	now := passOf(t, is, flavor)
	earlier, err := baseline.OfManifests("old", passOf(t, was, flavor), now)
	if err != nil {
		t.Fatal(err)
	}
	return diffOf(t, earlier, now)
}

func diffOf(t testing.TB, earlier *baseline.Baseline, now *pipeline.Pass) *diff.Diff {
	t.Helper()
	a, err := dump.Analyze(t.Context(), now, dump.Options{})
	if err != nil {
		t.Fatal(err)
	}
	d, err := a.Diff(earlier)
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func routerOf(t *testing.T, manifests, flavor string) *router.Router {
	t.Helper()
	pass := passOf(t, manifests, flavor)
	if err := (pipeline.Pipeline{Filters: filters.All(), To: pipeline.Model}).Run(t.Context(), pass); err != nil {
		t.Fatal(err)
	}
	r := router.New(pass.Model, pass.Settings)
	r.TargetsUnknown = func(*kong.Service) bool { return true }
	return r
}
