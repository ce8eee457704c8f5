package move_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/kicdump/kicdump/dump/internal/diff"
	"github.com/kicdump/kicdump/dump/internal/difftest"
	"github.com/kicdump/kicdump/dump/internal/jsontext"
	"github.com/kicdump/kicdump/pipeline/kong"
)

// ingress writes one of a rule that reads "HOST PATH TYPE SERVICE", with annotations that lack their prefix.
func ingress(class, name, rule string, annotations ...string) string {
	prefix := map[string]string{"nginx": "nginx.ingress.kubernetes.io/", "kong": "konghq.com/"}[class]
	words, tls := strings.Fields(rule), ""
	values := map[string]string{}
	for _, annotation := range annotations {
		if key, value, isAnnotation := strings.Cut(annotation, "="); isAnnotation {
			values[prefix+key] = value
		} else {
			tls = "{hosts: [" + words[0] + "], secretName: tls}"
		}
	}
	return fmt.Sprintf(`---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: %s, annotations: %s}
spec:
  ingressClassName: %s
  tls: [%s]
  rules: [{host: %q, http: {paths: [{path: %q, pathType: %s, backend: {service: {name: %s, port: {number: 80}}}}]}}]
`, name, jsontext.Compact(values), class, tls, words[0], words[1], words[2], words[3])
}

func kongs(kind, name, fields string) string {
	version := map[bool]string{false: "v1", true: "v1beta1"}[kind == "KongUpstreamPolicy"]
	return fmt.Sprintf("---\n{apiVersion: configuration.konghq.com/%s, kind: %s, %s, metadata: {name: %s, "+
		"annotations: {kubernetes.io/ingress.class: kong}}}\n", version, kind, fields, name)
}

// withPlugin is the Ingress of the rule root, with a plugin.
func withPlugin(plugin, config string) string { return withPluginAs("a", plugin, config) }

func withPluginAs(name, plugin, config string) string {
	return ingress("kong", name, root, "plugins=p") + kongs("KongPlugin", "p", "plugin: "+plugin+", config: "+config)
}

// hostless is like ingress, for a rule that has no host.
func hostless(class, name, rule string, annotations ...string) string {
	return strings.Replace(ingress(class, name, "none "+rule, annotations...), `host: "none", `, "", 1)
}

func withService(annotations string) string {
	return ingress("kong", "a", "a.test / Prefix own") + service(annotations)
}

func service(annotations string) string {
	return "---\n{apiVersion: v1, kind: Service, metadata: {name: own, annotations: {" + annotations +
		"}}, spec: {ports: [{port: 80}]}}\n"
}

func httpRoute(rules string) string {
	return "---\n{apiVersion: gateway.networking.k8s.io/v1, kind: HTTPRoute, metadata: {name: a}, " +
		"spec: {parentRefs: [{name: kong}], hostnames: [a.test], rules: [" + rules + "]}}\n"
}

const (
	root = "a.test / Prefix one"
	user = `---
{apiVersion: v1, kind: Secret, metadata: {name: ada, labels: {konghq.com/credential: basic-auth}},
 stringData: {username: ada, password: CANARY-password}}
`
	certificate = `---
{apiVersion: cert-manager.io/v1, kind: Certificate, metadata: {name: tls}, spec: {secretName: tls, dnsNames: [a.test]}}
`
)

var ada = user + kongs("KongConsumer", "ada", "username: ada, credentials: [ada]")

func nginx(annotations ...string) string { return ingress("nginx", "a", root, annotations...) }

// own is like nginx, for the Service that withService annotates.
func own(annotations ...string) string {
	return ingress("nginx", "a", "a.test / Prefix own", annotations...) + service("")
}

func configMap(name, data string) string {
	return "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: " + name + "}, data: {" + data + "}}\n"
}

