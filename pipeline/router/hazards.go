package router

import (
	"math/bits"
	"net/netip"
	"regexp"
	"slices"

	"github.com/kicdump/kicdump/pipeline/kong"
)

// nestedRepeat finds a repeat of a group that ends in one.
var nestedRepeat = regexp.MustCompile(`[*+]\)[*+{]`)

// Hazards says what can still keep a request from a route's backend, and depends on how the cluster is running.
func (r *Router) Hazards(route *Route) (notes []string) {
	if upstream := r.indexed().upstreams[route.Service.Host]; upstream != nil && upstream.Healthchecks != nil {
		notes = append(notes, "Kong checks the health of the targets, and answers 503 while it finds none healthy.")
	}
	if slices.ContainsFunc(r.targets(route.Service), isHostname) {
		notes = append(notes, "The target is a name, and Kong answers 503 if that does not resolve.")
	}
	if r.settings.RouterFlavor == kong.Traditional && slices.ContainsFunc(route.Paths, nestedRepeat.MatchString) {
		notes = append(notes, "The route's regular expression has nested repeats. "+
			"Kong gives up on it after 10,000 steps, and the route then does not match.")
	}
	return notes
}

func isHostname(target Target) bool {
	_, err := netip.ParseAddrPort(target.Address)
	return err != nil
}

// Defects says which known defects of Kong the config invites, so that a Kong may not have these routes at all.
func (r *Router) Defects() []string {
	for _, route := range r.routes {
		overflows := bits.OnesCount(categoryOf(route)) >= 4 && len(route.Hosts) > 0 && !hasPlainHosts(route)
		if r.settings.RouterFlavor == kong.TraditionalCompatible && overflows &&
			!slices.ContainsFunc(route.Paths, isRegexPath) {
			return []string{"Kong 3.9 can fail to remove a route such as " + route.Name + ", which has four types of " +
				"condition and a wildcard host. It then logs \"atc.lua:276: assertion failed!\", " +
				"and keeps its old routes until it restarts."}
		}
	}
	return nil
}

// TooSlow lists the routes whose regular expressions have left a request undecided, for lack of time.
func (r *Router) TooSlow() []*Route {
	return slices.DeleteFunc(slices.Clone(r.routes), func(route *Route) bool { return !r.undecided[route] })
}
