package dump_test

import (
	"strings"

	"github.com/kicdump/kicdump/pipeline/kong"
)

const (
	nginx    = "nginx.ingress.kubernetes.io/"
	withKeys = "konghq.com/plugins: keys"
	withCORS = "konghq.com/plugins: cors"
)

func annotated(annotations string) string { return ingressOf("i", annotations, "a.test /x web") }

func annotationCases() (cases []trafficCase) {
	const foreign, retired, open = "annotation-foreign", "annotation-retired", "auth-foreign"
	for _, c := range []struct{ annotations, code, says string }{
		{nginx + "rewrite-target: /CANARY", foreign, "strip-path"},
		{nginx + "enable-cors: 'true', " + nginx + "cors-max-age: x", foreign, "and 1 more"},
		{nginx + "backend-protocol: HTTPS", foreign, "konghq.com/protocol:"},
		{nginx + "auth-url: https://CANARY.test", open, "OPEN TO ANYONE"},
		{"haproxy.org/allow-list: 192.0.2.0/24", open, "ip-restriction"},
		{"haproxy.router.openshift.io/timeout: 5m", foreign, "is for OpenShift"},
		{"alb.ingress.kubernetes.io/auth-type: oidc", open, "is for AWS"},
		{"traefik.ingress.kubernetes.io/router.middlewares: CANARY", foreign, "is for Traefik"},
		{"projectcontour.io/response-timeout: 5m", foreign, "milliseconds"},
		{"nginx.org/ssl-services: web", foreign, "is for NGINX"},
		{"k8s.apisix.apache.org/enable-cors: 'true'", foreign, "is for APISIX"},
		{"ingress.pomerium.io/policy: CANARY", open, "is for Pomerium"},
		{"zalando.org/skipper-filter: CANARY", foreign, "is for Skipper"},
		{"networking.gke.io/managed-certificates: a", foreign, "is for GKE"},
		{"kubernetes.io/ingress.allow-http: 'false'", foreign, "plain HTTP is served"},
		{"plugins.konghq.com: CANARY", retired, "konghq.com/plugins"},
		{"configuration.konghq.com: old", retired, "read-timeout"},
		{"configuration.konghq.com/protocols: https", retired, "konghq.com/protocols"},
		{"kong.com/strip-path: 'true'", retired, "konghq.com/strip-path"},
		{"konghq.com/protocol: https", "annotation-ignored", "goes on the Service"},
	} {
		want := list(c.code + " Ingress/i: " + c.says)
		cases = append(cases, trafficCase{c.annotations, list(annotated(c.annotations)), want, list(kong.Traditional)})
	}
	for _, annotations := range []string{
		nginx + "rewrite-target: /, konghq.com/strip-path: 'true'",
		nginx + "ssl-redirect: 'false'",
		nginx + "ssl-redirect: 'true', konghq.com/protocols: https",
		nginx + "backend-protocol: HTTP",
		nginx + "use-regex: 'true'",
		nginx + "proxy-body-size: '0'",
		nginx + "proxy-buffer-size: CANARY",
		nginx + "auth-type: basic, " + withKeys,
		"cert-manager.io/common-name: CANARY, kubernetes.io/tls-acme: 'true'",
		"ingress.kubernetes.io/force-ssl-redirect: 'true'",
	} {
		manifests := list(annotated(annotations), pluginOf("keys", "key-auth", ""))
		cases = append(cases, trafficCase{annotations, manifests, nil, list(kong.Traditional)})
	}
	return cases
}

