package diff

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kicdump/kicdump/dump/internal/flat"
	"github.com/kicdump/kicdump/dump/internal/follow"
	"github.com/kicdump/kicdump/dump/internal/move"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/object"
	"github.com/kicdump/kicdump/pipeline/router"
)

// A trafficDiffer sends a request of each class to both sides.
type trafficDiffer struct {
	*differ
	before, after *router.Router
	// move is nil unless a host moves from ingress-nginx.
	move *move.Move
	// changes has one request for each kind of change.
	changes  map[trafficKey]*tried
	verdicts map[[2]*router.Route]routeVerdict
	// doubted holds the routes of the requests whose outcome is not known.
	doubted map[string]bool
	// uncompared has the objects of each thing that was not compared, by what that is and its annotation.
	uncompared map[[2]string]map[object.Ref]bool
	// shifts remembers who is in one list of consumers and not in another.
	shifts map[[2]consumerList]*follow.Consumers
	// hosts has each that was tried, and whether a request for it changes.
	hosts map[string]bool
	// counters gives, for each rate limit, the one that counts the same requests on the other side.
	counters map[*kong.Plugin]*kong.Plugin
	// unpaired holds placeholders that may stand for the same value as one of the other side.
	unpaired sets.Set[string]

	flatBefore, flatAfter flatSide
	configsMasked         int
}

type trafficKey struct {
	before, after *router.Route
	moved         move.Kind
	differs       string
}

// A tried request has been sent to both sides.
type tried struct {
	request       router.Request
	before, after router.Outcome
	// moved takes the place of before, for a request that ingress-nginx served.
	moved   *move.Verdict
	differs []string
	// isOwn is set for the sample of a route, which reads better than any other request.
	isOwn bool
	// logged counts the requests of a log that change alike. line is set if this is one of them.
	logged, line int
}

func (r *tried) key() trafficKey {
	if slices.Equal(r.differs, []string{"certificate"}) { // That is the host's, whatever the route.
		return trafficKey{differs: "certificate of " + r.request.Host}
	}
	return trafficKey{r.before.Route, r.after.Route, r.moved.Kind(), strings.Join(r.differs, " ")}
}

// compareTraffic fills in the diff's traffic, once it has its changes.
func (d *differ) compareTraffic(before, after []*flat.Entity, log *follow.Log) error {
	current := d.current()
	d.diff.Traffic, d.diff.Comparison = []RequestChange{}, &Comparison{Method: Proven}
	for range current.Model.Routes() {
		d.diff.Comparison.Routes++
	}
	if log == nil && !d.mayDiffer() {
		return nil
	}
	t := &trafficDiffer{
		differ:     d,
		after:      d.NewRouter(current.Model, current.Settings, current.Redacted),
		changes:    map[trafficKey]*tried{},
		verdicts:   map[[2]*router.Route]routeVerdict{},
		doubted:    map[string]bool{},
		shifts:     map[[2]consumerList]*follow.Consumers{},
		hosts:      map[string]bool{},
		counters:   map[*kong.Plugin]*kong.Plugin{},
		uncompared: map[[2]string]map[object.Ref]bool{},
	}
	var flavor string
	t.before, flavor = d.baseline.Router(d.Analysis, before, current.Settings)
	t.after.TargetsUnknown = func(*kong.Service) bool { return true }
	t.flatBefore, t.flatAfter = flatSideOf(before), flatSideOf(after)
	if d.blind {
		t.unpaired = unpairedPlaceholders(t.before, t.after)
	}
	if len(t.before.Routes()) == 0 && len(t.after.Routes()) > 0 && d.baseline.Kind == "config" {
		d.diff.Baseline.Notes = append(d.diff.Baseline.Notes,
			"The baseline has no routes. A config has only Kong's; for another controller's, give its manifests.")
	}
	if flavor != current.Settings.RouterFlavor {
		d.diff.Baseline.RouterFlavor = flavor
		d.diff.Baseline.Notes = append(d.diff.Baseline.Notes, fmt.Sprintf(
			"The baseline uses the %s router, and the input uses %s.", flavor, current.Settings.RouterFlavor))
	}
	t.move = move.Find(
		move.Side{Objects: d.baseline.EarlierObjects(), Router: t.before, IsRedacted: d.baseline.Redacted},
		move.Side{
			Objects: current.Objects, Router: t.after, IsRedacted: current.Redacted,
			LacksIngresses: d.Real.Unknown(object.Ref{Kind: "Ingress"}),
		}, d.Redactor)
	if t.move != nil {
		d.diff.Baseline.Notes = append(d.diff.Baseline.Notes, move.Caveat)
		t.skip("ingress-nginx's flags, such as --default-backend-service", object.Ref{})
	}
	for _, ref := range t.move.LostStreams() {
		t.skip("ingress-nginx's TCP and UDP services", ref)
	}
	t.explore(flavor != current.Settings.RouterFlavor || !d.isSameKong())
	if log != nil {
		if err := t.replay(log); err != nil {
			return err
		}
	}
	t.report()
	return nil
}

