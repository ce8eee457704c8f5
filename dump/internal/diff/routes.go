package diff

import (
	"reflect"
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/kicdump/kicdump/dump/internal/follow"
	"github.com/kicdump/kicdump/dump/internal/limits"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/router"
)

// A routeVerdict says how two routes differ, whatever the request.
type routeVerdict struct {
	backendDiffers bool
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
	then, now := t.compared(t.before, before, was), t.compared(t.after, after, is)
	v.plugins, v.answering = t.comparePlugins(then, now), t.comparePlugins(besidesAnswer(then), besidesAnswer(now))
	v.was, v.is = limits.Of(t.before, before).OtherThan(limits.Of(t.after, after))
	balancedThen, balancedNow := t.before.Balancing(before.Service), t.after.Balancing(after.Service)
	v.compareHashKeys(balancedThen, balancedNow)
	if t.baseline.Model != nil && !t.blind && !reflect.DeepEqual(balancedThen.Healthchecks, balancedNow.Healthchecks) {
		t.skip("the effect of other health checks", after.Owner())
	}
	return v
}

// compareHashKeys does not quote them, since limits are in kicdump's own words.
func (v *routeVerdict) compareHashKeys(was, is kong.Balancing) {
	keyOf := func(b kong.Balancing) string {
		keys := map[string]*string{
			"header": b.HashOnHeader, "cookie": b.HashOnCookie,
			"query_arg": b.HashOnQueryArg, "uri_capture": b.HashOnURICapture,
		}
		return strings.ToLower(ptr.Deref(keys[ptr.Deref(b.HashOn, "")], ""))
	}
	if ptr.Equal(was.HashOn, is.HashOn) && keyOf(was) != keyOf(is) {
		v.was, v.is = append(v.was, "affinity by one "+*was.HashOn), append(v.is, "affinity by another "+*is.HashOn)
	}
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
