package diff_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/kicdump/kicdump/dump/internal/difftest"
	"github.com/kicdump/kicdump/pipeline/kong"
)

// BenchmarkCompare changes each of many routes, which are told apart in one way.
func BenchmarkCompare(b *testing.B) {
	for name, route := range map[string]func(i, side int) string{
		"hosts": func(i, side int) string {
			return ingress(i, fmt.Sprintf("h%d.test", i), fmt.Sprint("/v", side), "Prefix")
		},
		"prefixes": func(i, side int) string {
			return ingress(i, "a.test", fmt.Sprintf("/v%d-%d", side, i), "Prefix")
		},
		"headers": func(i, side int) string {
			return ingress(i, "a.test", "/api", "Prefix",
				fmt.Sprint("headers.x-tenant: t", i), fmt.Sprintf("strip-path: '%t'", side == 1))
		},
		"regexes": func(i, side int) string {
			path := fmt.Sprintf("/~/(v1|v2)/t%d/%s$", i, []string{"[^/]+", "[0-9]+"}[side])
			return ingress(i, "a.test", path, "ImplementationSpecific")
		},
	} {
		var sides [2]strings.Builder
		for i := range 2 * 4000 {
			sides[i%2].WriteString(route(i/2, i%2))
		}
		was, is := difftest.Surroundings+sides[0].String(), difftest.Surroundings+sides[1].String()
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				d := difftest.Compare(b, was, is, kong.TraditionalCompatible)
				b.ReportMetric(float64(d.Comparison.Requests), "requests")
			}
		})
	}
}

// ingress writes one of a host and a path, with Kong's annotations as "NAME: 'VALUE'".
func ingress(i int, host, path, pathType string, annotations ...string) string {
	for j := range annotations {
		annotations[j] = "konghq.com/" + annotations[j]
	}
	return fmt.Sprintf(`---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: i%d, annotations: {%s}}
spec:
  ingressClassName: kong
  rules: [{host: %s, http: {paths: [{path: %q, pathType: %s, backend: {service: {name: one, port: {number: 80}}}}]}}]
`, i, strings.Join(annotations, ", "), host, path, pathType)
}
