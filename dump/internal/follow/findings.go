package follow

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	netv1 "k8s.io/api/networking/v1"

	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/crd"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/object"
	"github.com/kicdump/kicdump/pipeline/router"
)

// mostWeighed bounds the findings on one object that are looked at for one request. The worst come first.
const mostWeighed = 200

// findingsOn gives those on a route's objects, plugins and backend, worst first, but for those of their other routes.
// onRivals are those on the objects of other routes that only name one of its own, as a loser's does the winner.
func (t *Traffic) findingsOn(route *router.Route, facts *RouteFacts) (findings, onRivals []pipeline.Finding) {
	owners := route.Origin.Objects()
	add := func(ref object.Ref, bearsOnRoute func(pipeline.Finding) bool) {
		for _, f := range firstOf(t.findings[ref], mostWeighed) {
			bears := f.Severity == pipeline.Rejected || f.Severity >= pipeline.Warning && bearsOnRoute(f)
			if !bears || f.Has(pipeline.AboutRunning) { // Those are in the basis.
				continue
			}
			f.Objects = firstOf(f.Objects, mostListed) // It may name every route, and so be in every answer.
			isOthers := DefinesRoutes(f.Subject()) && !slices.Contains(owners, f.Subject())
			if isOthers && f.Severity != pipeline.Rejected && f.Missing == (object.Ref{}) {
				onRivals = append(onRivals, f)
			} else {
				findings = append(findings, f)
			}
		}
	}
	for _, own := range owners {
		add(own, func(f pipeline.Finding) bool {
			if f.Subject() == own {
				return t.isOnRuleOf(route, f)
			}
			return f.Missing.Kind != "Service" || isBackendOf(route, f.Missing)
		})
	}
	// A finding on what routes share names those that it bears on.
	namesNoRoute := func(f pipeline.Finding) bool { return !slices.ContainsFunc(f.Objects, DefinesRoutes) }
	for _, k8sService := range facts.Backend.Services {
		add(k8sService, namesNoRoute)
	}
	for _, plugin := range facts.Plugins {
		add(plugin.Object, namesNoRoute)
	}
	return worstFirst(findings), worstFirst(onRivals)
}

func worstFirst(findings []pipeline.Finding) []pipeline.Finding {
	slices.SortStableFunc(findings, pipeline.Finding.Compare)
	return slices.CompactFunc(findings, func(a, b pipeline.Finding) bool { return a.Compare(b) == 0 })
}

func isBackendOf(route *router.Route, ref object.Ref) bool {
	return slices.ContainsFunc(route.Service.Backends, func(b kong.Backend) bool { return b.Target == ref })
}

// isAbout reports whether one of a route's findings says that something is wrong with this very route. The others are
// on another rule or backend of its object.
func (t *Traffic) isAbout(route *router.Route, f pipeline.Finding) bool {
	isBackend := func(ref object.Ref) bool { return isBackendOf(route, ref) }
	isService := func(ref object.Ref) bool { return ref.Kind == "Service" }
	switch subject := f.Subject(); {
	case isService(subject):
		return isBackend(subject)
	case !DefinesRoutes(subject), !slices.Contains(route.Origin.Objects(), subject):
		return true
	case f.Field == "" && slices.ContainsFunc(f.Objects, isService):
		return slices.ContainsFunc(f.Objects, isBackend)
	}
	return t.isOnRuleOf(route, f)
}

func firstOf[T any](items []T, most int) []T { return items[:min(len(items), most)] }

// ruleOfField finds the part of an object that routes are made from: a path, a rule or a default backend.
var ruleOfField = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^spec\.(defaultBackend|rules\[\d+\](\.http\.paths\[\d+\])?)`)
})

// isOnRuleOf reports whether a finding is on a rule that a route is made from, or on the whole of such a rule's object.
func (t *Traffic) isOnRuleOf(route *router.Route, f pipeline.Finding) bool {
	if hosts, isOnTLS := t.tlsHostsOf(f); isOnTLS {
		return slices.ContainsFunc(hosts, func(host string) bool { return serves(route, host) })
	}
	rule := ruleOfField().FindString(f.Field)
	places := slices.AppendSeq(slices.Clone(route.Origin.From), maps.Values(route.Origin.Fields))
	return slices.ContainsFunc(places, func(place object.Place) bool {
		return place.Object == f.Subject() && strings.HasPrefix(place.Field, rule)
	})
}

// tlsHostsOf gives the hosts that a finding on a tls entry with hosts bears on. If it is dropped, those are the ones
// that do not get the entry's certificate.
func (t *Traffic) tlsHostsOf(f pipeline.Finding) (hosts []string, isOnTLS bool) {
	var entries []netv1.IngressTLS
	switch ingress := t.pass.Objects.Find(f.Subject()).(type) {
	case *netv1.Ingress:
		entries = ingress.Spec.TLS
	case *crd.TCPIngress:
		entries = ingress.Spec.TLS
	}
	var i int
	if _, err := fmt.Sscanf(f.Field, "spec.tls[%d]", &i); err != nil || i >= len(entries) || entries[i].Hosts == nil {
		return nil, false
	}
	secret := object.Ref{Kind: "Secret", Namespace: f.Subject().Namespace, Name: entries[i].SecretName}
	isSpared := func(host string) bool {
		served := t.shows.Certificate(host)
		return f.Severity == pipeline.Dropped && served != nil && slices.Contains(served.Origin.Objects(), secret)
	}
	return slices.DeleteFunc(slices.Clone(entries[i].Hosts), isSpared), true
}

// DefinesRoutes reports whether an object is of a kind that Kong routes are made from.
func DefinesRoutes(ref object.Ref) bool {
	return strings.HasSuffix(ref.Kind, "Route") || strings.HasSuffix(ref.Kind, "Ingress") && ref.Kind != "KongIngress"
}
