package diff_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/kicdump/kicdump/dump/internal/diff"
	"github.com/kicdump/kicdump/dump/internal/difftest"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/router"
)

// A smallRule is a rule of an Ingress or of an HTTPRoute, as one choice from each list of choices.
type smallRule [8]string

var choices = [len(smallRule{})][]string{
	{"Ingress", "HTTPRoute"},
	{"a.test", "a.test", "b.a.test", "*.a.test", ""},
	{
		"Prefix /", "Prefix /a", "Prefix /a/b", "Prefix /ab", "Exact /a", "Exact /a/", "Exact /a/b",
		"Regex /a[ab]+$", "Regex /(a|b)/b", "Regex /[^/]+/a", "Regex /a/.*", "Regex /a",
	},
	{"", "", "", "GET", "POST"},
	{"", "", "", "x-a 1", "x-a 2", "x-b 1"},
	{"false", "false", "true"},
	{"one", "one", "two"},
	{"http,https", "http,https", "http,https", "https"},
}

func (r smallRule) manifest(i int) string {
	host, method, strips, backend := r[1], r[3], r[5], r[6]
	pathType, path, _ := strings.Cut(r[2], " ")
	header, value, _ := strings.Cut(r[4], " ")
	when := func(given, format string, args ...any) string {
		return map[bool]string{true: fmt.Sprintf(format, args...)}[given != ""]
	}
	if r[0] == "Ingress" {
		if pathType == "Regex" {
			pathType, path = "ImplementationSpecific", "/~"+path
		}
		return fmt.Sprintf(`---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: r%d, annotations: {konghq.com/strip-path: "%s", konghq.com/protocols: "%s"%s%s}}
spec:
  ingressClassName: kong
  rules: [{host: "%s", http: {paths: [{path: "%s", pathType: %s, backend: {service: {name: %s, port: {number: 80}}}}]}}]
`, i, strips, r[7], when(method, ", konghq.com/methods: %s", method),
			when(header, `, konghq.com/headers.%s: "%s"`, header, value), host, path, pathType, backend)
	}
	pathType = map[string]string{"Prefix": "PathPrefix", "Exact": "Exact", "Regex": "RegularExpression"}[pathType]
	return fmt.Sprintf(`---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: r%d, annotations: {konghq.com/strip-path: "%s"}}
spec:
  parentRefs: [{name: kong}]
  hostnames: [%s]
  rules: [{matches: [{path: {type: %s, value: "%s"}%s%s}], backendRefs: [{name: %s, port: 80}]}]
`, i, strips, when(host, "%q", host), pathType, path, when(method, ", method: %s", method),
		when(header, `, headers: [{name: %s, value: "%s"}]`, header, value), backend)
}

// everyRequest has all paths of up to five of the characters that the rules tell apart.
func everyRequest() (all []router.Request) {
	paths := []string{"/"}
	for i := 0; len(paths[i]) < 5; i++ {
		paths = append(paths, paths[i]+"a", paths[i]+"b", paths[i]+"c")
		if !strings.HasSuffix(paths[i], "/") {
			paths = append(paths, paths[i]+"/")
		}
	}
	headers := []map[string][]string{nil, {"x-a": {"1"}}, {"x-a": {"2"}}, {"x-b": {"1"}}, {"x-a": {"1"}, "x-b": {"1"}}}
	for _, host := range []string{"a.test", "b.a.test", "c.a.test", "d.test"} {
		for _, path := range paths {
			for _, method := range []string{"GET", "POST", "PUT"} {
				for _, header := range headers {
					all = append(all, router.Request{
						Scheme: []string{"http", "https"}[len(all)%2],
						Method: method, Host: host, Path: path, Headers: header,
					})
				}
			}
		}
	}
	return all
}

// Whatever differs for some request, a proof lists with the same two routes.
func TestAProofMissesNothingThatBruteForceFinds(t *testing.T) {
	t.Parallel()
	requests, flavors := everyRequest(), []string{kong.Traditional, kong.TraditionalCompatible, kong.Expressions}
	seeds, proofs, faithful := seeds(), 0, 0
	for seed := range seeds {
		random := rand.New(rand.NewPCG(seed, 0))
		rules := make([]smallRule, 2+random.IntN(3))
		choose := func(rule, part int) { rules[rule][part] = choices[part][random.IntN(len(choices[part]))] }
		manifests := func() string {
			text := difftest.Surroundings
			for i, rule := range rules {
				text += rule.manifest(i)
			}
			return text
		}
		for i := range len(rules) * len(choices) {
			choose(i/len(choices), i%len(choices))
		}
		was := manifests()
		for manifests() == was {
			choose(random.IntN(len(rules)), []int{0, 0, random.IntN(len(choices))}[random.IntN(3)])
		}
		flavor := flavors[seed%3]
		d := difftest.Compare(t, was, manifests(), flavor)
		if d.Comparison.Method != diff.Proven {
			continue
		}
		if proofs++; len(d.Traffic) == 0 {
			faithful++
		}
		before, after := routerOf(t, was, flavor), routerOf(t, manifests(), flavor)
		for _, request := range requests {
			then, now := before.Follow(request), after.Follow(request)
			isListed := func(c diff.RequestChange) bool {
				return isRoute(c.Before.Route, then.Route) && isRoute(c.After.Route, now.Route)
			}
			if effectOf(then) != effectOf(now) && !slices.ContainsFunc(d.Traffic, isListed) {
				t.Fatalf("seed %d: %v was %s and is %s, unseen, under\n%s",
					seed, request, effectOf(then), effectOf(now), manifests())
			}
		}
	}
	if uint64(proofs) < seeds/2 || faithful == 0 {
		t.Errorf("%d of %d seeds give a proof, and %d of those find no change", proofs, seeds, faithful)
	}
}

func seeds() uint64 {
	if testing.Short() {
		return 9
	}
	return 30
}

func isRoute(name *string, route *router.Route) bool {
	return name == nil && route == nil || name != nil && route != nil && *name == route.Name
}

func effectOf(o router.Outcome) string {
	if o.Status != 0 {
		return fmt.Sprint(o.Status)
	}
	return o.Route.Service.Backends[0].Target.Name + " " + o.Path
}
