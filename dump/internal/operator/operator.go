// Package operator works out the settings of the controller that runs inside Kong Operator, which has no flags:
// each Gateway and each ControlPlane gets one, set up by objects.
package operator

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/object"
)

const controllerName = "konghq.com/gateway-operator"

// An Instance is one controller and its Kong.
type Instance struct {
	// Name is a Gateway's or a ControlPlane's, with its kind.
	Name      string
	Namespace string
	// Gateway is NAMESPACE/NAME, unless the controller serves Ingresses alone. DataPlane is a name, if it is known.
	Gateway, DataPlane string

	// controller and kong are applied in order.
	controller, kong []options
	// lacking names the GatewayConfigurations that are referred to, and absent.
	lacking []string
	// origin says where the settings are from.
	origin string
}

// Instances lists the controllers that the objects describe, but those that given settings rule out.
func Instances(store *object.Store, objects []*Object, given pipeline.Settings) []*Instance {
	var all []*Instance
	for _, o := range objects {
		if o.Kind == "ControlPlane" {
			all = append(all, ofControlPlane(o, objects))
		}
	}
	name := controllerName
	if given.Origins["gateway-api-controller-name"] != "" && IsNamedIn(given) {
		name = given.GatewayControllerName
	}
	for _, gateway := range object.List[*gatewayv1.Gateway](store) {
		class := object.Get[*gatewayv1.GatewayClass](store, "", string(gateway.Spec.GatewayClassName))
		if class == nil || string(class.Spec.ControllerName) != name {
			continue
		}
		instance := ofGateway(gateway, class, objects)
		i := slices.IndexFunc(all, func(other *Instance) bool { return other.Gateway == instance.Gateway })
		if i < 0 {
			all = append(all, instance)
		} else {
			all[i].kong = slices.Concat(instance.kong, all[i].kong) // The ControlPlane is what came of the rest.
		}
	}
	return slices.DeleteFunc(all, func(in *Instance) bool { return in.isRuledOut(given) })
}

// IsNamedIn reports whether settings ask for Kong Operator.
func IsNamedIn(settings pipeline.Settings) bool {
	return strings.HasPrefix(settings.ControllerVersion, "operator")
}

// IsMeant reports whether input that has Kong Operator's objects is to be translated as that would. It is not if the
// settings or a GatewayClass speak of the stand-alone controller.
func IsMeant(store *object.Store, settings pipeline.Settings) bool {
	if settings.Origins["controller-version"] != "" {
		return IsNamedIn(settings)
	}
	if settings.Origins["gateway-api-controller-name"] != "" {
		return settings.GatewayControllerName == controllerName
	}
	return !slices.ContainsFunc(object.List[*gatewayv1.GatewayClass](store), func(class *gatewayv1.GatewayClass) bool {
		return string(class.Spec.ControllerName) == settings.GatewayControllerName
	})
}

func (in *Instance) isRuledOut(given pipeline.Settings) bool {
	if given.GatewayToReconcile != "" {
		return in.Gateway != given.GatewayToReconcile
	}
	class := "kong"
	for _, o := range in.controller {
		class = cmp.Or(o.IngressClass, class)
	}
	return given.Origins["ingress-class"] != "" && class != given.IngressClass
}

func ofControlPlane(plane *Object, objects []*Object) *Instance {
	in := &Instance{
		Name:       "ControlPlane " + plane.Namespace + "/" + plane.Name,
		Namespace:  plane.Namespace,
		DataPlane:  cmp.Or(plane.standaloneDataPlane(), plane.Status.DataPlane.Name),
		controller: []options{plane.Spec.options},
		origin:     "the ControlPlane",
	}
	for _, owner := range plane.OwnerReferences {
		if owner.Kind == "Gateway" {
			in.Gateway = plane.Namespace + "/" + owner.Name
			in.Name = "Gateway " + in.Gateway
		}
	}
	if dataPlane := find(objects, "DataPlane", plane.Namespace, in.DataPlane); dataPlane != nil {
		in.kong = []options{dataPlane.Spec.options}
	}
	return in
}

// ofGateway takes the GatewayConfiguration of the class, and then that of the Gateway.
func ofGateway(gateway *gatewayv1.Gateway, class *gatewayv1.GatewayClass, objects []*Object) *Instance {
	in := &Instance{
		Namespace: gateway.Namespace,
		Gateway:   gateway.Namespace + "/" + gateway.Name,
		origin:    "the GatewayConfiguration",
	}
	in.Name = "Gateway " + in.Gateway
	take := func(kind gatewayv1.Kind, namespace, name string) {
		if configuration := find(objects, string(kind), namespace, name); configuration != nil {
			in.controller = append(in.controller, configuration.Spec.options, configuration.Spec.ControlPlaneOptions)
			in.kong = append(in.kong, configuration.Spec.DataPlaneOptions)
		} else if kind == "GatewayConfiguration" {
			in.lacking = append(in.lacking, name)
		}
	}
	if ref := class.Spec.ParametersRef; ref != nil {
		take(ref.Kind, string(ptr.Deref(ref.Namespace, "")), ref.Name)
	}
	if ref := ptr.Deref(gateway.Spec.Infrastructure, gatewayv1.GatewayInfrastructure{}).ParametersRef; ref != nil {
		take(ref.Kind, gateway.Namespace, ref.Name)
	}
	return in
}

// find takes an object that names no namespace to be in any: a manifest gets its own only when it is applied.
func find(objects []*Object, kind, namespace, name string) *Object {
	for _, o := range objects {
		if o.Kind == kind && o.Name == name && (o.Namespace == namespace || o.Namespace == "") {
			return o
		}
	}
	return nil
}

// kongPod merges the templates of Kong's pod, each as a patch on the less specific ones.
func (in *Instance) kongPod() *corev1.Pod {
	merged, pod := []byte("{}"), &corev1.Pod{}
	for _, o := range in.kong {
		if o.Deployment == nil || o.Deployment.PodTemplateSpec.Spec.Containers == nil {
			continue
		}
		patch, _ := json.Marshal(o.Deployment.PodTemplateSpec) // It was decoded from JSON.
		if patched, err := strategicpatch.StrategicMergePatch(merged, patch, pod); err == nil {
			merged = patched
		}
	}
	_ = json.Unmarshal(merged, pod) // It is made of pods.
	pod.Namespace = in.Namespace
	return pod
}
