// Package difftest compares manifests for the tests of diff and move.
package difftest

import (
	"strings"
	"testing"

	"github.com/kicdump/kicdump/dump"
	"github.com/kicdump/kicdump/dump/internal/baseline"
	"github.com/kicdump/kicdump/dump/internal/diff"
	"github.com/kicdump/kicdump/filters/read"
	"github.com/kicdump/kicdump/pipeline"
)

// Surroundings are two Services and a Gateway for the routes of a test.
const Surroundings = `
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

// PassOf reads manifests for a router flavor.
func PassOf(t testing.TB, manifests, flavor string) *pipeline.Pass {
	t.Helper()
	pass, err := read.Reader{Stdin: strings.NewReader(manifests)}.Read("-")
	if err != nil {
		t.Fatal(err)
	}
	pass.Settings.RouterFlavor = flavor
	return pass
}

// Compare gives the diff from some manifests to others.
func Compare(t testing.TB, was, is, flavor string) *diff.Diff {
	t.Helper()
	now := PassOf(t, is, flavor)
	earlier, err := baseline.OfManifests("old", PassOf(t, was, flavor), now)
	if err != nil {
		t.Fatal(err)
	}
	return DiffOf(t, earlier, now)
}

// DiffOf analyzes a pass and compares it with a baseline.
func DiffOf(t testing.TB, earlier *baseline.Baseline, now *pipeline.Pass) *diff.Diff {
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
