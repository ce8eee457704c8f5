package diff

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/kicdump/kicdump/dump/internal/analysis"
	"github.com/kicdump/kicdump/dump/internal/flat"
	"github.com/kicdump/kicdump/dump/internal/limits"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/router"
)

// A routeVerdict says how two routes differ, whatever the request.
type routeVerdict struct {
	backendDiffers bool
	// targets is set if a backend has other external names under another upstream, which no change would show.
	targets [2][]string
	// plugins is for a request that the backend gets, and answering for one that a plugin answers.
	plugins, answering pluginVerdict
	// access is nil if the same clients get in.
	access *accessChange
	// was and is are the limits that differ.
	was, is []string
	// rewritesAlike is set if both make the backend's path of a match in the same way.
	rewritesAlike bool
}

func (v routeVerdict) isSame() bool {
	return !v.backendDiffers && !v.plugins.differ && v.access == nil && v.was == nil && v.rewritesAlike
}

func (t *trafficDiffer) verdictOn(before, after *router.Route) routeVerdict {
	key := [2]*router.Route{before, after}
	if _, isKnown := t.verdicts[key]; !isKnown {
		t.verdicts[key] = t.compareRoutes(before, after)
	}
	return t.verdicts[key]
}

func (t *trafficDiffer) compareRoutes(before, after *router.Route) routeVerdict {
	was, is := t.before.Facts(before), t.after.Facts(after)
	t.noteUnreadPlugins(before, after)
	sameBackend := t.isSameBackend(before, after, was.Backend, is.Backend)
	v := routeVerdict{
		backendDiffers: !sameBackend || was.Backend.Protocol != is.Backend.Protocol,
		access:         t.compareAccess(before, after, was.Access, is.Access),
		rewritesAlike: was.StripPath == is.StripPath && was.Backend.Path == is.Backend.Path &&
			slices.EqualFunc(was.Plugins, is.Plugins, t.isSameConfig),
	}
	targets := [2][]string{namedTargets(was.Backend), namedTargets(is.Backend)}
	isHidden := t.blind && analysis.IsPlaceholder(fmt.Sprint(targets))
	if before.Service.Host != after.Service.Host && !slices.Equal(targets[0], targets[1]) && !isHidden {
		v.backendDiffers, v.targets = true, targets
	}
	then, now := t.flatBefore.compared(t.before, before, was), t.flatAfter.compared(t.after, after, is)
	v.plugins, v.answering = t.comparePlugins(then, now), t.comparePlugins(besidesAnswer(then), besidesAnswer(now))
	v.was, v.is = limits.Of(t.before, before).OtherThan(limits.Of(t.after, after))
	if v.was == nil {
		v.was, v.is = t.compareTuning(before, after)
	}
	return v
}

// tuning has the fields of a service and its upstream that bear on requests, and that no limit tells of.
var tuning = strings.Fields(`client_certificate ca_certificates tls_verify_depth
	hash_on_header hash_on_cookie hash_on_cookie_path hash_on_query_arg hash_on_uri_capture
	hash_fallback hash_fallback_header hash_fallback_query_arg hash_fallback_uri_capture sticky_sessions_cookie`)

// compareTuning quotes no value, since limits are in kicdump's own words.
func (t *trafficDiffer) compareTuning(before, after *router.Route) (was, is []string) {
	then, now := t.flatBefore.tuningOf(before.Service), t.flatAfter.tuningOf(after.Service)
	for _, field := range tuning {
		if !reflect.DeepEqual(then[field], now[field]) {
			was, is = append(was, "one "+field), append(is, "another "+field)
		}
	}
	if !t.blind && t.isSameKong() && !reflect.DeepEqual(then["healthchecks"], now["healthchecks"]) {
		t.skip("the effect of other health checks", after.Owner())
	}
	return was, is
}

// A flatSide has the entities behind one side's router, in the form in which they compare.
type flatSide struct {
	named   map[entityName]*flat.Entity
	plugins map[*kong.Plugin]*flat.Entity
}

func flatSideOf(entities []*flat.Entity) flatSide {
	side := flatSide{map[entityName]*flat.Entity{}, map[*kong.Plugin]*flat.Entity{}}
	for _, e := range entities {
		switch e.Type {
		case "services", "upstreams":
			side.named[entityName{e.Type, e.LinkName()}] = e
		case "plugins":
			side.plugins[e.Plugin] = e
		}
	}
	return side
}

func (s flatSide) tuningOf(service *kong.Service) map[string]any {
	fields := map[string]any{}
	for _, name := range []entityName{{"upstreams", service.Host}, {"services", service.Name}} {
		maps.Copy(fields, ptr.Deref(s.named[name], flat.Entity{}).Fields)
	}
	return fields
}

// untouchedRoutes finds those that both sides have, and that match and treat requests in the same way on both.
func (t *trafficDiffer) untouchedRoutes() map[*router.Route]bool {
	named := map[string][]*router.Route{}
	for _, route := range slices.Concat(t.before.Routes(), t.after.Routes()) {
		named[route.Name] = append(named[route.Name], route)
	}
	untouched := map[*router.Route]bool{}
	for name, twins := range named {
		isTouched := func(route *router.Route) bool {
			return t.touched[entityName{"routes", name}] || t.touched[entityName{"services", route.Service.Name}]
		}
		if len(twins) == 2 && !slices.ContainsFunc(twins, isTouched) && t.compareRoutes(twins[0], twins[1]).isSame() {
			untouched[twins[0]], untouched[twins[1]] = true, true
		}
	}
	return untouched
}
