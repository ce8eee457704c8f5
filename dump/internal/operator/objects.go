package operator

import (
	"encoding/json"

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
		ControlPlaneOptions options `json:"controlPlaneOptions"`
		DataPlaneOptions    options `json:"dataPlaneOptions"`

		// These are a ControlPlane's or a DataPlane's. DataPlane is a name before Kong Operator 2, and then an object.
		options
		DataPlane json.RawMessage `json:"dataplane"`

		// These are a DataPlaneMetricsExtension's.
		ServiceSelector struct{ MatchNames []struct{ Name string } }                  `json:"serviceSelector"`
		Config          struct{ Latency, Bandwidth, UpstreamHealth, StatusCode bool } `json:"config"`
	} `json:"spec"`
	Status struct {
		DataPlane struct {
			Name string `json:"name"`
		} `json:"dataPlane"`
	} `json:"status"`
}

type options struct {
	IngressClass    string `json:"ingressClass"`
	WatchNamespaces struct {
		Type string   `json:"type"`
		List []string `json:"list"`
	} `json:"watchNamespaces"`
	FeatureGates []namedState `json:"featureGates"`
	Controllers  []namedState `json:"controllers"`
	Translation  struct {
		CombinedServices state `json:"combinedServicesFromDifferentHTTPRoutes"`
		DrainSupport     state `json:"drainSupport"`
		Fallback         struct {
			UseLastValidConfig state `json:"useLastValidConfig"`
		} `json:"fallbackConfiguration"`
	} `json:"translation"`
	Extensions    []struct{ Kind, Namespace, Name string }           `json:"extensions"`
	ObjectFilters struct{ Secrets, ConfigMaps metav1.LabelSelector } `json:"objectFilters"`
	Konnect       struct {
		Licensing namedState `json:"licensing"`
		// AuthRef is a GatewayConfiguration's, for a gateway that takes its config from Konnect.
		AuthRef *struct{} `json:"authRef"`
	} `json:"konnect"`

	// Deployment is that of Kong or, before Kong Operator 2, of a controller of its own.
	Deployment *struct {
		PodTemplateSpec corev1.Pod `json:"podTemplateSpec"`
	} `json:"deployment"`
}

type namedState struct {
	Name  string `json:"name"`
	State state  `json:"state"`
}

// A state is enabled, disabled or empty.
type state string

// asFlag gives true, false or nothing.
func (s state) asFlag() string {
	return map[state]string{"enabled": "true", "disabled": "false"}[s]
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

// Decode skips what is not understood, and says whether there was any.
func Decode(texts []json.RawMessage) (objects []*Object, whole bool) {
	for _, text := range texts {
		o := &Object{}
		if json.Unmarshal(text, o) == nil {
			objects = append(objects, o)
		}
	}
	return objects, len(objects) == len(texts)
}
