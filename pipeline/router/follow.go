package router

import (
	"cmp"
	"encoding/json"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"k8s.io/utils/ptr"
)

// An Outcome is what becomes of a request. The plugins that the controller makes are applied. A user's are taken to
// let the request pass as it is.
type Outcome struct {
	Match
	Effect
	// Rewritten is set if Path holds text from a plugin's config.
	Rewritten bool
	// CachedAs is set if the route, or the lack of one, is not the request's own: see [Router.FollowAll].
	CachedAs *Request
}

// An Effect is what Kong does with a request: it answers, or it proxies it.
type Effect struct {
	// Path, with its query, and Host are what the backend gets. Host is empty if it is the address of the target.
	Path string `json:"path,omitempty"`
	Host string `json:"host,omitempty"`
	// Steps says what changed the path on its way: strip-path, the service's path, a rewrite.
	Steps []string `json:"steps,omitempty"`
	// Status is Kong's own answer, or 0 if it proxies the request. Cause says why it answers.
	Status int    `json:"status,omitempty"`
	Cause  string `json:"cause,omitempty"`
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
	if in.refusal != 0 {
		return Outcome{}.answer(in.refusal, "nginx rejects such a path or method before Kong routes it")
	}
	chosen := r.flavor.choose(routedAs, nil)
	o := Outcome{Match: chosen.match()}
	route := o.Route
	switch {
	case route == nil:
		return o.answer(404, "no route matches")
	case route.plainStatus() != 0 && in.Scheme != "https":
		if route.plainStatus() != 426 {
			o.Location = "https://" + strings.TrimSuffix(strings.ToLower(in.host), ".") + in.Path
		}
		return o.answer(route.plainStatus(), "the route is only for https")
	case route.isGRPC() && !slices.ContainsFunc(in.header("content-type"), isGRPCContent):
		return o.answer(415, "the route is only for gRPC, whose Content-Type is application/grpc")
	case route.isGRPC() && !route.has("grpc") && in.Scheme != "https":
		return o.answer(200, "the route is only for gRPC over TLS, so the call fails with gRPC status 1")
	}
	chosen.winner.in = in
	r.forward(&o, chosen.winner)
	for _, plugin := range r.plugins(route) {
		if plugin.Generated && plugin.Idle == "" && o.Status == 0 {
			r.apply(&o, plugin, chosen.winner)
		}
	}
	if o.Status != 0 {
		return o
	}
	if r.lacksTargets(route.Service) {
		return o.answer(503, "the backend has no ready endpoints")
	}
	if in.hasQuery {
		o.Path += "?" + in.query
	}
	return o
}

func isGRPCContent(contentType string) bool {
	return strings.HasPrefix(contentType, "application/grpc")
}

func (o Outcome) answer(status int, cause string) Outcome {
	return Outcome{Match: o.Match, Effect: Effect{Status: status, Cause: cause, Location: o.Location}}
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
			o.Steps = append(o.Steps, "strip-path removes "+escape(path[:cut], isSafeInPath))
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
	o.Path = escape(o.Path, isSafeInPath)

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

// generatedConfig has the fields that the controller sets in the plugins that it makes.
type generatedConfig struct {
	StatusCode       int    `json:"status_code"`
	Location         string `json:"location"`
	KeepIncomingPath bool   `json:"keep_incoming_path"`
	Replace          struct {
		URI     string   `json:"uri"`
		Headers []string `json:"headers"`
	} `json:"replace"`
}

// configOf reads as much of a plugin's config as has the right types. Kong refuses a plugin where the rest is not all.
func configOf[T any](plugin Plugin) (config T) {
	text, _ := json.Marshal(plugin.Entity.Config)
	_ = json.Unmarshal(text, &config)
	return config
}

func (r *Router) apply(o *Outcome, plugin Plugin, m *match) {
	config := configOf[generatedConfig](plugin)
	switch plugin.Name {
	case "request-termination":
		*o = o.answer(cmp.Or(config.StatusCode, 503), "the controller gave the route a request-termination plugin")
	case "redirect":
		o.Location = config.Location
		if config.KeepIncomingPath {
			target, err := url.Parse(config.Location)
			if err != nil || target.Host == "" {
				o.Location = ""
				*o = o.answer(500, "the redirect has no hostname")
				return
			}
			o.Location = m.in.redirectedTo(target)
		}
		*o = o.answer(cmp.Or(config.StatusCode, 301), "the route redirects")
	case "request-transformer":
		for _, header := range config.Replace.Headers {
			if name, value, _ := strings.Cut(header, ":"); strings.EqualFold(name, "host") {
				o.Host = value
			}
		}
		if config.Replace.URI != "" {
			r.rewrite(o, config.Replace.URI, m.captures)
		}
	}
}

// redirectedTo puts the request's path and query after a target's host. Kong writes that URL as a browser would.
func (in *incoming) redirectedTo(target *url.URL) string {
	host := strings.TrimSuffix(target.Host, ":"+usualPort(target.Scheme))
	path := escape(strings.ReplaceAll(in.path, `\`, "/"), printableBut("\"<>`{}"))
	location := target.Scheme + "://" + host + path
	if in.query != "" {
		location += "?" + escape(in.query, printableBut(`"<>'`))
	}
	return location
}

func (r *Router) rewrite(o *Outcome, template string, captures map[int]string) {
	path, ok := render(template, captures)
	switch {
	case !ok:
		o.Unknown = cmp.Or(o.Unknown, "the path is rewritten by Lua that is not modelled")
	case !strings.HasPrefix(path, "/"):
		*o = o.answer(500, "the rewrite gives a path that does not start with /")
	default:
		o.Path, o.Rewritten = escape(path, isSafeInPath), true
		o.Steps = []string{"the route's rewrite replaces the path"}
		if r.IsHidden != nil && r.IsHidden(template) {
			o.Unknown = cmp.Or(o.Unknown, "the path that it is rewritten to is redacted")
		}
	}
}

// render fills in a template, if each $(...) in it is one that the controller writes.
func render(template string, captures map[int]string) (text string, ok bool) {
	for {
		before, after, found := strings.Cut(template, "$(")
		text += before
		if !found {
			return text, true
		}
		var code string
		code, template, _ = strings.Cut(after, ")")
		value, known := valueOf(code, captures)
		if !known {
			return "", false
		}
		text += value
	}
}

func valueOf(code string, captures map[int]string) (value string, known bool) {
	rest, isCaptured := captures[1]
	switch code {
	case `uri_captures[1] == nil and "/" or "/" .. uri_captures[1]`:
		return "/" + rest, true
	case `uri_captures[1] == nil and "/" or uri_captures[1]`:
		if !isCaptured {
			return "/", true
		}
		return rest, true
	case `uri_captures[1] == nil and "" or "/" .. uri_captures[1]`:
		if !isCaptured {
			return "", true
		}
		return "/" + rest, true
	}
	digits, isCapture := strings.CutPrefix(strings.TrimSuffix(code, "]"), "uri_captures[")
	group, err := strconv.Atoi(digits)
	return captures[group], isCapture && err == nil
}
