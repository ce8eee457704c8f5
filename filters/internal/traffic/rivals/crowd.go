package rivals

import (
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/kicdump/kicdump/filters/internal/traffic"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/router"
)

// maxTrials bounds the routes that are sampled, times the routes that the router may have to try on each sample.
const maxTrials = 250_000

// anyHost stands for the hosts of the routes that have none, or a wildcard.
const anyHost = "*"

// findCrowded lists the routes that may meet another. Where each has a host to itself, no router is built.
func findCrowded(v *traffic.View) (crowded []*router.Route) {
	routesByHost := make(map[string]int, len(v.Model.Services))
	allMeet, someMeet := false, false
	for service, route := range v.Model.Routes() {
		for _, host := range hostsMatchedBy(route) {
			routesByHost[host]++
			someMeet = someMeet || routesByHost[host] > 1
			allMeet = allMeet || host == anyHost && bearsOnNamedHosts(v, service, route)
		}
	}
	if !allMeet && !someMeet {
		return nil
	}
	isShared := func(host string) bool { return routesByHost[host] > 1 }
	for _, route := range v.Router().Routes() {
		if !route.IsStream() && (allMeet || slices.ContainsFunc(hostsMatchedBy(route.Route), isShared)) {
			crowded = append(crowded, route)
		}
	}
	return withinBudget(crowded)
}

func hostsMatchedBy(route *kong.Route) []string {
	hosts := route.Hosts
	switch {
	case route.HasStreamProtocol():
		return nil
	case route.Expression != nil:
		hosts = (&router.Route{Route: route}).Conditions().Hosts
	}
	if len(hosts) == 0 || slices.ContainsFunc(hosts, func(host string) bool { return strings.Contains(host, "*") }) {
		return append(slices.Clip(hosts), anyHost)
	}
	return hosts
}

// bearsOnNamedHosts reports whether a route for any host may outrank one that names its host, or may guard a path
// that such a one lies under. With only a path to match on, it ranks last.
func bearsOnNamedHosts(v *traffic.View, service *kong.Service, route *kong.Route) bool {
	return len(route.Methods)+len(route.SNIs) > 0 || ptr.Deref(route.RegexPriority, 0) < 0 ||
		ptr.Deref(route.Priority, 0) > 0 || slices.ContainsFunc(v.Running(service, route), isOwnAuth)
}

func isOwnAuth(plugin *kong.Plugin) bool {
	return plugin.MayAuthenticate() && !traffic.IsGlobal(plugin)
}

// withinBudget keeps the time linear. The router tells routes apart by host and by the text that their paths start
// with, so it tries all that are alike in those. Where there are many such, only the first of the routes are sampled.
func withinBudget(routes []*router.Route) []*router.Route {
	type start struct{ host, path string }
	alike := make(map[start]int, len(routes))
	most := 1
	for _, route := range routes {
		conditions := route.Conditions()
		var key start
		if len(conditions.Hosts) > 0 {
			key.host = conditions.Hosts[0]
		}
		if len(conditions.Paths) > 0 {
			path := strings.TrimLeft(conditions.Paths[0], "~=^")
			key.path = path[:strings.IndexAny(path+"(", `([\.`)]
		}
		alike[key]++
		most = max(most, alike[key])
	}
	return routes[:min(len(routes), max(1, maxTrials/most))]
}
