// Package ingress turns Ingresses, TCPIngresses and UDPIngresses into services and routes.
package ingress

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	netv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/kicdump/kicdump/filters/internal/annotation"
	"github.com/kicdump/kicdump/filters/internal/atc"
	"github.com/kicdump/kicdump/filters/internal/build"
	"github.com/kicdump/kicdump/filters/internal/codes"
	"github.com/kicdump/kicdump/filters/internal/lookup"
	"github.com/kicdump/kicdump/filters/internal/versions"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/crd"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/object"
)

// HTTP translates Ingresses.
var HTTP = &pipeline.Filter{
	Name:  "ingresses",
	Doc:   "turn Ingress rules and the default backend into services and routes",
	Stage: pipeline.Model,
	Run:   translateIngresses,
}

type translator struct {
	pass        *pipeline.Pass
	release     *versions.Release
	services    build.Services
	legacyRegex bool
}

// A group is the paths of one Ingress that have one host and backend. It becomes one route.
type group struct {
	host    string
	backend kong.Backend
	paths   []path
}

func translateIngresses(pass *pipeline.Pass) error {
	t := &translator{
		pass:        pass,
		release:     versions.Of(&pass.Settings),
		legacyRegex: lookup.ClassOptions(pass).EnableLegacyRegexDetection,
	}
	ingresses := object.OldestFirst[*netv1.Ingress](pass.State)
	for _, ingress := range ingresses {
		for _, g := range t.groups(ingress) {
			service, isNew := t.service(g.backend)
			if isNew {
				service.Path = "/"
			}
			service.Routes = append(service.Routes, t.route(ingress, g))
		}
	}
	t.services.RemoveFunc(func(service *kong.Service) bool { return !rewrite(pass, service) })
	t.defaultBackend(ingresses)
	t.services.AddTo(pass)
	return nil
}

func (t *translator) groups(ingress *netv1.Ingress) (groups []*group) {
	byName := map[string]*group{}
	for i, rule := range ingress.Spec.Rules {
		ruleAt := object.At(ingress, "spec").Item("rules", i)
		if rule.HTTP == nil {
			if ingress.Spec.DefaultBackend == nil {
				t.pass.Report(codes.FieldIgnored, ruleAt, "the rule has no http paths, so it makes no route").
					Suggest("Check the indentation of http.")
			}
			continue
		}
		for j, k8sPath := range rule.HTTP.Paths {
			at := ruleAt.Item("http.paths", j)
			backend, ok := t.backend(ingress, k8sPath.Backend, at.Dot("backend"))
			if !ok {
				continue
			}
			name := routeName(ingress, rule.Host, backend)
			if byName[name] == nil {
				byName[name] = &group{host: rule.Host, backend: backend}
				groups = append(groups, byName[name])
			}
			byName[name].paths = append(byName[name].paths, newPath(k8sPath, at))
		}
	}
	return groups
}

func (t *translator) backend(
	ingress *netv1.Ingress, k8sBackend netv1.IngressBackend, at object.Place,
) (backend kong.Backend, ok bool) {
	if service := k8sBackend.Service; service != nil && service.Name != "" {
		port := intstr.FromInt32(service.Port.Number)
		if service.Port.Number == 0 && service.Port.Name != "" {
			port = intstr.FromString(service.Port.Name)
		}
		target := object.Ref{Kind: "Service", Namespace: ingress.Namespace, Name: service.Name}
		return kong.Backend{Target: target, Port: port, By: at}, true
	}
	resource := ptr.Deref(k8sBackend.Resource, corev1.TypedLocalObjectReference{})
	if resource.Kind != "KongServiceFacade" || ptr.Deref(resource.APIGroup, "") != crd.IncubatorGroup {
		t.pass.Report(codes.Unsupported, at,
			"the backend is neither a Service nor a KongServiceFacade, so it gets no route").
			Suggest("Use a Service.")
		return backend, false
	}
	if !t.pass.Settings.FeatureGates[pipeline.GateServiceFacade] {
		t.pass.Report(codes.Unsupported, at,
			"the backend is a KongServiceFacade and their feature gate is off, so it gets no route").
			Suggest("%s.", versions.Of(&t.pass.Settings).HowToEnableGate(pipeline.GateServiceFacade))
		return backend, false
	}
	const consequence = "this backend gets no route"
	facade := lookup.Find[*crd.KongServiceFacade](t.pass, codes.ServiceMissing,
		ingress.Namespace, resource.Name, at, consequence)
	if facade == nil {
		return backend, false
	}
	port := intstr.FromInt32(facade.Spec.BackendRef.Port)
	return kong.Backend{Target: object.RefOf(facade), Port: port, By: at}, true
}

