package follow

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/object"
	"github.com/kicdump/kicdump/pipeline/router"
)

// mostWeighed bounds the findings on one object that are looked at for one request. The worst come first.
const mostWeighed = 200

// findingsOn gives those on a route's objects, plugins and backend, worst first, but for those of other routes.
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
	namesNoRoute := func(f pipeline.Finding) bool { return !slices.ContainsFunc(f.Objects, DefinesRoutes) }
	for _, k8sService := range facts.Backend.Services {
		add(k8sService, namesNoRoute)
	}
	for _, plugin := range facts.Plugins {
		add(plugin.Object, namesNoRoute)
	}
	slices.SortStableFunc(findings, pipeline.Finding.Compare)
	return slices.CompactFunc(findings, func(a, b pipeline.Finding) bool { return a.Compare(b) == 0 })
}

// isAbout reports whether one of those says that something is wrong with this very route. The others are on a rival
// that it beats, or on another rule or backend of its object.
func isAbout(route *router.Route, f pipeline.Finding) bool {
	isBackend := func(ref object.Ref) bool {
		return slices.ContainsFunc(route.Service.Backends, func(b kong.Backend) bool { return b.Target == ref })
	}
	isService := func(ref object.Ref) bool { return ref.Kind == "Service" }
	switch subject := f.Subject(); {
	case isService(subject):
		return isBackend(subject)
	case !DefinesRoutes(subject):
		return true
	case !slices.Contains(route.Origin.Objects(), subject):
		return f.Severity == pipeline.Rejected
	case f.Field == "" && slices.ContainsFunc(f.Objects, isService):
		return slices.ContainsFunc(f.Objects, isBackend)
	}
	return isOnRuleOf(route, f)
}

func firstOf[T any](items []T, most int) []T { return items[:min(len(items), most)] }

// ruleOfField finds the part of an object that routes are made from: a path, a rule or a default backend.
var ruleOfField = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^spec\.(defaultBackend|rules\[\d+\](\.http\.paths\[\d+\])?)`)
})

// isOnRuleOf reports whether a finding is on a rule that a route is made from, or on the whole of such a rule's object.
func isOnRuleOf(route *router.Route, f pipeline.Finding) bool {
	rule := ruleOfField().FindString(f.Field)
	places := slices.AppendSeq(slices.Clone(route.Origin.From), maps.Values(route.Origin.Fields))
	return slices.ContainsFunc(places, func(place object.Place) bool {
		return place.Object == f.Subject() && strings.HasPrefix(place.Field, rule)
	})
}

// DefinesRoutes reports whether an object is of a kind that Kong routes are made from.
func DefinesRoutes(ref object.Ref) bool {
	return strings.HasSuffix(ref.Kind, "Route") || strings.HasSuffix(ref.Kind, "Ingress") && ref.Kind != "KongIngress"
}
