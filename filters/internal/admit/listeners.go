package admit

import (
	"encoding/pem"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/kicdump/kicdump/filters/internal/annotation"
	"github.com/kicdump/kicdump/filters/internal/codes"
	"github.com/kicdump/kicdump/filters/internal/lookup"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/object"
)

// routeKinds are the kinds of route that each protocol carries.
var routeKinds = map[gatewayv1.ProtocolType][]gatewayv1.Kind{
	gatewayv1.HTTPProtocolType:  {"HTTPRoute", "GRPCRoute"},
	gatewayv1.HTTPSProtocolType: {"HTTPRoute", "GRPCRoute"},
	gatewayv1.TCPProtocolType:   {"TCPRoute"},
	gatewayv1.UDPProtocolType:   {"UDPRoute"},
	gatewayv1.TLSProtocolType:   {"TLSRoute"},
}

// listableKinds are those that allowedRoutes may name. GRPCRoute is not, though a listener that names none takes it.
var listableKinds = []gatewayv1.Kind{"HTTPRoute", "TCPRoute", "UDPRoute", "TLSRoute"}

// supportedKinds takes the kinds that a listener's protocol carries, and those that it may list.
func supportedKinds(
	pass *pipeline.Pass, listener gatewayv1.Listener, at object.Place, carried, listable []gatewayv1.Kind,
) (kinds []gatewayv1.RouteGroupKind, ok bool) {
	ok = true
	for _, kind := range listener.AllowedRoutes.Kinds {
		if *kind.Group == gatewayv1.GroupName && slices.Contains(listable, kind.Kind) {
			kinds = append(kinds, kind)
			continue
		}
		ok = false
		pass.Report(codes.ListenerUnusable, at.Dot("allowedRoutes.kinds"),
			"listener %s lists the kind %s, which the controller does not allow there", listener.Name, kind.Kind).
			Suggest("Remove allowedRoutes.kinds: the listener then accepts every kind that its protocol supports.")
	}
	if len(listener.AllowedRoutes.Kinds) == 0 {
		for _, kind := range carried {
			group := gatewayv1.Group(gatewayv1.GroupName)
			kinds = append(kinds, gatewayv1.RouteGroupKind{Group: &group, Kind: kind})
		}
	}
	return kinds, ok
}

func certificatesResolve(
	pass *pipeline.Pass, grants lookup.Grants, gateway *gatewayv1.Gateway, listener gatewayv1.Listener, at object.Place,
) bool {
	consequence := fmt.Sprintf("listener %s is unusable", listener.Name)
	ok := true
	for i, ref := range ptr.Deref(listener.TLS, gatewayv1.ListenerTLSConfig{}).CertificateRefs {
		at := at.Item("tls.certificateRefs", i)
		from := at.Object
		want := object.Ref{Kind: "Secret", Namespace: lookup.In(gateway, ref.Namespace), Name: string(ref.Name)}
		if want.Namespace != gateway.Namespace {
			if !grants.Allow(from, "", want) && !grants.Allow(from, "core", want) {
				lookup.Ungranted(pass, at, "", want, consequence)
				return pass.Unknown(object.Ref{Kind: "ReferenceGrant", Namespace: want.Namespace})
			}
			ok = true // A granted reference makes the controller forget the faults of earlier ones.
		}
		if !isCore(*ref.Group) || *ref.Kind != "Secret" {
			pass.Report(codes.ListenerUnusable, at, "its certificate is not a Secret, so %s", consequence)
			return false
		}
		secret := lookup.Find[*corev1.Secret](pass, codes.SecretMissing, want.Namespace, want.Name, at, consequence)
		if secret == nil {
			return pass.Unknown(want)
		}
		if isHiddenFromOperator(pass, secret) {
			lookup.Missing(pass, codes.SecretMissing, want, at, consequence)
			return false
		}
		if !isPEM(secret.Data[corev1.TLSCertKey]) || !isPEM(secret.Data[corev1.TLSPrivateKeyKey]) {
			pass.Report(codes.CertificateUnusable, object.At(secret, "data"),
				"tls.crt or tls.key is missing or is not PEM, so %s", consequence).
				Involve(from)
			ok = false
		}
	}
	return ok
}

func isCore(group gatewayv1.Group) bool { return group == "" || group == "core" }

func isPEM(data []byte) bool {
	block, _ := pem.Decode(data)
	return block != nil
}

const conflictHint = "Listeners on one port need the same protocol, HTTP or HTTPS and TLS, and different hostnames."

