package rivals

import (
	"slices"

	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/kicdump/kicdump/filters/internal/codes"
	"github.com/kicdump/kicdump/filters/internal/traffic"
	"github.com/kicdump/kicdump/pipeline/object"
)

// findHostless finds the GRPCRoutes that take calls for every host, though each of their listeners has a hostname.
func findHostless(v *traffic.View) {
	if !v.Settings.Expressions() || len(v.State.OfKind("GRPCRoute")) == 0 {
		return
	}
	takesAnyHost := func(listener gatewayv1.Listener) bool { return listener.Hostname == nil }
	for _, route := range v.Router().Routes() {
		k8sRoute, _ := object.AsRoute(v.State.Find(route.Owner()))
		listeners := v.ListenersOf(k8sRoute)
		if route.Owner().Kind != "GRPCRoute" || listeners == nil || slices.ContainsFunc(listeners, takesAnyHost) {
			continue
		}
		if len(route.Conditions().Hosts) == 0 {
			v.Report(codes.HostnameIgnored, object.At(k8sRoute.Object, "spec"),
				"under the expressions router it gets no hostname from its listeners, so it takes calls for every host")
		}
	}
}