// Each move is first made by changing the class alone, and then as its hint says.
func TestFollowingAHintMakesTheDiffClean(t *testing.T) {
	t.Parallel()
	redirect := func(rule, config string) string {
		return ingress("kong", "b", rule, "plugins=r") + kongs("KongPlugin", "r", "plugin: redirect, config: "+config)
	}
	for _, c := range []struct{ hint, was, fixed string }{
		{
			"request-transformer",
			nginx("rewrite-target=/CANARY-new"),
			withPlugin("request-transformer", "{replace: {uri: /CANARY-new}}"),
		},
		{
			"/~/(?i)name",
			ingress("nginx", "a", "a.test /shop(/|$)(.*) ImplementationSpecific one", "rewrite-target=/$2"),
			ingress("kong", "a", "a.test /~/(?i)shop(/|$)(.*) ImplementationSpecific one", "plugins=p") +
				kongs("KongPlugin", "p",
					`plugin: request-transformer, config: {replace: {uri: "/$(uri_captures[2])"}}`),
		},
		{
			"regex-priority",
			ingress("nginx", "a", "a.test /v[0-9] ImplementationSpecific one", "use-regex=true") +
				ingress("nginx", "b", "a.test /v1/admin Prefix two"),
			ingress("kong", "a", "a.test /~/(?i)v[0-9] ImplementationSpecific one") +
				ingress("kong", "b", "a.test /~/(?i)v1/admin ImplementationSpecific two", "regex-priority=1"),
		},
		{
			"pathType: Prefix",
			ingress("nginx", "a", "a.test /cart ImplementationSpecific one"),
			ingress("kong", "a", "a.test /cart Prefix one"),
		},
		{
			`https-redirect-status-code: "308"`,
			nginx("tls") + certificate,
			ingress("kong", "a", root, "tls", "protocols=https", "https-redirect-status-code=308") + certificate,
		},
		{
			"plugin redirect",
			nginx("permanent-redirect=https://b.test/CANARY-path"),
			withPlugin("redirect", "{location: 'https://b.test/CANARY-path'}"),
		},
		{
			"pathType: Exact",
			nginx("app-root=/home"),
			ingress("kong", "a", root) +
				redirect("a.test / Exact one", "{status_code: 302, location: 'https://a.test/home'}"),
		},
		{
			"keep_incoming_path",
			nginx("permanent-redirect=https://b.test$request_uri"),
			withPlugin("redirect", "{location: 'https://b.test', keep_incoming_path: true}"),
		},
		{
			"status_code: 308 and keep_incoming_path",
			nginx("from-to-www-redirect=true"),
			ingress("kong", "a", root) + redirect("www.a.test / Prefix one",
				"{status_code: 308, location: 'https://a.test', keep_incoming_path: true}"),
		},
		{"forward-auth", nginx("auth-url=https://auth.test"), withPlugin("forward-auth", "{}")},
		{
			"size_unit: bytes",
			nginx("proxy-body-size=512k"),
			withPlugin("request-size-limiting", "{allowed_payload_size: 524288, size_unit: bytes}"),
		},
		{
			"same ranges under allow",
			nginx() + configMap("nginx-ingress-controller", "whitelist-source-range: 10.0.0.0/8"),
			withPlugin("ip-restriction", "{allow: [10.0.0.0/8]}"),
		},
		{
			"and deny",
			nginx() + configMap("ingress-nginx-controller", "block-cidrs: 10.0.0.0/8"),
			withPlugin("ip-restriction", "{deny: [10.0.0.0/8]}"),
		},
		{
			"grpc,grpcs",
			own("backend-protocol=GRPC"),
			ingress("kong", "a", "a.test / Prefix own", "protocols=grpc,grpcs") + service("konghq.com/protocol: grpc"),
		},
		{
			"protocols: grpcs",
			own("backend-protocol=GRPC", "tls") + certificate,
			ingress("kong", "a", "a.test / Prefix own", "protocols=grpcs", "tls") + certificate +
				service("konghq.com/protocol: grpc"),
		},
		{
			"status_code: 404",
			ingress("nginx", "a", "a.test /a Prefix one") + hostless("nginx", "z", "/ Prefix two"),
			ingress("kong", "a", "a.test /a Prefix one") + hostless("kong", "z", "/ Prefix two") +
				withPluginAs("b", "request-termination", "{status_code: 404}"),
		},
		{"host-aliases", nginx("server-alias=b.test"), ingress("kong", "a", root, "host-aliases=b.test")},
		{"basic-auth", nginx("auth-type=basic", "auth-secret=users"), withPlugin("basic-auth", "{}") + ada},
		{"openid-connect", nginx("auth-url=https://auth.test/CANARY"), withPlugin("basic-auth", "{}") + ada},
		{
			"ip-restriction",
			nginx("whitelist-source-range=10.0.0.0/8, 10.9.9.9/32"),
			withPlugin("ip-restriction", "{allow: [10.9.9.9, 10.0.0.0/8]}"),
		},
		{
			"plugin cors",
			nginx("enable-cors=true", "cors-allow-origin=https://b.test, https://*.c.test"),
			withPlugin("cors", `{credentials: true, origins: ['https://b.test', 'https://[a-z0-9-]+\.c\.test']}`),
		},
		{"rate-limiting", nginx("limit-rps=5"), withPlugin("rate-limiting", "{second: 5, limit_by: ip}")},
		{
			"request-size-limiting",
			nginx("proxy-body-size=8m"),
			withPlugin("request-size-limiting", "{allowed_payload_size: 8}"),
		},
		{
			"request-buffering",
			nginx() + configMap("ingress-nginx-controller", "proxy-request-buffering: 'off'"),
			ingress("kong", "a", root, "request-buffering=false"),
		},
		{"response-buffering", nginx("proxy-buffering=off"), ingress("kong", "a", root, "response-buffering=false")},
		{"konghq.com/protocol: https", own("backend-protocol=HTTPS"), withService("konghq.com/protocol: https")},
		{"read-timeout", own("proxy-read-timeout=600"), withService(`konghq.com/read-timeout: "600000"`)},
		{
			"host-header",
			own("upstream-vhost=inner.test"),
			ingress("kong", "a", "a.test / Prefix own", "preserve-host=false") +
				service("konghq.com/host-header: inner.test"),
		},
		{
			"KongUpstreamPolicy",
			own("affinity=cookie"),
			withService("konghq.com/upstream-policy: u") +
				kongs("KongUpstreamPolicy", "u",
					"spec: {algorithm: consistent-hashing, hashOn: {cookie: c, cookiePath: /}}"),
		},
		{
			"weights",
			nginx() + ingress("nginx", "b", "a.test / Prefix two",
				"canary=true", "canary-weight=10", "canary-by-header=next", "canary-by-header-value=Yes"),
			httpRoute("{backendRefs: [{name: one, port: 80, weight: 9}, {name: two, port: 80, weight: 1}]}, " +
				"{matches: [{headers: [{name: next, value: 'Yes'}]}], backendRefs: [{name: two, port: 80}]}"),
		},
	} {
		t.Run(c.hint, func(t *testing.T) {
			t.Parallel()
			naive := strings.ReplaceAll(c.was, "ingressClassName: nginx", "ingressClassName: kong")
			checkHint(t, c.hint, c.was, naive, c.fixed)
		})
	}
}

