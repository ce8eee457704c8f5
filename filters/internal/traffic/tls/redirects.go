package tls

import (
	"slices"

	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/kicdump/kicdump/filters/internal/codes"
	"github.com/kicdump/kicdump/filters/internal/traffic"
	"github.com/kicdump/kicdump/pipeline/object"
)

// findDowngrades finds the redirects that Gateway API would keep on HTTPS.
func findDowngrades(v *traffic.View) {
	for _, route := range v.State.Routes("HTTPRoute") {
		isSecure := func(listener gatewayv1.Listener) bool { return listener.Protocol == gatewayv1.HTTPSProtocolType }
		for i, rule := range route.Object.(*gatewayv1.HTTPRoute).Spec.Rules {
			for j, filter := range rule.Filters {
				redirect := filter.RequestRedirect
				if redirect == nil || redirect.Hostname == nil || redirect.Scheme != nil ||
					!slices.ContainsFunc(v.ListenersOf(route), isSecure) {
					continue
				}
				v.Report(codes.RedirectDowngrade, object.At(route.Object, "spec").Item("rules", i).Item("filters", j),
					"the redirect has no scheme, so the controller writes http, also for HTTPS clients")
			}
		}
	}
}
