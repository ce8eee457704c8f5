package router

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"github.com/kicdump/kicdump/pipeline/internal/condition"
	"github.com/kicdump/kicdump/pipeline/internal/handler"
)

// Samples draws requests that a route matches, though another may take them: for each host, path, method and header
// value. They hold the values that the route wants of headers and query parameters, which may be secrets.
// A regular expression that refers back, or looks around for text of its own, may give none.
func (r *Router) Samples(route *Route) (samples []Request) {
	for _, candidate := range route.rules {
		for _, d := range condition.Drafts(candidate.condition) {
			sample := requestOf(d, route)
			if slices.ContainsFunc(samples[max(0, len(samples)-condition.MaxProduct):], sample.equal) {
				continue
			}
			in := receive(sample)
			if in.refusal == 0 && r.try(candidate, in).truth == condition.Yes {
				samples = append(samples, sample)
			}
		}
	}
	return samples
}

func (r Request) equal(other Request) bool {
	if r.Path != other.Path || r.Host != other.Host || r.Method != other.Method || r.Scheme != other.Scheme {
		return false
	}
	for name, values := range r.Headers {
		if !slices.Equal(values, other.Headers[name]) {
			return false
		}
	}
	return len(r.Headers) == len(other.Headers)
}

func requestOf(d condition.Draft, route *Route) Request {
	request := Request{Method: "GET", Scheme: "http", Path: "/"}
	if len(route.Protocols) > 0 && !route.has("http") && !route.has("grpc") {
		request.Scheme = "https"
	}
	header := func(name, value string) {
		if request.Headers == nil {
			request.Headers = map[string][]string{}
		}
		request.Headers[name] = []string{value}
	}
	if route.isGRPC() {
		request.Method = "POST"
		header("content-type", "application/grpc")
	}
	var sni, port string
	var query []string
	for _, s := range d {
		switch s.Field {
		case condition.Host:
			request.Host = s.Value
		case condition.Path:
			request.Path = handler.Escape(s.Value, "?#")
		case condition.Method:
			request.Method = s.Value
		case condition.SNI:
			request.Scheme, sni = "https", s.Value
		case condition.Port:
			port = ":" + s.Value
		}
		if name, ok := strings.CutPrefix(s.Field, condition.HeaderPrefix); ok {
			header(route.headerName(name), s.Value)
		}
		if name, ok := strings.CutPrefix(s.Field, condition.QueryPrefix); ok {
			query = append(query, name+"="+url.QueryEscape(s.Value))
		}
	}
	request.Host = cmp.Or(request.Host, sni, condition.SampleHost) + port
	if sni != "" && sni != request.Host {
		header("host", request.Host)
		request.Host = sni
	}
	if query != nil {
		request.Path += "?" + strings.Join(query, "&")
	}
	return request
}

// headerName spells a header as the route does, since a field's name has _ for -.
func (r *Route) headerName(field string) string {
	for name := range r.Headers {
		if strings.EqualFold(name, field) {
			return field
		}
	}
	return strings.ReplaceAll(field, "_", "-")
}