// explore tries the routes' own samples, and then one request of each class.
func (t *trafficDiffer) explore(allMatter bool) {
	space := router.Space{Routers: []*router.Router{t.before, t.after}, Boundaries: t.move.Boundaries()}
	space.Boundaries = append(space.Boundaries, t.certificateBoundaries()...)
	var untouched map[*router.Route]bool
	if !allMatter {
		untouched = t.untouchedRoutes()
	}
	space.Matters = func(route *router.Route) bool { return !untouched[route] }
	for _, boundary := range space.Boundaries {
		t.patterns = append(t.patterns, boundary.Path)
	}
	names := map[string]bool{}
	for _, side := range space.Routers {
		for _, route := range side.Routes() {
			t.patterns = append(t.patterns, route.Conditions().Paths...)
			if names[route.Name] = true; !untouched[route] {
				for _, sample := range side.Samples(route) {
					t.record(sample, true)
				}
			}
		}
	}
	t.diff.Comparison.Routes = len(names) + t.move.Paths()
	t.diff.Comparison.sampledIf(space.Explore(func(request router.Request) {
		// No class has a query for that alone, yet two redirects or rewrites may pass one on differently.
		isRedirected := t.record(request, false).before.Location != ""
		if !strings.Contains(request.Path, "?") && (isRedirected || t.move.MayEditQuery(request)) {
			request.Path += "?sample=1"
			t.record(request, false)
		}
	}))
}

// record keeps a request if it is the best example of its kind of change so far.
func (t *trafficDiffer) record(request router.Request, isOwn bool) tried {
	t.diff.Comparison.Requests++
	r, isKnown := t.try(request)
	t.diff.Comparison.sampledIf(t.whyAtypical(&r))
	if r.isOwn = isOwn; !isKnown {
		route := cmp.Or(r.before.Route, r.after.Route, &router.Route{Route: &kong.Route{}})
		t.doubted[route.Name] = true
		t.diff.Comparison.sampledIf(someUnknown)
		t.skip("some requests, which depend on what is redacted, not read or not modelled", route.Owner())
	}
	t.hosts[request.Host] = t.hosts[request.Host] || r.differs != nil
	if !isKnown || r.differs == nil {
		return r
	}
	// A request below a prefix tells more than the prefix alone.
	known := t.changes[r.key()]
	if known == nil || known.isOwn == isOwn && len(request.Path) > len(known.request.Path) &&
		!strings.Contains(request.Path, "?") {
		t.changes[r.key()] = new(r)
	}
	return r
}

// skip notes what was not compared for an object.
func (t *trafficDiffer) skip(what string, ref object.Ref) { t.skipAnnotation(what, "", ref) }

func (t *trafficDiffer) skipAnnotation(what, annotation string, ref object.Ref) {
	key := [2]string{what, annotation}
	if t.uncompared[key] == nil {
		t.uncompared[key] = map[object.Ref]bool{}
	}
	t.uncompared[key][ref] = true
}