func openCases() []trafficCase {
	keys, admin := pluginOf("keys", "key-auth", ""), ingressOf("admin", withKeys, "a.test /admin web")
	return []trafficCase{{
		name:      "disabled auth",
		manifests: list(annotated(withKeys), pluginOf("keys", "key-auth", "disabled: true")),
		want:      list("auth-idle Ingress/i: is disabled, so the route is OPEN"),
	}, {
		name: "disabled auth beside another",
		manifests: list(annotated("konghq.com/plugins: 'keys,jwt'"), pluginOf("keys", "key-auth", "disabled: true"),
			pluginOf("jwt", "jwt", "")),
	}, {
		name:      "disabled global auth",
		manifests: list(annotated(""), globalPluginOf("keys", "key-auth", "disabled: true")),
		want:      list("auth-idle KongClusterPlugin/keys: is disabled"),
	}, {
		name: "a guard for streams",
		manifests: list(annotated(withKeys),
			pluginOf("keys", "ip-restriction", "protocols: [tcp]\nconfig: {allow: [192.0.2.1]}")),
		want: list("auth-idle Ingress/i: is only for tcp"),
	}, {
		name: "auth on a stream",
		manifests: list(keys, manifest("configuration.konghq.com/v1beta1", "TCPIngress", "db",
			withKeys+", kubernetes.io/ingress.class: kong",
			"spec: {rules: [{port: 9100, backend: {serviceName: web, servicePort: 80}}]}")),
		want: list("auth-idle TCPIngress/db: only ip-restriction can guard"),
	}, {
		name:      "auth for https alone",
		manifests: list(annotated(withKeys), pluginOf("keys", "key-auth", "protocols: [https]")),
		want:      list("plugin-scope KongPlugin/keys: runs it there all the same"),
	}, {
		name:      "an open path under an authenticated one",
		manifests: list(keys, admin, ingressOf("i", "", "a.test /admin/export api")),
		want:      list("auth-bypassed Ingress/i: GET http://a.test/admin/export"),
	}, {
		name: "an open path under an authenticated one for any host",
		manifests: list(keys, ingressOf("admin", withKeys, " /admin web"),
			ingressOf("i", "", "a.test /admin/export api")),
		want: list("auth-bypassed Ingress/i: under Ingress default/admin"),
	}, {
		name: "an open path behind a global deny list",
		manifests: list(keys, admin, ingressOf("i", "", "a.test /admin/export api"),
			globalPluginOf("ip", "ip-restriction", "config: {deny: [203.0.113.9]}")),
		want: list("auth-bypassed Ingress/i: GET http://a.test/admin/export"),
	}, {
		name: "an open path behind a global allow list",
		manifests: list(keys, admin, ingressOf("i", "", "a.test /admin/export api"),
			globalPluginOf("ip", "ip-restriction", "config: {allow: [192.0.2.0/24]}")),
		want: list("auth-bypassed Ingress/i: GET http://a.test/admin/export"),
	}, {
		name: "an open path with its own deny list",
		manifests: list(keys, admin, ingressOf("i", "konghq.com/plugins: ip", "a.test /admin/export api"),
			pluginOf("ip", "ip-restriction", "config: {deny: [203.0.113.9]}")),
		want: list("auth-bypassed Ingress/i: GET http://a.test/admin/export"),
	}, {
		name: "a path with its own allow list",
		manifests: list(keys, admin, ingressOf("i", "konghq.com/plugins: ip", "a.test /admin/export api"),
			pluginOf("ip", "ip-restriction", "config: {allow: [192.0.2.0/24]}")),
	}, {
		name: "an open path under optional auth",
		manifests: list(admin, ingressOf("i", "", "a.test /admin/export api"),
			pluginOf("keys", "key-auth", "config: {anonymous: guest}"),
			manifest("configuration.konghq.com/v1", "KongConsumer", "guest", "kubernetes.io/ingress.class: kong",
				"username: guest")),
	}, {
		name: "an open path under optional auth with an acl",
		manifests: list(ingressOf("admin", "konghq.com/plugins: 'acl,keys'", "a.test /admin web"),
			ingressOf("i", "", "a.test /admin/export api"), pluginOf("acl", "acl", "config: {allow: [staff]}"),
			pluginOf("keys", "key-auth", "config: {anonymous: guest}"),
			manifest("configuration.konghq.com/v1", "KongConsumer", "guest", "kubernetes.io/ingress.class: kong",
				"username: guest")),
		want: list("auth-bypassed Ingress/i: which has key-auth"),
	}, {
		name: "one open call",
		manifests: list(keys, admin,
			strings.Replace(ingressOf("i", "konghq.com/methods: POST", "a.test /admin web"), "Prefix", "Exact", 1)),
	}, {
		name:      "an open twin behind a header",
		manifests: list(keys, admin, ingressOf("i", "konghq.com/headers.x-beta: CANARY", "a.test /admin api")),
		want:      list("auth-bypassed Ingress/i: with the headers"),
	}, {
		name: "paths that are open on purpose",
		manifests: list(keys, admin, ingressOf("probe", "", "a.test /admin/healthz web"),
			ingressOf("other", "", "b.test /admin/export api", "a.test / api"),
			ingressOf("preflight", "konghq.com/methods: OPTIONS", "a.test /admin/export web")),
	}}
}

