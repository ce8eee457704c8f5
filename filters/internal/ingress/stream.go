package ingress

import (
	"fmt"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/kicdump/kicdump/filters/internal/atc"
	"github.com/kicdump/kicdump/filters/internal/build"
	"github.com/kicdump/kicdump/filters/internal/codes"
	"github.com/kicdump/kicdump/filters/internal/versions"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/crd"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/object"
)

// Stream translates TCPIngresses and UDPIngresses.
var Stream = &pipeline.Filter{
	Name:  "stream-ingresses",
	Doc:   "turn TCPIngress and UDPIngress rules into services and routes",
	Stage: pipeline.Model,
	Run:   translateStreams,
}

func translateStreams(pass *pipeline.Pass) error {
	var tcp, udp build.Services
	for _, ingress := range object.OldestFirst[*crd.TCPIngress](pass.State) {
		addStreamRules(pass, &tcp, ingress, ingress.Spec.Rules, "tcp")
	}
	for _, ingress := range object.OldestFirst[*crd.UDPIngress](pass.State) {
		addStreamRules(pass, &udp, ingress, ingress.Spec.Rules, "udp")
	}
	tcp.AddTo(pass)
	udp.AddTo(pass)
	return nil
}

func addStreamRules(
	pass *pipeline.Pass, services *build.Services, ingress object.Object, rules []crd.StreamRule, protocol string,
) {
	suffix, protocols := "", []string{"tcp", "tls"}
	release := versions.Of(&pass.Settings)
	if protocol == "udp" {
		suffix, protocols = ".udp", []string{"udp"}
	}
	for i, rule := range rules {
		at := object.At(ingress, "spec").Item("rules", i)
		if rule.Backend.ServiceName == "" {
			pass.Report(codes.ServiceMissing, at.Dot("backend"), "the rule has no Service, so it is left out")
			continue
		}
		backend := kong.Backend{
			Target: object.Ref{Kind: "Service", Namespace: ingress.GetNamespace(), Name: rule.Backend.ServiceName},
			Port:   intstr.FromInt32(rule.Backend.ServicePort),
			By:     at.Dot("backend"),
		}
		name, host := serviceNames(backend)
		service, isNew := services.Get(name+suffix, host, protocol, backend.By)
		if isNew {
			service.Port = new(80)
			service.Backends = []kong.Backend{backend}
		}

		routeName := fmt.Sprintf("%s.%s.%d%s", ingress.GetNamespace(), ingress.GetName(), i, suffix)
		route := build.Route(routeName, ingress, at)
		route.Protocols = protocols
		route.Destinations = []kong.Destination{{Port: rule.Port}}
		if protocol == "udp" {
			service.Port = new(int(rule.Backend.ServicePort))
			service.ConnectTimeout, service.ReadTimeout, service.WriteTimeout, service.Retries = nil, nil, nil, nil
		} else if rule.Host != "" {
			route.SNIs = []string{rule.Host}
		}
		if pass.Settings.Expressions() {
			atc.ForStream(route, release)
		}
		service.Routes = append(service.Routes, route)
	}
}
