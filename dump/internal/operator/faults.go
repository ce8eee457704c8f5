package operator

import (
	"slices"
	"strings"

	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/kicdump/kicdump/filters"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/object"
)

// ReportFaults finds what the operator needs and manifests lack, once a pass has its settings.
func ReportFaults(pass *pipeline.Pass, instances []*Instance, objects []*Object) {
	for _, in := range instances {
		namespace, name, _ := strings.Cut(in.Gateway, "/")
		gateway := object.Get[*gatewayv1.Gateway](pass.Objects, namespace, name)
		if gateway == nil {
			continue
		}
		for _, lacking := range in.lacking {
			pass.Report(filters.OperatorRefuses, object.At(gateway, ""),
				"a parametersRef leads to the GatewayConfiguration %s, which is not in the input; "+
					"without it Kong Operator does not set this Gateway up", lacking).
				Suggest("%s", hintFor(lacking, objects))
		}
		in.reportGrants(pass, gateway, objects)
		for _, ref := range in.metricsExtensions() {
			if find(objects, ref.Kind, ref.Namespace, ref.Name) == nil {
				pass.Report(filters.OperatorRefuses, object.At(gateway, ""), "its metrics extension %s is not in the "+
					"input, so the prometheus plugins that it adds are not shown", ref.Name)
			}
		}
	}
}

func hintFor(configuration string, objects []*Object) string {
	var names []string
	for _, o := range objects {
		if o.Kind == "GatewayConfiguration" {
			names = append(names, o.Name)
		}
	}
	if near := pipeline.NearMiss(configuration, names); near != "" {
		return "Did you mean " + near + "?"
	}
	return filters.OperatorRefuses.Hint
}

func (in *Instance) reportGrants(pass *pipeline.Pass, gateway *gatewayv1.Gateway, objects []*Object) {
	var watched []string
	for _, o := range in.controller {
		if o.WatchNamespaces.Type != "" {
			watched = o.WatchNamespaces.List
		}
	}
	for _, namespace := range watched {
		grants := func(o *Object) bool {
			return o.Kind == "WatchNamespaceGrant" && (o.Namespace == namespace || o.Namespace == "")
		}
		if namespace != in.Namespace && !slices.ContainsFunc(objects, grants) {
			pass.Report(filters.OperatorRefuses, object.At(gateway, ""),
				"its controller is to watch the namespace %s, for which the input has no WatchNamespaceGrant; "+
					"without one Kong Operator does not start it", namespace)
		}
	}
}