func rivalCases() []trafficCase {
	byFields := list(kong.Traditional, kong.TraditionalCompatible)
	broad := ingressOf("broad", "", "a.test /~/[a-z]+/.* api")
	return []trafficCase{{
		name:      "a regex over a prefix",
		manifests: list(broad, ingressOf("narrow", "", "a.test /ledger web")),
		want:      list("route-overtaken Ingress/narrow: GET http://a.test/ledger/ goes to Ingress default/broad"),
	}, {
		name: "a regex ranked over a regex",
		manifests: list(broad,
			ingressOf("narrow", "konghq.com/regex-priority: '10'", "a.test /~/ledger(/.*)?$ web")),
		routers: byFields,
	}, {
		name:      "a regex over a prefix, to one backend",
		manifests: list(broad, ingressOf("narrow", "", "a.test /ledger api")),
	}, {
		name:      "a regex over a prefix, to one backend without its auth",
		manifests: list(broad, ingressOf("narrow", withKeys, "a.test /ledger api"), pluginOf("keys", "key-auth", "")),
		want:      list("route-overtaken Ingress/narrow: /ledger/"),
	}, {
		name: "methods over a longer path",
		manifests: list(ingressOf("broad", "konghq.com/methods: GET", "a.test / api"),
			ingressOf("narrow", "", "a.test /ledger web")),
		want:    list("route-overtaken Ingress/narrow: more kinds of thing"),
		routers: list(kong.Traditional, kong.Expressions),
	}, {
		name: "an Ingress for any host over an HTTPRoute",
		manifests: list(ingressOf("broad", "", " / api"),
			httpRouteOf("r", "", "{matches: [{path: {value: /x}}], backendRefs: [{name: web, port: 80}]}")),
		want:    list("route-overtaken HTTPRoute/r: ranks any Ingress above"),
		routers: list(kong.Expressions),
	}, {
		name: "a tie",
		manifests: list(ingressOf("a", "", "a.test /~/v3/[a-z]+$ api"),
			ingressOf("b", "", "a.test /~/v3/[^/]+$ web")),
		want:    list("route-tie Ingress/a: IDs decide"),
		routers: byFields,
	}, {
		name: "routes that nest",
		manifests: list(ingressOf("a", "", "a.test / web", "a.test /api api", "*.test / api", " / api"),
			ingressOf("b", "", "a.test /api/v2 web", "a.test /~/api/users/[0-9]+$ web"),
			ingressOf("c", "konghq.com/methods: POST", "b.test /api api"), ingressOf("d", "", "b.test /api web")),
	}, {
		name:      "a parameter",
		manifests: list(ingressOf("i", "", "a.test /users/{id} web")),
		want:      list("path-parameter Ingress/i: {id}"),
	}, {
		name:      "a path of nginx",
		manifests: list(ingressOf("i", "", "a.test /api(/|$)(.*) web")),
		want:      list("path-literal Ingress/i: Write /api with pathType: Prefix"),
		routers:   list(kong.Expressions),
	}, {
		name:      "a regex that is not marked",
		manifests: list(ingressOf("i", "", "a.test /v(1+)/.*/x web")),
		want:      list("path-literal Ingress/i: write /~/v(1+)/.*/x with"),
	}, {
		name:      "a broken regex that is not marked",
		manifests: list(ingressOf("i", "", "a.test /v(1/.*/x web")),
		want:      list("path-literal Ingress/i: could make Kong refuse"),
	}}
}

