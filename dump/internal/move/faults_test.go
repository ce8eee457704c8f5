package move_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/kicdump/kicdump/dump/internal/diff"
	"github.com/kicdump/kicdump/dump/internal/difftest"
	"github.com/kicdump/kicdump/pipeline/kong"
)

var plain = ingress("kong", "a", root)

func ofClass(class, manifests string) string {
	return strings.ReplaceAll(manifests, "ingressClassName: nginx", "ingressClassName: "+class)
}

func annotated(route, annotations string) string {
	return strings.Replace(route, "{name: a}", "{name: a, annotations: {"+annotations+"}}", 1)
}

func hashedOn(field string) string {
	return withService("konghq.com/upstream-policy: u") +
		kongs("KongUpstreamPolicy", "u", "spec: {algorithm: consistent-hashing, hashOn: {"+field+"}}")
}

func cors(fields string) string { return withPlugin("cors", "{credentials: true, "+fields+"}") }

// Each of these moves is made with a mistake that looks right.
func TestAMistakeHasItsHint(t *testing.T) {
	t.Parallel()
	const toOne = "backendRefs: [{name: one, port: 80}]"
	basic, admin := nginx("auth-type=basic"), ingress("nginx", "b", "a.test /admin Prefix two")
	byCookie := func(match string) string {
		return httpRoute("{" + toOne + "}, {matches: [{headers: [{name: Cookie, " + match + "}]}], " +
			"backendRefs: [{name: two, port: 80}]}")
	}
	rewrite := func(config string) string {
		return ingress("kong", "a", "a.test /~/(?i)api/(.*) ImplementationSpecific one", "plugins=p") +
			kongs("KongPlugin", "p", "plugin: request-transformer, config: "+config)
	}
	wildcard := nginx("enable-cors=true", "cors-allow-origin=https://*.c.test")
	matched := cors(`origins: ['https://[a-z0-9-]+\.c\.test']`)
	redirect := kongs("KongPlugin", "p", "plugin: redirect, config: {location: 'https://b.test/'}")
	secured := ingress("kong", "a", root, "tls") + certificate
	for name, c := range map[string]struct{ hint, was, broken, fixed string }{
		"a typo in the class": {"Check its class", basic, ofClass("knog", basic), withPlugin("basic-auth", "{}") + ada},
		"an Ingress left behind": {
			"Move all Ingresses", nginx() + admin, plain + admin, plain + ofClass("kong", admin),
		},
		"another Service": {"same Service", nginx(), ingress("kong", "a", "a.test / Prefix two"), plain},
		"fewer methods":   {"konghq.com/methods", nginx(), ingress("kong", "a", root, "methods=GET"), plain},
		"another certificate": {
			"same Secret", nginx("tls", "ssl-redirect=false") + certificate,
			strings.NewReplacer("secretName: tls", "secretName: other").Replace(secured), secured,
		},
		"Lua for authentication": {
			"basic-auth", basic, withPlugin("pre-function", "{access: [return]}"), withPlugin("basic-auth", "{}") + ada,
		},
		"any plugin for authentication": {
			"forward-auth", nginx("auth-url=https://b.test"), withPlugin("own", "{}"), withPlugin("forward-auth", "{}"),
		},
		"an answer":    {"take it off", nginx(), withPlugin("request-termination", "{}"), plain},
		"a rate limit": {"take it off", nginx(), withPlugin("rate-limiting", "{second: 5}"), plain},
		"a method":     {"take it off", nginx(), withPlugin("request-transformer", "{http_method: GET}"), plain},
		"a header":     {"take it off", nginx(), withPlugin("request-transformer", "{remove: {headers: [a]}}"), plain},
		"a small body": {
			"take the plugin off", nginx(),
			withPlugin("request-size-limiting", "{allowed_payload_size: 1, size_unit: kilobytes}"), plain,
		},
		"a verified backend": {"tls-verify", own(), withService(`konghq.com/tls-verify: "true"`), withService("")},
		"no weight": {
			"same paths", nginx(), httpRoute("{backendRefs: [{name: one, port: 80, weight: 0}]}"),
			httpRoute("{" + toOne + "}"),
		},
		"a redirect behind authentication": {
			"redirected anyone", nginx("permanent-redirect=https://b.test/"),
			ingress("kong", "a", root, "plugins=p,q") + redirect + kongs("KongPlugin", "q", "plugin: key-auth"),
			ingress("kong", "a", root, "plugins=p") + redirect,
		},
		"a short timeout": {"read-timeout", own(), withService(`konghq.com/read-timeout: "1000"`), withService("")},
		"another key": {
			"input: path", own("upstream-hash-by=$uri"), hashedOn("input: ip"), hashedOn("input: path"),
		},
		"another header to hash": {
			"header: NAME", own("upstream-hash-by=$http_x_id"), hashedOn("header: x-user"), hashedOn("header: X-Id"),
		},
		"a star in an origin":     {"[a-z0-9-]+", wildcard, cors("origins: ['https://*.c.test']"), matched},
		"a bare dot in an origin": {"[a-z0-9-]+", wildcard, cors("origins: ['https://.*.c.test']"), matched},
		"fewer methods for CORS":  {"DELETE", nginx("enable-cors=true"), cors("methods: [GET]"), cors("")},
		"fewer headers for CORS":  {"Authorization", nginx("enable-cors=true"), cors("headers: [a]"), cors("")},
		"no preflight": {
			"preflight_continue", nginx("enable-cors=true"), cors("preflight_continue: true"), cors(""),
		},
		"no max age": {
			"max_age: 600", nginx("enable-cors=true", "cors-max-age=600"), cors(""), cors("max_age: 600"),
		},
		"one cookie alone": {
			"(^|; *)NAME=always(;|$)",
			nginx() + ingress("nginx", "b", "a.test / Prefix two", "canary=true", "canary-by-cookie=beta"),
			byCookie("value: beta=always"), byCookie("type: RegularExpression, value: '(^|; *)beta=always(;|$)'"),
		},
		"a query in replace.uri": {
			"append.querystring",
			ingress("nginx", "a", "a.test /api/(.*) ImplementationSpecific one", "rewrite-target=/index.php?p=$1"),
			rewrite(`{replace: {uri: "/index.php?p=$(uri_captures[1])"}}`),
			rewrite(`{replace: {uri: /index.php}, append: {querystring: ["p:$(uri_captures[1])"]}}`),
		},
		"a prefix for a regular expression": {
			"type: RegularExpression", ingress("nginx", "a", "a.test /api Prefix one", "use-regex=true"),
			httpRoute("{matches: [{path: {value: /api}}], " + toOne + "}"),
			httpRoute("{matches: [{path: {type: RegularExpression, value: '/(?i)api'}}], " + toOne + "}"),
		},
		"an HTTPRoute that serves plain HTTP": {
			"On an HTTPRoute too", nginx("force-ssl-redirect=true"), httpRoute("{" + toOne + "}"),
			annotated(httpRoute("{"+toOne+"}"),
				`konghq.com/protocols: https, konghq.com/https-redirect-status-code: "308"`),
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			checkHint(t, c.hint, c.was, c.broken, c.fixed)
		})
	}
}

