package router

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/internal/handler"
)

// An Outcome is what becomes of a request.
type Outcome struct {
	Match
	Effect
	// Shown has the path, the host and the location with credentials, header values and secret config hidden.
	Shown struct{ Path, Host, Location string }
	// Rewritten is set if Path holds text from a plugin's config, and FromSecret if that config may be a Secret's.
	Rewritten, FromSecret bool
	// Doubt, where set, says why the effect may be another, though the route is right.
	// Inexact is set if the path, the host or the location may then be wrong.
	Doubt   string
	Inexact bool
	// LacksCredentials is set if nothing else keeps the request from its backend.
	LacksCredentials bool
	// StoppedAt names the plugin that answers, or is [AtTargets]. It is empty for an answer before any plugin.
	StoppedAt string
	// Trace says what plugins have done, in order.
	Trace []Step
	// CachedAs is set if the route, or the lack of one, is not the request's own: see [Router.FollowAll].
	CachedAs *Request
	// IsSwayed is set if routes that do not match may have decided it, so that others of its class may differ.
	IsSwayed bool
	// PathPattern is the regular expression by which the path was cut or rewritten, if that is more than a prefix.
	PathPattern string
}

// An Effect is what Kong does with a request: it answers, or it proxies it.
type Effect struct {
	// Path, with its query, and Host are what the backend gets or, if a user's plugin answers, what it would get.
	// Host is empty if it is the address of the target.
	Path string `json:"path,omitempty"`
	Host string `json:"host,omitempty"`
	// Steps says what changed the path on its way: strip-path, the service's path, a rewrite.
	Steps []string `json:"steps,omitempty"`
	// NewMethod is set if a plugin changes the method.
	NewMethod string `json:"newMethod,omitempty"`
	// Consumer is the username that Kong passes to the backend.
	Consumer string `json:"consumer,omitempty"`
	// These are the names that plugins add to and remove from the request, and set on the response.
	AddedHeaders    []string `json:"addedHeaders,omitempty"`
	RemovedHeaders  []string `json:"removedHeaders,omitempty"`
	ResponseHeaders []string `json:"responseHeaders,omitempty"`

	// Status is Kong's own answer, or 0 if it proxies the request. Cause says why it answers, and AnsweredBy names
	// the user's plugin that does.
	Status     int    `json:"status,omitempty"`
	Cause      string `json:"cause,omitempty"`
	AnsweredBy string `json:"answeredBy,omitempty"`
	// Location is where a redirect leads.
	Location string `json:"location,omitempty"`
}

// Follow finds what Kong does with a request.
func (r *Router) Follow(request Request) Outcome {
	in := receive(request)
	return r.follow(in, in)
}

// follow gives one request the route of another, which differs at most in what the router's cache ignores.
func (r *Router) follow(in, routedAs *incoming) Outcome {
	if in.IsStream() {
		return r.followStream(in)
	}
	refusal, doubt := r.refusalByNginx(in)
	if refusal != nil {
		return Outcome{Effect: Effect{Status: refusal.Status, Cause: refusal.Cause}, Doubt: doubt}
	}
	chosen := r.flavor.choose(routedAs, nil)
	o := Outcome{Match: chosen.match(), IsSwayed: chosen.isSwayed}
	if refusal, o.Doubt = r.refusalByRouter(in, o.Route); refusal != nil {
		r.refuse(&o, in, refusal)
		return o
	}
	chosen.winner.in = in
	r.forward(&o, chosen.winner)
	r.runPlugins(&o, in, chosen.winner.captures)
	if c := chosen.winner.pathRegex; c != nil && (o.Rewritten || o.Route.stripsPath()) {
		if _, rest := c.LiteralStart(); !IsPlainEnding(rest) {
			o.PathPattern = c.Value
		}
	}
	return o
}

