package router

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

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

	// May says what the plugin may do, if that is not modelled.
	May string `json:"may,omitempty"`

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
	// Twinned is for one that gives way to one of its name in the same scope.
	Twinned = "another of its name has the greater ID"
)

// plugins lists those of a route's plugins that are for anyone, in the order in which they run.
func (r *Router) plugins(route *Route) []Plugin {
	return r.inOrder(r.indexed().plugins.On(route.Service, route.Route))
}

func (r *Router) inOrder(effects []kong.Effect) []Plugin {
	all := r.describePlugins(effects)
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
		if !entity.IsModelled() {
			plugin.May, _ = entity.MayDo()
		}
		switch {
		case effect.Disabled:
			plugin.Idle = Disabled
		case effect.OtherProtocols:
			plugin.Idle = OtherProtocols
		case effect.Twin != nil:
			plugin.Idle = Twinned
		case effect.Overridden:
			plugin.Idle = Overridden
		}
		plugins = append(plugins, plugin)
	}
	return plugins
}

// reordered applies Kong Enterprise's dynamic ordering, for the access phase, to plugins in the order of priority.
// Each keeps its turn unless another has to run before it. Kong refuses a cycle; here it is cut where it closes.
func reordered(byPriority []Plugin) []Plugin {
	ordered := make([]Plugin, 0, len(byPriority))
	placed := make([]bool, len(byPriority))
	var place func(i int)
	place = func(i int) {
		if placed[i] {
			return
		}
		placed[i] = true
		for j, other := range byPriority {
			if other.precedes(byPriority[i]) {
				place(j)
			}
		}
		ordered = append(ordered, byPriority[i])
	}
	for i := range byPriority {
		place(i)
	}
	return ordered
}

func (p Plugin) precedes(other Plugin) bool {
	own, theirs := p.Entity.Ordering, other.Entity.Ordering
	if p.Idle != "" || other.Idle != "" {
		return false
	}
	return own != nil && slices.Contains(own.Before["access"], other.Name) ||
		theirs != nil && slices.Contains(theirs.After["access"], p.Name)
}

// String tells in one line where a plugin comes from, for whom it runs, and why if it does not.
func (p Plugin) String() string {
	remarks := []string{p.Object.String()}
	add := func(applies bool, remark string) {
		if applies {
			remarks = append(remarks, remark)
		}
	}
	add(p.Generated, "made by the controller")
	add(p.Scope == "global" && p.Consumer+p.ConsumerGroup == "", "global")
	add(p.Scope == "service", "on the Service")
	add(p.Consumer != "", "only for consumer "+p.Consumer)
	add(p.ConsumerGroup != "", "only for group "+p.ConsumerGroup)
	add(p.Unranked, "its place in the order is not known")
	text := fmt.Sprintf("%s (%s)", p.Name, strings.Join(remarks, ", "))
	if p.Idle != "" {
		text += " does not run: " + p.Idle
	}
	return text
}
