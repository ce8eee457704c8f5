package diff_test

import (
	"bytes"
	"strings"
	"testing"

	"github.com/kicdump/kicdump/dump"
	"github.com/kicdump/kicdump/dump/internal/baseline"
	"github.com/kicdump/kicdump/dump/internal/difftest"
	"github.com/kicdump/kicdump/filters"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/kong"
)

const (
	asIngress = `
---
{apiVersion: networking.k8s.io/v1, kind: Ingress,
 metadata: {name: shop, annotations: {konghq.com/plugins: "a,b", konghq.com/preserve-host: "false"}},
 spec: {ingressClassName: kong, rules: [{host: a.test, http: {paths: [
  {path: /, pathType: Prefix, backend: {service: {name: shop, port: {number: 80}}}}]}}]}}`
	asHTTPRoute = `
---
{apiVersion: gateway.networking.k8s.io/v1, kind: HTTPRoute,
 metadata: {name: shop, annotations: {konghq.com/plugins: "a,b", konghq.com/preserve-host: "false"}},
 spec: {parentRefs: [{name: kong}], hostnames: [a.test], rules: [{backendRefs: [{name: shop, port: 80}]}]}}`
	behindRoute = `
---
{apiVersion: v1, kind: Service, spec: {type: ExternalName, externalName: one.test, ports: [{port: 80}]},
 metadata: {name: shop, annotations: {konghq.com/upstream-policy: sticky, konghq.com/plugins: c,
  konghq.com/retries: "2", konghq.com/path: /v1, konghq.com/host-header: inner.test}}}
---
{apiVersion: configuration.konghq.com/v1beta1, kind: KongUpstreamPolicy, metadata: {name: sticky},
 spec: {algorithm: consistent-hashing, hashOn: {header: x-user}, hashOnFallback: {input: ip}}}
---
{apiVersion: configuration.konghq.com/v1, kind: KongPlugin, metadata: {name: a}, plugin: key-auth,
 config: {key_names: [x-key]}}
---
{apiVersion: configuration.konghq.com/v1, kind: KongPlugin, metadata: {name: b}, plugin: cors, disabled: false,
 config: {origins: ["https://a.test"]}}
---
{apiVersion: configuration.konghq.com/v1, kind: KongPlugin, metadata: {name: c}, plugin: rate-limiting,
 config: {minute: 5}}
---
{apiVersion: configuration.konghq.com/v1, kind: KongConsumer, username: till, credentials: [first],
 metadata: {name: till, annotations: {kubernetes.io/ingress.class: kong}}}
---
{apiVersion: v1, kind: Secret, metadata: {name: first, labels: {konghq.com/credential: key-auth}},
 stringData: {key: made-up-one}}
---
{apiVersion: v1, kind: Secret, metadata: {name: second, labels: {konghq.com/credential: key-auth}},
 stringData: {key: made-up-two}}`
)

// A move replaces the route, the service, the upstream and their plugins, so no entity shows as changed.
func TestAnEditCountsThoughAMoveReplacesItsEntity(t *testing.T) {
	t.Parallel()
	withPlugin := func(name, config string) string {
		return strings.NewReplacer("rate-limiting", name, "{minute: 5}", config).Replace(behindRoute)
	}
	answering := withPlugin("request-termination", "{message: closed}")
	redirecting := withPlugin("redirect", `{location: "https://b.test/", keep_incoming_path: true}`)
	rewriting := withPlugin("request-transformer", "{replace: {uri: '/$(headers.tenant)'}}")
	for _, c := range []struct{ objects, from, to string }{
		{behindRoute, "", ""},
		{behindRoute, "x-key", "x-token"},
		{behindRoute, "https://a.test", "*"},
		{behindRoute, "minute: 5", "minute: 500"},
		{behindRoute, "disabled: false", "disabled: true"},
		{behindRoute, "disabled: false", "protocols: [tcp]"},
		{behindRoute, "one.test", "two.test"},
		{behindRoute, "x-user", "x-tenant"},
		{behindRoute, "input: ip", "input: path"},
		{behindRoute, `retries: "2"`, `retries: "0"`},
		{behindRoute, "/v1,", "/v2,"},
		{behindRoute, "inner.test", "outer.test"},
		{behindRoute, "made-up-one", "made-up-new"},
		{behindRoute, "[first]", "[first, second]"},
		{behindRoute, "shop, port: 80}", "shop, port: 80, weight: 0}"},
		{rewriting, "", ""},
		{rewriting, "headers.tenant", "headers.user"},
		{redirecting, "", ""},
		{redirecting, "incoming_path: true", "incoming_path: false"},
		{answering, "", ""},
		{answering, "closed", "gone"},
		{answering, "disabled: false", "disabled: true"},
	} {
		was := difftest.Surroundings + asIngress + c.objects
		is := difftest.Surroundings + strings.Replace(asHTTPRoute+c.objects, c.from, c.to, 1)
		for kind, d := range map[string]*dump.Diff{
			"manifests": difftest.Compare(t, was, is, kong.TraditionalCompatible),
			"a config":  compareWithConfig(t, was, is),
		} {
			if d.ChangesOutcome() != (c.from != "") {
				t.Errorf("from %q to %q, against %s: %s %s", c.from, c.to, kind, d.Totals(), d.TrafficTotals())
			}
		}
	}
}

func compareWithConfig(t *testing.T, was, is string) *dump.Diff {
	t.Helper()
	earlier := difftest.PassOf(t, was, kong.TraditionalCompatible)
	if err := (pipeline.Pipeline{Filters: filters.All()}).Run(t.Context(), earlier); err != nil {
		t.Fatal(err)
	}
	var text bytes.Buffer
	if err := earlier.Config.WriteJSON(&text); err != nil {
		t.Fatal(err)
	}
	config, err := baseline.Parse("old.json", text.Bytes())
	if err != nil {
		t.Fatal(err)
	}
	return difftest.DiffOf(t, config, difftest.PassOf(t, is, kong.TraditionalCompatible))
}
