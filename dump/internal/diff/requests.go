package diff

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/kicdump/kicdump/dump/internal/analysis"
	"github.com/kicdump/kicdump/dump/internal/flat"
	"github.com/kicdump/kicdump/dump/internal/follow"
	"github.com/kicdump/kicdump/dump/internal/jsontext"
	"github.com/kicdump/kicdump/dump/internal/nginx"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/router"
)

// A trafficDiffer sends a request of each class to both sides.
type trafficDiffer struct {
	*differ
	before, after *router.Router
	// move is nil unless a host moves from ingress-nginx.
	move *move
	// changes has one request for each kind of change.
	changes  map[trafficKey]*tried
	verdicts map[[2]*router.Route]routeVerdict
	// doubted holds the routes of the requests whose outcome is not known.
	doubted map[string]bool
	// shifts remembers who is in one list of consumers and not in another.
	shifts map[[2]consumerList]*follow.Consumers
	// hosts has each that was tried, and whether a request for it changes.
	hosts map[string]bool
}

type trafficKey struct {
	before, after *router.Route
	location      *nginx.Location
	differs       string
}

// A tried request has been sent to both sides.
type tried struct {
	request       router.Request
	before, after router.Outcome
	// moved takes the place of before, for a request that ingress-nginx served.
	moved   *moved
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
	key := trafficKey{before: r.before.Route, after: r.after.Route, differs: strings.Join(r.differs, " ")}
	if r.moved != nil {
		key.location, key.differs = r.moved.Location, key.differs+fmt.Sprint(r.moved.hints)
	}
	return key
}

// compareTraffic fills in the diff's traffic, once it has its changes. entities are the baseline's.
func (d *differ) compareTraffic(entities []*flat.Entity, log *follow.Log) error {
	current := d.current()
	d.diff.Traffic, d.diff.Comparison = []RequestChange{}, &Comparison{Method: Proven}
	for range current.Model.Routes() {
		d.diff.Comparison.Routes++
	}
	if log == nil && !d.mayDiffer() {
		return nil
	}
	t := &trafficDiffer{
		differ:   d,
		after:    d.NewRouter(current.Model, current.Settings, current.Redacted),
		changes:  map[trafficKey]*tried{},
		verdicts: map[[2]*router.Route]routeVerdict{},
		doubted:  map[string]bool{},
		shifts:   map[[2]consumerList]*follow.Consumers{},
		hosts:    map[string]bool{},
	}
	t.after.TargetsUnknown = func(*kong.Service) bool { return true }
	var flavor string
	t.before, flavor = d.baseline.Router(d.Analysis, entities, current.Settings)
	if flavor != current.Settings.RouterFlavor {
		d.diff.Baseline.RouterFlavor = flavor
		d.diff.Baseline.Notes = append(d.diff.Baseline.Notes, fmt.Sprintf(
			"The baseline uses the %s router, and the input uses %s.", flavor, current.Settings.RouterFlavor))
	}
	t.move = t.findMove()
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
	space := router.Space{Routers: []*router.Router{t.before, t.after}, Boundaries: t.move.boundaries()}
	space.Boundaries = append(space.Boundaries, t.certificateBoundaries()...)
	var untouched map[*router.Route]bool
	if !allMatter {
		untouched = t.untouchedRoutes()
	}
	space.Matters = func(route *router.Route) bool { return !untouched[route] }
	names := map[string]bool{}
	for _, side := range space.Routers {
		for _, route := range side.Routes() {
			if names[route.Name] = true; !untouched[route] {
				for _, sample := range side.Samples(route) {
					t.record(sample, true)
				}
			}
		}
	}
	t.diff.Comparison.Routes = len(names) + t.move.countLocations()
	t.diff.Comparison.sampledIf(space.Explore(func(request router.Request) { t.record(request, false) }))
}