// try sends a request to both sides, and reports whether what it finds is certain.
func (t *trafficDiffer) try(request router.Request) (r tried, isKnown bool) {
	request.IsAdmitted = true // Who gets in is compared for the route as a whole.
	r = tried{request: request, before: t.before.Follow(request), after: t.after.Follow(request)}
	t.answerForLostPort(&r)
	if r.moved = t.move.Compare(request, r.before, r.after); r.moved != nil {
		for _, skipped := range r.moved.Skipped {
			t.skipAnnotation(skipped.What, skipped.Annotation, skipped.Object)
		}
		if r.moved.Unknown != "" {
			t.diff.Comparison.sampledIf(someUnknown)
		}
		if r.moved.WasKongsToo && r.moved.Differs == nil {
			r.moved = nil
		}
	}
	if r.moved != nil {
		r.before, r.differs = router.Outcome{}, r.moved.Differs
	} else {
		r.differs = t.differences(&r)
	}
	isRouteUnknown := r.before.Unknown != "" || r.after.Unknown != ""
	return r, !isRouteUnknown && (r.differs == nil || !t.isDoubtful(&r)) || r.differs == nil && t.isSameRoute(&r)
}

// isSameRoute holds where both sides have the same doubt about a request.
func (t *trafficDiffer) isSameRoute(r *tried) bool {
	return r.before.Unknown == r.after.Unknown && follow.RouteName(r.before) == follow.RouteName(r.after)
}

// whyAtypical says why other requests of the same class may have another outcome, or is "".
func (t *trafficDiffer) whyAtypical(r *tried) string {
	const rewrite = "a regular expression decides the path that a backend gets"
	switch {
	case r.before.IsSwayed || r.after.IsSwayed:
		return "the traditional router chooses between some routes by others that do not match"
	case r.moved != nil && r.moved.IsAtypical:
		return rewrite
	case r.before.PathPattern == "" && r.after.PathPattern == "" || r.differs != nil || r.after.Status != 0:
		return ""
	case r.before.PathPattern != r.after.PathPattern || !t.verdictOn(r.before.Route, r.after.Route).rewritesAlike:
		return rewrite
	}
	return ""
}

// isDoubtful reports whether a difference could come from what is redacted, or from what was not read.
func (t *trafficDiffer) isDoubtful(r *tried) bool {
	// Placeholders of one place are equal, but say nothing of the values.
	onlyInText := r.before.Status == r.after.Status && !slices.Contains(r.differs, "plugins") &&
		!slices.Contains(r.differs, "access")
	if (r.before.Inexact || r.after.Inexact) && onlyInText {
		return true
	}
	if t.hasUnpairedPlaceholder(r.request) {
		return true
	}
	if len(t.Real.Gaps) > 0 && r.before.Route != nil && t.Real.Unknown(r.before.Route.Owner()) {
		return true
	}
	return slices.ContainsFunc([]*router.Route{r.before.Route, r.after.Route}, func(route *router.Route) bool {
		return len(t.Real.Gaps) > 0 && route != nil && t.uncertain[route.Owner()]
	})
}

func (t *trafficDiffer) differences(r *tried) (differs []string) {
	before, after := r.before, r.after
	add := func(aspect string, isDifferent bool) {
		if isDifferent {
			differs = append(differs, aspect)
		}
	}
	if before.Status != after.Status || before.Location != after.Location {
		return []string{"status"}
	}
	if before.Status == 0 {
		verdict := t.verdictOn(before.Route, after.Route)
		add("backend", verdict.backendDiffers || before.Host != after.Host)
		add("path", before.Path != after.Path || before.NewMethod != after.NewMethod)
		add("plugins", verdict.plugins.differ)
		add("access", verdict.access != nil)
		add("limits", verdict.was != nil)
	} else if before.AnsweredBy != "" && after.AnsweredBy != "" && before.Route != nil && after.Route != nil {
		// Whoever does not get in has another answer.
		verdict := t.verdictOn(before.Route, after.Route)
		add("plugins", verdict.answering.differ)
		if add("access", verdict.access != nil); verdict.backendDiffers && before.Status >= 500 {
			t.skip("another backend behind a plugin that answers with an error", after.Route.Owner())
		}
	}
	if before.Route != nil {
		isOther, _ := t.otherCertificate(r.request)
		add("certificate", isOther)
	}
	return differs
}
