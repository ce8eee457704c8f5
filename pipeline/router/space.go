package router

import (
	"slices"
	"strings"

	"github.com/kicdump/kicdump/pipeline/internal/condition"
	"github.com/kicdump/kicdump/pipeline/kong"
)

// A Space is all requests, divided by what some routers can tell apart.
//
// It has the streams, and the HTTP requests with a normalised path of printable ASCII that send each header and query
// parameter once, and the same host for TLS as in the Host header.
type Space struct {
	Routers []*Router
	// Boundaries divide it further, for what is not a route of Kong's.
	Boundaries []Boundary
	// Matters tells the routes whose requests are wanted. Those within a boundary always are.
	Matters func(*Route) bool
}

// A Boundary sets apart the requests that meet all of its fields that are not empty.
type Boundary struct {
	// Host and Path are written as in [Conditions].
	Host, Path string
	// Value is a regular expression for a header.
	Header, Value string
}

// A source is a route or a boundary.
type source struct {
	name    string
	matters bool
	// mindsScheme is set unless it treats http and https alike.
	mindsScheme bool
}

type open = condition.Open[*source]

// Explore visits one request of each class. It says why it may have missed some, or returns "".
func (s Space) Explore(visit func(Request)) (whyNotAll string) {
	var all []open
	// Under the traditional router, a change to any route can turn the order of two others, or make another match.
	rivalsMatter, allMatter := false, false
	for _, r := range s.Routers {
		if t, isTraditional := r.flavor.(*traditional); isTraditional {
			rivalsMatter, allMatter = true, allMatter || t.surveyed().hasTwins
		}
		for _, route := range r.routes {
			takesBoth := len(route.Protocols) == 0 || route.has("http") && route.has("https") && !route.isGRPC()
			from := &source{route.Name, s.Matters(route), !takesBoth || len(route.Conditions().SNIs) > 0}
			if from.matters && route.IsStream() {
				r.visitStreams(route, visit)
			}
			for _, candidate := range route.rules {
				all = append(all, open{Rule: from, Rest: condition.All(candidate.condition, finerTests(candidate))})
			}
		}
	}
	for _, b := range s.Boundaries {
		all = append(all, open{Rule: &source{matters: true, mindsScheme: true}, Rest: b.condition()})
	}
	areWanted := func(rules []open) bool {
		return slices.ContainsFunc(rules, func(r open) bool {
			return r.Rule.matters || allMatter || rivalsMatter && r.Rule.name != rules[0].Rule.name
		})
	}
	noRoute := &Route{Route: &kong.Route{}}
	return condition.Explore(all, areWanted, func(d condition.Draft, rules []open) {
		request := requestOf(d, noRoute)
		visit(request)
		if slices.ContainsFunc(rules, func(r open) bool { return r.Rule.mindsScheme }) {
			request.Scheme = "https"
			visit(request)
		}
	})
}

func (b Boundary) condition() *condition.Test {
	var host, path, header *condition.Test
	if b.Host != "" {
		host = nameTest(condition.Host, b.Host)
	}
	if whole, isWhole := strings.CutPrefix(b.Path, "="); isWhole {
		path = condition.Is(condition.Path, whole)
	} else if b.Path != "" {
		path = pathTest(b.Path)
	}
	if b.Header != "" {
		header = condition.On(condition.HeaderPrefix+strings.ToLower(b.Header), condition.MatchesRust, b.Value)
	}
	return condition.All(host, path, header)
}

// finerTests set apart the requests that a rule takes alike, and that its route then treats differently.
// They never rule one out.
func finerTests(candidate *rule) *condition.Test {
	var tests []*condition.Test
	route := candidate.route
	candidate.condition.Tests(func(c *condition.Test) {
		if c.Field != condition.Path || c.Op == condition.Equals {
			return
		}
		prefix, rest := c.Value, ""
		if c.IsRegex() {
			prefix, rest = c.LiteralStart()
		}
		prefix = strings.TrimSuffix(prefix, "/")
		if rest != "$" && IsPlainEnding(rest) && (route.stripsPath() || strings.Contains(rest, "(")) {
			tests = append(tests, condition.Is(condition.Path, prefix), condition.Is(condition.Path, prefix+"/"),
				condition.On(condition.Path, condition.StartsWith, prefix+"/"))
		}
	})
	if route.Service.Path != "/" && route.Service.Path != "" {
		tests = append(tests, condition.Is(condition.Path, "/"))
	}
	if route.isGRPC() {
		isCall := headerTest("content-type", condition.Equals, "application/grpc")
		return condition.All(condition.Optional(tests...), condition.Optional(isCall))
	}
	return condition.Optional(tests...)
}

// IsPlainEnding reports whether what follows the literal start of a regular expression only takes the rest of a path.
func IsPlainEnding(source string) bool { return condition.IsPlainEnding(source) }
