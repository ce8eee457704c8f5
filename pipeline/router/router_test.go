package router_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/router"
)

func newRouter(config *kong.Config, flavor string) *router.Router {
	settings := pipeline.DefaultSettings()
	settings.RouterFlavor = flavor
	return router.New(config, settings)
}

func parse(t testing.TB, text string) *kong.Config {
	t.Helper()
	config := &kong.Config{}
	if err := yaml.UnmarshalStrict([]byte(text), config); err != nil {
		t.Fatal(err)
	}
	return config
}

// withRoutes gives one service the routes of a list in YAML's flow style.
func withRoutes(t testing.TB, flavor string, routes ...string) *router.Router {
	t.Helper()
	return newRouter(parse(t, "services: [{name: s, host: h, routes: ["+strings.Join(routes, ", ")+"]}]"), flavor)
}

func request(t testing.TB, method, url string, headers ...string) router.Request {
	t.Helper()
	r, err := router.ParseRequest(method, url)
	if err != nil {
		t.Fatal(err)
	}
	for _, header := range headers {
		if err := r.AddHeader(header); err != nil {
			t.Fatal(err)
		}
	}
	return r
}

func nameOf(route *router.Route) string {
	if route == nil {
		return ""
	}
	return route.Name
}

// A recording is a file in testdata: configs, and what a real Kong 3.9.3 did with requests that came in this order.
type recording struct {
	// Fields is for the two traditional routers.
	Fields, Expressions *kong.Config
	Requests            []struct {
		Method, URL string
		Headers     []string
		// Answers has, by router, the answer and then any other that Kong gave when the routes had other IDs.
		Answers map[string][]recordedAnswer
	}
}

type recordedAnswer struct {
	Route, Path string
	Status      int
}

func eachRecording(t *testing.T, test func(t *testing.T, r *router.Router, flavor string, rec recording)) {
	t.Helper()
	paths, _ := filepath.Glob("testdata/*.json")
	if len(paths) == 0 {
		t.Fatal("there are no recordings")
	}
	for _, path := range paths {
		var rec recording
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		if err := json.Unmarshal(text, &rec); err != nil {
			t.Fatal(err)
		}
		for flavor := range rec.Requests[0].Answers {
			config := rec.Fields
			if flavor == kong.Expressions {
				config = rec.Expressions
			}
			name := filepath.Base(path) + "/" + flavor
			t.Run(name, func(t *testing.T) { test(t, newRouter(config, flavor), flavor, rec) })
		}
	}
}

func TestAgreesWithARealKong(t *testing.T) {
	eachRecording(t, func(t *testing.T, r *router.Router, flavor string, rec recording) {
		var requests []router.Request
		for _, asked := range rec.Requests {
			requests = append(requests, request(t, asked.Method, asked.URL, asked.Headers...))
		}
		for i, o := range r.FollowAll(requests) {
			want := rec.Requests[i].Answers[flavor]
			if got := (recordedAnswer{nameOf(o.Route), o.Path, o.Status}); got != want[0] {
				t.Errorf("%v: got %v, want %v", requests[i], got, want[0])
			}
			for _, other := range want[1:] {
				isOther := func(route *router.Route) bool { return nameOf(route) == other.Route }
				if !isOther(o.Route) && !slices.ContainsFunc(o.Ties, isOther) {
					t.Errorf("%v: with other IDs it goes to %s, which is not among its ties", requests[i], other.Route)
				}
			}
		}
	})
}

// Rivals come from the index, and misses from trying each route, so this also holds the one against the other.
func TestEachRouteMatchesItsSamples(t *testing.T) {
	eachRecording(t, func(t *testing.T, r *router.Router, flavor string, _ recording) {
		for _, route := range r.Routes() {
			samples := r.Samples(route)
			paths := strings.Join(route.Paths, " ")
			mayLack := route.Expression != nil || strings.Contains(paths, `\1`) || strings.Contains(paths, "(?<=")
			// This router lowers the header, but not the regular expression.
			neverMatches := flavor == kong.Traditional && slices.Contains(route.Headers["x-tier"], "~*OLD")
			if len(samples) == 0 && !mayLack && !neverMatches {
				t.Errorf("%s has no samples", route.Name)
			}
			for _, sample := range samples {
				isRival := slices.ContainsFunc(r.Rivals(sample), func(x router.Rival) bool { return x.Route == route })
				if r.Match(sample).Route != route && !isRival {
					t.Errorf("%s neither wins nor loses its sample %v", route.Name, sample)
				}
				if slices.ContainsFunc(r.Misses(sample), func(x router.Miss) bool { return x.Route == route }) {
					t.Errorf("%s misses its sample %v", route.Name, sample)
				}
			}
		}
	})
}

