package crd

import netv1 "k8s.io/api/networking/v1"

// IngressClassParameters holds the options of an IngressClass.
type IngressClassParameters struct {
	Meta `json:",inline"`

	Spec ClassOptions `json:"spec"`
}

// ClassOptions is the body of an [IngressClassParameters].
type ClassOptions struct {
	ServiceUpstream            bool `json:"serviceUpstream,omitempty"`
	EnableLegacyRegexDetection bool `json:"enableLegacyRegexDetection,omitempty"`
}

// TCPIngress routes TCP connections by port, and TLS ones by name too.
type TCPIngress struct {
	Meta `json:",inline"`

	Spec StreamSpec `json:"spec"`
}

// UDPIngress routes datagrams by port.
type UDPIngress struct {
	Meta `json:",inline"`

	Spec StreamSpec `json:"spec"`
}

// StreamSpec is the body of a [TCPIngress] or, without hosts and TLS, of a [UDPIngress].
type StreamSpec struct {
	Rules []StreamRule       `json:"rules,omitempty"`
	TLS   []netv1.IngressTLS `json:"tls,omitempty"`
}

// StreamRule sends one of Kong's ports to a Service.
type StreamRule struct {
	Host    string        `json:"host,omitempty"`
	Port    int           `json:"port"`
	Backend StreamBackend `json:"backend"`
}

// StreamBackend is a port of a Service.
type StreamBackend struct {
	ServiceName string `json:"serviceName"`
	ServicePort int32  `json:"servicePort"`
}

// KongServiceFacade gives a Service a second set of annotations, as a Kong service of its own.
type KongServiceFacade struct {
	Meta `json:",inline"`

	Spec FacadeSpec `json:"spec"`
}

// FacadeSpec is the body of a [KongServiceFacade].
type FacadeSpec struct {
	BackendRef FacadeBackend `json:"backendRef"`
}

// FacadeBackend is a port of a Service.
type FacadeBackend struct {
	Name string `json:"name"`
	Port int32  `json:"port"`
}
