package gateway

import (
	"maps"
	"slices"
	"strings"

	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/kicdump/kicdump/filters/internal/atc"
	"github.com/kicdump/kicdump/filters/internal/build"
	"github.com/kicdump/kicdump/filters/internal/codes"
	"github.com/kicdump/kicdump/filters/internal/lookup"
	"github.com/kicdump/kicdump/filters/internal/versions"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/object"
)

// Stream translates TCPRoutes, UDPRoutes and TLSRoutes.
var Stream = &pipeline.Filter{
	Name:  "stream-routes",
	Doc:   "turn TCPRoute, UDPRoute and TLSRoute rules into services and routes",
	Stage: pipeline.Model,
	Needs: []string{"api-defaults"},
	Run:   translateStreamRoutes,
}

func translateStreamRoutes(pass *pipeline.Pass) error {
	t := newTranslator(pass)
	for _, route := range pass.State.Routes("UDPRoute", "TCPRoute", "TLSRoute") {
		protocol := gatewayv1.ProtocolType(strings.TrimSuffix(object.RefOf(route.Object).Kind, "Route"))
		if protocol != gatewayv1.TLSProtocolType {
			t.reportOtherPorts(route, protocol)
		}
		for _, r := range t.usableRules(route, protocol) {
			kongRoute := build.Route(r.name(r.index, 0), route.Object, r.at(), nameTags(r)...)
			kongRoute.Protocols = []string{strings.ToLower(string(protocol))}
			if protocol == gatewayv1.TLSProtocolType {
				kongRoute.SNIs = hostnames(route)
				if t.passesThrough(route) {
					kongRoute.Protocols = []string{"tls_passthrough"}
				}
			} else {
				for _, listener := range t.listeners(route, protocol) {
					kongRoute.Destinations = append(kongRoute.Destinations, kong.Destination{Port: int(listener.Port)})
				}
			}
			if pass.Settings.Expressions() {
				atc.ForStream(kongRoute, t.release)
			}
			serviceProtocol := "tcp"
			if protocol == gatewayv1.UDPProtocolType {
				serviceProtocol = "udp"
			}
			service := t.service(r.name(r.index), serviceProtocol, r)
			if t.release.Has(versions.StreamTermination) {
				t.answer500IfStranded(service, r)
			}
			service.Routes = append(service.Routes, kongRoute)
		}
	}
	t.services.AddTo(pass)
	return nil
}

// reportOtherPorts warns that a parent's port decides whether a route attaches, but not which ports it gets.
func (t *translator) reportOtherPorts(route object.Route, protocol gatewayv1.ProtocolType) {
	for i, ref := range route.Parents {
		for _, listener := range lookup.Listeners(lookup.Parent(t.pass.State, route, ref), ref) {
			if ref.Port != nil && listener.Protocol == protocol && listener.Port != *ref.Port {
				t.pass.Report(codes.FieldIgnored, object.At(route.Object, "spec").Item("parentRefs", i).Dot("port"),
					"the controller gives it the port %d too, from listener %s", listener.Port, listener.Name).
					Suggest("Name the listener in sectionName.")
			}
		}
	}
}

// usableRules leaves out what the controller does: a rule without backends spoils a whole UDPRoute,
// and the rest of a TCPRoute.
func (t *translator) usableRules(route object.Route, protocol gatewayv1.ProtocolType) []rule {
	rules := rulesOf(route)
	empty := slices.IndexFunc(route.Rules, func(r object.Rule) bool { return len(r.Backends) == 0 })
	switch {
	case protocol == gatewayv1.TLSProtocolType && len(route.Hostnames) == 0:
		t.pass.Report(codes.Unsupported, object.At(route.Object, "spec"),
			"a TLSRoute needs hostnames of its own, so it is left out").
			Suggest("Add spec.hostnames.")
		return nil
	case len(rules) == 0:
		t.reportNoRules(route)
	case empty >= 0 && protocol == gatewayv1.UDPProtocolType:
		t.pass.Report(codes.Unsupported, rules[empty].at(), "the rule has no backends, so the whole route is left out").
			Suggest("Add a backendRef.")
		return nil
	case empty >= 0 && protocol == gatewayv1.TCPProtocolType:
		t.pass.Report(codes.Unsupported, rules[empty].at(),
			"the rule has no backends, so it and all later ones are left out").
			Suggest("Add a backendRef.")
		return rules[:empty]
	}
	return rules
}

// passesThrough goes by the parents in the status that the controller writes,
// which keeps the last one for each Gateway.
func (t *translator) passesThrough(route object.Route) bool {
	last := map[*gatewayv1.Gateway]gatewayv1.ParentReference{}
	for _, ref := range route.Parents {
		last[lookup.Parent(t.pass.State, route, ref)] = ref
	}
	route.Parents = slices.Collect(maps.Values(last))
	return slices.ContainsFunc(t.listeners(route, gatewayv1.TLSProtocolType), func(l gatewayv1.Listener) bool {
		return l.TLS != nil && *l.TLS.Mode == gatewayv1.TLSModePassthrough
	})
}
