package pipeline

import (
	"encoding/json"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/kicdump/kicdump/pipeline/object"
)

// Others holds what was read of the kinds that translation does not read. It is not redacted and never written out:
// settings are taken from it, and the filter surroundings draws its conclusions and drops it.
type Others struct {
	// Operator has the objects of Kong Operator's own kinds, and the pods that may be the operator itself.
	Operator []json.RawMessage
	// Pods are running, or are the templates of workloads. One that cannot be Kong's has only its labels and ports.
	Pods     []*corev1.Pod
	Webhooks []*admissionv1.ValidatingWebhookConfiguration
	// Issuers are cert-manager's.
	Issuers []json.RawMessage
	// Events are those in files that may be the controller's.
	Events []*corev1.Event
}

// IsOperator reports whether a container has Kong Operator's image.
func IsOperator(c corev1.Container) bool {
	return strings.Contains(c.Image, "/kong-operator:") || strings.Contains(c.Image, "/kong-operator@")
}

// Surroundings is what is known of the things around Kong and its backends. It has no text but the names of Services.
type Surroundings struct {
	Balancer Balancer `json:"balancer,omitzero"`
	// InMesh is set if Kong's pods have the sidecar of a service mesh.
	InMesh bool `json:"inMesh,omitempty"`
	// SolvesHTTP01 is set if cert-manager answers ACME challenges through this controller.
	SolvesHTTP01 bool `json:"solvesHTTP01,omitempty"`
	// LacksSlices is set for an export of a running cluster that was made without its EndpointSlices.
	LacksSlices bool `json:"lacksEndpointSlices,omitempty"`
	// AdminPorts lead to an Admin API that asks for no token.
	AdminPorts []ServicePort `json:"adminPorts,omitempty"`
	// UndeclaredPorts have a targetPort that none of their pods declares.
	UndeclaredPorts []ServicePort `json:"undeclaredPorts,omitempty"`
}

// A ServicePort is a port of a Service, by its index.
type ServicePort struct {
	Service object.Ref `json:"service"`
	Index   int        `json:"index"`
	// Declared are the ports of its pods.
	Declared []int `json:"declared,omitempty"`
}

// A Balancer is Kong's proxy Service, with what its annotations ask of the load balancer.
type Balancer struct {
	Service object.Ref     `json:"service,omitzero"`
	Ports   []BalancerPort `json:"ports,omitempty"`
	// IsManaged is set for the type LoadBalancer, where the annotations are all that there is to the load balancer.
	IsManaged bool `json:"managed,omitempty"`
	// HidesClients is set if connections come to Kong from the load balancer's address or a node's.
	HidesClients bool `json:"hidesClients,omitempty"`
}

// A BalancerPort is a port of the proxy Service.
type BalancerPort struct {
	Index int `json:"index"`
	Port  int `json:"port"`
	// Target is Kong's own port, or 0 if that is not known.
	Target int  `json:"target,omitempty"`
	UDP    bool `json:"udp,omitempty"`
	// These say what the load balancer does there. With IsHTTP it reads requests, and adds X-Forwarded headers.
	ProxyProtocol bool `json:"proxyProtocol,omitempty"`
	IsHTTP        bool `json:"http,omitempty"`
	EndsTLS       bool `json:"endsTLS,omitempty"`
	StartsTLS     bool `json:"startsTLS,omitempty"`
}

// Only returns what concerns the Services that are kept.
func (s Surroundings) Only(keep func(object.Ref) bool) Surroundings {
	isGone := func(port ServicePort) bool { return !keep(port.Service) }
	s.AdminPorts = slices.DeleteFunc(slices.Clone(s.AdminPorts), isGone)
	s.UndeclaredPorts = slices.DeleteFunc(slices.Clone(s.UndeclaredPorts), isGone)
	if !keep(s.Balancer.Service) {
		s.Balancer = Balancer{}
	}
	return s
}
