// Package traffic warns of configs that Kong takes, and that do to requests what few people mean.
//
// A rule must find the same in redacted objects as in real ones, so it reads only what redaction keeps.
// Where a plugin that it cannot see into may set things right, it says nothing.
package traffic

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/kicdump/kicdump/filters/internal/codes"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/object"
	"github.com/kicdump/kicdump/pipeline/router"
)

// A view is a finished model, with indexes that are built only if a rule asks for them.
type view struct {
	*pipeline.Pass

	router  func() *router.Router
	plugins func() kong.PluginIndex
	crowded func() []*router.Route
}

// rules makes a filter's function out of rules.
func rules(all ...func(*view)) func(*pipeline.Pass) error {
	return func(pass *pipeline.Pass) error {
		var built *router.Router
		v := &view{
			Pass: pass,
			router: sync.OnceValue(func() *router.Router {
				built = router.New(pass.Model, pass.Settings)
				return built
			}),
			plugins: sync.OnceValue(pass.Model.IndexPlugins),
		}
		v.crowded = sync.OnceValue(v.findCrowded)
		for _, rule := range all {
			rule(v)
		}
		if built != nil {
			for _, route := range built.TooSlow() {
				pass.Report(codes.RegexTooSlow, route.Origin.Owner(),
					"there was no time to try its regular expression, so it is unknown which requests it takes")
			}
		}
		return nil
	}
}

// running lists the plugins that run on a route.
func (v *view) running(service *kong.Service, route *kong.Route) (plugins []*kong.Plugin) {
	for _, effect := range v.plugins().On(service, route) {
		if effect.Runs() {
			plugins = append(plugins, effect.Plugin)
		}
	}
	return plugins
}

// named finds the plugin of a type among some, or nil.
func named(plugins []*kong.Plugin, name string) *kong.Plugin {
	for _, plugin := range plugins {
		if plugin.Name == name {
			return plugin
		}
	}
	return nil
}

// hasPlugin reports whether the model has a plugin of a type, so that a rule about it need look no further if not.
func (v *view) hasPlugin(name string) bool { return named(v.Model.Plugins, name) != nil }

// mayNotProxy reports whether a route's requests may never get to its backend.
func (v *view) mayNotProxy(service *kong.Service, route *kong.Route) bool {
	mayAnswer := func(plugin *kong.Plugin) bool { return plugin.Answers() || plugin.IsOpaque() }
	return slices.ContainsFunc(v.running(service, route), mayAnswer) || v.lacksPlugin(service, route)
}

// lacksPlugin reports whether a route may be meant to have a plugin that is not here: it names one that is missing or
// unread, or has such a Service, or the global plugins could not be read. Each has a finding of its own.
func (v *view) lacksPlugin(service *kong.Service, route *kong.Route) bool {
	isAbsent := func(backend kong.Backend) bool {
		return v.State.Find(backend.Target) == nil || v.Unknown(backend.Target)
	}
	if v.Unknown(object.Ref{Kind: "KongClusterPlugin"}) || slices.ContainsFunc(service.Backends, isAbsent) {
		return true
	}
	mentions := slices.Concat(route.Origin.Plugins, service.Origin.Plugins)
	return slices.ContainsFunc(mentions, func(mention kong.PluginUse) bool {
		namespace := cmp.Or(mention.Namespace, mention.By.Object.Namespace)
		return v.State.Find(object.Ref{Kind: "KongPlugin", Namespace: namespace, Name: mention.Name}) == nil &&
			v.State.Find(object.Ref{Kind: "KongClusterPlugin", Name: mention.Name}) == nil
	})
}

// ownerOf is the object that defines an entity.
func ownerOf(origin kong.Origin) object.Ref { return origin.Owner().Object }

func isGlobal(plugin *kong.Plugin) bool {
	return plugin.Service+plugin.Route+plugin.Consumer+plugin.ConsumerGroup == "" &&
		ownerOf(plugin.Origin).Kind == "KongClusterPlugin"
}

// isOneOf reports whether a word is among those of a list that spaces separate.
func isOneOf(word, list string) bool {
	if word == "" || !strings.Contains(list, word) {
		return false
	}
	for choice := range strings.FieldsSeq(list) {
		if choice == word {
			return true
		}
	}
	return false
}

func isHTTPSOnly(route *kong.Route) bool {
	return slices.Contains(route.Protocols, "https") && !slices.Contains(route.Protocols, "http")
}

func isGRPC(route *kong.Route) bool {
	return len(route.Protocols) > 0 && strings.HasPrefix(route.Protocols[0], "grpc")
}
