package kong

import (
	"cmp"
	"slices"
	"strings"

	"github.com/google/uuid"
)

// A PluginIndex finds the plugins that apply to a route.
type PluginIndex struct {
	forAnyone, forConsumers map[pluginScope][]*Plugin
}

// A pluginScope has the names of a service and a route. One that is empty stands for all.
type pluginScope struct{ service, route string }

// scopesOf lists the scopes that apply to a route, the narrowest first.
func scopesOf(service *Service, route *Route) []pluginScope {
	return []pluginScope{{service.Name, route.Name}, {route: route.Name}, {service: service.Name}, {}}
}

func (s pluginScope) String() string {
	switch {
	case s.route != "":
		return "route"
	case s.service != "":
		return "service"
	}
	return "global"
}

// IndexPlugins indexes the plugins at the top level of a config.
func (c *Config) IndexPlugins() PluginIndex {
	index := PluginIndex{map[pluginScope][]*Plugin{}, map[pluginScope][]*Plugin{}}
	for _, p := range c.Plugins {
		byScope := index.forAnyone
		if p.Consumer != "" || p.ConsumerGroup != "" {
			byScope = index.forConsumers
		}
		scope := pluginScope{p.Service, p.Route}
		byScope[scope] = append(byScope[scope], p)
	}
	return index
}

// An Effect is a plugin that applies to a route. At most one reason is set for which it does not run there.
type Effect struct {
	Plugin *Plugin
	// Scope is route, service or global.
	Scope string

	Disabled bool
	// OtherProtocols is set for a plugin with only stream protocols on an HTTP route, or the reverse.
	OtherProtocols bool
	// Overridden is set if a plugin of the same name runs in a narrower scope.
	Overridden bool
	// Twin is the one that runs in its place, if that has the same scope.
	Twin *Plugin
}

// Runs reports whether the plugin runs on the route.
func (e Effect) Runs() bool { return !e.Disabled && !e.OtherProtocols && !e.Overridden }

func effectOf(p *Plugin, scope pluginScope, route *Route) Effect {
	return Effect{
		Plugin:         p,
		Scope:          scope.String(),
		Disabled:       !p.IsEnabled(),
		OtherProtocols: p.IsEnabled() && !p.fits(route),
	}
}

// On lists the plugins that apply to a request from no known consumer, the narrowest first.
func (x PluginIndex) On(service *Service, route *Route) (effects []Effect) {
	for _, scope := range scopesOf(service, route) {
		effects = addEffects(effects, x.inScope(scope, service, route), scope, route)
	}
	return effects
}

// For is [PluginIndex.On] for a request from a consumer, which is in some groups.
func (x PluginIndex) For(service *Service, route *Route, consumer *Consumer, groups []string) (effects []Effect) {
	isOwn := func(p *Plugin) bool {
		return p.Consumer != "" && (p.Consumer == consumer.Name() || p.Consumer == consumer.ID)
	}
	isOfGroup := func(p *Plugin) bool { return slices.Contains(groups, p.ConsumerGroup) }
	addFor := func(scopes ...pluginScope) {
		for _, applies := range []func(*Plugin) bool{isOwn, isOfGroup} {
			for _, scope := range scopes {
				for _, p := range x.forConsumers[scope] {
					if applies(p) {
						effects = addEffects(effects, []*Plugin{p}, scope, route)
					}
				}
			}
		}
	}
	// The more that a plugin names, the narrower it is. Among equals, a consumer comes before a route.
	scopes := scopesOf(service, route)
	addFor(scopes[0])
	addFor(scopes[1], scopes[2])
	for i, scope := range scopes {
		if i == 1 {
			addFor(pluginScope{})
		}
		effects = addEffects(effects, x.inScope(scope, service, route), scope, route)
	}
	return effects
}

// inScope lists the plugins for anyone. Of two with one name, Kong runs that with the greater ID, which comes first.
func (x PluginIndex) inScope(scope pluginScope, service *Service, route *Route) []*Plugin {
	var nested []*Plugin
	parents := [2]string{}
	switch scope {
	case pluginScope{route: route.Name}:
		nested, parents = route.Plugins, [2]string{route.ID, ""}
	case pluginScope{service: service.Name}:
		nested, parents = service.Plugins, [2]string{"", service.ID}
	}
	plugins := slices.Concat(nested, x.forAnyone[scope])
	idOf := func(p *Plugin) string {
		if slices.Contains(nested, p) {
			return p.idUnder(parents[0], parents[1])
		}
		return p.idUnder(p.Route, p.Service)
	}
	for i, p := range plugins {
		first := slices.IndexFunc(plugins[:i], func(other *Plugin) bool { return other.Name == p.Name })
		if first >= 0 && idOf(p) > idOf(plugins[first]) {
			plugins[i], plugins[first] = plugins[first], p
		}
	}
	return plugins
}

// idUnder is the plugin's ID, or the one that Kong derives from how it names its route and its service.
func (p *Plugin) idUnder(route, service string) string {
	space := uuid.NewSHA1(uuid.MustParse("fd02801f-0957-4a15-a55a-c8d9606f30b5"), []byte("plugins"))
	key := strings.Join([]string{"plugins", "*", p.Name, route, service, p.Consumer}, ":")
	return cmp.Or(p.ID, uuid.NewSHA1(space, []byte(key)).String())
}

// addEffects adds those of the plugins of one scope to those of the narrower scopes.
func addEffects(effects []Effect, plugins []*Plugin, scope pluginScope, route *Route) []Effect {
	narrower := len(effects)
	for _, p := range plugins {
		effect := effectOf(p, scope, route)
		winner := slices.IndexFunc(effects, func(e Effect) bool { return e.Plugin.Name == p.Name && e.Runs() })
		effect.Overridden = effect.Runs() && winner >= 0
		if effect.Overridden && winner >= narrower {
			effect.Twin = effects[winner].Plugin
		}
		effects = append(effects, effect)
	}
	return effects
}

// ForConsumers lists the first few plugins that apply to a route only for a consumer or a group, the narrowest first,
// and counts all of them.
func (x PluginIndex) ForConsumers(service *Service, route *Route, most int) (first []Effect, count int) {
	for _, scope := range scopesOf(service, route) {
		plugins := x.forConsumers[scope]
		count += len(plugins)
		for _, p := range plugins[:min(len(plugins), most-len(first))] {
			first = append(first, effectOf(p, scope, route))
		}
	}
	return first, count
}

// IsEnabled reports whether the plugin is enabled, as it is by default.
func (p *Plugin) IsEnabled() bool { return p.Enabled == nil || *p.Enabled }

// fits reports whether a plugin's protocols let it run on a route. Kong 3.9 only tells HTTP from streams, so a plugin
// for https runs on plain HTTP too. A plugin whose protocols are not known may run anywhere.
func (p *Plugin) fits(route *Route) bool {
	protocols, onStream := p.Protocols, route.HasStreamProtocol()
	if len(protocols) == 0 && onStream {
		if field := builtIn("plugins/" + p.Name).Child("protocols"); field != nil {
			defaults, _ := field.Default.([]any)
			protocols = words(defaults)
		}
	}
	return len(protocols) == 0 ||
		slices.ContainsFunc(protocols, func(protocol string) bool { return isStreamProtocol(protocol) == onStream })
}

// HasStreamProtocol reports whether the route is for TCP, TLS or UDP.
func (r *Route) HasStreamProtocol() bool { return slices.ContainsFunc(r.Protocols, isStreamProtocol) }

func isStreamProtocol(protocol string) bool {
	return protocol == "tcp" || protocol == "tls" || protocol == "udp" || protocol == "tls_passthrough"
}
