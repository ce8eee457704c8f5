package move

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kicdump/kicdump/dump/internal/follow"
	"github.com/kicdump/kicdump/dump/internal/limits"
	"github.com/kicdump/kicdump/dump/internal/nginx"
	"github.com/kicdump/kicdump/pipeline/router"
)

// ClassHint is for an Ingress that neither controller has now.
const ClassHint = "ingress-nginx no longer has this Ingress, and Kong has no route of it. Check its class; " +
	"kicdump explain says why Kong leaves it out."

const (
	regexCause = "On this host, ingress-nginx took each path for a regular expression in which case does not count. "
	regexHint  = regexCause + "Write /name as /~/(?i)name, with pathType: ImplementationSpecific, and give longer " +
		"paths a higher konghq.com/regex-priority."
	regexRouteHint = regexCause + "Write /name as /(?i)name, with type: RegularExpression, and give longer paths " +
		"an HTTPRoute with a higher konghq.com/regex-priority."
	httpsHint = `Set konghq.com/protocols: https and konghq.com/https-redirect-status-code: "%d". ` +
		"On an HTTPRoute too, which then needs both listeners and no RequestRedirect filter."
	overHTTPS  = " Start its location with https://, and give that Ingress no konghq.com/protocols."
	canaryHint = "Use an HTTPRoute: weights on its backendRefs for canary-weight, and a rule with a match on headers " +
		"for canary-by-header. For canary-by-cookie, match Cookie with type: RegularExpression and " +
		"(^|; *)NAME=always(;|$), and likewise for never."
)

// ownAnswerHints say how Kong gives the answer that ingress-nginx gave by itself.
var ownAnswerHints = map[nginx.Cause]string{
	nginx.WWWRedirect: "Give this host an Ingress of its own, with the plugin redirect, status_code: 308 and " +
		"keep_incoming_path: true." + overHTTPS,
	nginx.AppRoot: "Give the path / a rule of pathType: Exact in an Ingress of its own, with the plugin redirect " +
		"and status_code: 302." + overHTTPS,
	nginx.SlashRedirect: "Give the path without its slash a rule of pathType: Exact in an Ingress of its own, " +
		"with the plugin redirect and a higher konghq.com/regex-priority." + overHTTPS,
	nginx.TooLarge:     limitHints[limits.BodyLimit],
	nginx.Denied:       "Use the plugin ip-restriction, with valid ranges.",
	nginx.EmptyRewrite: "Have the rewrite start with a slash.",
}

// statusHint is for a request that one side answers by itself, and the other does not, or not alike.
func (m *Move) statusHint(c *Verdict) string {
	route, ingress := c.after.Route, c.Location.Ingress
	switch hint, isOwn := ownAnswerHints[c.Cause]; {
	case m.hasOtherClass(ingress) && !m.kong.Objects[ingress] && route == nil:
		return ClassHint
	case isOwn:
		return hint
	case c.Cause == nginx.Redirect:
		return redirectHint(c)
	case route == nil && c.Server != "" && !m.kong.Hosts[c.Server]:
		return "Give Kong a rule for this host, or list it in konghq.com/host-aliases."
	case route == nil || c.Location.IsUnrouted():
		return m.ruleHint(c)
	case c.Location.IsGRPC() && c.after.StoppedAt == "":
		return grpcHint
	case c.Cause == nginx.HTTPSRedirect:
		return fmt.Sprintf(httpsHint, c.Status)
	case c.after.AnsweredBy != "":
		return addedHint
	case c.after.Location != "" && c.after.StoppedAt != "":
		return "ingress-nginx did not redirect this request; remove the RequestRedirect filter."
	case c.after.StoppedAt != "":
		return "Kong has no backend for this rule; kicdump check says why."
	case c.request.Scheme == "http" && m.after.Facts(route).PlainStatus != 0:
		return "ingress-nginx served plain HTTP here too; remove konghq.com/protocols, or list http in it."
	}
	return "Kong refuses this request before any plugin runs; kicdump route says why."
}

const grpcHint = "For gRPC, set konghq.com/protocols: grpcs, or grpc,grpcs if calls without TLS were served."

func redirectHint(c *Verdict) string {
	hint := fmt.Sprintf("Use the plugin redirect, with status_code: %d and ", c.Status)
	target := cmp.Or(c.Location.RedirectTarget(), c.Location.RewriteTarget())
	origin, keepsPath := strings.CutSuffix(target, "$request_uri")
	switch {
	case !strings.Contains(target, "$") && c.Location.RedirectTarget() != "":
		return hint + "the same location."
	case keepsPath && !strings.Contains(origin, "$") && strings.Count(origin, "/") == 2:
		return hint + "the location without $request_uri, and with keep_incoming_path: true."
	}
	return hint + "a location for each host or path. It has no variables, and can keep only the whole path and " +
		"query, with keep_incoming_path: true."
}

