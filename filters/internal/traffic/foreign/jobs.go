package foreign

import (
	"cmp"
	"slices"
	"strings"

	"github.com/kicdump/kicdump/filters/internal/annotation"
	"github.com/kicdump/kicdump/filters/internal/build"
	"github.com/kicdump/kicdump/filters/internal/codes"
	"github.com/kicdump/kicdump/filters/internal/traffic"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/object"
)

// A job is something that other controllers take an annotation for.
type job struct {
	// names lists what follows the slash in those annotations. A final * stands for any ending.
	names string
	// moot lists the values that ask for what Kong does anyway, if they are others than false and off.
	moot string
	// lost says what does not happen, and instead how to get it from Kong.
	lost, instead string
	// isDone, if there is a way to tell, reports whether Kong has been told the same in its own way.
	isDone func(use) bool
	// code is set for a job that keeps strangers out.
	code *pipeline.Code
	// describesPods is set where an annotation on a Service holds whichever controller routes to it.
	describesPods bool
}

func (j job) has(key string) bool {
	name := key[strings.Index(key, "/")+1:]
	for pattern := range strings.FieldsSeq(j.names) {
		stem, isOpen := strings.CutSuffix(pattern, "*")
		if name == pattern || isOpen && strings.HasPrefix(name, stem) {
			return true
		}
	}
	return false
}

func (j job) isMoot(value string) bool {
	return traffic.IsOneOf(strings.ToLower(value), cmp.Or(j.moot, "false off"))
}

func (j job) isUndone(u use) bool { return !j.isDone(u) }

// by makes a test for any of some plugins on a route, or of some annotations on its object or on its Services.
func by(means ...string) func(use) bool {
	return func(u use) bool {
		isMeans := func(plugin *kong.Plugin) bool { return slices.Contains(means, plugin.Name) }
		return slices.ContainsFunc(u.Running(u.service, u.route), isMeans) || slices.ContainsFunc(means, u.isAnnotated)
	}
}

func (u use) isAnnotated(key string) bool {
	refs := []object.Ref{traffic.OwnerOf(u.route.Origin)}
	for _, backend := range u.service.Backends {
		refs = append(refs, backend.Target)
	}
	return slices.ContainsFunc(refs, func(ref object.Ref) bool {
		o := u.State.Find(ref)
		if o == nil {
			return false
		}
		value, isGiven := o.GetAnnotations()[key]
		return isGiven && (key != annotation.StripPath || strings.EqualFold(value, "true"))
	})
}

func (u use) mayAuthenticate() bool {
	return slices.ContainsFunc(u.Running(u.service, u.route), func(plugin *kong.Plugin) bool {
		return plugin.MayAuthenticate() || plugin.Authorizes() || plugin.IsOpaque()
	})
}

// jobs lists them. An annotation goes to the first that has its name.
func jobs() []job { return slices.Concat(accessJobs(), routingJobs(), backendJobs()) }

func accessJobs() []job {
	return []job{{
		names:   "auth-tls-* client-ca tls_downstream_client_ca_secret mutual-authentication",
		lost:    "clients are NOT asked for a certificate",
		instead: "Kong Enterprise has the plugin mtls-auth. Otherwise, verify clients in front of Kong.",
		isDone:  by("mtls-auth"),
		code:    codes.AuthForeign,
	}, {
		names: "auth-* global-auth-* basic-auth-* jwt-* oauth oauth-* oidc-* policy allowed_* " +
			"allow_any_authenticated_user traefik.frontend.auth.*",
		moot: "false off none",
		lost: "it is OPEN TO ANYONE",
		instead: "Name a plugin such as basic-auth, key-auth or jwt in konghq.com/plugins, " +
			"and give each client a KongConsumer. To ask another service, use Kong Enterprise's openid-connect, " +
			"or a plugin of your own.",
		isDone: use.mayAuthenticate,
		code:   codes.AuthForeign,
	}, {
		names: "whitelist* allowlist* allow-list denylist* deny-list blacklist* blocklist* ip_whitelist ip_allowlist " +
			"inbound-cidrs security-groups traefik.frontend.whiteList.*",
		lost: "it is OPEN TO ANY ADDRESS",
		instead: "Use the plugin ip-restriction. Behind a load balancer, Kong needs trusted_ips and real_ip_header " +
			"to see the client's address.",
		isDone: by("ip-restriction"),
		code:   codes.AuthForeign,
	}, {
		names:   "enable-modsecurity enable-owasp-core-rules modsecurity-* waf* app-protect-*",
		lost:    "no firewall looks at requests",
		instead: "Kong has no web application firewall; put one in front of it.",
	}, {
		names:   "router.middlewares skipper-filter plugin-config-name policies",
		lost:    "nothing that it references runs, which may include authentication",
		instead: "Give each a KongPlugin, and name those in konghq.com/plugins.",
		isDone:  by(annotation.Plugins),
	}, {
		names: "configuration-snippet server-snippet* location-snippet* stream-snippet config-backend " +
			"backend-config-snippet",
		lost:    "the snippet does not run",
		instead: "Use plugins: request-transformer and response-transformer for headers, pre-function for code.",
	}, {
		names:   "limit-rp* limit-connections limit-burst-multiplier limit-req-* rate-limit* global-rate-limit*",
		lost:    "requests are not limited",
		instead: "Use the plugin rate-limiting.",
		isDone:  by("rate-limiting", "rate-limiting-advanced"),
	}, {
		names: "proxy-body-size client-max-body-size",
		moot:  "0",
		lost:  "Kong accepts a body of any size by default",
		instead: "For a limit, use the plugin request-size-limiting. If the annotation only raised another " +
			"controller's limit, remove it.",
		isDone: by("request-size-limiting"),
	}}
}