func TestSamples(t *testing.T) {
	r := withRoutes(t, kong.TraditionalCompatible,
		`{name: a, hosts: ["*.test"], paths: [/a/, '~/v\d+/(x|yz)?$'], protocols: [https], headers: {x-a: [b]}}`)
	var got []string
	for _, sample := range r.Samples(r.Routes()[0]) {
		got = append(got, fmt.Sprint(sample.URL(), " ", sample.Headers["x-a"]))
	}
	want := []string{
		"https://sample.test/a/ [b]", "https://sample.test/a/sample [b]",
		"https://sample.test/v1/ [b]", "https://sample.test/v1/yz [b]", "https://sample.test/v1/x [b]",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestReasons(t *testing.T) {
	const compatible = kong.TraditionalCompatible
	for _, c := range []struct{ flavor, winner, loser, reason string }{
		{compatible, `paths: [/a/b]`, `paths: [/a]`, "longer"},
		{compatible, `paths: [~/.*]`, `paths: [/a/b], methods: [GET]`, "regular expression"},
		{compatible, `hosts: [a.test]`, `hosts: ["*.test"], paths: [~/a]`, "no wildcard"},
		{compatible, `paths: [~/a], regex_priority: 1`, `paths: [~/a/b]`, "regex-priority"},
		{compatible, `paths: [~/a], regex_priority: -1`, `paths: [~/a], regex_priority: 9`, "negative"},
		{compatible, `paths: [~/a], id: b`, `paths: [~/a/b], id: a`, "IDs"},
		{kong.Traditional, `paths: [/a/b], methods: [GET]`, `paths: [~/.*]`, "more types"},
		{kong.Traditional, `hosts: [a.test]`, `paths: [/a/b]`, "host, header, path"},
		{kong.Traditional, `paths: [~/a], regex_priority: 9`, `paths: [~/a], regex_priority: -1`, "regex-priority"},
	} {
		r := withRoutes(t, c.flavor, "{name: loser, "+c.loser+"}", "{name: winner, "+c.winner+"}")
		rivals := r.Rivals(request(t, "", "a.test/a/b"))
		if len(rivals) != 1 || rivals[0].Route.Name != "loser" || !strings.Contains(rivals[0].Reason, c.reason) {
			t.Errorf("%s, %s over %s: got %v, want %q", c.flavor, c.winner, c.loser, rivals, c.reason)
		}
	}
}

func TestSaysWhatItCannotKnow(t *testing.T) {
	const compatible = kong.TraditionalCompatible
	const three = `hosts: [a.test], methods: [GET], headers: {x-key: [real]}`
	const four = `paths: [/], ` + three
	for _, c := range []struct{ flavor, route, other, path, unknown string }{
		{kong.Traditional, `paths: ['~/a\Kb']`, `paths: [/]`, "/ab", "syntax"},
		{kong.Traditional, `paths: ['~/(?=a)(a+)+$']`, `paths: [/]`, "/" + strings.Repeat("a", 50) + "b", "too long"},
		{compatible, `paths: ['~/[a-z&&[^b]]']`, `paths: [/]`, "/b", "syntax"},
		{compatible, `paths: ['~/\w+$']`, `paths: [/]`, "/é", "unusual characters"},
		{compatible, `paths: [/], headers: {x-key: [hidden]}`, `paths: [/]`, "/", "x-key is redacted"},
		{compatible, `hosts: ["a.test:80"]`, `paths: [/]`, "/", "port"},
		{compatible, four, four, "/", "one reload to the next"},
		{compatible, `paths: [/, ~/a$], ` + three, `paths: [/]`, "/a", "another path"},
		{kong.Expressions, `expression: "net.src.ip in 10.0.0.0/8"`, `paths: [/]`, "/", "not modelled"},
		// What could not win anyway, or would do the same, is no matter.
		{compatible, `paths: [/, ~/a$], strip_path: false, ` + three, `paths: [/]`, "/a", ""},
		{compatible, `paths: [/], headers: {x-key: [hidden]}`, `hosts: [a.test]`, "/", ""},
		{compatible, `paths: [/b], headers: {x-key: [hidden]}`, `paths: [/]`, "/", ""},
	} {
		r := withRoutes(t, c.flavor, "{name: a, "+c.route+"}", "{name: b, "+c.other+"}")
		r.IsHidden = func(value string) bool { return value == "hidden" }
		got := r.Match(request(t, "", "a.test"+c.path, "X-Key: real")).Unknown
		if !strings.Contains(got, c.unknown) || c.unknown == "" && got != "" {
			t.Errorf("%s, %s: got %q, want %q", c.flavor, c.route, got, c.unknown)
		}
	}
}

func TestMisses(t *testing.T) {
	r := withRoutes(t, kong.TraditionalCompatible,
		`{name: far, hosts: [shop.test], paths: [/invoices]}`,
		`{name: typo, hosts: [shop.test], paths: [/carts/, ~/carts$]}`,
		`{name: post, hosts: [shop.test], paths: [/cart], methods: [POST]}`,
		`{name: keyed, hosts: [shop.test], paths: [/cart], headers: {X-Key: [secret]}}`,
		`{name: elsewhere, hosts: [shop.text], paths: [/cart]}`,
		`{name: twice, hosts: [other.test], paths: [/other]}`)
	var got []string
	for _, miss := range r.Misses(request(t, "", "shop.test/cart")) {
		got = append(got, fmt.Sprint(miss.Route.Name, " ", miss.Field, miss.Wants))
	}
	want := []string{
		"keyed header x-key[]", "post method[POST]", "typo path[/carts/ ~/carts$]", "elsewhere host[shop.text]",
		"far path[/invoices]",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func FuzzFollow(f *testing.F) {
	f.Add(`http.path ~ "^/a\\d" && !(lower(http.host) == r#"b"#)`, `~/(a|b)*\1$`, "/a/%2e%2e/%C3?q=1")
	f.Add(`((`, `~/[`, "//..")
	f.Fuzz(func(t *testing.T, expression, path, target string) {
		routes := []*kong.Route{{Name: "a", Expression: &expression}, {Name: "b", Paths: []string{path}}}
		config := &kong.Config{Services: []*kong.Service{{Name: "s", Routes: routes}}}
		asked := request(t, "", "http://a.test/"+target)
		for _, flavor := range []string{kong.Traditional, kong.Expressions} {
			r := newRouter(config, flavor)
			o := r.Follow(asked)
			if (o.Status == 0) == (o.Path == "") {
				t.Errorf("%s: it has the status %d and the path %q", flavor, o.Status, o.Path)
			}
			r.Misses(asked)
			for _, route := range r.Routes() {
				r.Samples(route)
				r.Facts(route)
			}
		}
	})
}
