package gateway

import (
	"regexp"

	"k8s.io/utils/ptr"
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

// GRPC translates GRPCRoutes.
var GRPC = &pipeline.Filter{
	Name:  "grpcroutes",
	Doc:   "turn GRPCRoute rules into services and routes",
	Stage: pipeline.Model,
	Needs: []string{"api-defaults"},
	Run:   translateGRPCRoutes,
}

func (r rule) grpc() *gatewayv1.GRPCRouteRule {
	return &r.route.Object.(*gatewayv1.GRPCRoute).Spec.Rules[r.index]
}

// grpcMatches gives a rule's matches, or the one that matches everything.
func (r rule) grpcMatches() []gatewayv1.GRPCRouteMatch {
	if matches := r.grpc().Matches; len(matches) > 0 {
		return matches
	}
	return make([]gatewayv1.GRPCRouteMatch, 1)
}

func translateGRPCRoutes(pass *pipeline.Pass) error {
	t := newTranslator(pass)
	var splits []*split
	for _, route := range pass.State.Routes("GRPCRoute") {
		if len(route.Rules) == 0 {
			t.reportNoRules(route)
		}
		for _, r := range rulesOf(route) {
			t.reportIgnoredGRPC(r)
			if !pass.Settings.Expressions() {
				service := t.grpcService(r.name(r.index), r)
				service.Routes = append(service.Routes, t.grpcRoutesByFields(r)...)
			}
		}
		if pass.Settings.Expressions() {
			hosts := hostnames(route)
			if t.release.Has(versions.GRPCMatchesExact) {
				hosts = t.grpcHosts(route)
			}
			splits = append(splits, splitRules(route, hosts, grpcPriorities)...)
		}
	}
	breakTies(splits, 8)
	for _, s := range splits {
		route := s.kongRoute(t.grpcExpression(s), nameTags(rulesOf(s.route)...))
		route.Protocols = t.protocols("grpc", s.route)
		service := t.grpcService(s.name(s.hostInName(), s.index), s.rule)
		service.Routes = append(service.Routes, route)
	}
	t.services.AddTo(pass)
	return nil
}

func (t *translator) reportIgnoredGRPC(r rule) {
	if len(r.grpc().Filters) > 0 {
		t.ignored(r.at().Dot("filters"), "the filters of a GRPCRoute")
	}
	if r.grpc().SessionPersistence != nil {
		t.ignored(r.at().Dot("sessionPersistence"), "sessionPersistence")
	}
	for i, backend := range r.grpc().BackendRefs {
		if len(backend.Filters) > 0 {
			t.ignored(r.at().Item("backendRefs", i).Dot("filters"), "the filters of a backend")
		}
	}
}

// grpcService adds the plugin for a stranded rule each time that it is called, as the controller does.
func (t *translator) grpcService(name string, r rule) *kong.Service {
	protocol := "grpcs"
	if len(t.listeners(r.route, gatewayv1.HTTPProtocolType)) > 0 {
		protocol = "grpc"
	}
	service := t.service(name, protocol, r)
	t.answer500IfStranded(service, r)
	return service
}

func (t *translator) grpcRoutesByFields(r rule) (routes []*kong.Route) {
	hosts := t.grpcHosts(r.route)
	tags := nameTags(rulesOf(r.route)...)
	for i, m := range r.grpcMatches() {
		at := r.at().Item("matches", i)
		route := build.Route(r.name(r.index, i), r.route.Object, at, tags...)
		route.Protocols = []string{"grpc", "grpcs"}
		route.Hosts = hosts
		if m.Method != nil {
			route.Paths = []string{t.grpcPath(m.Method)}
		} else if len(r.grpc().Matches) == 0 && len(hosts) == 0 {
			route.Paths = []string{"/"}
		}
		for j, header := range m.Headers {
			if route.Headers == nil {
				route.Headers = map[string][]string{}
			}
			route.Headers[string(header.Name)] = append(route.Headers[string(header.Name)], header.Value)
			if *header.Type == gatewayv1.GRPCHeaderMatchRegularExpression {
				t.pass.Report(codes.FieldIgnored, at.Item("headers", j).Dot("type"),
					"under this router the header's value is compared literally").
					Suggest("Start the value with ~* for Kong to treat it as a regular expression.")
			}
		}
		routes = append(routes, route)
	}
	return routes
}

func (t *translator) grpcPath(m *gatewayv1.GRPCMethodMatch) string {
	service, method := ptr.Deref(m.Service, ".+"), ptr.Deref(m.Method, "")
	switch {
	case *m.Type == gatewayv1.GRPCMethodMatchRegularExpression:
		method = ptr.Deref(m.Method, ".+")
	case t.release.Has(versions.GRPCMatchesExact):
		if m.Service != nil {
			service = regexp.QuoteMeta(service)
		}
		if m.Method != nil {
			method = regexp.QuoteMeta(method) + "$"
		}
	}
	return "~/" + service + "/" + method
}

// grpcHosts gives a route's hostnames, or else its listeners'.
func (t *translator) grpcHosts(route object.Route) []string {
	hosts := hostnames(route)
	namespace := route.Object.GetNamespace()
	if len(hosts) > 0 {
		return hosts
	}
	for _, ref := range route.Parents {
		// The controller carries a parent's namespace over to the next, if that has none.
		namespace = string(ptr.Deref(ref.Namespace, gatewayv1.Namespace(namespace)))
		gateway := object.Get[*gatewayv1.Gateway](t.pass.State, namespace, string(ref.Name))
		if gateway == nil {
			return nil
		}
		for _, listener := range lookup.Listeners(gateway, ref) {
			if listener.Hostname != nil {
				hosts = append(hosts, string(*listener.Hostname))
			}
		}
	}
	return hosts
}

func grpcPriorities(r rule) (priorities []int64) {
	for _, m := range r.grpcMatches() {
		method := ptr.Deref(m.Method, gatewayv1.GRPCMethodMatch{})
		priorities = append(priorities, atc.GRPCRouteRank+
			int64(len(ptr.Deref(method.Service, "")))<<24+
			int64(len(ptr.Deref(method.Method, "")))<<13+
			int64(len(m.Headers))<<8)
	}
	return priorities
}

func (t *translator) grpcExpression(s *split) string {
	m := s.grpcMatches()[s.match]
	var headers []valueMatch
	for _, h := range m.Headers {
		isRegex := *h.Type == gatewayv1.GRPCHeaderMatchRegularExpression
		headers = append(headers, valueMatch{string(h.Name), h.Value, isRegex})
	}
	return atc.And(methodExpression(m.Method), allOf(headers, atc.HeaderField), atc.Hosts(s.hostname), t.snis(s))
}

func methodExpression(m *gatewayv1.GRPCMethodMatch) string {
	switch {
	case m == nil:
		return ""
	case m.Service == nil && m.Method == nil:
		return atc.Path(atc.HasStart, "/")
	case *m.Type == gatewayv1.GRPCMethodMatchRegularExpression:
		return atc.PathRegex("/" + ptr.Deref(m.Service, ".+") + "/" + ptr.Deref(m.Method, ".+"))
	case m.Method == nil:
		return atc.Path(atc.HasStart, "/"+*m.Service+"/")
	case m.Service == nil:
		return atc.Path(atc.HasEnd, "/"+*m.Method)
	default:
		return atc.Path(atc.Equals, "/"+*m.Service+"/"+*m.Method)
	}
}
