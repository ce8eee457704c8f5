package nginx

import (
	"cmp"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	netv1 "k8s.io/api/networking/v1"
	"k8s.io/utils/ptr"

	"github.com/kicdump/kicdump/dump/verdict"
	"github.com/kicdump/kicdump/pipeline/object"
	"github.com/kicdump/kicdump/pipeline/router"
)

// A Location is one path of an Ingress, with what its annotations ask for. Its text may be secret.
type Location struct {
	Ingress object.Ref
	// IsDefault is set for the one that takes what no path of its host does.
	IsDefault bool
	Access    Access
	Limits    Limits
	// CORS is nil if it is off.
	CORS *CORS
	// ConfigDoubt says what is not known of the ConfigMap.
	ConfigDoubt string

	protocol   string
	path       string
	isExact    bool
	server     *server
	patterns   []*pattern
	backend    Backend
	unmodelled []string

	usesRegex                         bool
	rewriteTarget                     string
	rewriteFrom                       *pattern
	appRoot, upstreamHost             string
	redirectTo                        string
	redirectStatus, httpsStatus       int
	redirectsWithTLS, redirectsAlways bool
	keepsTrailingSlash, staysPlain    bool
	// isDenied is set where an annotation on access is invalid, so that nginx answers 503.
	isDenied bool
}

// A Backend is a port of a Service.
type Backend struct {
	Service object.Ref
	// Port is a number, unless it is a name that the input does not resolve.
	Port string
}

func (b Backend) String() string { return b.Service.Namespace + "/" + b.Service.Name + ":" + b.Port }

// Access is what a client must have.
type Access struct {
	Auth        []Auth
	Allow, Deny []netip.Prefix
	// IsEither is set if an allowed address needs no credentials.
	IsEither bool
}

// LimitsAddresses reports whether some are kept out.
func (a Access) LimitsAddresses() bool { return a.Allow != nil || a.Deny != nil }

// An Auth is a way to authenticate.
type Auth string

// The ways to authenticate, as a sentence has them.
const (
	Basic             Auth = "basic authentication"
	Digest            Auth = "digest authentication"
	External          Auth = "external authentication"
	ClientCertificate Auth = "a client certificate check"
)

// Limits has zero for what neither an annotation nor the ConfigMap sets.
type Limits struct {
	ConnectSeconds, ReadSeconds, SendSeconds int
	RequestBuffering, ResponseBuffering      *bool
	// BodyBytes points at 0 for no limit.
	BodyBytes         *int64
	HasCookieAffinity bool
	// HashBy is the key, in nginx's variables.
	HashBy               string
	PerSecond, PerMinute int
}

// CORS has nil or zero for a list or an age that no annotation sets.
type CORS struct {
	Origins, Methods, Headers, Exposed []string
	Credentials                        bool
	MaxAge                             int
}

func (c *Controller) newLocation(ingress *netv1.Ingress, path netv1.HTTPIngressPath) *Location {
	a := c.annotationsOf(ingress)
	l := &Location{
		Ingress: object.RefOf(ingress), protocol: strings.ToLower(cmp.Or(a.text("backend-protocol"), "http")),
		path: cmp.Or(path.Path, "/"), isExact: isExact(path),
		backend: c.backendOf(ingress, path.Backend), unmodelled: a.unmodelled(), ConfigDoubt: a.doubt,

		usesRegex: a.isTrue("use-regex"), rewriteTarget: a.text("rewrite-target"),
		upstreamHost:     a.text("upstream-vhost"),
		redirectsWithTLS: a.flag("ssl-redirect", true), redirectsAlways: a.isTrue("force-ssl-redirect"),
		httpsStatus:        cmp.Or(a.number("http-redirect-code"), 308),
		keepsTrailingSlash: a.isTrue("preserve-trailing-slash"),
	}
	l.rewriteFrom, l.staysPlain = &pattern{text: l.path}, a.exempts("no-tls-redirect-locations", l.path)
	if strings.HasPrefix(a.text("app-root"), "/") {
		l.appRoot = a.text("app-root")
	}
	l.readRedirect(a)
	l.readAccess(a)
	l.Limits = Limits{
		ConnectSeconds: a.number("proxy-connect-timeout"), ReadSeconds: a.number("proxy-read-timeout"),
		SendSeconds: a.number("proxy-send-timeout"), BodyBytes: a.size("proxy-body-size"),
		RequestBuffering: a.onOff("proxy-request-buffering"), ResponseBuffering: a.onOff("proxy-buffering"),
		HasCookieAffinity: a.text("affinity") == "cookie", HashBy: a.text("upstream-hash-by"),
		PerSecond: a.number("limit-rps"), PerMinute: a.number("limit-rpm"),
	}
	if a.isTrue("enable-cors") {
		l.CORS = &CORS{
			Origins: a.list("cors-allow-origin"), Methods: a.list("cors-allow-methods"),
			Headers: a.list("cors-allow-headers"), Exposed: a.list("cors-expose-headers"),
			Credentials: a.flag("cors-allow-credentials", true), MaxAge: a.number("cors-max-age"),
		}
	}
	return l
}

// isExact is false for ImplementationSpecific too, which the controller takes for Prefix.
func isExact(path netv1.HTTPIngressPath) bool {
	return ptr.Deref(path.PathType, "") == netv1.PathTypeExact
}

