package operator

import (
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