func routingJobs() []job {
	return []job{{
		names: "rewrite-target* rewrites path-rewrite backend-path-prefix rule-type request-modifier prefix_rewrite " +
			"traefik.frontend.rule.type",
		lost: "the backend gets the path as it came",
		instead: `To drop the prefix that the rule matches, set konghq.com/strip-path: "true". ` +
			"For any other rewrite, use replace.uri of the plugin request-transformer.",
		isDone: by(annotation.StripPath, annotation.Rewrite, annotation.Path, "request-transformer",
			"request-transformer-advanced"),
	}, {
		names:   "use-regex path_regex",
		lost:    "paths are matched as plain text",
		instead: "Start each path that is a regular expression with /~, and give it pathType: ImplementationSpecific.",
		isDone:  use.hasNoBareRegex,
	}, {
		names: "ssl-redirect force-ssl-redirect redirect-to-https force-https http-to-https redirect-entry-point " +
			"actions.ssl-redirect router.entrypoints router.tls traefik.frontend.redirect.*",
		moot: "false off web http",
		lost: "plain HTTP is served too",
		instead: `Set konghq.com/protocols: https and konghq.com/https-redirect-status-code: "308". ` +
			"If TLS ends in front of Kong, that loops unless Kong's trusted_ips has the load balancer.",
		isDone: use.isSecure,
	}, {
		names:   "ingress.allow-http",
		moot:    "true",
		lost:    "plain HTTP is served too",
		instead: "Set konghq.com/protocols: https, unless TLS ends in front of Kong.",
		isDone:  use.isSecure,
	}, {
		names: "permanent-redirect* temporal-redirect* from-to-www-redirect app-root redirect-* request-redirect* " +
			"http-redirect*",
		lost:    "nothing is redirected",
		instead: "Give those requests a route of their own, with the plugin redirect or a RequestRedirect filter.",
		isDone:  by("redirect", "request-termination"),
	}, {
		names:   "ssl-passthrough tls-passthrough",
		moot:    "false off disabled",
		lost:    "Kong ends TLS itself",
		instead: "Use a TLSRoute, on a listener whose tls.mode is Passthrough.",
	}, {
		names:   "enable-cors cors-*",
		lost:    "Kong adds no CORS headers",
		instead: "Use the plugin cors.",
		isDone:  by("cors"),
	}, {
		names: "canary canary-* blue-green-* service-weights route-acl actions.* conditions.* skipper-predicate",
		lost:  "traffic is not split as it says",
		instead: "Use an HTTPRoute, with weights on its backendRefs or a match on headers. " +
			"An Ingress can match on a header with konghq.com/headers.NAME.",
	}, {
		names:   "server-alias hostname-extension",
		lost:    "the other hosts have no route",
		instead: "List them in konghq.com/host-aliases.",
		isDone:  by(annotation.HostAliases),
	}, {
		names:   "priority router.priority group.order",
		lost:    "Kong ranks routes by its own rules",
		instead: "kicdump route shows which wins. konghq.com/regex-priority ranks regular expressions.",
		isDone:  by(annotation.RegexPriority),
	}, {
		names: "custom-headers custom-request-headers custom-response-headers request-set-header response-set-header " +
			"proxy-set-headers proxy-hide-headers set_request_headers x-forwarded-prefix hsts*",
		lost:    "no header is changed",
		instead: "Use the plugins request-transformer and response-transformer.",
		isDone:  by("request-transformer", "response-transformer"),
	}, {
		names:   "default-backend custom-http-errors error-pages",
		lost:    "errors are passed on as they are",
		instead: "For requests that match nothing, add a rule with the path /. Kong Enterprise has exit-transformer.",
	}, {
		names:   "mirror-*",
		lost:    "no request is mirrored",
		instead: "No plugin that comes with Kong mirrors requests.",
	}, {
		names: "certificate-arn managed-certificates appgw-ssl-certificate pre-shared-cert scheme listen-ports " +
			"ingress.global-static-ip-name",
		lost: "Kong makes no load balancer for an Ingress, and does not use the cloud's certificates",
		instead: "Set up the load balancer on Kong's proxy Service. " +
			"For Kong to serve a certificate, put it in a Secret and name that in spec.tls.",
	}}
}

