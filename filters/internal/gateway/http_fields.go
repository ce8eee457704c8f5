package gateway

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/kicdump/kicdump/filters/internal/build"
	"github.com/kicdump/kicdump/filters/internal/codes"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/object"
)

// A match is one match of a rule of an HTTPRoute.
type match struct {
	rule
	number int
	gatewayv1.HTTPRouteMatch
}

func (m match) place() object.Place { return m.at().Item("matches", m.number) }

// routesByFields makes one route of the matches that differ only in path, within one HTTPRoute and one set of filters.
func (t *translator) routesByFields(rules []rule) (routes []*kong.Route, _ *refusal) {
	for _, alike := range groupBy(rules, func(r rule) string { return setKey(r.http().Filters) }) {
		var matches []match
		for _, r := range alike {
			for i, m := range r.http().Matches {
				matches = append(matches, match{r, i, m})
			}
			if len(r.http().Matches) == 0 {
				routes = append(routes, t.routeWithoutMatches(r))
			}
		}
		for _, merged := range groupBy(matches, match.allButPath) {
			more, refused := t.mergedRoutes(merged, alike[0])
			if refused != nil {
				return nil, refused
			}
			routes = append(routes, more...)
		}
	}
	return routes, nil
}

func (t *translator) routeWithoutMatches(r rule) *kong.Route {
	if len(r.http().Filters) > 0 {
		t.ignored(r.at().Dot("filters"), "the filters of a rule whose matches are empty").Suggest("Remove matches: [].")
	}
	route := build.Route(r.name(r.index, 0), r.route.Object, r.at())
	route.Hosts = hostnames(r.route)
	route.PreserveHost = new(true)
	return route
}

func (m match) allButPath() string {
	headers := firstOfEach(m.Headers)
	for i, header := range headers {
		headers[i].Name = gatewayv1.HTTPHeaderName(strings.ToLower(string(header.Name)))
	}
	return m.name(ptr.Deref(m.Method, ""), setKey(headers))
}

// firstOfEach gives the first match on each header, whose name may be in any case.
func firstOfEach(headers []gatewayv1.HTTPHeaderMatch) (first []gatewayv1.HTTPHeaderMatch) {
	for _, header := range headers {
		isSame := func(seen gatewayv1.HTTPHeaderMatch) bool {
			return strings.EqualFold(string(seen.Name), string(header.Name))
		}
		if !slices.ContainsFunc(first, isSame) {
			first = append(first, header)
		}
	}
	return first
}

func withoutRepeatedHeaders(route object.Route) object.Route {
	copied := route.Object.(*gatewayv1.HTTPRoute).DeepCopy()
	for _, rule := range copied.Spec.Rules {
		for i, m := range rule.Matches {
			rule.Matches[i].Headers = firstOfEach(m.Headers)
		}
	}
	route.Object = copied
	return route
}

// mergedRoutes makes the route for matches, with the filters of a rule. That is one route, but for a redirect.
func (t *translator) mergedRoutes(matches []match, filtered rule) ([]*kong.Route, *refusal) {
	first := matches[0]
	var tags []string
	for _, m := range matches {
		tags = append(tags, nameTags(m.rule)...)
	}
	route := build.Route(first.name(first.index, first.number), first.route.Object, first.place(), tags...)
	route.Hosts = hostnames(first.route)
	route.PreserveHost = new(true)
	route.StripPath = new(false)
	for _, m := range matches {
		if rank := t.ranks[matchKey{m.key(), m.number}]; rank > ptr.Deref(route.RegexPriority, 0) {
			route.RegexPriority = &rank
		}
	}
	if first.Method != nil {
		route.Methods = []string{string(*first.Method)}
	}
	for _, header := range headerMatches(first.Headers) {
		if route.Headers[header.name] != nil {
			return nil, &refusal{first.place().Dot("headers"), "it matches on the header " + header.name + " twice"}
		}
		if route.Headers == nil {
			route.Headers = map[string][]string{}
		}
		if header.isRegex {
			header.value = "~*" + header.value
		}
		route.Headers[header.name] = []string{header.value}
	}

	if hasFilter(filtered, gatewayv1.HTTPRouteFilterRequestRedirect) {
		return t.redirectRoutes(route, matches, filtered)
	}
	for _, m := range matches {
		addPaths(route, m)
	}
	if rewritesPrefix(filtered) {
		t.capturePrefix(route, matches)
	}
	return []*kong.Route{route}, t.applyFilters(route, filtered, *first.Path.Value)
}

// redirectRoutes follows the controller, which emits the route again for each match, under one name,
// with all that it has gathered by then.
func (t *translator) redirectRoutes(route *kong.Route, matches []match, filtered rule) ([]*kong.Route, *refusal) {
	var routes []*kong.Route
	for _, m := range matches {
		addPaths(route, m)
		if refused := t.applyFilters(route, filtered, *m.Path.Value); refused != nil {
			return nil, refused
		}
		soFar := *route
		soFar.Origin.Fields = maps.Clone(route.Origin.Fields)
		soFar.Plugins = nil
		for _, plugin := range route.Plugins {
			soFar.Plugins = append(soFar.Plugins, new(*plugin))
		}
		routes = append(routes, &soFar)
	}
	for _, each := range routes {
		each.Origin.Plugins = slices.Clone(route.Origin.Plugins)
	}
	return routes, nil
}

func addPaths(route *kong.Route, m match) {
	switch path := *m.Path.Value; *m.Path.Type {
	case gatewayv1.PathMatchExact:
		build.AddPath(route, "~"+path+"$", m.place())
	case gatewayv1.PathMatchPathPrefix:
		build.AddPath(route, "~"+path+"$", m.place())
		build.AddPath(route, strings.TrimSuffix(path, "/")+"/", m.place())
	default:
		build.AddPath(route, "~"+path, m.place())
	}
}

// capturePrefix replaces a route's paths by ones that capture what follows the prefix of its first match.
func (t *translator) capturePrefix(route *kong.Route, matches []match) {
	prefix := prefixOf(*matches[0].Path.Value)
	route.Paths = []string{"~" + prefix + "$", "~" + belowPrefix(prefix)}
	for _, lost := range matches[1:] {
		t.pass.Report(codes.ConflictLost, lost.place(),
			"rules with the same backends and the same prefix rewrite become one route, which keeps only the path %s",
			prefix).
			Suggest("Move this rule to an HTTPRoute of its own.")
	}
}

func prefixOf(path string) string { return cmp.Or(strings.TrimSuffix(path, "/"), "/") }

// belowPrefix is a regular expression that captures the rest of a path.
func belowPrefix(prefix string) string {
	if prefix == "/" {
		return "/(.*)"
	}
	return prefix + "(/.*)"
}

func headerMatches(headers []gatewayv1.HTTPHeaderMatch) (matches []valueMatch) {
	for _, h := range headers {
		isRegex := *h.Type == gatewayv1.HeaderMatchRegularExpression
		matches = append(matches, valueMatch{string(h.Name), h.Value, isRegex})
	}
	return matches
}