// conflictOf names a listener that keeps the one at index i from its port. A clash of protocols spoils the whole port.
func conflictOf(listeners []gatewayv1.Listener, i int) gatewayv1.SectionName {
	self := listeners[i]
	isElsewhere := func(l gatewayv1.Listener) bool { return l.Port != self.Port }
	sharing := slices.DeleteFunc(slices.Clone(listeners), isElsewhere)
	first := sharing[0]
	for _, other := range sharing[1:] {
		if !canShare(first.Protocol, other.Protocol) {
			if other.Name == self.Name {
				return first.Name
			}
			return other.Name
		}
	}
	for _, other := range sharing {
		if other.Name != self.Name && ptr.Deref(other.Hostname, "") == ptr.Deref(self.Hostname, "") {
			return other.Name
		}
	}
	return ""
}

func canShare(a, b gatewayv1.ProtocolType) bool {
	isTLS := func(p gatewayv1.ProtocolType) bool {
		return p == gatewayv1.HTTPSProtocolType || p == gatewayv1.TLSProtocolType
	}
	return a == gatewayv1.HTTPProtocolType && b == a || isTLS(a) && isTLS(b)
}

// published lists the protocols that Kong serves on each port of the publish Services.
// Where those are not known, it is nil.
type published map[int32][]string

// publishedPorts fails for a Gateway that asks for other publish Services than the controller's.
func publishedPorts(pass *pipeline.Pass, gateway *gatewayv1.Gateway) (ports published, ok bool) {
	configured := annotation.List(pass.Settings.PublishService + "," + pass.Settings.PublishServiceUDP)
	names := annotation.List(gateway.Annotations[annotation.PublishService])
	if len(names) == 0 {
		names = configured
	}
	ports = published{}
	for _, name := range names {
		if pass.Settings.PublishService != "" && !slices.Contains(configured, name) {
			pass.Report(codes.GatewayNotAccepted, object.AtAnnotation(gateway, annotation.PublishService),
				"it references the publish Service %s, "+
					"and the controller's is %s", name, strings.Join(configured, " and ")).
				Suggest("Remove the annotation; the controller writes it again.")
			return nil, false
		}
		namespace, name, _ := strings.Cut(name, "/")
		service := object.Get[*corev1.Service](pass.Objects, namespace, name)
		if service == nil {
			return nil, true
		}
		// Where TCP and UDP share a number, the controller takes the later one's target for both.
		last := map[int32]corev1.ServicePort{}
		for _, port := range service.Spec.Ports {
			last[port.Port] = port
		}
		for _, port := range service.Spec.Ports {
			served := servedOn(port.Protocol, last[port.Port], &pass.Settings)
			ports[port.Port] = append(ports[port.Port], served...)
		}
	}
	if len(names) == 0 {
		return nil, true
	}
	return ports, true
}

func servedOn(transport corev1.Protocol, port corev1.ServicePort, settings *pipeline.Settings) []string {
	target := port.TargetPort.IntValue()
	switch protocol, isKnown := settings.Listener(target); {
	case protocol == "HTTP" || protocol == "HTTPS" || protocol == "TLS":
		return []string{protocol}
	case isKnown || transport != "TCP",
		target == 0: // The controller does not resolve a named targetPort.
		return []string{string(transport)}
	case target == 8000:
		return []string{"HTTP"}
	case target == 8443:
		return []string{"HTTPS"}
	case port.Protocol != transport: // The target is one for UDP.
		return []string{"TCP"}
	default:
		return []string{"HTTP", "HTTPS", "TCP", "TLS"}
	}
}

func (p published) serve(pass *pipeline.Pass, listener gatewayv1.Listener, at object.Place) bool {
	served := p[listener.Port]
	switch {
	case routeKinds[listener.Protocol] == nil:
		pass.Report(codes.ListenerUnusable, at.Dot("protocol"),
			"listener %s has the protocol %s, which Kong does not serve", listener.Name, listener.Protocol)
	case p == nil || slices.Contains(served, string(listener.Protocol)):
		return true
	case served == nil:
		pass.Report(codes.ListenerUnusable, at.Dot("port"),
			"listener %s is on port %d, which the publish Service does not have", listener.Name, listener.Port).
			Suggest("Use one of its ports %v, or add the port to it and to Kong.", slices.Sorted(maps.Keys(p)))
	default:
		pass.Report(codes.ListenerUnusable, at.Dot("protocol"), "listener %s wants %s on port %d, where Kong serves %s",
			listener.Name, listener.Protocol, listener.Port, strings.Join(served, ", ")).
			Suggest("Change the listener's port or protocol. " +
				"The Service's targetPort must be the number of a port that Kong listens on.")
	}
	return false
}