func TestLostAuthenticationIsNeverHidden(t *testing.T) {
	t.Parallel()
	admin := ingress("nginx", "b", "a.test /admin Prefix one", "auth-type=basic")
	catchAll, other := hostless("kong", "z", "/ Prefix one"), ingress("nginx", "c", "a.test /c Prefix one")
	for name, c := range map[string]struct{ was, is string }{
		"behind another backend": {admin, ingress("kong", "b", "a.test /admin Prefix two")},
		"with no host":           {catchAll + hostless("nginx", "b", "/admin Prefix one", "auth-type=basic"), catchAll},
		"on a host of both":      {plain + other + admin, plain + other + ofClass("kong", admin)},
		"in a class of any name": {ofClass("internal", admin), ofClass("kong", admin)},
		"by an annotation that only the ConfigMap has": {
			nginx("auth-type=basic", "no-auth-locations=/"), plain,
		},
		"from the ConfigMap of its class": {
			ofClass("nginx-internal", nginx()) + configMap("external-ingress-nginx-controller", "") +
				configMap("internal-ingress-nginx-controller", "global-auth-url: 'http://b.test'"),
			plain,
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			was, is := difftest.Surroundings+c.was, difftest.Surroundings+c.is
			d := difftest.Compare(t, was, is, kong.TraditionalCompatible)
			if !slices.ContainsFunc(d.Traffic, func(change diff.RequestChange) bool { return change.IsOpened }) {
				t.Errorf("nothing is opened: %+v", d.Traffic)
			}
		})
	}
}

// Each of these moves is faithful, as far as it is compared.
func TestWhatIsNotComparedIsNamed(t *testing.T) {
	t.Parallel()
	settings := func(data string) string { return nginx() + configMap("ingress-nginx-controller", data) }
	const onlyKongs = "only Kong has"
	for name, c := range map[string]struct{ was, is, named, unnamed string }{
		"no ConfigMap":    {nginx(), plain, "the baseline does not have", onlyKongs},
		"blocked clients": {settings("block-user-agents: a"), plain, "block-user-agents", "ConfigMap"},
		"an exempt path": {
			settings("global-auth-url: 'http://b.test', no-auth-locations: /"), plain, "", "credentials",
		},
		"two ConfigMaps": {
			settings("proxy-body-size: 8m") + configMap("nginx-configuration", ""), plain, "differ", "",
		},
		"a log":            {nginx(), withPlugin("file-log", "{path: /dev/stdout}"), "", onlyKongs},
		"a cache":          {nginx(), withPlugin("proxy-cache", "{strategy: memory}"), onlyKongs, ""},
		"Lua":              {nginx(), withPlugin("pre-function", "{access: [return]}"), onlyKongs, ""},
		"a longer timeout": {own(), withService(`konghq.com/read-timeout: "90000"`), "a read timeout of 60 s", "write"},
		"any address":      {nginx("whitelist-source-range=0.0.0.0/0,::/0"), plain, "", "IPv6"},
		"any IPv4 address": {nginx("whitelist-source-range=0.0.0.0/0"), plain, "IPv6", ""},
		"two keys to hash": {own("upstream-hash-by=$host$uri"), hashedOn("input: path"), "the key of", ""},
		"a header from a snippet": {
			nginx("configuration-snippet=proxy_set_header a b;"),
			withPlugin("request-transformer", "{add: {headers: ['a:b']}}"), onlyKongs, "",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			text := fmt.Sprint(checkClean(t, c.was, c.is).Comparison.NotCompared)
			if !strings.Contains(text, c.named) || c.unnamed != "" && strings.Contains(text, c.unnamed) {
				t.Errorf("want %q and not %q in %s", c.named, c.unnamed, text)
			}
		})
	}
}
