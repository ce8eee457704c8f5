package diff

import (
	"reflect"
	"slices"

	"github.com/kicdump/kicdump/dump/internal/follow"
	"github.com/kicdump/kicdump/dump/internal/limits"
	"github.com/kicdump/kicdump/pipeline/router"
)

// A routeVerdict says how two routes differ, whatever the request.
type routeVerdict struct {
	backendDiffers, pluginsDiffer bool
	// access is nil if the same clients get in.
	access *accessChange
	// was and is are the limits that differ.
	was, is []string
	// rewritesAlike is set if both make the backend's path of a match in the same way.
	rewritesAlike bool
}

func (v routeVerdict) isSame() bool {
	return !v.backendDiffers && !v.pluginsDiffer && v.access == nil && v.was == nil && v.rewritesAlike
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
	sameBackend := follow.BackendOf(before.Service, was.Backend) == follow.BackendOf(after.Service, is.Backend)
	if t.baseline.Model == nil && len(was.Backend.Services) == 0 {
		// The config does not say which Services it leads to.
		sameTargets := len(is.Backend.Targets) > 0 && slices.Equal(was.Backend.Targets, is.Backend.Targets)
		sameBackend = before.Service.Name == after.Service.Name || sameTargets
	}
	v := routeVerdict{
		backendDiffers: !sameBackend || was.Backend.Protocol != is.Backend.Protocol,
		access:         t.compareAccess(before, after, was.Access, is.Access),
		rewritesAlike: was.StripPath == is.StripPath && was.Backend.Path == is.Backend.Path &&
			slices.EqualFunc(was.Plugins, is.Plugins, t.isSameConfig),
	}
	v.pluginsDiffer = !slices.EqualFunc(compared(t.before, before, was), compared(t.after, after, is), t.isSamePlugin)
	v.was, v.is = limits.Of(t.before, before).OtherThan(limits.Of(t.after, after))
	return v
}

// compared lists the plugins whose effect is more than the path: those for anyone, then those that a route or its
// service has for some consumers.
func compared(r *router.Router, route *router.Route, facts router.Facts) []router.Plugin {
	const most = 100
	forSome, _ := r.ConsumerPlugins(route, most)
	forSome = slices.DeleteFunc(forSome, func(p router.Plugin) bool { return p.Scope == "global" })
	return append(slices.DeleteFunc(follow.TellingPlugins(facts), onlyRewrites), forSome...)
}

func onlyRewrites(plugin router.Plugin) bool {
	replace, _ := plugin.Entity.Config["replace"].(map[string]any)
	return plugin.Name == "request-transformer" && len(plugin.Entity.Config) == 1 && len(replace) == 1 &&
		replace["uri"] != nil
}

// isSamePlugin leaves a new config of one object to the changes. Another object with another config is another plugin.
func (t *trafficDiffer) isSamePlugin(a, b router.Plugin) bool {
	isReplaced := a.Object != b.Object && t.baseline.Model != nil && !t.blind && !t.isSameConfig(a, b)
	return a.Name == b.Name && a.Consumer == b.Consumer && a.ConsumerGroup == b.ConsumerGroup && !isReplaced
}

func (t *trafficDiffer) isSameConfig(a, b router.Plugin) bool {
	if t.baseline.Model == nil { // Its plugins have been normalised, so only the diff can tell.
		return a.Name == b.Name && a.Object == b.Object && !t.touched[entityName{"plugins", a.Name}]
	}
	return a.Name == b.Name && reflect.DeepEqual(a.Entity.Config, b.Entity.Config)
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
