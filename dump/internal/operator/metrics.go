package operator

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/crd"
	"github.com/kicdump/kicdump/pipeline/object"
)

const pluginsAnnotation = "konghq.com/plugins"

func (in *Instance) metricsExtensions() (refs []object.Ref) {
	for _, e := range in.controller.Extensions {
		if e.Kind == "DataPlaneMetricsExtension" {
			refs = append(refs, object.Ref{Kind: e.Kind, Namespace: cmp.Or(e.Namespace, in.Namespace), Name: e.Name})
		}
	}
	return refs
}

// AddMetrics does to manifests what the operator does to a cluster: each Service that a metrics extension selects
// gets a prometheus plugin. Those Services are in the controller's namespace, wherever the extension is.
func (in *Instance) AddMetrics(store *object.Store, objects []*Object) {
	for _, ref := range in.metricsExtensions() {
		extension := find(objects, ref.Kind, ref.Namespace, ref.Name)
		if extension == nil {
			continue
		}
		for _, match := range extension.Spec.ServiceSelector.MatchNames {
			if service := object.Get[*corev1.Service](store, in.Namespace, match.Name); service != nil {
				meter(store, service, extension)
			}
		}
	}
}

func meter(store *object.Store, service *corev1.Service, extension *Object) {
	const config = `{"latency_metrics":%t,"bandwidth_metrics":%t,"upstream_health_metrics":%t,"status_code_metrics":%t}`
	on := extension.Spec.Config
	plugin := pipeline.KindNamed("KongPlugin").New().(*crd.KongPlugin)
	plugin.Namespace, plugin.Name, plugin.Plugin = service.Namespace, service.Name+"-metrics-prometheus", "prometheus"
	plugin.Config = fmt.Appendf(nil, config, on.Latency, on.Bandwidth, on.UpstreamHealth, on.StatusCode)
	if store.Find(object.RefOf(plugin)) == nil { // An export of a cluster has it.
		store.Put(plugin)
	}
	if names := service.Annotations[pluginsAnnotation]; !slices.Contains(strings.Split(names, ","), plugin.Name) {
		service, names = object.Clone(service), strings.TrimLeft(names+","+plugin.Name, ",")
		metav1.SetMetaDataAnnotation(&service.ObjectMeta, pluginsAnnotation, names)
		store.Put(service)
	}
}
