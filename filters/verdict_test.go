package filters_test

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/kicdump/kicdump/filters"
	"github.com/kicdump/kicdump/filters/read"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/kong"
)

// A smallApp is an Ingress or HTTPRoute, its Service, and at most one KongPlugin, named p.
type smallApp struct {
	Kind, Path, PathType string
	// Route and Service are annotations.
	Route, Service map[string]string
	Plugin         string
	Config         json.RawMessage
	Protocols      []string
}

func (a smallApp) manifests() string {
	flow := func(value any) string {
		text, _ := json.Marshal(value)
		return string(text)
	}
	text := fmt.Sprintf("apiVersion: v1\nkind: Service\nmetadata: {name: s, annotations: %s}\n", flow(a.Service))
	text += "spec: {ports: [{port: 80}]}\n"
	route := `apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: r, annotations: %s}
spec:
  ingressClassName: kong
  rules:
  - host: a.example
    http: {paths: [{path: %s, pathType: %s, backend: {service: {name: s, port: {number: 80}}}}]}
`
	if a.Kind == "HTTPRoute" {
		route = `apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: r, annotations: %s}
spec:
  parentRefs: [{name: g}]
  hostnames: [a.example]
  rules: [{matches: [{path: {value: %s, type: %s}}], backendRefs: [{name: s, port: 80}]}]
`
	}
	text += "---\n" + fmt.Sprintf(route, flow(a.Route), flow(a.Path), a.PathType)
	if a.Plugin != "" {
		text += "---\napiVersion: configuration.konghq.com/v1\nkind: KongPlugin\nmetadata: {name: p}\n"
		text += fmt.Sprintf("plugin: %s\nconfig: %s\nprotocols: %s\n", a.Plugin, a.Config, flow(a.Protocols))
	}
	return text
}

func rejectionsOf(t *testing.T, manifests, router string) []pipeline.Finding {
	t.Helper()
	pass, err := read.Reader{Stdin: strings.NewReader(manifests)}.Read("-")
	if err != nil {
		t.Fatal(err)
	}
	pass.Settings.RouterFlavor, pass.Settings.AssumeAttached = router, true
	pass.Settings.FeatureGates[pipeline.GateRewriteURIs] = true
	if err := (pipeline.Pipeline{Filters: filters.All()}).Run(t.Context(), pass); err != nil {
		t.Fatal(err)
	}
	return slices.DeleteFunc(pass.Findings(), func(f pipeline.Finding) bool { return f.Severity != pipeline.Rejected })
}

func TestVerdictsAgreeWithKong(t *testing.T) {
	table, err := os.ReadFile("testdata/verdicts.txt")
	if err != nil {
		t.Fatal(err)
	}
	for _, line := range strings.Split(strings.TrimSpace(string(table)), "\n")[1:] {
		words := strings.SplitN(line, " ", 3)
		var app smallApp
		if err := json.Unmarshal([]byte(words[2]), &app); err != nil {
			t.Fatalf("%s: %v", line, err)
		}
		if rejections := rejectionsOf(t, app.manifests(), words[1]); (len(rejections) == 0) != (words[0] == "takes") {
			t.Errorf("Kong %s\nbut the rejections are %v", line, rejections)
		}
	}
}

func TestOneMistakeIsOneRejectionThatSaysWhatToChange(t *testing.T) {
	ingress := func(route, service map[string]string) string {
		return smallApp{Path: "/", PathType: "Prefix", Route: route, Service: service}.manifests()
	}
	plugin := func(name, config string) string {
		return smallApp{
			Path: "/", PathType: "Prefix", Route: map[string]string{"konghq.com/plugins": "p"},
			Plugin: name, Config: []byte(config),
		}.manifests()
	}
	for _, c := range []struct{ manifests, message, hint string }{
		{
			strings.Replace(smallApp{Kind: "HTTPRoute", Path: "/", PathType: "PathPrefix"}.manifests(),
				"backendRefs", "timeouts: {backendRequest: 0s}, backendRefs", 1),
			"in the service, connect_timeout and write_timeout and read_timeout (0) must be from 1 to 2147483646",
			"Kong counts it in milliseconds, and has no value for never: give a long time instead.",
		},
		{
			ingress(map[string]string{"konghq.com/protocols": "tcp"}, nil),
			"in the route, hosts and paths must not be set with the protocols tcp", "Remove it, or change protocols.",
		},
		{
			ingress(map[string]string{"konghq.com/protocols": "wss"}, nil),
			`in the route, protocols ("wss") must be one of grpc, grpcs, http, https, tcp, tls, tls_passthrough, udp`,
			"Use http and https, which carry WebSockets too. Only Kong Enterprise has ws and wss.",
		},
		{
			plugin("cors", `{origins: "*"}`),
			"in the cors plugin, config.origins must be a list, not a string",
			"Write it as a list, even of one entry: [a].",
		},
		{
			plugin("request-transformer", `{add: {headers: [x-a: b]}}`),
			"in the request-transformer plugin, config.add.headers[0] must be a string, not an object",
			"Put it in quotes: YAML reads an unquoted a: b, or {a}, as an object.",
		},
		{
			plugin("rate-limiting", `{minute: "5"}`),
			"in the rate-limiting plugin, config.minute must be a number, not a string",
			"Write a number, and do not quote it.",
		},
		{
			plugin("acl", `{allow: [a], deny: [b]}`),
			"the acl plugin needs exactly one of config.allow, config.deny", "Set just one of them.",
		},
	} {
		var got []string
		for _, finding := range rejectionsOf(t, c.manifests, kong.TraditionalCompatible) {
			got = append(got, finding.Message, finding.Hint)
		}
		if diff := cmp.Diff([]string{c.message, c.hint}, got); diff != "" {
			t.Error(diff)
		}
	}
}
