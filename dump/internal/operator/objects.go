package operator

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Group is the API group of Kong Operator's own kinds.
const Group = "gateway-operator.konghq.com"

// An Object is what a GatewayConfiguration, a ControlPlane or a DataPlane says of translation.
type Object struct {
	metav1.TypeMeta
	metav1.ObjectMeta `json:"metadata"`

	Spec struct {
		// These are a GatewayConfiguration's.
		ControlPlaneOptions *options `json:"controlPlaneOptions"`
		DataPlaneOptions    options  `json:"dataPlaneOptions"`

		// These are a ControlPlane's or a DataPlane's. DataPlane is a name before Kong Operator 2, and then an object.
		options
		DataPlane json.RawMessage `json:"dataplane"`

		// These are a DataPlaneMetricsExtension's.
		ServiceSelector struct{ MatchNames []struct{ Name string } }                  `json:"serviceSelector"`
		Config          struct{ Latency, Bandwidth, UpstreamHealth, StatusCode bool } `json:"config"`

		// This is a WatchNamespaceGrant's.
		From []grantee `json:"from"`
	} `json:"spec"`
	Status struct {
		DataPlane struct {
			Name string `json:"name"`
		} `json:"dataPlane"`
	} `json:"status"`

	// pod is set if this is a pod of the operator itself.
	pod corev1.Pod
	// mistyped names a field of the wrong type. The object then has only its kind and metadata.
	mistyped string
}

// A grantee is whom a WatchNamespaceGrant lets in.
type grantee struct{ Group, Kind, Namespace string }

// isIn takes an object that names no namespace to be in any: a manifest gets its own only when it is applied.
func (o *Object) isIn(namespace string) bool { return o.Namespace == namespace || o.Namespace == "" }

func find(objects []*Object, kind, namespace, name string) *Object {
	for _, o := range objects {
		if o.Kind == kind && o.Name == name && o.isIn(namespace) {
			return o
		}
	}
	return nil
}

// controllerOptions gathers those of a GatewayConfiguration.
func (o *Object) controllerOptions() (all options) {
	if o.Spec.ControlPlaneOptions != nil {
		all = o.Spec.ControlPlaneOptions.stored()
	}
	all.Extensions = slices.Concat(o.Spec.Extensions, all.Extensions)
	all.Konnect.AuthRef = o.Spec.Konnect.AuthRef
	return all
}

// standaloneDataPlane names the DataPlane of a ControlPlane that belongs to no Gateway.
func (o *Object) standaloneDataPlane() string {
	var target struct {
		Ref struct {
			Name string `json:"name"`
		} `json:"ref"`
	}
	_ = json.Unmarshal(o.Spec.DataPlane, &target) // Anything else names none.
	return target.Ref.Name
}

// Decode skips what is not understood. whole is unset if there was any for which [ReportFaults] cannot name the field.
func Decode(texts []json.RawMessage) (objects []*Object, whole bool) {
	for _, text := range texts {
		o := &Object{}
		var wrong *json.UnmarshalTypeError
		switch err := json.Unmarshal(text, o); {
		case o.Kind == "Pod":
			_ = json.Unmarshal(text, &o.pod) // The reader has written it.
		case errors.As(err, &wrong):
			field := strings.Replace(wrong.Field, "spec.options.", "spec.", 1)
			o = &Object{TypeMeta: o.TypeMeta, ObjectMeta: o.ObjectMeta, mistyped: field}
		case err != nil:
			continue
		}
		objects = append(objects, o)
	}
	return objects, len(objects) == len(texts)
}