func backendCases() (cases []trafficCase) {
	const https, grpc = "konghq.com/protocol: https", "konghq.com/protocol: grpc"
	for _, c := range []struct{ annotations, port, want string }{
		{"", "port: 443", "protocol: https"},
		{"", "port: 443, name: web, targetPort: 9000, appProtocol: https", "appProtocol"},
		{"", "port: 443, name: grpc, targetPort: 50051, appProtocol: kubernetes.io/h2c", "protocol: grpc."},
		{https, "port: 443, targetPort: 80", "protocol: http."},
		{https, "port: 443, name: http, targetPort: 9200", ""},
		{"", "port: 443, name: https, targetPort: 8080", ""},
		{"", "port: 443, name: https, appProtocol: http", ""},
		{grpc, "port: 443, name: grpc", ""},
	} {
		manifests := list(serviceOf("s", c.annotations, "{"+c.port+"}"), ingressOf("i", "", "a.test / s:443"))
		cases = append(cases, trafficCase{name: c.annotations + " " + c.port, manifests: manifests})
		if c.want != "" {
			cases[len(cases)-1].want = list("backend-protocol Service/s: " + c.want)
		}
	}
	external := func(name string) string {
		return manifest("v1", "Service", "s", "",
			"spec: {type: ExternalName, ports: [{port: 80}], externalName: "+name+"}")
	}
	return append(cases, []trafficCase{{
		name:      "an external name",
		manifests: list(external("api.example.com"), ingressOf("i", "", "a.test / s")),
		want:      list("host-preserved Ingress/i: api.example.com"),
	}, {
		name: "an external name that gets its own Host",
		manifests: list(external("api.example.com"), ingressOf("i", "konghq.com/preserve-host: 'false'", "a.test / s"),
			ingressOf("j", "konghq.com/plugins: host", "b.test / s"),
			pluginOf("host", "request-transformer", "config: {replace: {headers: ['Host:api.example.com']}}")),
	}, {
		name:      "an external name in the cluster",
		manifests: list(external("web.other.svc.cluster.local"), ingressOf("i", "", "a.test / s")),
	}, {
		name: "a host header that is not sent",
		manifests: list(serviceOf("s", "konghq.com/host-header: b.test", "{port: 80}"),
			ingressOf("i", "", "a.test / s")),
		want: list("host-preserved Ingress/i: konghq.com/host-header"),
	}, {
		name: "a split rule",
		manifests: list(httpRouteOf("r", "",
			"{matches: [{path: {value: /x/*}}]}, {backendRefs: [{name: web, port: 80}]}")),
		want: list("backend-absent HTTPRoute/r: no backendRefs",
			"path-literal HTTPRoute/r: First give the rule a backend"),
	}, {
		name:      "no weight",
		manifests: list(httpRouteOf("r", "", "{backendRefs: [{name: web, port: 80, weight: 0}]}")),
		want:      list("backend-absent HTTPRoute/r: weight 0"),
	}, {
		name: "a redirect needs no backend",
		manifests: list(httpRouteOf("r", "",
			"{filters: [{type: RequestRedirect, requestRedirect: {hostname: b.test}}]}")),
	}}...)
}

func pluginCases() []trafficCase {
	cors := pluginOf("cors", "cors", "")
	transformer := func(config string) []string {
		return list(annotated("konghq.com/plugins: t"), pluginOf("t", "request-transformer", "config: "+config))
	}
	return []trafficCase{{
		name:      "cors without OPTIONS",
		manifests: list(cors, annotated(withCORS+", konghq.com/methods: POST")),
		want:      list("cors-preflight Ingress/i: OPTIONS http://a.test/x"),
	}, {
		name: "cors with a route for OPTIONS",
		manifests: list(cors, annotated(withCORS+", konghq.com/methods: POST"),
			ingressOf("j", withCORS+", konghq.com/methods: OPTIONS", "a.test /x web")),
	}, {
		name:      "cors behind a header",
		manifests: list(cors, annotated(withCORS+", konghq.com/headers.x-tenant: CANARY")),
		want:      list("cors-preflight Ingress/i: matches on a header"),
	}, {
		name: "a preflight that meets auth",
		manifests: list(annotated("konghq.com/plugins: 'cors,keys'"), pluginOf("keys", "key-auth", ""),
			pluginOf("cors", "cors", "config: {preflight_continue: true}")),
		want: list("cors-preflight KongPlugin/cors: 401"),
	}, {
		name:      "global and named",
		manifests: list(annotated(withKeys), globalPluginOf("keys", "key-auth", "")),
		want:      list("plugin-scope KongClusterPlugin/keys: labelled global"),
	}, {
		name: "a global KongPlugin",
		manifests: list(annotated(""),
			strings.Replace(globalPluginOf("keys", "key-auth", ""), "KongClusterPlugin", "KongPlugin", 1)),
		want: list("plugin-scope KongPlugin/keys: does nothing on a KongPlugin"),
	}, {
		name:      "consumerRef",
		manifests: list(annotated(withCORS), pluginOf("cors", "cors", "consumerRef: kiosk")),
		want:      list("plugin-scope KongPlugin/cors: consumerRef"),
	}, {
		name: "an exemption",
		manifests: list(annotated(withKeys), globalPluginOf("all", "key-auth", ""),
			pluginOf("keys", "key-auth", "disabled: true")),
		want: list("plugin-scope KongPlugin/keys: exempts nothing"),
	}, {
		name:      "an acl alone",
		manifests: list(annotated(withKeys), pluginOf("keys", "acl", "config: {allow: [staff]}")),
		want:      list("acl-without-auth Ingress/i: 401"),
	}, {
		name: "an acl before a Service that is not there",
		manifests: list(ingressOf("i", withKeys, "a.test / gone"),
			pluginOf("keys", "acl", "config: {allow: [staff]}")),
		want: list("service-missing Ingress/i: does not exist"),
	}, {
		name:      "a template with a common mistake",
		manifests: transformer(`{add: {headers: ["X-Who:CANARY $(token.claims.sub)"]}}`),
		want:      list("template-name KongPlugin/t: reads token, which its sandbox does not have, so requests fail"),
	}, {
		name:      "a secret that reads as a template",
		manifests: transformer(`{replace: {uri: "/a$(CANARY)"}}`),
		want:      list("template-name KongPlugin/t: reads a name, which its sandbox does not have, so it finds no"),
	}, {
		name: "a template with locals",
		manifests: transformer(`{add: {headers: ["X-Who:$((function() local CANARY = headers.a ` +
			`if type(CANARY) == 'string' then return CANARY:sub(1) end end)())"]}}`),
	}}
}

