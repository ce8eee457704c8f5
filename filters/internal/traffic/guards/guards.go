// Package guards warns of authentication and access control that does not run as its object says.
package guards

import (
	"slices"
	"sync"

	"github.com/kicdump/kicdump/filters/internal/traffic"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/kong"
)

// Filter finds the plugins that would keep strangers out, and do not.
var Filter = &pipeline.Filter{
	Name:  "idle-guards",
	Doc:   "warn of routes whose authentication or access control is disabled, or is for other protocols",
	Stage: pipeline.Model,
	Run:   traffic.Rules(checkGuards),
}

func checkGuards(v *traffic.View) {
	hasStreams := sync.OnceValue(func() bool { return hasStreamRoute(v.Model) })
	mayBeIdle := func(plugin *kong.Plugin) bool {
		return plugin.Guards() && (!plugin.IsEnabled() || choosesProtocols(v, plugin) || hasStreams())
	}
	if !slices.ContainsFunc(v.Model.Plugins, mayBeIdle) {
		return
	}
	for service, route := range v.Model.Routes() {
		for _, effect := range v.Plugins().On(service, route) {
			switch {
			case !effect.Plugin.Guards():
			case effect.Disabled, effect.OtherProtocols:
				checkIdle(v, effect.Plugin, service, route)
			default:
				checkProtocols(v, effect.Plugin, route)
			}
		}
	}
}

func hasStreamRoute(model *kong.Config) bool {
	for _, route := range model.Routes() {
		if route.HasStreamProtocol() {
			return true
		}
	}
	return false
}
