package operator

import (
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/object"
)

// Merged lists the Gateways that a pass translates as one, though each has a Kong of its own. Mostly it is nil.
func Merged(pass *pipeline.Pass) (gateways []object.Ref) {
	if !IsNamedIn(pass.Settings) || pass.Settings.GatewayToReconcile != "" {
		return nil
	}
	for _, gateway := range object.List[*gatewayv1.Gateway](pass.Objects) {
		class := object.Get[*gatewayv1.GatewayClass](pass.Objects, "", string(gateway.Spec.GatewayClassName))
		if class != nil && string(class.Spec.ControllerName) == pass.Settings.GatewayControllerName {
			gateways = append(gateways, object.RefOf(gateway))
		}
	}
	if len(gateways) < 2 {
		return nil
	}
	return gateways
}
