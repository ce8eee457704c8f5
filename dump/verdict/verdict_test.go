package verdict_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/kicdump/kicdump/dump/verdict"
	"github.com/kicdump/kicdump/filters"
	"github.com/kicdump/kicdump/filters/read"
	"github.com/kicdump/kicdump/pipeline"
)

const service = `{apiVersion: v1, kind: Service, metadata: {name: cart, uid: u}, spec: {ports: [{port: 80}]}}`

func ingress(name, plugins string) string {
	return `{apiVersion: networking.k8s.io/v1, kind: Ingress,
		metadata: {name: ` + name + `, uid: u, annotations: {konghq.com/plugins: "` + plugins + `"}},
		spec: {ingressClassName: kong, rules: [{http: {paths: [
			{path: /` + name + `, pathType: Prefix, backend: {service: {name: cart, port: {number: 80}}}}]}}]}}`
}

func gateway(listener string) string {
	return `{apiVersion: gateway.networking.k8s.io/v1, kind: GatewayClass,
		metadata: {name: kong, uid: u, annotations: {konghq.com/gatewayclass-unmanaged: "true"}},
		spec: {controllerName: konghq.com/kic-gateway-controller}}
---
{apiVersion: gateway.networking.k8s.io/v1, kind: Gateway, metadata: {name: edge, uid: u},
		spec: {gatewayClassName: kong, listeners: [` + listener + `]}}
---
{apiVersion: gateway.networking.k8s.io/v1, kind: HTTPRoute, metadata: {name: shop, uid: u},
		spec: {parentRefs: [{name: edge, sectionName: web}], hostnames: [shop.example.com]}}`
}

func translated(t *testing.T, documents ...string) *pipeline.Pass {
	t.Helper()
	pass, err := read.Reader{Stdin: strings.NewReader(strings.Join(documents, "\n---\n"))}.Read("-")
	if err != nil {
		t.Fatal(err)
	}
	if err := pass.Settings.Set("now", "2027-01-01T00:00:00Z", "flag"); err != nil {
		t.Fatal(err)
	}
	if err := (pipeline.Pipeline{Filters: filters.All()}).Run(t.Context(), pass); err != nil {
		t.Fatal(err)
	}
	return pass
}

func TestFold(t *testing.T) {
	const (
		classless = `{apiVersion: configuration.konghq.com/v1, kind: KongClusterPlugin,
			metadata: {name: login, uid: u}, plugin: key-auth}`
		noCertificate = `protocol: HTTPS, port: 443, tls: {certificateRefs: [{name: gone}]}}`
	)
	for name, test := range map[string]struct {
		documents []string
		want      []string
	}{
		"one absence, two routes": {
			[]string{service, ingress("a", "login"), ingress("b", "login")},
			[]string{"plugin-missing: auth-missing auth-missing plugin-missing"},
		},
		"two absences": {
			[]string{service, ingress("a", "cors,login")},
			[]string{"plugin-missing:", "plugin-missing: auth-missing"},
		},
		"a chain": {
			[]string{service, ingress("a", "login"), classless},
			[]string{"class-missing: auth-missing plugin-missing"},
		},
		"a broken listener": {
			[]string{gateway(`{name: web, ` + noCertificate)},
			[]string{"secret-missing: route-not-attached"},
		},
		"a broken listener that the route does not ask for": {
			[]string{gateway(`{name: web, protocol: HTTP, port: 80, hostname: a.test}, {name: tls, ` + noCertificate)},
			[]string{"route-not-attached:", "secret-missing:"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			var got []string
			for _, cause := range verdict.Fold(translated(t, test.documents...).Findings()) {
				line := cause.Code + ":"
				for _, effect := range cause.Effects {
					line += " " + effect.Code
				}
				if cause.Severity >= pipeline.Dropped {
					got = append(got, line)
				}
			}
			if diff := cmp.Diff(test.want, got); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestOutcome(t *testing.T) {
	sound := []string{service, ingress("a", "")}
	partial := translated(t, sound...)
	partial.Gaps = []pipeline.Gap{{Kind: "Secret", Reason: pipeline.Forbidden}}
	cut := translated(t, sound...)
	cut.Cuts = []pipeline.Cut{{Flag: "--only", Kind: "Ingress", Count: 2}}
	for want, pass := range map[string]*pipeline.Pass{
		"clean Checked 1 route.":    translated(t, sound...),
		"unknown Checked 0 routes.": translated(t, service),
		"dropped Checked 1 route.":  translated(t, service, ingress("a", "gone")),

		"unknown Checked 1 route. Not read: objects of 1 kind (forbidden).": partial,
		"unknown Checked 1 route. Left out on request: 2 Ingresses.":        cut,
	} {
		v := verdict.Of(pass, pass.Findings())
		if got := string(v.Outcome) + " " + v.Basis; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
