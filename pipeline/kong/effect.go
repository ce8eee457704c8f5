package kong

import (
	"slices"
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
		var nested []*Plugin
		switch scope {
		case pluginScope{route: route.Name}:
			nested = route.Plugins
		case pluginScope{service: service.Name}:
			nested = service.Plugins
		}
		for _, p := range slices.Concat(nested, x.forAnyone[scope]) {
			effect := effectOf(p, scope, route)
			overrides := func(narrower Effect) bool { return narrower.Plugin.Name == p.Name && narrower.Runs() }
			effect.Overridden = effect.Runs() && slices.ContainsFunc(effects, overrides)
			effects = append(effects, effect)
		}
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
