package diff_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/kicdump/kicdump/pipeline/kong"
)

// BenchmarkCompare changes each of many routes, which are told apart in one way.
func BenchmarkCompare(b *testing.B) {
	for name, route := range map[string]func(i, side int) string{
		"hosts": func(i, side int) string {
			return ingress("kong", fmt.Sprint("i", i), fmt.Sprintf("h%d.test /v%d Prefix one", i, side))
		},
		"prefixes": func(i, side int) string {
			return ingress("kong", fmt.Sprint("i", i), fmt.Sprintf("a.test /v%d-%d Prefix one", side, i))
		},
		"headers": func(i, side int) string {
			return ingress("kong", fmt.Sprint("i", i), "a.test /api Prefix one",
				fmt.Sprint("headers.x-tenant=t", i), fmt.Sprint("strip-path=", side == 1))
		},
		"regexes": func(i, side int) string {
			path := fmt.Sprintf("/~/(v1|v2)/t%d/%s$", i, []string{"[^/]+", "[0-9]+"}[side])
			return ingress("kong", fmt.Sprint("i", i), "a.test "+path+" ImplementationSpecific one")
		},
	} {
		var sides [2]strings.Builder
		for i := range 2 * 4000 {
			sides[i%2].WriteString(route(i/2, i%2))
		}
		was, is := surroundings+sides[0].String(), surroundings+sides[1].String()
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				d := compare(b, was, is, kong.TraditionalCompatible)
				b.ReportMetric(float64(d.Comparison.Requests), "requests")
			}
		})
	}
}
