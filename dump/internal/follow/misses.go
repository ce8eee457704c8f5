package follow

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	netv1 "k8s.io/api/networking/v1"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/object"
	"github.com/kicdump/kicdump/pipeline/router"
	"github.com/kicdump/kicdump/redact"
)

// A NearMiss is a route that fails a request on one thing, or an object that asks for it and gives Kong no route.
type NearMiss struct {
	// Route is empty for such an object.
	Route  string     `json:"route,omitempty"`
	Object object.Ref `json:"object,omitzero"`
	File   string     `json:"file,omitempty"`
	Line   int        `json:"line,omitempty"`
	Reason string     `json:"reason"`
}

func (t *Traffic) nearMiss(route string, at object.Place, reason string) NearMiss {
	miss := NearMiss{Route: route, Object: at.Object, Reason: reason}
	miss.File, miss.Line = t.pass.Sources[shownAs(t, at.Object)].Locate(at.Field)
	return miss
}

func (t *Traffic) nearMisses(request router.Request) (near []NearMiss) {
	misses := t.decides.Misses(request)
	for _, miss := range firstOf(misses, mostListed) {
		reason := "its " + miss.Field + " must be " + strings.Join(miss.Wants, " or ")
		switch {
		case miss.Wants == nil:
			reason = "the request does not have the " + miss.Field + ", or has a different value"
		case miss.Field == "path":
			reason = "its path must " + describePaths(miss.Wants)
		}
		near = append(near, t.nearMiss(miss.Route.Name, miss.Route.Origin.Owner(), reason))
	}
	return near
}

func describePaths(paths []string) string {
	var words []string
	for _, path := range paths {
		path = path[:min(1, len(path))] + redact.MaskRoutePath(path[min(1, len(path)):])
		whole, isAnchored := strings.CutSuffix(path[min(1, len(path)):], "$")
		switch {
		case strings.HasPrefix(path, "="):
			words = append(words, "be "+path[1:])
		case !strings.HasPrefix(path, "~"):
			words = append(words, "start with "+path)
		case isAnchored && regexp.QuoteMeta(whole) == whole:
			words = append(words, "be "+whole)
		default:
			words = append(words, "match "+path[1:])
		}
	}
	return strings.Join(words, ", or ")
}

// leftOutMatches finds the objects whose hosts and paths fit a request, and which have no route that matches it.
func (t *Traffic) leftOutMatches(request router.Request, winner *router.Route, rivals []router.Rival) []NearMiss {
	request = shownAs(t, request)
	first := t.leftOut().Match(request).Route
	if first == nil {
		return nil
	}
	var near []NearMiss
	seen := map[object.Ref]bool{}
	if winner != nil {
		seen[shownAs(t, winner.Owner())] = true
	}
	for _, rival := range rivals {
		seen[shownAs(t, rival.Route.Owner())] = true
	}
	for _, wish := range append([]router.Rival{{Route: first}}, t.leftOut().Rivals(request)...) {
		ref := wish.Route.Owner()
		// Another controller's catch-all says nothing of a request that Kong takes.
		if seen[ref] || len(near) == mostListed || winner != nil && wish.Route.Hosts == nil {
			continue
		}
		seen[ref] = true
		near = append(near, t.nearMiss("", wish.Route.Origin.Owner(), t.whyLeftOut(ref)))
	}
	return near
}

// whyLeftOut gives the worst finding on an object, or that it is another controller's.
func (t *Traffic) whyLeftOut(ref object.Ref) string {
	findings := t.findings[ref]
	i := slices.IndexFunc(findings, func(f pipeline.Finding) bool {
		return f.Severity == pipeline.Dropped || f.Has(pipeline.NotOurs)
	})
	if len(findings) == 0 {
		return "it matches, but produces no Kong route"
	}
	return "it matches, but is not in Kong's config: " + findings[max(i, 0)].Message
}

// routerOfLeftOut has a route for each host and path of the objects that gave Kong none, or of which a part is dropped.
// Its rules are plainer than the controller's, since those of another controller are not known.
func (t *Traffic) routerOfLeftOut() *router.Router {
	hasRoute := map[object.Ref]bool{}
	for _, route := range t.shows.Routes() {
		for _, place := range route.Origin.From {
			hasRoute[place.Object] = true
		}
	}
	isLeftOut := func(o object.Object) bool {
		ref := object.RefOf(o)
		return !hasRoute[ref] || slices.ContainsFunc(t.findings[ref], func(f pipeline.Finding) bool {
			return f.Severity == pipeline.Dropped && f.Subject() == ref && strings.HasPrefix(f.Field, "spec.rules")
		})
	}
	wishes := &kong.Service{}
	wish := func(at object.Place, hosts []string, path string) {
		route := &kong.Route{Name: at.String(), Hosts: hosts, Paths: []string{path}, Origin: kong.From(at)}
		wishes.Routes = append(wishes.Routes, route)
	}
	for _, ingress := range object.List[*netv1.Ingress](t.pass.Objects) {
		if isLeftOut(ingress) {
			wishesOfIngress(ingress, wish)
		}
	}
	for _, httpRoute := range object.List[*gatewayv1.HTTPRoute](t.pass.Objects) {
		if isLeftOut(httpRoute) {
			wishesOfHTTPRoute(httpRoute, wish)
		}
	}
	return router.New(&kong.Config{Services: []*kong.Service{wishes}}, pipeline.DefaultSettings())
}

func wishesOfIngress(ingress *netv1.Ingress, wish func(at object.Place, hosts []string, path string)) {
	for i, rule := range ingress.Spec.Rules {
		var hosts []string
		if rule.Host != "" {
			hosts = []string{rule.Host}
		}
		for j, path := range ptr.Deref(rule.HTTP, netv1.HTTPIngressRuleValue{}).Paths {
			at := object.At(ingress, "spec").Item("rules", i).Item("http.paths", j)
			wish(at, hosts, wishedPath(string(ptr.Deref(path.PathType, "")), path.Path))
		}
	}
}

func wishesOfHTTPRoute(httpRoute *gatewayv1.HTTPRoute, wish func(at object.Place, hosts []string, path string)) {
	var hosts []string
	for _, host := range httpRoute.Spec.Hostnames {
		hosts = append(hosts, string(host))
	}
	for i, rule := range httpRoute.Spec.Rules {
		for _, match := range rule.Matches {
			path := ptr.Deref(match.Path, gatewayv1.HTTPPathMatch{})
			at := object.At(httpRoute, "spec").Item("rules", i)
			wish(at, hosts, wishedPath(string(ptr.Deref(path.Type, "")), ptr.Deref(path.Value, "")))
		}
	}
}

// wishedPath writes a path of an Ingress or an HTTPRoute as one of Kong's.
func wishedPath(pathType, path string) string {
	switch pathType {
	case "Exact":
		return "~" + regexp.QuoteMeta(path) + "$"
	case "Prefix", "PathPrefix":
		return "~" + regexp.QuoteMeta(strings.TrimSuffix(path, "/")) + "(/|$)"
	}
	return "~" + cmp.Or(strings.TrimPrefix(path, "/~"), "/")
}
