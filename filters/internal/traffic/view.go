// Package traffic is the view of the model that its subpackages share. Their rules warn of configs that Kong accepts,
// and that do to requests what few people mean.
//
// A rule must find the same in redacted objects as in real ones, so it reads only what redaction keeps.
// Where a plugin that it cannot see into may set things right, it says nothing.
package traffic

import (
	"cmp"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/kicdump/kicdump/filters/internal/codes"
	"github.com/kicdump/kicdump/filters/internal/lookup"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/object"
	"github.com/kicdump/kicdump/pipeline/router"
)

// A View is a finished model, with indexes that are built only if a rule asks for them.
type View struct {
	*pipeline.Pass

	Router  func() *router.Router
	Plugins func() kong.PluginIndex
}

// Rules makes a filter's function out of rules. It also reports the routes on which the router ran out of time.
func Rules(all ...func(*View)) func(*pipeline.Pass) error {
	return func(pass *pipeline.Pass) error {
		var built *router.Router
		v := &View{
			Pass: pass,
			Router: sync.OnceValue(func() *router.Router {
				built = router.New(pass.Model, pass.Settings)
				return built
			}),
			Plugins: sync.OnceValue(pass.Model.IndexPlugins),
		}
		for _, rule := range all {
			rule(v)
		}
		if built != nil {
			for _, route := range built.TooSlow() {
				pass.Report(codes.RegexTooSlow, route.Origin.Owner(),
					"there was no time to try its regular expression, so it is unknown which requests it matches")
			}
		}
		return nil
	}
}

// Running lists the plugins that run on a route.
func (v *View) Running(service *kong.Service, route *kong.Route) (plugins []*kong.Plugin) {
	for _, effect := range v.Plugins().On(service, route) {
		if effect.Runs() {
			plugins = append(plugins, effect.Plugin)
		}
	}
	return plugins
}

// HasPlugin reports whether the model has a plugin of a type, so that a rule about it need look no further if not.
func (v *View) HasPlugin(name string) bool { return Named(v.Model.Plugins, name) != nil }

// MayNotProxy reports whether a route's requests may never get to its backend.
func (v *View) MayNotProxy(service *kong.Service, route *kong.Route) bool {
	mayAnswer := func(plugin *kong.Plugin) bool { return plugin.Answers() || plugin.IsOpaque() }
	return slices.ContainsFunc(v.Running(service, route), mayAnswer) || v.LacksPlugin(service, route)
}

// LacksPlugin reports whether a route may be meant to have a plugin that is not here: it names one that is missing or
// unread, or has such a Service, or the global plugins could not be read. Each has a finding of its own.
func (v *View) LacksPlugin(service *kong.Service, route *kong.Route) bool {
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

// PortOf finds the Service of a backend, and the index of its port. That is -1 if there is none, or if the Service is
// only assumed to exist.
func (v *View) PortOf(backend kong.Backend) (*corev1.Service, int) {
	k8sService, isService := v.State.Find(backend.Target).(*corev1.Service)
	if !isService || v.Unknown(backend.Target) {
		return nil, -1
	}
	ports, wanted := k8sService.Spec.Ports, backend.Port
	return k8sService, slices.IndexFunc(ports, func(port corev1.ServicePort) bool {
		if wanted.Type == intstr.String {
			return port.Name == wanted.StrVal
		}
		return port.Port == wanted.IntVal || wanted.IntVal <= 0 && len(ports) == 1
	})
}

// Among finds a backend's port among some, or gives nil.
func (v *View) Among(backend kong.Backend, ports []pipeline.ServicePort) *pipeline.ServicePort {
	_, index := v.PortOf(backend)
	for i, port := range ports {
		if port.Index == index && port.Service == backend.Target {
			return &ports[i]
		}
	}
	return nil
}

// ListenersOf lists those that a route's parents name.
func (v *View) ListenersOf(route object.Route) (listeners []gatewayv1.Listener) {
	for _, parent := range route.Parents {
		if gateway := lookup.Parent(v.State, route, parent); gateway != nil {
			listeners = append(listeners, lookup.Listeners(gateway, parent)...)
		}
	}
	return listeners
}
