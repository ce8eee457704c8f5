package operator

import (
	"slices"
	"strings"

	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/object"
)

var refuses = pipeline.Define(pipeline.Code{
	Name: "operator-refuses", Severity: pipeline.Warning,
	Doc:  "By its source code, Kong Operator would not set up a Gateway, attach a route or see a Secret.",
	Hint: "Add the object that it needs, unless that is deployed from elsewhere.",
})

// firstLines gives the release from which a listener takes a kind of route.
var firstLines = map[string]string{"TLSRoute": "2.2", "GRPCRoute": "2.3", "TCPRoute": "2.3", "UDPRoute": "2.3"}

// ReportFaults finds what the operator needs and manifests lack, once a pass has its settings.
func ReportFaults(pass *pipeline.Pass, instances []*Instance, objects []*Object) {
	for _, in := range instances {
		namespace, name, _ := strings.Cut(in.Gateway, "/")
		gateway := object.Get[*gatewayv1.Gateway](pass.Objects, namespace, name)
		if gateway == nil {
			continue
		}
		for _, lacking := range in.lacking {
			pass.Report(refuses, object.At(gateway, ""), "a parametersRef leads to the GatewayConfiguration %s, "+
				"which is not in the input; without it Kong Operator does not set this Gateway up", lacking).
				Suggest("%s", hintFor(lacking, objects))
		}
		in.reportGrants(pass, gateway, objects)
		reportRouteKinds(pass, gateway)
		reportUnlabelled(pass, gateway)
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
	return refuses.Hint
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
			pass.Report(refuses, object.At(gateway, ""), "its controller is to watch the namespace %s, for which "+
				"the input has no WatchNamespaceGrant; without one Kong Operator does not start it", namespace)
		}
	}
}

func reportRouteKinds(pass *pipeline.Pass, gateway *gatewayv1.Gateway) {
	line := strings.TrimPrefix(pass.Settings.ControllerVersion, "operator-") + "."
	for _, route := range pass.Objects.Routes() {
		ref := object.RefOf(route.Object)
		isParent := func(parent gatewayv1.ParentReference) bool {
			namespace := ptr.Deref(parent.Namespace, gatewayv1.Namespace(ref.Namespace))
			return string(parent.Name) == gateway.Name && string(namespace) == gateway.Namespace
		}
		first := firstLines[ref.Kind]
		isEarlier := line == "operator." || line < first && len(line) > 3 && line[3] == '.' // Not 2.10.
		if first != "" && isEarlier && slices.ContainsFunc(route.Parents, isParent) {
			pass.Report(refuses, object.At(route.Object, "spec.parentRefs"),
				"no listener accepts a %s before Kong Operator %s", ref.Kind, first).Involve(object.RefOf(gateway)).
				Suggest("If you run that or a later release, give it with --controller-version.")
		}
	}
}

// reportUnlabelled is for the Secrets that something will make. Translation finds those that are there.
func reportUnlabelled(pass *pipeline.Pass, gateway *gatewayv1.Gateway) {
	label := pass.Settings.SecretLabelSelector
	if pass.Repository == nil || pass.Repository.Supplier == nil || label == "" {
		return
	}
	for _, want := range pipeline.References(gateway) {
		supply := pass.Repository.Supplier(want, object.RefOf(gateway))
		if want.Kind == "Secret" && supply.Labels != nil && supply.Labels[label] != "true" {
			pass.Report(refuses, object.At(gateway, "spec.listeners"),
				"%s makes the Secret %s without the label %s, so Kong Operator does not see it",
				supply.From, want.Name, label).
				Suggest("Add %s: \"true\" to the labels in the template for that Secret.", label)
		}
	}
}
