package router

import (
	"cmp"
	"math"
	"slices"

	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/object"
)

// A Plugin is a plugin that applies to a route.
type Plugin struct {
	Name string `json:"name"`
	// Scope is route, service or global.
	Scope string `json:"scope"`
	// Consumer or ConsumerGroup is set if the plugin runs only for those. For them it replaces any other of its name.
	Consumer      string `json:"consumer,omitempty"`
	ConsumerGroup string `json:"consumerGroup,omitempty"`
	// Object is the KongPlugin or KongClusterPlugin, or for a generated plugin the object that asks for it.
	Object object.Ref `json:"object,omitzero"`
	// Idle says why the plugin does not run. It is empty if it does.
	Idle string `json:"idle,omitempty"`
	// Generated is set if the controller made the plugin, for a filter or an annotation.
	Generated     bool `json:"generated,omitempty"`
	Authenticates bool `json:"authenticates,omitempty"`
	// Unranked is set if the plugin's priority is not known. Such plugins are listed last.
	Unranked bool `json:"unranked,omitempty"`

	Entity *kong.Plugin `json:"-"`
}

// Why a [Plugin] is idle.
const (
	Disabled = "disabled"
	// OtherProtocols is for a plugin with only stream protocols on an HTTP route, or the reverse. Kong looks no closer:
	// a plugin for https runs on plain HTTP too.
	OtherProtocols = "for other protocols"
	// Overridden is for a plugin that gives way to one of its name in a narrower scope.
	Overridden = "overridden"
)

// plugins lists those of a route's plugins that are for anyone, in the order in which they run.
func (r *Router) plugins(route *Route) []Plugin {
	all := r.describePlugins(r.indexed().plugins.On(route.Service, route.Route))
	slices.SortStableFunc(all, func(a, b Plugin) int {
		return cmp.Or(cmp.Compare(r.priorityOf(b.Entity), r.priorityOf(a.Entity)), cmp.Compare(b.Name, a.Name))
	})
	if r.settings.Enterprise() {
		return reordered(all)
	}
	return all
}

const unranked = math.MinInt

func (r *Router) priorityOf(entity *kong.Plugin) int {
	if priority, known := entity.Priority(r.settings.Enterprise(), r.settings.KongAtLeast); known {
		return priority
	}
	return unranked
}

// ConsumerPlugins lists the first few plugins that apply to a route only for a consumer or a group, the narrowest
// first, and counts all of them.
func (r *Router) ConsumerPlugins(route *Route, most int) (first []Plugin, count int) {
	effects, count := r.indexed().plugins.ForConsumers(route.Service, route.Route, most)
	return r.describePlugins(effects), count
}

func (r *Router) describePlugins(effects []kong.Effect) (plugins []Plugin) {
	for _, effect := range effects {
		entity := effect.Plugin
		plugin := Plugin{
			Name:          entity.Name,
			Scope:         effect.Scope,
			Consumer:      entity.Consumer,
			ConsumerGroup: entity.ConsumerGroup,
			Object:        ownerOf(entity.Origin, entity.Tags),
			Authenticates: entity.Authenticates(),
			Unranked:      r.priorityOf(entity) == unranked,
			Entity:        entity,
		}
		isUsers := plugin.Object.Kind == "KongPlugin" || plugin.Object.Kind == "KongClusterPlugin"
		plugin.Generated = entity.MayBeGenerated() && !isUsers && effect.Scope != "global" && entity.Consumer == ""
		switch {
		case effect.Disabled:
			plugin.Idle = Disabled
		case effect.OtherProtocols:
			plugin.Idle = OtherProtocols
		case effect.Overridden:
			plugin.Idle = Overridden
		}
		plugins = append(plugins, plugin)
	}
	return plugins
}