// refusalByNginx is the answer to a request that Kong never routes, if it is one.
func (r *Router) refusalByNginx(in *incoming) (_ *handler.Answer, doubt string) {
	conf := r.settings.Kong
	header, _ := handler.Headers(in.Headers).First("content-length")
	length, _ := strconv.Atoi(header) // What is no number is no large body.
	longest, most := 0, conf.WithDefaults().RequestHeaderSize
	for name, values := range in.Headers {
		for _, value := range values {
			longest = max(longest, len(name)+len(value)+len(": \r\n"))
		}
	}
	if !r.settings.Knows(pipeline.KongRequestHeaderSize) {
		doubt = "Kong's large_client_header_buffers is not known; give it with --" + pipeline.KongRequestHeaderSize
	}
	answer := func(status int, cause string, limit int) *handler.Answer {
		return &handler.Answer{Status: status, Cause: fmt.Sprintf("%s, %d bytes", cause, limit)}
	}
	switch {
	case len(in.Method)+len(in.Path)+len("  HTTP/1.1\r\n") > most:
		return answer(414, "the URL is longer than Kong's large_client_header_buffers", most), doubt
	case in.refusal != 0:
		return &handler.Answer{Status: in.refusal, Cause: "nginx rejects such a path or method"}, ""
	case longest > most:
		return answer(400, "a header is longer than Kong's large_client_header_buffers", most), doubt
	case conf.MaxBodySize > 0 && length > conf.MaxBodySize:
		return answer(413, "the body is larger than Kong's client_max_body_size", conf.MaxBodySize), ""
	}
	return nil, ""
}

// refusalByRouter is the answer that comes before any plugin, if there is one. The route may be nil.
func (r *Router) refusalByRouter(in *incoming, route *Route) (_ *handler.Answer, doubt string) {
	answer := func(status int, cause string) *handler.Answer { return &handler.Answer{Status: status, Cause: cause} }
	if route == nil {
		return answer(404, "no route matches"), ""
	}
	scheme, host, why, doubt := r.asForwarded(in)
	switch {
	case route.plainStatus() != 0 && scheme != "https":
		refusal := answer(route.plainStatus(), "the route is only for https"+why)
		if route.plainStatus() != 426 {
			refusal.Location = handler.Plain("https://" + host + in.Path)
			if host != in.plainHost() {
				refusal.Location.Shown = "https://" + handler.Mask + in.Path
			}
		}
		return refusal, doubt
	case route.isGRPC() && !slices.ContainsFunc(in.header("content-type"), isGRPCContent):
		return answer(415, "the route is only for gRPC, whose Content-Type is application/grpc"), ""
	case route.isGRPC() && !route.has("grpc") && scheme != "https":
		return answer(200, "the route is only for gRPC over TLS, so the call fails with gRPC status 1"+why), doubt
	}
	return nil, ""
}

func isGRPCContent(contentType string) bool {
	return strings.HasPrefix(contentType, "application/grpc")
}

// forward sets the path and the host as the router leaves them.
func (r *Router) forward(o *Outcome, m *match) {
	route, path := m.route, m.in.path
	base := cmp.Or(route.Service.Path, "/")
	rest := path[1:]
	if route.stripsPath() {
		cut := min(m.matched, len(path))
		rest = withoutLeadingDots(path[cut:])
		if cut > 1 {
			o.Steps = append(o.Steps, "strip-path removes "+handler.EscapePath(path[:cut]))
		}
	}
	if base != "/" {
		o.Steps = append(o.Steps, "the backend's path "+base+" goes in front")
	}
	_, isTraditional := r.flavor.(*traditional)
	switch isV1 := isTraditional && route.PathHandling == "v1"; {
	case isV1 && !strings.HasSuffix(base, "/"):
		o.Path = base + rest
	case isV1, rest != "":
		o.Path = strings.TrimSuffix(base, "/") + "/" + strings.TrimPrefix(rest, "/")
	case path == "/" || base == "/":
		o.Path = base
	case strings.HasSuffix(path, "/"):
		o.Path = strings.TrimSuffix(base, "/") + "/"
	default:
		o.Path = strings.TrimSuffix(base, "/")
	}
	o.Path = handler.EscapePath(o.Path)

	o.Host = m.in.hostHeader
	if !ptr.Deref(route.PreserveHost, false) {
		o.Host = r.hostHeader(route.Service)
	}
}

// withoutLeadingDots keeps what is left of a stripped path from climbing out of the service's.
func withoutLeadingDots(rest string) string {
	first, after, _ := strings.Cut(rest, "/")
	if first == "." || first == ".." {
		return after
	}
	return rest
}