// record keeps a request if it is the best example of its kind of change so far.
func (t *trafficDiffer) record(request router.Request, isOwn bool) {
	t.diff.Comparison.Requests++
	r, isKnown := t.try(request)
	t.diff.Comparison.sampledIf(t.whyAtypical(&r))
	if r.isOwn = isOwn; !isKnown {
		t.doubted[cmp.Or(follow.RouteName(r.before), follow.RouteName(r.after))] = true
	}
	t.hosts[request.Host] = t.hosts[request.Host] || r.differs != nil
	if !isKnown || r.differs == nil {
		return
	}
	// A request below a prefix tells more than the prefix alone.
	known := t.changes[r.key()]
	if known == nil || known.isOwn == isOwn && len(request.Path) > len(known.request.Path) {
		t.changes[r.key()] = new(r)
	}
}

// try sends a request to both sides, and reports whether what it finds is certain.
func (t *trafficDiffer) try(request router.Request) (r tried, isKnown bool) {
	request.IsAdmitted = true // Who gets in is compared for the route as a whole.
	r = tried{request: request, before: t.before.Follow(request), after: t.after.Follow(request)}
	if r.moved = t.move.compare(&r); r.moved != nil {
		r.before, r.differs = router.Outcome{}, r.moved.differs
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
	if t.blind && analysis.IsPlaceholder(fmt.Sprint(r.request)) && t.baseline.Redacted != t.current().Redacted {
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
		add("plugins", verdict.pluginsDiffer)
		add("access", verdict.access != nil)
		add("limits", verdict.was != nil)
	}
	add("certificate", before.Route != nil && t.otherCertificate(r.request))
	return differs
}

func (t *trafficDiffer) report() {
	for _, r := range t.changes {
		t.diff.Traffic = append(t.diff.Traffic, t.tell(r))
	}
	slices.SortFunc(t.diff.Traffic, func(a, b RequestChange) int {
		order := cmp.Or(b.Logged-a.Logged, cmp.Compare(a.URL, b.URL),
			cmp.Compare(ptr.Deref(a.Before.Route, ""), ptr.Deref(b.Before.Route, "")),
			cmp.Compare(ptr.Deref(a.After.Route, ""), ptr.Deref(b.After.Route, "")))
		if order != 0 {
			return order
		}
		return bytes.Compare(jsontext.Compact(a), jsontext.Compact(b))
	})
	notCompared := &t.diff.Comparison.NotCompared
	if t.diff.TrafficUnknown = len(t.doubted); len(t.doubted) > 0 {
		t.diff.Comparison.sampledIf(someUnknown)
		*notCompared = append(*notCompared, "some requests of "+counted(len(t.doubted), "route", "routes")+
			", which depend on what is redacted, not read or not modelled")
	}
	*notCompared = append(*notCompared, t.move.notCompared()...)
}

func (t *trafficDiffer) tell(r *tried) RequestChange {
	change := RequestChange{Method: r.request.Method, Differs: r.differs, Logged: r.logged, FirstLine: r.line}
	change.URL, change.Headers = follow.ShowSample(r.request)
	change.After = follow.OfSample(t.after, r.request, r.after)
	if slices.Contains(r.differs, "certificate") {
		change.After.Certificate = follow.CertificateOf(t.after, r.request.Host)
	}
	if r.moved != nil {
		t.move.tell(&change, r)
	} else {
		t.tellBefore(&change, r)
	}
	if r.line > 0 {
		change.hideRequest()
	}
	return change
}

func (t *trafficDiffer) tellBefore(change *RequestChange, r *tried) {
	change.Before = follow.OfSample(t.before, r.request, r.before)
	for _, aspect := range r.differs {
		switch aspect {
		case "access":
			access := t.verdictOn(r.before.Route, r.after.Route).access
			change.Before.Access, change.After.Access = access.before, access.after
			change.Lost, change.Gained, change.IsOpened = access.lost, access.gained, access.opens
		case "limits":
			verdict := t.verdictOn(r.before.Route, r.after.Route)
			change.Before.Limits, change.After.Limits = verdict.was, verdict.is
		case "certificate":
			change.Before.Certificate = follow.CertificateOf(t.before, r.request.Host)
		}
	}
}
