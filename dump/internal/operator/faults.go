package operator

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kicdump/kicdump/filters"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/object"
)

// ReportFaults finds what the operator needs and manifests lack, once a pass has its settings.
func ReportFaults(pass *pipeline.Pass, instances []*Instance, objects []*Object) {
	for _, o := range objects {
		if o.mistyped != "" {
			pass.Report(filters.OperatorRefuses, object.Place{}, "in the %s %s, the field %s has the wrong type, "+
				"so its settings are not used", o.Kind, o.Name, o.mistyped).
				Suggest("Correct that field.")
		}
	}
	for _, in := range instances {
		in.ReportRefusals(pass)
		for _, ref := range in.parameters {
			in.reportParameters(pass, ref, objects)
		}
		in.reportGrants(pass, objects)
		for _, ref := range in.metricsExtensions() {
			if find(objects, ref.Kind, ref.Namespace, ref.Name) == nil {
				in.refuse(pass, "its metrics extension %s is not in the input, "+
					"so the prometheus plugins that it adds are not shown", ref.Name)
			}
		}
	}
}

// refuse names a ControlPlane in the message, since no pass holds one.
func (in *Instance) refuse(pass *pipeline.Pass, format string, args ...any) *pipeline.Finding {
	namespace, name, hasGateway := strings.Cut(in.Gateway, "/")
	if !hasGateway {
		return pass.Report(filters.OperatorRefuses, object.Place{}, "%s: %s", in.Name, fmt.Sprintf(format, args...))
	}
	at := object.Place{Object: object.Ref{Kind: "Gateway", Namespace: namespace, Name: name}}
	return pass.Report(filters.OperatorRefuses, at, format, args...)
}

// ReportRefusals finds the settings, its own or the operator's, that keep an instance from being started.
func (in *Instance) ReportRefusals(pass *pipeline.Pass) {
	const widen = "Add the namespace to Kong Operator's --watch-namespaces."
	watch, m := in.controller.WatchNamespaces, in.manager
	unwatched := slices.DeleteFunc(slices.Clone(watch.List), m.watches)
	switch {
	case in.Name == "":
		return
	case in.isMisnamed:
		in.refuse(pass, "its class is for the controller %s, and the Kong Operator in the input has another name, "+
			"so that ignores this Gateway", controllerName).
			Suggest("Set the class's controllerName to Kong Operator's --controller-name.")
	case m.disables("gateway") && (in.Gateway != "" || m.disables("controlplane")):
		in.refuse(pass, "the controller for its kind is turned off in Kong Operator, so nothing sets it up").
			Suggest("Set Kong Operator's --enable-controller-gateway to true.")
	case !m.watches(in.Namespace):
		in.refuse(pass, "Kong Operator does not watch its namespace, so nothing sets it up").Suggest(widen)
	case watch.Type != "list" && len(watch.List) > 0:
		in.refuse(pass, "its watchNamespaces has a list and is not of the type list, so its ControlPlane is rejected").
			Suggest("Set the type to list. A Gateway's own controlPlaneOptions have the type all by default, " +
				"and keep the list of its class.")
	case watch.Type != "list" && watch.Type != "own" && len(m.namespaces()) > 0:
		in.refuse(pass, "its controller is to watch all namespaces, and Kong Operator watches only some, "+
			"so the operator does not start it").
			Suggest("Set watchNamespaces to the type own or list, or remove Kong Operator's --watch-namespaces.")
	case len(unwatched) > 0:
		in.refuse(pass, "its controller is to watch the namespace %s, and Kong Operator does not, "+
			"so the operator does not start it", unwatched[0]).Suggest(widen)
	}
	for _, filter := range in.filters() {
		if filter.labels.Has(filter.own) {
			in.refuse(pass, "its objectFilters repeat Kong Operator's own label %s, "+
				"so the operator does not start its controller", filter.own).
				Suggest("Remove that label from objectFilters. The operator always asks for it.")
		}
	}
}

func (in *Instance) reportParameters(pass *pipeline.Pass, ref parametersRef, objects []*Object) {
	const consequence = "so Kong Operator does not set this Gateway up"
	switch {
	case in.ignores(ref):
		in.refuse(pass, "Kong Operator 2.0 ignores its infrastructure.parametersRef").
			Suggest("Refer to the GatewayConfiguration from the class, or use Kong Operator 2.1.")
	case ref.group != Group || ref.Kind != "GatewayConfiguration":
		in.refuse(pass, "%s has the wrong group or kind, %s", ref.describe(), consequence).
			Suggest("Set group: %s and kind: GatewayConfiguration.", Group)
	case ref.Namespace == "":
		in.refuse(pass, "%s has no namespace, %s", ref.describe(), consequence).
			Suggest("Add the namespace of the GatewayConfiguration.")
	case ref.target == nil:
		in.refuse(pass, "a parametersRef leads to the GatewayConfiguration %s, which is not in the input; "+
			"without it Kong Operator does not set this Gateway up", ref.Name).
			Suggest("%s", hintFor(ref.Ref, objects))
	case ref.Namespace != in.Namespace && !in.manager.watches(ref.Namespace):
		in.refuse(pass, "%s leads to a namespace that the operator does not watch, %s", ref.describe(), consequence).
			Suggest("Move the GatewayConfiguration, or add its namespace to Kong Operator's --watch-namespaces.")
	}
}

func hintFor(want object.Ref, objects []*Object) string {
	var names []string
	for _, o := range objects {
		if o.Kind == want.Kind && o.Name == want.Name {
			return fmt.Sprintf("There is one in namespace %s, but this reference looks in %s.",
				o.Namespace, want.Namespace)
		} else if o.Kind == want.Kind {
			names = append(names, o.Name)
		}
	}
	if near := pipeline.NearMiss(want.Name, names); near != "" {
		return "Did you mean " + near + "?"
	}
	return filters.OperatorRefuses.Hint
}

// reportGrants asks for one in each namespace of the list, even in the controller's own.
func (in *Instance) reportGrants(pass *pipeline.Pass, objects []*Object) {
	want := grantee{Group, "ControlPlane", in.Namespace}
	for _, namespace := range in.controller.WatchNamespaces.List {
		grants := func(o *Object) bool {
			return o.Kind == "WatchNamespaceGrant" && o.isIn(namespace) && slices.Contains(o.Spec.From, want)
		}
		if slices.ContainsFunc(objects, grants) {
			continue
		}
		finding := in.refuse(pass, "its controller is to watch the namespace %s, and no WatchNamespaceGrant in the "+
			"input allows that; without one Kong Operator never marks it ready", namespace)
		finding.Suggest("Add one to that namespace, with from: [{group: %s, kind: ControlPlane, namespace: %s}].",
			Group, in.Namespace)
		if namespace == in.Namespace {
			finding.Suggest("Remove its own namespace from the list. That is always watched.")
		}
	}
}
