package dump_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/kicdump/kicdump/dump"
	"github.com/kicdump/kicdump/dump/live"
	"github.com/kicdump/kicdump/filters/read"
	"github.com/kicdump/kicdump/pipeline"
)

const (
	aService  = "---\n{apiVersion: v1, kind: Service, metadata: {name: a}, spec: {ports: [{port: 80}]}}\n"
	anIngress = "---\n{apiVersion: networking.k8s.io/v1, kind: Ingress," +
		" metadata: {name: a, annotations: {konghq.com/plugins: p}}," +
		" spec: {ingressClassName: kong, defaultBackend: {service: {name: a, port: {number: 80}}}}}\n"
	aGateway = "---\n{apiVersion: gateway.networking.k8s.io/v1, kind: GatewayClass," +
		" spec: {controllerName: konghq.com/kic-gateway-controller}," +
		" metadata: {name: kong, annotations: {konghq.com/gatewayclass-unmanaged: 'true'}}}\n" +
		"---\n{apiVersion: gateway.networking.k8s.io/v1, kind: Gateway, metadata: {name: g}," +
		" spec: {gatewayClassName: kong, listeners: [{name: http, port: 80, protocol: HTTP}]}," +
		" status: {conditions: [{type: Programmed, status: 'False'}]}}\n"
)

func routeWithPlugin(name, config string) string {
	return aService + anIngress + "---\n{apiVersion: configuration.konghq.com/v1, kind: KongPlugin," +
		" metadata: {name: p}, plugin: " + name + ", config: " + config + "}\n"
}

// unrecordedCodes are those that no recording of a working cluster can raise.
var unrecordedCodes = map[string]struct {
	manifests string
	prepare   func(*pipeline.Pass)
}{
	"being-deleted": {
		manifests: strings.Replace(anIngress, "name: a,", "name: a, deletionTimestamp: '2020-01-01T00:00:00Z',", 1),
	},
	"field-unknown":     {manifests: strings.Replace(aService, "ports", "prots", 1)},
	"object-repeated":   {manifests: aService + strings.Replace(aService, "80", "81", 1)},
	"object-unreadable": {manifests: anIngress + strings.Replace(aService, "80", "http", 1)},
	"status-stale":      {manifests: aGateway},
	"config-large": {
		manifests: routeWithPlugin("acl", "{allow: ["+numbered(20_000, strings.Repeat("g", 450)+"#,")+"]}"),
	},
	"fallback": {
		routeWithPlugin("rate-limiting", "{}"),
		func(p *pipeline.Pass) { p.Settings.FeatureGates["FallbackConfiguration"] = true },
	},
	"plugin-not-enabled": {
		routeWithPlugin("cors", "{}"),
		func(p *pipeline.Pass) { p.Settings.KongPlugins = []string{"acl"} },
	},
	"regex-too-slow": {
		backtrackingRoutes,
		func(p *pipeline.Pass) { p.Settings.RouterFlavor = "traditional" },
	},
	"not-read":          {anIngress, forbidServices},
	"reference-unknown": {anIngress, forbidServices},
	"secret-exposed": {
		manifests: routeWithPlugin("rate-limiting", "{redis: {host: k3y-0f-ann, password: k3y-0f-ann}}"),
	},
	// The real body takes the config over the limit, and its placeholder does not.
	"redaction-differs": {manifests: routeWithPlugin("request-termination", "{body: "+strings.Repeat("x", 9<<20)+"}")},
}

const backtrackingRoutes = aService + `
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: slow}
spec:
  ingressClassName: kong
  rules:
  - http:
      paths:
      - path: /~/(?=a)(a*)*(a+)+b$
        pathType: ImplementationSpecific
        backend: {service: {name: a, port: {number: 80}}}
      - path: /aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa
        pathType: Prefix
        backend: {service: {name: a, port: {number: 81}}}
`

func forbidServices(p *pipeline.Pass) {
	p.Gaps = []pipeline.Gap{{Kind: "Service", Reason: pipeline.Forbidden}}
}

func TestUnrecordedCodes(t *testing.T) {
	for code, c := range unrecordedCodes {
		t.Run(code, func(t *testing.T) {
			t.Parallel()
			pass, err := read.Reader{Stdin: strings.NewReader(c.manifests)}.Read("-")
			if err != nil {
				t.Fatal(err)
			}
			_ = pass.Settings.Set("now", "2027-01-01T00:00:00Z", "flag")
			if c.prepare != nil {
				c.prepare(pass)
			}
			analysis, err := dump.Analyze(t.Context(), pass, dump.Options{})
			if err != nil {
				t.Fatal(err)
			}
			findings := analysis.Redacted.Findings()
			if !slices.ContainsFunc(findings, func(f pipeline.Finding) bool { return f.Code == code }) {
				t.Errorf("the findings are %+v", findings)
			}
		})
	}
}

func TestEachCodeHasACase(t *testing.T) {
	raised := trafficCodes()
	raised["part-left-out"] = true // It takes a leak, which the tests of the guard inject.
	maps.Copy(raised, versionCodes())
	maps.Copy(raised, anonymousCodes(t))
	maps.Copy(raised, repositoryCodes(t))
	for _, c := range recordedCases(t) {
		for _, router := range recordedRouters {
			pass := c.input(t, "cluster.json", router)
			runTo(t, pipeline.Config, pass)
			for _, finding := range pass.Findings() {
				raised[finding.Code] = true
			}
		}
	}
	for _, code := range dump.Codes() {
		// The codes of discovery need a cluster, and are tested with it.
		_, listed := unrecordedCodes[code.Name]
		if !listed && !raised[code.Name] && !slices.Contains(live.Codes(), code) {
			t.Errorf("no case raises %s", code.Name)
		}
	}
}