func rewriteHint(l *nginx.Location) string {
	hint := "Use the plugin request-transformer, with the rewrite-target as its replace.uri, " +
		"and $(uri_captures[1]) for $1."
	switch {
	case strings.HasSuffix(l.RewriteTarget(), "?"):
		return hint + " Leave out the last ?. Kong cannot drop a whole query, only the names in remove.querystring."
	case hasQuery(l):
		return hint + " Leave its query out of that, and list each NAME:VALUE of it in append.querystring."
	}
	return hint
}

func protocolHint(protocol string) string {
	hint := "Annotate the Service with konghq.com/protocol: " + protocol + "."
	switch protocol {
	case "fcgi":
		return "Kong does not speak FastCGI. Put a web server in front of the backend while ingress-nginx still " +
			"serves it, drop backend-protocol, and take that as the baseline."
	case "grpc", "grpcs":
		return hint + " " + grpcHint
	}
	return hint
}

// A ruleKey has "" for no host, and for any backend.
type ruleKey struct{ host, backend string }

func rulesOf(r *router.Router) map[ruleKey][]*router.Route {
	rules := map[ruleKey][]*router.Route{}
	for _, route := range r.Routes() {
		backends := []string{"", follow.BackendOf(route.Service, r.Facts(route).Backend)}
		for _, b := range route.Service.Backends {
			backends = append(backends, nginx.Backend{Service: b.Target, Port: b.Port.String()}.String())
		}
		hosts := route.Conditions().Hosts
		if hosts == nil {
			hosts = []string{""}
		}
		for _, host := range hosts {
			for _, backend := range slices.Compact(backends) {
				rules[ruleKey{host, backend}] = append(rules[ruleKey{host, backend}], route)
			}
		}
	}
	return rules
}

// ruleHint is for a request that Kong gives to another rule than ingress-nginx did, or that only one has a rule for.
func (m *Move) ruleHint(c *Verdict) string {
	l, route := c.Location, c.after.Route
	alike := m.rules[ruleKey{c.Server, l.Backend().String()}]
	switch {
	case route != nil && !l.IsRegex() && endsWithinSegment(route, c.request.Path):
		return "ingress-nginx took ImplementationSpecific for pathType: Prefix, and Kong takes it for any text " +
			"that starts so. Give the path pathType: Prefix."
	case l.IsUnrouted() && route != nil && !slices.Contains(route.Conditions().Hosts, c.Server):
		return "ingress-nginx kept a host to its own paths, and Kong goes on to rules for other hosts. Give this " +
			"host a rule with the path /, and the plugin request-termination with status_code: 404."
	case l.IsUnrouted() && !l.IsRegex():
		return "ingress-nginx had no path for this request; remove Kong's, or make it narrower."
	case l.IsDefault && !l.IsUnrouted():
		return "Give this host a rule with the path /, for the Ingress's defaultBackend."
	case alike == nil && m.rest.Has(l.Ingress) && !l.IsUnrouted():
		return "The Ingress with this path is still ingress-nginx's. Move all Ingresses of a host together."
	case alike == nil && !l.IsUnrouted():
		return "Give Kong a rule for this path, with the same Service and port."
	case route == nil && m.hasHTTPRoute(c.Server) && m.after.Match(overOtherScheme(c.request)).Route != nil:
		return "Give the Gateway a listener for " + strings.ToUpper(c.request.Scheme) + ", and attach the route to it."
	case route == nil && len(alike) > 0 && isNarrowed(alike[0], c.request):
		return "ingress-nginx took any method and any headers; remove what Kong's rule asks of them, such as " +
			"konghq.com/methods."
	case l.IsRegex() && m.hasHTTPRoute(c.Server):
		return regexRouteHint
	case l.IsRegex():
		return regexHint
	}
	return "Give Kong the same paths for each Service, of the same type, with any method and any headers."
}

// endsWithinSegment reports whether a route takes a path by a prefix that ends in the middle of one of its segments.
func endsWithinSegment(route *router.Route, path string) bool {
	return slices.ContainsFunc(route.Conditions().Paths, func(prefix string) bool {
		rest, isPrefix := strings.CutPrefix(path, prefix)
		return isPrefix && !strings.HasSuffix(prefix, "/") && rest != "" && rest[0] != '/' && rest[0] != '?'
	})
}

func overOtherScheme(request router.Request) router.Request {
	request.Scheme = map[string]string{"http": "https", "https": "http"}[request.Scheme]
	return request
}

func isNarrowed(route *router.Route, request router.Request) bool {
	wanted := route.Conditions()
	return wanted.Methods != nil && !slices.Contains(wanted.Methods, request.Method) ||
		len(wanted.Headers)+len(wanted.Queries) > 0
}

func (m *Move) hasHTTPRoute(host string) bool {
	routes := m.rules[ruleKey{host: host}]
	return routes != nil && routes[0].Owner().Kind == "HTTPRoute"
}
