package explain

import (
	"cmp"
	"slices"

	discoveryv1 "k8s.io/api/discovery/v1"

	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/object"
	"github.com/kicdump/kicdump/pipeline/router"
)

// UnreadPlugins names the plugins that a route or its service asks for, and that may exist outside what was read.
func UnreadPlugins(pass *pipeline.Pass, route *router.Route) (names []string) {
	isRead := func(ref object.Ref) bool { return pass.Objects.Find(ref) != nil }
	for _, use := range slices.Concat(route.Origin.Plugins, route.Service.Origin.Plugins) {
		either := []object.Ref{
			{Kind: "KongPlugin", Namespace: cmp.Or(use.Namespace, use.By.Object.Namespace), Name: use.Name},
			{Kind: "KongClusterPlugin", Name: use.Name},
		}
		isUnread := !slices.ContainsFunc(either, isRead) && slices.ContainsFunc(either, pass.Unknown)
		if isUnread && !slices.Contains(names, use.Name) {
			names = append(names, use.Name)
		}
	}
	return names
}

// TargetsUnknown reports whether a backend's endpoints were not read. Manifests have none until the pods run, and
// an export of a few kinds may have been made without them.
func (x *Index) TargetsUnknown(backend kong.Backend) bool {
	hasNone := func(i int) bool {
		return x.findings[i].Has(pipeline.NoTargets) && x.findings[i].Field == backend.By.Field
	}
	service := backend.Target
	switch {
	case x.withSlices()[service] || slices.ContainsFunc(x.findingsBy()[backend.By.Object], hasNone):
		return false
	case x.pass.Objects.Find(service) == nil:
		return x.pass.Unknown(service)
	}
	endpoints := object.Ref{Kind: "EndpointSlice", Namespace: service.Namespace}
	return x.pass.IsManifests() || x.pass.Unknown(endpoints) || len(x.withSlices()) == 0 && !x.isWholeCluster()
}

// isWholeCluster tells a cluster that has no EndpointSlice from an export such as that of kubectl get ingress,svc.
func (x *Index) isWholeCluster() bool {
	return x.pass.Health != nil || len(x.pass.Objects.OfKind("Namespace")) > 0 && !x.pass.Surroundings.LacksSlices
}

// indexSlices holds the Services that have an EndpointSlice.
func (x *Index) indexSlices() map[object.Ref]bool {
	services := map[object.Ref]bool{}
	for _, slice := range x.pass.Objects.OfKind("EndpointSlice") {
		name := slice.GetLabels()[discoveryv1.LabelServiceName]
		services[object.Ref{Kind: "Service", Namespace: slice.GetNamespace(), Name: name}] = true
	}
	return services
}

// indexServices goes by the name of each one's upstream.
func (x *Index) indexServices() map[string]*kong.Service {
	services := map[string]*kong.Service{}
	for _, service := range x.pass.Model.Services {
		services[service.Host] = service
	}
	return services
}
