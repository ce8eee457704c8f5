// Package rivals warns of routes that do not get the requests that they were written for, or get another's.
package rivals

import (
	"regexp"
	"slices"
	"strings"

	"github.com/kicdump/kicdump/filters/internal/traffic"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/router"
)

// Filter sends sample requests of each route through the router.
var Filter = &pipeline.Filter{
	Name:  "rival-routes",
	Doc:   "warn of routes that lose their requests to another, or that open a hole in an authenticated path",
	Stage: pipeline.Model,
	Run:   traffic.Rules(findPathParameters, findHostless, checkContests),
}

func checkContests(v *traffic.View) {
	crowded := findCrowded(v)
	findOvertaken(v, crowded)
	findBypasses(v, crowded)
}

// A contest is a request that two routes match.
type contest struct {
	request    router.Request
	own, rival *router.Route
}

// overlap reports whether two lists share an item, or are both empty.
func overlap(a, b []string) bool {
	return len(a)+len(b) == 0 || slices.ContainsFunc(a, func(item string) bool { return slices.Contains(b, item) })
}

// stemOf gives the longest start of a request's path that one of a route's paths spells out.
func stemOf(route *router.Route, request router.Request) (stem string) {
	for _, path := range route.Conditions().Paths {
		start := literalStart(path)
		if strings.HasPrefix(request.Path, start) && len(start) > len(stem) {
			stem = start
		}
	}
	return stem
}

// literalStart gives the text that a request's path must start with, to match a path of [router.Conditions].
func literalStart(path string) string {
	source, isRegex := strings.CutPrefix(path, "~")
	if !isRegex {
		return strings.TrimPrefix(path, "=")
	}
	source = strings.TrimPrefix(source, "^")
	plain := strings.TrimSuffix(source, "$")
	if regexp.QuoteMeta(plain) == plain {
		return plain
	}
	compiled, err := regexp.Compile(source)
	if err != nil {
		return ""
	}
	start, _ := compiled.LiteralPrefix()
	return start
}

func needsHeaders(route *router.Route) bool {
	conditions := route.Conditions()
	return len(conditions.Headers)+len(conditions.Queries) > 0
}