func backendJobs() []job {
	return []job{{
		names: "backend-protocol backend-protocol-version secure-backends grpc-backend ssl-services grpc-services " +
			"server-ssl server-proto protocol service.serversscheme upstream-protocol.* upstream-scheme " +
			"secure_upstream",
		moot: "false off http http1 h1",
		lost: "Kong speaks plain HTTP/1.1 to the backend",
		instead: "Annotate the Service with konghq.com/protocol: https, grpc or grpcs, whichever its pods speak. " +
			"That applies to all of its ports.",
		isDone:        func(u use) bool { return u.service.Protocol != "http" },
		describesPods: true,
	}, {
		names: "proxy-ssl-* server-ca server-crt secure-verify-ca-secret",
		lost:  "Kong neither verifies the backend nor shows it a certificate",
		instead: "Annotate the Service with konghq.com/tls-verify and konghq.com/ca-certificates-secrets, " +
			"or konghq.com/client-cert.",
		isDone: func(u use) bool { return u.service.TLSVerify != nil || u.service.ClientCertificate != "" },
	}, {
		names:   "upstream-vhost set-host backend-hostname host_rewrite",
		lost:    "the backend gets the client's Host header",
		instead: `Set konghq.com/host-header on the Service, and konghq.com/preserve-host: "false" on the Ingress.`,
		isDone:  by(annotation.HostHeader, "request-transformer"),
	}, {
		names: "proxy-read-timeout proxy-send-timeout proxy-connect-timeout timeout timeout-* response-timeout " +
			"request-timeout upstream-read-timeout upstream-send-timeout upstream-connect-timeout",
		lost: "Kong's timeouts of 60 seconds apply",
		instead: "Annotate the Service with konghq.com/read-timeout, write-timeout or connect-timeout. " +
			"They count in milliseconds, not seconds.",
		isDone: by(annotation.ReadTimeout, annotation.WriteTimeout, annotation.ConnectTimeout),
	}, {
		names:   "proxy-next-upstream* num-retries retry-on per-try-timeout upstream-retries",
		moot:    "false",
		lost:    "Kong retries a failed connection 5 times",
		instead: "Annotate the Service with konghq.com/retries.",
		isDone:  by(annotation.Retries),
	}, {
		names: "affinity* session-cookie-* upstream-hash-by* service.sticky.* sticky-cookie-services " +
			"cookie-persistence cookie-based-affinity load-balance lb-method balance balance-algorithm",
		moot:    "false off round_robin roundrobin",
		lost:    "each request goes to the next pod in turn",
		instead: "Name a KongUpstreamPolicy in the Service's konghq.com/upstream-policy. It can hash on a cookie.",
		isDone:  by(annotation.UpstreamPolicy, annotation.Override),
	}, {
		names:   "service-upstream service.nativelb use-cluster-ip",
		lost:    "Kong sends requests straight to the pods",
		instead: `Annotate the Service with ingress.kubernetes.io/service-upstream: "true".`,
		isDone:  by(annotation.ServiceUpstream),
	}, {
		names:   "proxy-buffering proxy-request-buffering",
		moot:    "true on",
		lost:    "Kong buffers bodies",
		instead: `Set konghq.com/response-buffering or konghq.com/request-buffering to "false".`,
		isDone:  by(annotation.ResponseBuffering, annotation.RequestBuffering),
	}}
}

func (u use) isSecure() bool {
	return traffic.IsHTTPSOnly(u.route) || slices.Equal(u.route.Protocols, []string{"grpcs"})
}

// hasNoBareRegex reports whether each path of a route's object that looks like a regular expression is marked as one.
func (u use) hasNoBareRegex() bool {
	paths := traffic.LiteralPaths(u.State.Find(traffic.OwnerOf(u.route.Origin)))
	return !slices.ContainsFunc(paths, func(path traffic.LiteralPath) bool { return build.IsRegexLike(path.Value) })
}
