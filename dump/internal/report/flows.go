package report

import (
	"fmt"
	"iter"
	"maps"
	"slices"

	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/object"
)

// A flow is the way of one route: host, route, plugins, service, targets.
type flow struct {
	Object  object.Ref `json:"object"`
	Hosts   []string   `json:"hosts,omitempty"`
	Route   string     `json:"route"`
	Match   []string   `json:"match,omitempty"`
	Plugins []string   `json:"plugins,omitempty"`
	Service string     `json:"service"`
	Targets []string   `json:"targets,omitempty"`
	// Parts are the other objects on the way, whose findings mark the flow too.
	Parts []object.Ref `json:"parts,omitempty"`
}

// flowsOf yields the flow of each route. The next flow reuses its slices.
func flowsOf(model *kong.Config) iter.Seq[flow] {
	return func(yield func(flow) bool) {
		upstreams := make(map[string]*kong.Upstream, len(model.Upstreams))
		for _, upstream := range model.Upstreams {
			upstreams[upstream.Name] = upstream
		}
		index := model.IndexPlugins()
		var f flow
		for service, route := range model.Routes() {
			f = flow{
				Object: route.Origin.Owner().Object, Hosts: route.Hosts, Route: route.Name, Match: appendMatch(f.Match[:0], route),
				Service: service.Name, Targets: appendTargets(f.Targets[:0], upstreams[service.Host]), Plugins: f.Plugins[:0], Parts: f.Parts[:0],
			}
			for _, backend := range service.Backends {
				f.Parts = append(f.Parts, backend.Target)
			}
			for _, effect := range index.On(service, route) {
				f.Plugins, f.Parts = append(f.Plugins, effect.Plugin.Name), append(f.Parts, effect.Plugin.Origin.Owner().Object)
			}
			if !yield(f) {
				return
			}
		}
	}
}

func appendMatch(match []string, route *kong.Route) []string {
	if route.Expression != nil {
		return append(match, *route.Expression)
	}
	match = append(append(append(match, route.Methods...), route.Paths...), route.SNIs...)
	if len(route.Headers) > 0 {
		for _, name := range slices.Sorted(maps.Keys(route.Headers)) {
			match = append(match, "header "+name)
		}
	}
	for _, destination := range route.Destinations {
		match = append(match, fmt.Sprint("port ", destination.Port))
	}
	return match
}

func appendTargets(targets []string, upstream *kong.Upstream) []string {
	const most = 5 // Or many routes to one large upstream would make the page quadratic.
	if upstream == nil {
		return targets
	}
	for _, target := range upstream.Targets[:min(len(upstream.Targets), most)] {
		targets = append(targets, target.Target)
	}
	if more := len(upstream.Targets) - most; more > 0 {
		targets = append(targets, fmt.Sprintf("and %d more", more))
	}
	return targets
}
