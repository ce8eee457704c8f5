package follow

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/object"
	"github.com/kicdump/kicdump/pipeline/router"
)

// mostWeighed bounds the findings on one object that are looked at for one request. The worst come first.
const mostWeighed = 200

// findingsOn gives the worst findings on a route's objects, plugins and backend, but for those of other routes.
func (t *Traffic) findingsOn(route *router.Route, facts *RouteFacts) (findings []pipeline.Finding) {
	add := func(ref object.Ref, bearsOnRoute func(pipeline.Finding) bool) {
		for _, f := range firstOf(t.findings[ref], mostWeighed) {
			if f.Has(pipeline.AboutRunning) { // Those are in the basis.
				continue
			}
			if f.Severity == pipeline.Rejected || f.Severity >= pipeline.Warning && bearsOnRoute(f) {
				f.Objects = firstOf(f.Objects, mostListed) // It may name every route, and so be in every answer.
				findings = append(findings, f)
			}
		}
	}
	for _, own := range route.Origin.Objects() {
		add(own, func(f pipeline.Finding) bool { return f.Subject() != own || isOnRuleOf(route, f) })
	}
	// A finding on what routes share names those that it bears on.
	namesNoRoute := func(f pipeline.Finding) bool { return !slices.ContainsFunc(f.Objects, definesRoutes) }
	for _, k8sService := range facts.Backend.Services {
		add(k8sService, namesNoRoute)
	}
	for _, plugin := range facts.Plugins {
		add(plugin.Object, namesNoRoute)
	}
	slices.SortStableFunc(findings, pipeline.Finding.Compare)
	findings = slices.CompactFunc(findings, func(a, b pipeline.Finding) bool { return a.Compare(b) == 0 })
	return firstOf(findings, mostListed)
}

func firstOf[T any](items []T, most int) []T { return items[:min(len(items), most)] }

// ruleOfField finds the part of an object that routes are made from: a path of an Ingress, or a rule.
var ruleOfField = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^spec\.rules\[\d+\](\.http\.paths\[\d+\])?`)
})

// isOnRuleOf reports whether a finding is on a rule that a route is made from, or on the whole of such a rule's object.
func isOnRuleOf(route *router.Route, f pipeline.Finding) bool {
	rule := ruleOfField().FindString(f.Field)
	places := slices.AppendSeq(slices.Clone(route.Origin.From), maps.Values(route.Origin.Fields))
	return slices.ContainsFunc(places, func(place object.Place) bool {
		return place.Object == f.Subject() && strings.HasPrefix(place.Field, rule)
	})
}

func definesRoutes(ref object.Ref) bool {
	return strings.HasSuffix(ref.Kind, "Route") || strings.HasSuffix(ref.Kind, "Ingress") && ref.Kind != "KongIngress"
}
