package move

import (
	"net/url"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/kicdump/kicdump/dump/internal/follow"
	"github.com/kicdump/kicdump/dump/internal/nginx"
	"github.com/kicdump/kicdump/pipeline/object"
)

// compareStatus is for a request that at least one side answers by itself.
func (m *Move) compareStatus(c *Verdict) {
	after := c.after
	// ingress-nginx drops the last slash in its own redirects, and redirects even what it has no backend for.
	isSameLocation := func(location string) bool {
		return c.RedirectTo == location ||
			c.Cause != nginx.Redirect && c.RedirectTo == strings.TrimSuffix(location, "/")
	}
	isMissing := c.Location.IsUnrouted() && (c.Cause == nginx.HTTPSRedirect || c.Cause == nginx.NoPath)
	switch {
	case c.Status == after.Status && isSameLocation(after.Location), isMissing && after.Status == 404:
		if after.Route != nil {
			m.compareCertificate(c)
			m.compareRedirected(c)
		}
	case c.Location.IsGRPC() && c.Cause == nginx.HTTPSRedirect && after.Status != 0:
		// A gRPC client follows no redirect, so a call without TLS fails on both sides.
	case c.Status == after.Status && c.Cause != nginx.Redirect &&
		isSameLocation(strings.Replace(after.Location, "https:", "http:", 1)):
		c.skip("redirects that Kong sends to https, and ingress-nginx to the request's scheme", c.Location.Ingress)
	default:
		c.differsIn("status", m.statusHint(c))
	}
}

// compareRedirected is for a redirect that ingress-nginx gave to anyone, and that a plugin gives to whoever gets in.
func (m *Move) compareRedirected(c *Verdict) {
	access := m.after.Facts(c.after.Route).Access
	switch isOpen := access.Open && len(access.From)+len(access.NotFrom) == 0; {
	case isOpen || c.after.AnsweredBy == "" || c.RedirectTo == "":
	case c.Location.Auth() != nil || c.Location.Access.Allow != nil || c.Location.Access.Deny != nil:
		c.skip("who gets a redirect, since Kong checks access first and ingress-nginx does not", c.Location.Ingress)
	default:
		c.differsIn("access", "ingress-nginx redirected anyone; take the plugins that check access off this route.")
	}
}

// compareProxying is for a request that both sides pass on.
func (m *Move) compareProxying(c *Verdict) {
	route := c.after.Route
	switch was := follow.NginxBackend(c.Answer); {
	case was == follow.BackendOf(route.Service, m.after.Facts(route).Backend):
		m.compareForwarding(c)
		m.compareAccess(c)
		m.comparePlugins(c)
		m.compareLimits(c)
		m.compareCORS(c)
		m.compareCertificate(c)
		return
	case c.IsOtherCase:
		c.skip("a canary's header in another case, which only Kong matches", c.Canary)
	case c.HasCookieTwice:
		c.skip("requests that have a canary's cookie twice", c.Canary)
	case c.Canary != (object.Ref{}):
		c.differsIn("backend", canaryHint)
	default:
		c.differsIn("backend", m.ruleHint(c))
	}
	m.compareAccess(c) // It has another route, whose other differences are beside the point.
}

// compareForwarding is for what the same backend gets.
func (m *Move) compareForwarding(c *Verdict) {
	if protocol := c.Location.ProtocolFor(c.request); protocol != m.after.Facts(c.after.Route).Backend.Protocol {
		c.differsIn("backend", protocolHint(protocol))
	}
	if c.Host != c.after.Host {
		c.differsIn("backend", `For upstream-vhost, annotate the Service with konghq.com/host-header, and the route `+
			`with konghq.com/preserve-host: "false". Without it, set that to "true".`)
	}
	switch {
	case decoded(c.Path) == decoded(c.after.Path):
	case c.IsRewritten:
		c.differsIn("path", rewriteHint(c.Location))
	default:
		c.differsIn("path", "ingress-nginx passed the path on as it came; remove konghq.com/strip-path or the rewrite.")
	}
}

// decoded gives one spelling to all that a backend reads alike: a path, and the parameters in any order.
func decoded(target string) [2]string {
	path, query, _ := strings.Cut(target, "?")
	if plain, err := url.PathUnescape(path); err == nil {
		path = plain
	}
	if values, err := url.ParseQuery(query); err == nil {
		query = values.Encode()
	}
	return [2]string{path, query}
}

func (m *Move) compareCertificate(c *Verdict) {
	if c.request.Scheme != "https" {
		return
	}
	if c.CertificateDoubt != "" {
		c.skip(c.CertificateDoubt, c.Location.Ingress)
	}
	if c.Certificate == (object.Ref{}) {
		return
	}
	c.skip("the Strict-Transport-Security header, which ingress-nginx adds by default", c.Location.Ingress)
	if follow.CertificateOf(m.after, c.request.Host) == c.Certificate.String() {
		return
	}
	// Another Secret may hold the same one.
	was, _ := m.earlier.Find(c.Certificate).(*corev1.Secret)
	is := m.after.Certificate(c.request.Host)
	if was == nil || is == nil || strings.TrimSpace(string(was.Data[corev1.TLSCertKey])) != strings.TrimSpace(is.Cert) {
		c.differsIn("certificate",
			"List the host with the same Secret under spec.tls, or in the certificateRefs of an HTTPS listener.")
	}
}
