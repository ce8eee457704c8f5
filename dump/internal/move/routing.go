package move

import (
	"fmt"
	"net/url"
	"strings"

	"github.com/kicdump/kicdump/dump/internal/follow"
	"github.com/kicdump/kicdump/dump/internal/nginx"
	"github.com/kicdump/kicdump/pipeline/object"
	"github.com/kicdump/kicdump/pipeline/router"
)

const (
	regexHint = "On this host, ingress-nginx took each path for a regular expression in which case does not count. " +
		"Write /name as /~/(?i)name, with pathType: ImplementationSpecific, and give longer paths a higher " +
		"konghq.com/regex-priority."
	prefixHint = "Give Kong the same paths. ingress-nginx took ImplementationSpecific for pathType: Prefix."
	httpsHint  = "Set konghq.com/protocols: https and konghq.com/https-redirect-status-code: \"%d\". " +
		"On an HTTPRoute, use a RequestRedirect filter on the http listener."
	plainHint  = "ingress-nginx served plain HTTP here too; remove konghq.com/protocols, or list http in it."
	canaryHint = "Use an HTTPRoute: weights on its backendRefs for canary-weight, and a rule with a match on headers " +
		"for canary-by-header or canary-by-cookie."
)

// statusHints say how Kong gives the answer that ingress-nginx gave by itself.
var statusHints = map[nginx.Cause]string{
	nginx.WWWRedirect: "Give this host an Ingress of its own, with the plugin redirect and keep_incoming_path: true.",
	nginx.AppRoot:     "Give the path / a rule of pathType: Exact in an Ingress of its own, with the plugin redirect.",
	nginx.SlashRedirect: "Give the path without its slash a rule of pathType: Exact in an Ingress of its own, " +
		"with the plugin redirect.",
	nginx.TooLarge:     "Use the plugin request-size-limiting.",
	nginx.Denied:       "Use the plugin ip-restriction, with valid ranges.",
	nginx.Redirect:     "Use the plugin redirect, with the same status_code and location.",
	nginx.EmptyRewrite: "Have the rewrite start with a slash.",
}

// compareStatus is for a request that at least one side answers by itself.
func (m *Move) compareStatus(c *Verdict, r tried) {
	after := r.after
	// ingress-nginx drops the last slash in its own redirects, and redirects even what it has no backend for.
	isSameLocation := func(location string) bool {
		return c.RedirectTo == location ||
			c.Cause != nginx.Redirect && c.RedirectTo == strings.TrimSuffix(location, "/")
	}
	isMissing := c.Location.IsUnrouted() && (c.Cause == nginx.HTTPSRedirect || c.Cause == nginx.NoPath)
	switch hint, isOwn := statusHints[c.Cause]; {
	case c.Status == after.Status && isSameLocation(after.Location), isMissing && after.Status == 404:
		if after.Route != nil {
			m.compareCertificate(c, r.request)
		}
	case c.Status == after.Status && c.Cause != nginx.Redirect &&
		isSameLocation(strings.Replace(after.Location, "https:", "http:", 1)):
		c.skip("redirects that Kong sends to https, and ingress-nginx to the request's scheme", c.Location.Ingress)
	case isOwn:
		c.differsIn("status", hint)
	case after.Route == nil && c.Server != "" && !m.kongsHosts[c.Server]:
		c.differsIn("status", "Give Kong a rule for this host, or list it in konghq.com/host-aliases.")
	case after.Route == nil || isMissing:
		c.differsIn("status", pathsHint(c))
	case c.Cause == nginx.HTTPSRedirect:
		c.differsIn("status", fmt.Sprintf(httpsHint, c.Status))
	case r.request.Scheme == "http" && m.after.Facts(after.Route).PlainStatus != 0:
		c.differsIn("status", plainHint)
	default:
		c.differsIn("status", pathsHint(c))
	}
}

func pathsHint(c *Verdict) string {
	if c.Location.IsRegex() {
		return regexHint
	}
	if c.Location.IsDefault && !c.Location.IsUnrouted() {
		return "Give this host a rule with the path /, for the Ingress's defaultBackend."
	}
	return prefixHint
}

// compareProxying is for a request that both sides pass on.
func (m *Move) compareProxying(c *Verdict, r tried) {
	route := r.after.Route
	facts := m.after.Facts(route)
	switch {
	case backendsOf(c.Answer) == follow.BackendOf(route.Service, facts.Backend):
	case c.IsOtherCase:
		c.skip("a canary's header in another case, which only Kong matches", c.Canary)
		return
	case c.Canary != (object.Ref{}):
		c.differsIn("backend", canaryHint)
		return
	default: // It has another route, whose other differences are beside the point.
		c.differsIn("backend", pathsHint(c))
		return
	}
	if protocol := protocolOf(c.Answer, r.request); protocol != facts.Backend.Protocol {
		c.differsIn("backend", "Annotate the Service with konghq.com/protocol: "+protocol+".")
	}
	if c.Host != r.after.Host {
		c.differsIn("backend", `For upstream-vhost, annotate the Service with konghq.com/host-header, and the route `+
			`with konghq.com/preserve-host: "false". Without it, leave both out.`)
	}
	switch {
	case unescaped(c.Path) == unescaped(r.after.Path):
	case c.IsRewritten:
		c.differsIn("path", "Use the plugin request-transformer, with the rewrite-target as its replace.uri, "+
			"and $(uri_captures[1]) for $1.")
	default:
		c.differsIn("path", "ingress-nginx passed the path on as it came; remove konghq.com/strip-path or the rewrite.")
	}
	m.compareAccess(c, route)
	m.compareLimits(c, route)
	m.compareCertificate(c, r.request)
}

func unescaped(path string) string {
	if decoded, err := url.PathUnescape(path); err == nil {
		return decoded
	}
	return path
}

func backendsOf(answer nginx.Answer) string {
	var shares []follow.Share
	for _, share := range answer.Backends {
		name := share.Service.Namespace + "/" + share.Service.Name + ":" + share.Port
		shares = append(shares, follow.Share{Backend: name, Weight: share.Weight})
	}
	return follow.TellShares(shares)
}

// protocolOf gives only words that the controller knows, since it takes any other for HTTP.
func protocolOf(answer nginx.Answer, request router.Request) string {
	switch protocol := answer.Location.Protocol; protocol {
	case "auto_http":
		return request.Scheme
	case "https", "grpc", "grpcs", "fcgi":
		return protocol
	}
	return "http"
}

func (m *Move) compareCertificate(c *Verdict, request router.Request) {
	if request.Scheme != "https" || c.Certificate == (object.Ref{}) {
		return
	}
	if follow.CertificateOf(m.after, request.Host) == follow.DefaultCertificate {
		c.differsIn("certificate", certificateHint)
	}
}

const certificateHint = "List the host and its Secret under spec.tls, or in the certificateRefs of an HTTPS listener."
