package operator

import (
	"encoding/json"
	"slices"

	"github.com/tidwall/gjson"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/object"
)

// Gateways lists those of Kong Operator's that a pass translates. Several are taken as one, though each has a Kong of
// its own.
func Gateways(pass *pipeline.Pass) (gateways []object.Ref) {
	if !IsNamedIn(pass.Settings) {
		return nil
	}
	for _, gateway := range object.List[*gatewayv1.Gateway](pass.Objects) {
		class := object.Get[*gatewayv1.GatewayClass](pass.Objects, "", string(gateway.Spec.GatewayClassName))
		chosen := pass.Settings.GatewayToReconcile
		if class != nil && string(class.Spec.ControllerName) == pass.Settings.GatewayControllerName &&
			(chosen == "" || chosen == gateway.Namespace+"/"+gateway.Name) {
			gateways = append(gateways, object.RefOf(gateway))
		}
	}
	return gateways
}

// AllGateways names those that [Gateways] lists, and those that the settings leave out, as NAMESPACE/NAME.
func AllGateways(pass *pipeline.Pass) (names []string) {
	all := pipeline.Pass{Objects: pass.Objects, Settings: pass.Settings}
	all.Settings.GatewayToReconcile = ""
	for _, ref := range Gateways(&all) {
		names = append(names, ref.Namespace+"/"+ref.Name)
	}
	return names
}

// Configures reports whether some of the operator's objects include a GatewayConfiguration.
func Configures(texts []json.RawMessage) bool {
	objects, _ := Decode(texts)
	return slices.ContainsFunc(objects, func(o *Object) bool { return o.Kind == "GatewayConfiguration" })
}

// WithoutDerived leaves out the ControlPlanes that the operator has made of Gateways, and would make anew.
func WithoutDerived(texts []json.RawMessage) []json.RawMessage {
	return slices.DeleteFunc(slices.Clone(texts), func(text json.RawMessage) bool {
		return gjson.GetBytes(text, "kind").Str == "ControlPlane" &&
			gjson.GetBytes(text, `metadata.ownerReferences.#(kind=="Gateway")`).Exists()
	})
}
