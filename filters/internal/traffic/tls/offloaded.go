package tls

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/kicdump/kicdump/filters/internal/codes"
	"github.com/kicdump/kicdump/filters/internal/traffic"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/object"
)

func findOffloadedTLS(v *traffic.View) {
	addsHeaders := func(port pipeline.BalancerPort) bool { return port.Port == 443 && port.IsHTTP }
	if len(v.Settings.Kong.TrustedIPs) > 0 && slices.ContainsFunc(v.Surroundings.Balancer.Ports, addsHeaders) {
		return
	}
	for _, proxy := range proxyServices(v) {
		i := slices.IndexFunc(proxy.Spec.Ports, func(port corev1.ServicePort) bool {
			return port.Port == 443 && leadsToPlainHTTP(v, port, proxy)
		})
		if i < 0 {
			continue
		}
		for _, route := range v.Model.Routes() {
			if !traffic.IsHTTPSOnly(route) {
				continue
			}
			v.Report(codes.TLSOffloaded, object.At(proxy, "spec").Item("ports", i),
				"its port 443 leads to Kong's plain port, so https-only routes redirect for ever or answer 426, "+
					"unless X-Forwarded-Proto comes from a trusted address").Involve(traffic.OwnerOf(route.Origin))
		}
	}
}

// proxyServices gives the publish Service or, where none is named, the load balancers that have Kong's plain port.
func proxyServices(v *traffic.View) (proxies []*corev1.Service) {
	namespace, name, isNamed := strings.Cut(v.Settings.PublishService, "/")
	if isNamed {
		if proxy := object.Get[*corev1.Service](v.Objects, namespace, name); proxy != nil {
			proxies = append(proxies, proxy)
		}
		return proxies
	}
	for _, k8sService := range object.List[*corev1.Service](v.Objects) {
		hasKongsPorts := slices.ContainsFunc(k8sService.Spec.Ports, func(port corev1.ServicePort) bool {
			return port.Port == 443 && port.TargetPort.IntVal == 8000
		})
		if hasKongsPorts && k8sService.Spec.Type == corev1.ServiceTypeLoadBalancer {
			proxies = append(proxies, k8sService)
		}
	}
	if len(proxies) != 1 {
		return nil
	}
	return proxies
}

func leadsToPlainHTTP(v *traffic.View, port corev1.ServicePort, proxy *corev1.Service) bool {
	if listener, isKnown := v.Settings.KongListeners[int(port.TargetPort.IntVal)]; isKnown {
		return listener == "HTTP"
	}
	return port.TargetPort.IntVal == 8000 || slices.ContainsFunc(proxy.Spec.Ports, func(plain corev1.ServicePort) bool {
		return plain.Port == 80 && plain.TargetPort == port.TargetPort
	})
}
