package backends

import (
	"net/netip"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/utils/ptr"

	"github.com/kicdump/kicdump/filters/internal/annotation"
	"github.com/kicdump/kicdump/filters/internal/codes"
	"github.com/kicdump/kicdump/filters/internal/lookup"
	"github.com/kicdump/kicdump/filters/internal/versions"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/object"
)

type endpoints struct {
	pass            *pipeline.Pass
	slicesByService map[object.Ref][]*discoveryv1.EndpointSlice
	serviceUpstream bool
	drains          bool
}

func indexEndpoints(pass *pipeline.Pass) endpoints {
	e := endpoints{
		pass:            pass,
		slicesByService: map[object.Ref][]*discoveryv1.EndpointSlice{},
		serviceUpstream: lookup.ClassOptions(pass).ServiceUpstream,
		drains:          pass.Settings.DrainSupport && !versions.Of(&pass.Settings).Has(versions.NoDraining),
	}
	for _, slice := range object.List[*discoveryv1.EndpointSlice](pass.State) {
		name := slice.Labels[discoveryv1.LabelServiceName]
		service := object.Ref{Kind: "Service", Namespace: slice.Namespace, Name: name}
		e.slicesByService[service] = append(e.slicesByService[service], slice)
	}
	return e
}

// targets goes through each transport that the Service has, so one address can come up twice and weigh double.
func (e endpoints) targets(upstream *kong.Upstream, b *backing, port *corev1.ServicePort) (targets []*kong.Target) {
	k8sService := b.k8sService
	transports := []corev1.Protocol{corev1.ProtocolTCP}
	for _, p := range k8sService.Spec.Ports {
		if !slices.Contains(transports, p.Protocol) {
			transports = append(transports, p.Protocol)
		}
	}
	for _, transport := range transports {
		switch {
		case e.serviceUpstream || b.annotations[annotation.ServiceUpstream] == "true":
			host := k8sService.Name + "." + k8sService.Namespace + ".svc." + e.pass.Settings.ClusterDomain
			targets = append(targets, target(strings.TrimSuffix(host, "."), port.Port))
		case k8sService.Spec.Type == corev1.ServiceTypeExternalName:
			targets = append(targets, target(k8sService.Spec.ExternalName, port.Port))
			upstream.Origin.Supply("target", object.At(k8sService, "spec.externalName"))
		default:
			targets = append(targets, e.ready(k8sService, port.Name, transport)...)
		}
	}
	// That manifests have no EndpointSlice for a Service says nothing, nor that an export has none at all.
	unread := e.pass.Unknown(object.Ref{Kind: "EndpointSlice", Namespace: k8sService.Namespace})
	isExported := len(e.slicesByService) > 0 && !e.pass.IsManifests()
	known := !unread && (isExported || e.slicesByService[object.RefOf(k8sService)] != nil)
	if known && !slices.ContainsFunc(targets, func(t *kong.Target) bool { return t.Weight == nil }) {
		e.pass.Report(codes.NoEndpoints, object.At(k8sService, ""), "no endpoint is ready on its port %d", port.Port).
			Involve(upstream.Origin.Objects()...)
	}
	return targets
}

func (e endpoints) ready(
	k8sService *corev1.Service, portName string, transport corev1.Protocol,
) (targets []*kong.Target) {
	type address struct {
		ip       string
		port     int32
		draining bool
	}
	seen := map[address]bool{}
	for _, slice := range e.slicesByService[object.RefOf(k8sService)] {
		for _, port := range slice.Ports {
			if ptr.Deref(port.Port, -1) < 0 || *port.Protocol != transport || *port.Name != portName {
				continue
			}
			for _, endpoint := range slice.Endpoints {
				draining := ptr.Deref(endpoint.Conditions.Terminating, false) && e.drains
				if len(endpoint.Addresses) == 0 || !ptr.Deref(endpoint.Conditions.Ready, true) && !draining {
					continue
				}
				a := address{endpoint.Addresses[0], *port.Port, draining}
				if seen[a] {
					continue
				}
				seen[a] = true
				t := target(a.ip, a.port)
				if draining {
					t.Weight = new(0)
				}
				targets = append(targets, t)
			}
		}
	}
	return targets
}

func target(host string, port int32) *kong.Target {
	if ip, err := netip.ParseAddr(host); err == nil && ip.Unmap().Is6() {
		host = "[" + host + "]"
	}
	return &kong.Target{Target: host + ":" + strconv.Itoa(int(port))}
}