func (c *Controller) backendOf(ingress *netv1.Ingress, backend netv1.IngressBackend) Backend {
	if backend.Service == nil {
		return Backend{}
	}
	port := backend.Service.Port
	k8sService := object.Get[*corev1.Service](c.objects, ingress.Namespace, backend.Service.Name)
	if k8sService != nil {
		// The controller also takes a targetPort for the Service's port.
		wanted := cmp.Or(port.Name, strconv.Itoa(int(port.Number)))
		for _, own := range k8sService.Spec.Ports {
			if slices.Contains([]string{strconv.Itoa(int(own.Port)), own.TargetPort.String(), own.Name}, wanted) {
				port = netv1.ServiceBackendPort{Number: own.Port}
				break
			}
		}
	}
	service := object.Ref{Kind: "Service", Namespace: ingress.Namespace, Name: backend.Service.Name}
	return Backend{service, cmp.Or(port.Name, strconv.Itoa(int(port.Number)))}
}

func (l *Location) readRedirect(a annotations) {
	status := func(name string, fallback, highest int) int {
		if code := a.number(name); code >= 300 && code <= highest {
			return code
		}
		return fallback
	}
	if l.redirectTo = a.text("temporal-redirect"); l.redirectTo != "" {
		l.redirectStatus = status("temporal-redirect-code", 302, 307)
	} else {
		l.redirectTo, l.redirectStatus = a.text("permanent-redirect"), status("permanent-redirect-code", 301, 308)
	}
}

func (l *Location) readAccess(a annotations) {
	ranges := func(names ...string) (all []netip.Prefix) {
		for _, name := range names {
			for _, text := range a.list(name) {
				prefix, isValid := ParseRange(text)
				all, l.isDenied = append(all, prefix), l.isDenied || !isValid
			}
			if all != nil {
				break
			}
		}
		return all
	}
	l.Access = Access{
		Allow: ranges("allowlist-source-range", "whitelist-source-range"), Deny: ranges("denylist-source-range"),
		IsEither: a.text("satisfy") == "any",
	}
	if !l.Access.LimitsAddresses() { // nginx inherits rules only where it has none.
		for _, text := range a.list("block-cidrs") {
			if prefix, isValid := ParseRange(text); isValid {
				l.Access.Deny = append(l.Access.Deny, prefix)
			} else {
				l.unmodelled = append(l.unmodelled, "block-cidrs")
			}
		}
	}
	switch kind := a.text("auth-type"); {
	case a.exempts("no-auth-locations", l.path):
		return
	case kind == "digest":
		l.Access.Auth = append(l.Access.Auth, Digest)
	case a.isSet("auth-type"):
		l.Access.Auth = append(l.Access.Auth, Basic)
	}
	if a.isSet("auth-url") || a.isSet("global-auth-url") && a.flag("enable-global-auth", true) {
		l.Access.Auth = append(l.Access.Auth, External)
	}
}

// ParseRange reads a range, or an address as the range of itself.
func ParseRange(text string) (_ netip.Prefix, isValid bool) {
	if address, err := netip.ParseAddr(text); err == nil {
		return netip.PrefixFrom(address, address.BitLen()), true
	}
	prefix, err := netip.ParsePrefix(text)
	return prefix.Masked(), err == nil
}

func (l *Location) rewrites() bool { return l.rewriteTarget != "" && l.rewriteTarget != l.path }

// IsUnrouted reports whether the location has no backend but the controller's own, which answers 404.
func (l *Location) IsUnrouted() bool { return l.IsDefault && l.backend == Backend{} }

// Backend is that for the requests which no canary takes.
func (l *Location) Backend() Backend { return l.backend }

// RewriteTarget and RedirectTarget are as the annotations have them.
func (l *Location) RewriteTarget() string { return l.rewriteTarget }

func (l *Location) RedirectTarget() string { return l.redirectTo }

// IsGRPC reports whether the backend takes gRPC calls alone.
func (l *Location) IsGRPC() bool { return strings.HasPrefix(l.protocol, "grpc") }

// IsRegex reports whether nginx takes the path for a regular expression, in which case does not count.
func (l *Location) IsRegex() bool { return l.server.isRegex }

// Auth lists the ways in which a client must authenticate, those of the whole host too.
func (l *Location) Auth() []Auth {
	if l.server.asksForCertificate {
		return append(slices.Clip(l.Access.Auth), ClientCertificate)
	}
	return l.Access.Auth
}

// Unmodelled names the annotations that apply here, and whose effect is not known.
func (l *Location) Unmodelled() []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(l.unmodelled, l.server.unmodelled))))
}

// IsSnippet reports whether an annotation is nginx's own configuration, which may do anything.
func IsSnippet(annotation string) bool { return strings.HasSuffix(annotation, "-snippet") }

// ProtocolFor gives only words that the controller knows, since it takes any other for HTTP.
func (l *Location) ProtocolFor(request router.Request) string {
	switch l.protocol {
	case "auto_http":
		return request.Scheme
	case "https", "grpc", "grpcs", "fcgi":
		return l.protocol
	}
	return "http"
}

// TellAccess says who gets in, with no text of an annotation.
func (l *Location) TellAccess() string {
	var ways []string
	for _, auth := range l.Auth() {
		ways = append(ways, string(auth))
	}
	text := "whoever passes " + strings.Join(ways, " and ")
	if ways == nil {
		text = "anyone"
	}
	if count := len(l.Access.Allow); count > 0 {
		text += ", only from " + verdict.Count(count, "range")
	}
	if count := len(l.Access.Deny); count > 0 {
		text += ", not from " + verdict.Count(count, "range")
	}
	return text
}

// MayBeNamed reports whether the controller's log can have a name for the location's backend. Any can be "".
func (l *Location) MayBeNamed(upstream string) bool {
	return upstream == "" || strings.HasPrefix(upstream, l.backend.Service.Namespace+"-"+l.backend.Service.Name+"-")
}
