package diff

import (
	"bytes"
	"cmp"
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/kicdump/kicdump/dump/internal/analysis"
	"github.com/kicdump/kicdump/dump/internal/baseline"
	"github.com/kicdump/kicdump/dump/internal/flat"
	"github.com/kicdump/kicdump/dump/internal/follow"
	"github.com/kicdump/kicdump/dump/internal/jsontext"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/router"
)

// A trafficDiffer sends sample requests to both sides.
type trafficDiffer struct {
	*differ
	before, after *router.Router
	// changes has one sample for each kind of change.
	changes map[trafficKey]*sampled
	// verdicts remembers how two routes differ, whatever the request.
	verdicts map[[2]*router.Route]routeVerdict
	// doubted holds the routes of the samples whose outcome is not known.
	doubted map[string]bool
	// shifts remembers who is in one list of consumers and not in another.
	shifts map[[2]consumerList]*follow.Consumers
}

type trafficKey struct {
	before, after *router.Route
	differs       string
}

type sampled struct {
	request       router.Request
	before, after router.Outcome
	differs       []string
	isVariant     bool
}

type routeVerdict struct {
	backendDiffers, pluginsDiffer bool
	// access is nil if the same clients get in.
	access *accessChange
}

// compareTraffic fills in the diff's traffic, once it has its changes. entities are the baseline's.
func (d *differ) compareTraffic(entities []*flat.Entity) {
	d.diff.Traffic = []RequestChange{}
	current := d.current()
	changed, mayDiffer := d.changedRoutes()
	mayDiffer = mayDiffer || !baseline.SameKong(d.baseline.Settings(current.Settings), current.Settings)
	if d.baseline.Pass != nil {
		mayDiffer = mayDiffer || d.baseline.Pass.Settings.RouterFlavor != current.Settings.RouterFlavor
	}
	sniChanged := slices.ContainsFunc(d.diff.Changes, func(c Change) bool {
		return (c.Entity == "sni" || c.Entity == "certificate") && c.Action == Removed
	})
	mayDiffer = mayDiffer || sniChanged
	if !mayDiffer && cmp.Or(d.baseline.RouterFlavor, current.Settings.RouterFlavor) == current.Settings.RouterFlavor {
		return
	}
	t := &trafficDiffer{
		differ:   d,
		after:    d.NewRouter(current.Model, current.Settings, current.Redacted),
		changes:  map[trafficKey]*sampled{},
		verdicts: map[[2]*router.Route]routeVerdict{},
		doubted:  map[string]bool{},
		shifts:   map[[2]consumerList]*follow.Consumers{},
	}
	t.after.TargetsUnknown = func(*kong.Service) bool { return true }
	var flavor string
	t.before, flavor = d.baseline.Router(d.Analysis, entities, current.Settings)
	routerChanged := flavor != current.Settings.RouterFlavor
	for _, side := range []*router.Router{t.before, t.after} {
		for _, route := range side.Routes() {
			t.tryRoute(side, route, routerChanged || sniChanged || changed[route.Name])
		}
	}
	t.report()
	notes := &d.diff.Baseline.Notes
	if routerChanged {
		d.diff.Baseline.RouterFlavor = flavor
		*notes = append(*notes, fmt.Sprintf("The baseline uses the %s router, and the input uses %s.",
			flavor, current.Settings.RouterFlavor))
	}
	d.diff.TrafficUnknown = len(t.doubted)
	if len(t.doubted) > 0 {
		*notes = append(*notes, fmt.Sprintf("Routes for which some requests could not be compared: %d.",
			len(t.doubted)))
	}
}