func isFacade(backend kong.Backend) bool { return backend.Target.Kind == "KongServiceFacade" }

func portName(backend kong.Backend) string {
	if backend.Port == intstr.FromInt32(0) {
		return "implicitPort"
	}
	return backend.Port.String()
}

func routeName(ingress *netv1.Ingress, host string, backend kong.Backend) string {
	prefix := ingress.Namespace + "." + ingress.Name + "."
	if isFacade(backend) {
		return prefix + build.Plain(host) + "." + backend.Target.Name + ".svc.facade"
	}
	return prefix + backend.Target.Name + "." + build.Plain(host) + "." + portName(backend)
}

// serviceNames gives the name and the host of the Kong service for a backend.
func serviceNames(backend kong.Backend) (name, host string) {
	target := backend.Target
	if isFacade(backend) {
		name = target.Namespace + "." + target.Name + ".svc.facade"
		return name, name
	}
	name = target.Namespace + "." + target.Name + "." + portName(backend)
	host = target.Name + "." + target.Namespace + "." + portName(backend) + ".svc"
	return name, host
}

func (t *translator) service(backend kong.Backend) (service *kong.Service, isNew bool) {
	name, host := serviceNames(backend)
	service, isNew = t.services.Get(name, host, "http", backend.By)
	if isNew {
		service.Port = new(80)
		service.Backends = []kong.Backend{backend}
	}
	return service, isNew
}

func newRoute(name string, ingress *netv1.Ingress, at object.Place) *kong.Route {
	route := build.Route(name, ingress, at)
	route.StripPath = new(false)
	route.PreserveHost = new(true)
	route.RequestBuffering, route.ResponseBuffering = new(true), new(true)
	return route
}

func (t *translator) route(ingress *netv1.Ingress, g *group) *kong.Route {
	route := newRoute(routeName(ingress, g.host, g.backend), ingress, g.paths[0].at)
	protocols := annotation.List(ingress.Annotations[annotation.Protocols])
	if t.release.Has(versions.BothProtocols) {
		route.Protocols = build.BothProtocols(t.pass, t.release)
	} else if protocols != nil {
		// This stands even where the annotation is invalid, and so is not applied later.
		route.Protocols = slices.Sorted(slices.Values(protocols))
		route.Origin.Supply("protocols", object.AtAnnotation(ingress, annotation.Protocols))
	}
	if t.pass.Settings.Expressions() {
		t.matchByExpression(route, ingress, g)
	} else {
		t.matchByFields(route, ingress, g)
	}
	return route
}

// defaultBackend makes one catch-all route, for the oldest Ingress that asks for it.
func (t *translator) defaultBackend(oldestFirst []*netv1.Ingress) {
	claimants := slices.DeleteFunc(oldestFirst, func(i *netv1.Ingress) bool { return i.Spec.DefaultBackend == nil })
	if len(claimants) == 0 {
		return
	}
	winner := claimants[0]
	for _, loser := range claimants[1:] {
		t.pass.Report(codes.ConflictLost, object.At(loser, "spec.defaultBackend"),
			"Kong has one default backend, and the older %s has it", lookup.NameOf(winner)).
			Involve(object.RefOf(winner)).Suggest("Use a rule with a host and the path / instead.")
	}
	at := object.At(winner, "spec.defaultBackend")
	backend, ok := t.backend(winner, *winner.Spec.DefaultBackend, at)
	if !ok {
		return
	}
	if _, wanted := winner.Annotations[annotation.Rewrite]; wanted {
		t.pass.Report(codes.AnnotationIgnored, object.AtAnnotation(winner, annotation.Rewrite),
			"%s does not apply to the default backend", annotation.Rewrite).
			Suggest("Use a rule with the path / instead.")
	}
	route := newRoute(winner.Namespace+"."+winner.Name, winner, at)
	if t.release.Has(versions.BothProtocols) {
		route.Protocols = build.BothProtocols(t.pass, t.release)
	} else if t.release.Has(versions.DefaultBackendProtocols) {
		route.Protocols = []string{"http", "https"}
	}
	if t.pass.Settings.Expressions() {
		expression := atc.PathUnder("/")
		if t.release.Has(versions.BothProtocols) {
			expression = atc.And(expression, atc.AnyHTTP)
		}
		route.Expression = &expression
		route.Priority = new(int64(0))
	} else {
		route.Paths = []string{"/"}
		route.RegexPriority = new(0)
	}
	service, _ := t.service(backend)
	service.Routes = append(service.Routes, route)
}