func tlsCases() []trafficCase {
	secured := func(hosts string) string {
		return ingressOf("i", "", "pay.a.test / web") + "  tls: [{secretName: tls, hosts: [" + hosts + "]}]"
	}
	stream := func(port, tls string) string {
		return manifest("configuration.konghq.com/v1beta1", "TCPIngress", "db", "kubernetes.io/ingress.class: kong",
			"spec: {rules: [{host: db.test, port: "+port+", backend: {serviceName: web, servicePort: 80}}], "+
				"tls: ["+tls+"]}")
	}
	proxy := func(target string) string {
		return manifest("v1", "Service", "proxy", "",
			"spec: {type: LoadBalancer, ports: [{port: 443, targetPort: "+target+"}]}")
	}
	return []trafficCase{{
		name:      "hosts that do not agree",
		manifests: list(secured("payments.a.test"), certificateOf("tls", "pay.a.test")),
		want: list("certificate-mismatch Ingress/i: default certificate",
			"certificate-mismatch Ingress/i: which is for pay.a.test"),
	}, {
		name:      "a wildcard certificate",
		manifests: list(secured("'*.a.test'"), certificateOf("tls", "*.a.test")),
	}, {
		name:      "a wildcard is one level deep",
		manifests: list(secured("pay.a.test"), certificateOf("tls", "*.test")),
		want:      list("certificate-mismatch Ingress/i: which is for *.test"),
	}, {
		name:      "a variable among the hosts",
		manifests: list(secured("'${HOST}'"), certificateOf("tls", "pay.a.test")),
		want:      list("variable-unset Ingress/i: HOST"),
	}, {
		name: "a listener's certificate",
		manifests: list(certificateOf("tls", "b.test"),
			manifest("gateway.networking.k8s.io/v1", "Gateway", "secure", "", "spec: {gatewayClassName: kong, "+
				"listeners: [{name: https, port: 443, protocol: HTTPS, tls: {certificateRefs: [{name: tls}]}}]}"),
			strings.Replace(httpRouteOf("r", "", "{backendRefs: [{name: web, port: 80}]}"), "edge", "secure", 1)),
		want: list("certificate-mismatch HTTPRoute/r: a.test gets"),
	}, {
		name:      "a host on plain TCP",
		manifests: list(stream("9100", "")),
		want:      list("sni-without-tls TCPIngress/db: SNI"),
	}, {
		name:      "a host with TLS",
		manifests: list(stream("9100", "{hosts: [db.test], secretName: tls}"), certificateOf("tls", "db.test")),
	}, {
		name:      "TLS that ends in front",
		manifests: list(proxy("8000"), annotated("konghq.com/protocols: https")),
		want:      list("tls-offloaded Service/proxy: redirect for ever"),
	}, {
		name:      "TLS that ends in Kong",
		manifests: list(proxy("8443"), annotated("konghq.com/protocols: https")),
	}}
}