// changedRoutes names the routes that have a change of their own, and says whether any change can bear on traffic.
func (d *differ) changedRoutes() (names map[string]bool, mayDiffer bool) {
	names = map[string]bool{}
	for _, change := range d.diff.Changes {
		mayDiffer = mayDiffer || slices.Contains(
			[]string{"route", "service", "plugin", "upstream", "consumer", "credential"}, change.Entity)
		if change.Entity == "route" {
			names[change.Name] = true
		}
	}
	// A backend's weight reaches Kong only as that of its targets, and manifests have none.
	if d.baseline.Model != nil && !mayDiffer {
		sameWeight := func(a, b kong.Backend) bool { return a.Target == b.Target && ptr.Equal(a.Weight, b.Weight) }
		sameWeights := func(a, b *kong.Service) bool { return slices.EqualFunc(a.Backends, b.Backends, sameWeight) }
		mayDiffer = !slices.EqualFunc(d.baseline.Model.Services, d.current().Model.Services, sameWeights)
	}
	return names, mayDiffer
}

func (t *trafficDiffer) tryRoute(side *router.Router, route *router.Route, hasChanged bool) {
	unlisted := unlistedMethod(route)
	for _, sample := range side.Samples(route) {
		t.try(sample, false)
		if hasChanged {
			t.tryVariants(sample)
		}
		if unlisted != "" {
			sample.Method = unlisted
			t.try(sample, true)
		}
	}
}

// unlistedMethod gives a method that a route leaves to others, or "" if it takes all.
func unlistedMethod(route *router.Route) string {
	if route.Expression != nil && !strings.Contains(*route.Expression, "http.method") {
		return "" // This spares most expressions from being parsed again.
	}
	listed := route.Conditions().Methods
	for _, method := range []string{"GET", "POST", "PUT", "DELETE", "PATCH", "OPTIONS", "HEAD"} {
		if len(listed) > 0 && !slices.Contains(listed, method) {
			return method
		}
	}
	return ""
}

// tryVariants asks what a route's own samples cannot: another scheme, another method, and a longer last segment.
func (t *trafficDiffer) tryVariants(sample router.Request) {
	scheme, method, longer := sample, sample, sample
	scheme.Scheme = follow.OtherScheme(sample.Scheme)
	method.Method = http.MethodPost
	if sample.Method != http.MethodGet {
		method.Method = http.MethodGet
	}
	t.try(scheme, true)
	t.try(method, true)
	if !strings.HasSuffix(sample.Path, "/") && !strings.Contains(sample.Path, "?") {
		longer.Path += "x"
		t.try(longer, true)
	}
}

func (t *trafficDiffer) try(request router.Request, isVariant bool) {
	request.IsAdmitted = true // Who gets in is compared for the route as a whole.
	s := sampled{request: request, isVariant: isVariant}
	s.before, s.after = t.before.Follow(request), t.after.Follow(request)
	s.differs = t.differences(s.before, s.after)
	if t.losesCertificate(request) && s.before.Route != nil && !slices.Contains(s.differs, "status") {
		s.differs = append(s.differs, "certificate")
	}
	if s.differs == nil {
		return
	}
	if t.isDoubtful(s) {
		t.doubted[cmp.Or(follow.RouteName(s.before), follow.RouteName(s.after))] = true
		return
	}
	// A request below a prefix tells more than the prefix alone.
	key := trafficKey{s.before.Route, s.after.Route, strings.Join(s.differs, " ")}
	known := t.changes[key]
	if known == nil || !isVariant && (known.isVariant || len(request.Path) > len(known.request.Path)) {
		t.changes[key] = new(s)
	}
}

// isDoubtful reports whether a difference could come from what is redacted, or from what was not read.
func (t *trafficDiffer) isDoubtful(s sampled) bool {
	if s.before.Unknown != "" || s.after.Unknown != "" {
		return true
	}
	// Placeholders of one place are equal, but say nothing of the values.
	onlyInText := s.before.Status == s.after.Status && !slices.Contains(s.differs, "plugins") &&
		!slices.Contains(s.differs, "access")
	if (s.before.Inexact || s.after.Inexact) && onlyInText {
		return true
	}
	if t.blind && analysis.IsPlaceholder(fmt.Sprint(s.request)) && t.baseline.Redacted != t.current().Redacted {
		return true
	}
	if len(t.Real.Gaps) > 0 && s.before.Route != nil && t.Real.Unknown(s.before.Route.Owner()) {
		return true
	}
	return slices.ContainsFunc([]*router.Route{s.before.Route, s.after.Route}, func(route *router.Route) bool {
		return len(t.Real.Gaps) > 0 && route != nil && t.uncertain[route.Owner()]
	})
}

