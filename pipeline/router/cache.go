package router

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kicdump/kicdump/pipeline/internal/condition"
	"github.com/kicdump/kicdump/pipeline/kong"
)

// FollowAll finds what one worker of a Kong does with requests that come one after another.
//
// That differs from [Router.Follow] under the expressions router, whose cache leaves the scheme out of its key. Of two
// requests that differ in nothing else that any route tests, the later gets the route of the earlier, or its 404.
func (r *Router) FollowAll(requests []Request) []Outcome {
	outcomes := make([]Outcome, len(requests))
	cached := map[string]*incoming{}
	for i, request := range requests {
		in := receive(request)
		outcomes[i] = r.follow(in, in)
		if r.settings.RouterFlavor != kong.Expressions || in.refusal != 0 || in.IsStream() {
			continue
		}
		key := r.cacheKey(in)
		earlier := cached[key]
		if earlier == nil {
			cached[key] = in
			continue
		}
		if stale := r.follow(in, earlier); stale.Route != outcomes[i].Route {
			stale.CachedAs = &earlier.Request
			outcomes[i] = stale
		}
	}
	return outcomes
}

// cacheKey has the request's value for each field that any route tests, but for the scheme.
func (r *Router) cacheKey(in *incoming) string {
	if r.testedFields == nil {
		fields := map[string]bool{}
		for _, route := range r.routes {
			for _, rule := range route.rules {
				rule.condition.Each(func(c *condition.Test) { fields[c.Field] = true })
			}
		}
		r.testedFields = slices.Sorted(maps.Keys(fields))
	}
	var key strings.Builder
	for _, field := range r.testedFields {
		switch field {
		case condition.Protocol:
		case condition.Host:
			fmt.Fprintf(&key, "%q", in.hostHeader)
		case condition.Port:
			fmt.Fprintf(&key, "%q", in.hostWithPort())
		default:
			values, _ := in.values(field)
			fmt.Fprintf(&key, "%q", values)
		}
	}
	return key.String()
}
