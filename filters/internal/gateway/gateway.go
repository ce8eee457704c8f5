// Package gateway turns Gateway API routes into services and routes.
package gateway

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/kicdump/kicdump/filters/internal/build"
	"github.com/kicdump/kicdump/filters/internal/codes"
	"github.com/kicdump/kicdump/filters/internal/lookup"
	"github.com/kicdump/kicdump/filters/internal/versions"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/object"
)

// translator holds what the routes of one kind share.
type translator struct {
	pass     *pipeline.Pass
	release  *versions.Release
	grants   lookup.Grants
	services build.Services
	// ranks has the regex_priority of each match, in a release that has [versions.MatchesRanked].
	ranks map[matchKey]int
}

func newTranslator(pass *pipeline.Pass) *translator {
	return &translator{pass: pass, release: versions.Of(&pass.Settings), grants: lookup.IndexGrants(pass.State)}
}

// A rule is one rule of a route of any kind.
type rule struct {
	route object.Route
	index int
}

func rulesOf(route object.Route) []rule {
	rules := make([]rule, len(route.Rules))
	for i := range rules {
		rules[i] = rule{route, i}
	}
	return rules
}

func (r rule) at() object.Place { return object.At(r.route.Object, "spec").Item("rules", r.index) }

// name reads kind.namespace.name, then the parts.
func (r rule) name(parts ...any) string {
	ref := object.RefOf(r.route.Object)
	name := strings.ToLower(ref.Kind) + "." + ref.Namespace + "." + ref.Name
	for _, part := range parts {
		name += "." + fmt.Sprint(part)
	}
	return name
}

// nameTags are the tags for the rules that have a name.
func nameTags(rules ...rule) (tags []string) {
	for _, r := range rules {
		if name := r.route.Rules[r.index].Name; strings.TrimSpace(name) != "" {
			tags = append(tags, "k8s-named-route-rule:"+name)
		}
	}
	return tags
}

// service returns the service of that name, which gets its backends from the first rule to ask for it.
func (t *translator) service(name, protocol string, r rule) *kong.Service {
	service, isNew := t.services.Get(name, name, protocol, r.at())
	backends := t.backends(r) // Each rule gets its own findings.
	if isNew {
		service.Backends = backends
	}
	if isNew && isStranded(service, r) && t.release.Has(versions.StrandedHostsInvalid) {
		service.Host += ".invalid"
	}
	return service
}

func (t *translator) backends(r rule) (backends []kong.Backend) {
	const consequence = "this backend is left out"
	for i, ref := range r.route.Rules[r.index].Backends {
		at := r.at().Item("backendRefs", i)
		target := lookup.Backend(r.route, ref)
		switch {
		case target.Kind != "Service" || *ref.Group != "" && *ref.Group != "core":
			t.pass.Report(codes.Unsupported, at, "%s is not a core Service, so %s", lookup.Name(target), consequence).
				Suggest("Use a Service.")
		case t.pass.State.Find(target) == nil:
			lookup.Missing(t.pass, codes.ServiceMissing, target, at, consequence)
		case target.Namespace != at.Object.Namespace && !t.grants.Allow(at.Object, string(*ref.Group), target):
			lookup.Ungranted(t.pass, at, string(*ref.Group), target, consequence)
		default:
			port := intstr.FromInt32(ptr.Deref(ref.Port, -1))
			backends = append(backends, kong.Backend{Target: target, Port: port, Weight: ref.Weight, By: at})
		}
	}
	return backends
}

// isStranded reports whether a rule has backends, none of which is usable.
func isStranded(service *kong.Service, r rule) bool {
	return len(service.Backends) == 0 && len(r.route.Rules[r.index].Backends) > 0
}

// answer500IfStranded adds the plugin that answers for such a rule.
func (t *translator) answer500IfStranded(service *kong.Service, r rule) {
	if isStranded(service, r) || len(service.Backends) == 0 && t.release.Has(versions.EmptyRulesAnswer500) {
		service.Plugins = append(service.Plugins, &kong.Plugin{
			Name:   "request-termination",
			Config: map[string]any{"status_code": float64(500), "message": "no existing backendRef provided"},
			Origin: kong.From(r.at().Dot("backendRefs")),
		})
	}
}

// listeners lists those that a route's parents select by name and that have a protocol,
// whether or not they take the route.
func (t *translator) listeners(route object.Route, protocol gatewayv1.ProtocolType) (listeners []gatewayv1.Listener) {
	for _, ref := range route.Parents {
		listeners = append(listeners, lookup.Listeners(lookup.Parent(t.pass.State, route, ref), ref)...)
	}
	return slices.DeleteFunc(listeners, func(l gatewayv1.Listener) bool { return l.Protocol != protocol })
}

// protocols gives plain if any of the routes has an HTTP listener, and plain with an s if any has an HTTPS one.
func (t *translator) protocols(plain string, routes ...object.Route) (protocols []string) {
	if t.release.Has(versions.BothProtocols) {
		return build.BothProtocols(t.pass, t.release)
	}
	anyHas := func(protocol gatewayv1.ProtocolType) bool {
		return slices.ContainsFunc(routes, func(route object.Route) bool {
			return len(t.listeners(route, protocol)) > 0
		})
	}
	if anyHas(gatewayv1.HTTPProtocolType) {
		protocols = append(protocols, plain)
	}
	if anyHas(gatewayv1.HTTPSProtocolType) {
		protocols = append(protocols, plain+"s")
	}
	return protocols
}

func hostnames(route object.Route) (hosts []string) {
	for _, hostname := range route.Hostnames {
		hosts = append(hosts, string(hostname))
	}
	return hosts
}

func (t *translator) ignored(at object.Place, what string) *pipeline.Finding {
	return t.pass.Report(codes.FieldIgnored, at, "the controller ignores %s", what)
}

func (t *translator) reportNoRules(route object.Route) {
	t.pass.Report(codes.Unsupported, object.At(route.Object, "spec.rules"), "it has no rules").Suggest("Add a rule.")
}

// groupBy groups items by key, in the order in which the keys first appear.
func groupBy[T any, K comparable](items []T, key func(T) K) (groups [][]T) {
	if len(items) == 1 {
		return [][]T{items} // Most lists are of one, and keys are costly.
	}
	index := map[K]int{}
	for _, item := range items {
		k := key(item)
		if _, seen := index[k]; !seen {
			index[k] = len(groups)
			groups = append(groups, nil)
		}
		groups[index[k]] = append(groups[index[k]], item)
	}
	return groups
}

// setKey is equal for two lists that have the same members, in any order.
func setKey[T any](items []T) string {
	keys := make([]string, len(items))
	for i, item := range items {
		encoded, _ := json.Marshal(item) // API types always encode.
		keys[i] = string(encoded)
	}
	slices.Sort(keys)
	return strings.Join(keys, ";")
}