// checkHint holds that a broken move has a hint, and that the move which follows it changes no outcome.
func checkHint(t *testing.T, hint, was, broken, fixed string) {
	t.Helper()
	d := difftest.Compare(t, difftest.Surroundings+was, difftest.Surroundings+broken, kong.TraditionalCompatible)
	hasHint := func(change diff.RequestChange) bool { return strings.Contains(fmt.Sprint(change.Hints), hint) }
	if text := jsontext.Compact(d.Traffic); !slices.ContainsFunc(d.Traffic, hasHint) {
		t.Errorf("no hint has that: %s", text)
	} else if strings.Contains(string(text), "CANARY") || strings.Contains(string(text), "acme-challenge") {
		t.Errorf("an annotation, or a path that neither side has, is shown: %s", text)
	}
	checkClean(t, was, fixed)
}

func checkClean(t *testing.T, was, is string) *diff.Diff {
	t.Helper()
	d := difftest.Compare(t, difftest.Surroundings+was, difftest.Surroundings+is, kong.TraditionalCompatible)
	for _, change := range d.Traffic {
		t.Errorf("%s\nwas %s\nis  %s\n%s", change.Request(), change.Was(), change.Is(), change.Hints)
	}
	if d.ChangesOutcome() {
		t.Errorf("--fail-on outcome would fail: %s", jsontext.Compact(d.Changes))
	}
	if d.Comparison.Requests == 0 || d.TrafficUnknown > 0 {
		t.Errorf("the move is not compared: %+v", d.Comparison)
	}
	return d
}
