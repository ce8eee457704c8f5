package operator

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
)

// options leave out what is not set, so that they can be a patch.
type options struct {
	IngressClass    string `json:"ingressClass,omitempty"`
	WatchNamespaces struct {
		Type string   `json:"type,omitempty"`
		List []string `json:"list,omitempty"`
	} `json:"watchNamespaces"`
	FeatureGates []namedState `json:"featureGates,omitempty"`
	Controllers  []namedState `json:"controllers,omitempty"`
	Translation  struct {
		CombinedServices state `json:"combinedServicesFromDifferentHTTPRoutes,omitempty"`
		DrainSupport     state `json:"drainSupport,omitempty"`
		Fallback         struct {
			UseLastValidConfig state `json:"useLastValidConfig,omitempty"`
		} `json:"fallbackConfiguration"`
	} `json:"translation"`
	Extensions    []struct{ Kind, Namespace, Name string }           `json:"extensions,omitempty"`
	ObjectFilters struct{ Secrets, ConfigMaps metav1.LabelSelector } `json:"objectFilters"`
	Konnect       struct {
		Licensing namedState `json:"licensing"`
		// AuthRef is a GatewayConfiguration's, for a gateway that takes its config from Konnect.
		AuthRef *struct{} `json:"authRef,omitempty"`
	} `json:"konnect"`

	// Deployment is that of Kong or, in v1beta1, of a controller of its own.
	Deployment *struct {
		PodTemplateSpec corev1.Pod `json:"podTemplateSpec"`
	} `json:"deployment,omitempty"`
}

type namedState struct {
	Name  string `json:"name,omitempty"`
	State state  `json:"state,omitempty"`
}

// A state is enabled, disabled or empty.
type state string

// asFlag gives true, false or nothing.
func (s state) asFlag() string {
	return map[state]string{"enabled": "true", "disabled": "false"}[s]
}

func stateOf(flag string) state {
	states := map[string]state{"true": "enabled", "1": "enabled", "false": "disabled", "0": "disabled"}
	return states[strings.ToLower(strings.TrimSpace(flag))]
}

// patched merges as the operator does, with a strategic merge patch: a list is replaced, unless it is one of a pod.
func patched[T any](base, patch T) (merged T) {
	baseJSON, _ := json.Marshal(base) // Both were decoded from JSON.
	patchJSON, _ := json.Marshal(patch)
	text, err := strategicpatch.StrategicMergePatch(baseJSON, patchJSON, base)
	if err != nil || json.Unmarshal(text, &merged) != nil {
		return base
	}
	return merged
}

func (o *options) pod() corev1.Pod {
	if o.Deployment == nil {
		return corev1.Pod{}
	}
	return o.Deployment.PodTemplateSpec
}

// stored gives a controller's options as the API server has them: converted from v1beta1, and with the CRD's defaults.
// In a Gateway's own configuration, those defaults override what its class sets.
func (o options) stored() options {
	if containers := o.pod().Spec.Containers; len(containers) > 0 {
		for _, variable := range containers[0].Env {
			o.convert(variable.Name, variable.Value)
		}
	}
	o.WatchNamespaces.Type = cmp.Or(o.WatchNamespaces.Type, "all")
	if o.Deployment == nil { // Before Kong Operator 2, they are off.
		o.Translation.CombinedServices = cmp.Or(o.Translation.CombinedServices, "enabled")
		o.Translation.DrainSupport = cmp.Or(o.Translation.DrainSupport, "enabled")
	}
	return o
}

// convert takes one of the controller's variables, if the conversion from v1beta1 carries it over.
func (o *options) convert(variable, value string) {
	switch variable {
	case "CONTROLLER_INGRESS_CLASS":
		o.IngressClass = cmp.Or(o.IngressClass, value)
	case "CONTROLLER_FEATURE_GATES":
		for pair := range strings.SplitSeq(value, ",") {
			name, flag, _ := strings.Cut(pair, "=")
			o.FeatureGates = append(slices.Clip(o.FeatureGates), namedState{strings.TrimSpace(name), stateOf(flag)})
		}
	case "CONTROLLER_COMBINED_SERVICES_FROM_DIFFERENT_HTTPROUTES":
		o.Translation.CombinedServices = stateOf(value)
	case "CONTROLLER_ENABLE_DRAIN_SUPPORT":
		o.Translation.DrainSupport = stateOf(value)
	case "CONTROLLER_USE_LAST_VALID_CONFIG_FOR_FALLBACK":
		o.Translation.Fallback.UseLastValidConfig = stateOf(value)
	case "CONTROLLER_KONNECT_LICENSING_ENABLED":
		o.Konnect.Licensing.State = stateOf(value)
	}
	if name, isSwitch := strings.CutPrefix(variable, "CONTROLLER_ENABLE_CONTROLLER_"); isSwitch {
		o.Controllers = append(slices.Clip(o.Controllers), namedState{name, stateOf(value)})
	}
}