func (t *trafficDiffer) differences(before, after router.Outcome) (differs []string) {
	switch {
	case before.Status != after.Status || before.Location != after.Location:
		return []string{"status"}
	case before.Status != 0:
		return nil
	}
	routes := [2]*router.Route{before.Route, after.Route}
	verdict, known := t.verdicts[routes]
	if !known {
		verdict = t.compareRoutes(before.Route, after.Route)
		t.verdicts[routes] = verdict
	}
	if verdict.backendDiffers || before.Host != after.Host {
		differs = append(differs, "backend")
	}
	if before.Path != after.Path || before.NewMethod != after.NewMethod {
		differs = append(differs, "path")
	}
	if verdict.pluginsDiffer {
		differs = append(differs, "plugins")
	}
	if verdict.access != nil {
		differs = append(differs, "access")
	}
	if t.baseline.Model != nil && !slices.Equal(limitsOf(before.Route), limitsOf(after.Route)) {
		differs = append(differs, "limits")
	}
	return differs
}

func (t *trafficDiffer) compareRoutes(before, after *router.Route) routeVerdict {
	was, is := t.before.Facts(before), t.after.Facts(after)
	sameBackend := follow.BackendOf(before.Service, was.Backend) == follow.BackendOf(after.Service, is.Backend)
	if t.baseline.Model == nil && len(was.Backend.Services) == 0 {
		// The config does not say which Services it leads to.
		sameTargets := len(is.Backend.Targets) > 0 && slices.Equal(was.Backend.Targets, is.Backend.Targets)
		sameBackend = before.Service.Name == after.Service.Name || sameTargets
	}
	samePlugin := func(a, b router.Plugin) bool {
		// The changes show a new config of one object. Another object with another config is another plugin.
		isReplaced := a.Object != b.Object && t.baseline.Model != nil && !t.blind &&
			!reflect.DeepEqual(a.Entity.Config, b.Entity.Config)
		return a.Name == b.Name && !isReplaced
	}
	return routeVerdict{
		backendDiffers: !sameBackend || was.Backend.Protocol != is.Backend.Protocol,
		pluginsDiffer:  !slices.EqualFunc(follow.TellingPlugins(was), follow.TellingPlugins(is), samePlugin),
		access:         t.compareAccess(before, after, was.Access, is.Access),
	}
}

func (t *trafficDiffer) report() {
	for _, s := range t.changes {
		change := RequestChange{Method: s.request.Method, Differs: s.differs}
		change.URL, change.Headers = follow.ShowSample(s.request)
		change.Before = follow.OfSample(t.before, s.request, s.before)
		change.After = follow.OfSample(t.after, s.request, s.after)
		if slices.Contains(s.differs, "access") {
			access := t.verdicts[[2]*router.Route{s.before.Route, s.after.Route}].access
			change.Before.Access, change.After.Access = access.before, access.after
			change.Lost, change.Gained, change.IsOpened = access.lost, access.gained, access.opens
		}
		if slices.Contains(s.differs, "limits") {
			change.Before.Limits, change.After.Limits = otherLimits(s.before.Route, s.after.Route)
		}
		t.tellFromNginx(&change, s)
		t.diff.Traffic = append(t.diff.Traffic, change)
	}
	slices.SortFunc(t.diff.Traffic, func(a, b RequestChange) int {
		if a.URL != b.URL {
			return cmp.Compare(a.URL, b.URL)
		}
		return bytes.Compare(jsontext.Compact(a), jsontext.Compact(b))
	})
}
