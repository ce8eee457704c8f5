// Package operator works out the settings of the controller that runs inside Kong Operator, which has no flags:
// each Gateway and each ControlPlane gets one, set up by objects.
package operator

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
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

	controller options
	kong       corev1.Pod
	// manager runs it, in the release that version names. isMisnamed is set if that has another name than the class.
	manager    manager
	version    string
	isMisnamed bool
	parameters []parametersRef
	// origin says where the settings are from.
	origin string
}

// A parametersRef leads from a Gateway or its class to a GatewayConfiguration.
type parametersRef struct {
	object.Ref
	group string
	isOwn bool
	// target is nil if it is not in the input.
	target *Object
}

func (r parametersRef) describe() string {
	if r.isOwn {
		return "its infrastructure.parametersRef"
	}
	return "the parametersRef of its class"
}

// Instances lists the controllers that the objects describe, but those that given settings rule out.
func Instances(store *object.Store, objects []*Object, given pipeline.Settings) []*Instance {
	var all []*Instance
	managers := managersAmong(objects, store)
	for _, o := range objects {
		if o.Kind == "ControlPlane" {
			all = append(all, ofControlPlane(o, objects, managerOf(managers, o.Namespace)))
		}
	}
	for _, gateway := range object.List[*gatewayv1.Gateway](store) {
		class := object.Get[*gatewayv1.GatewayClass](store, "", string(gateway.Spec.GatewayClassName))
		if class == nil {
			continue
		}
		in := claim(gateway, string(class.Spec.ControllerName), managers, given)
		if in == nil {
			continue
		}
		in.configure(gateway, class, objects)
		i := slices.IndexFunc(all, func(other *Instance) bool { return other.Gateway == in.Gateway })
		if i < 0 {
			all = append(all, in)
		} else {
			all[i].kong = withPod(in.kong, all[i].kong) // The ControlPlane is what came of the rest.
		}
	}
	return slices.DeleteFunc(all, func(in *Instance) bool { return in.isRuledOut(given) })
}

// claim gives nil unless a Gateway, whose class has this controller name, is meant for Kong Operator.
func claim(gateway *gatewayv1.Gateway, name string, managers []manager, given pipeline.Settings) *Instance {
	in := &Instance{
		Namespace: gateway.Namespace,
		Gateway:   gateway.Namespace + "/" + gateway.Name,
		origin:    "the GatewayConfiguration",
	}
	in.Name = "Gateway " + in.Gateway
	named := slices.DeleteFunc(slices.Clone(managers), func(m manager) bool { return m.controllerName() != name })
	switch {
	case given.Knows("gateway-api-controller-name") && IsNamedIn(given):
		if name != given.GatewayControllerName {
			return nil
		}
	case len(named) == 0 && name != controllerName:
		return nil
	default:
		in.isMisnamed = len(named) == 0
	}
	if len(named) > 0 {
		managers = named
	}
	in.manager = managerOf(managers, in.Namespace)
	in.version, _ = in.release(given)
	return in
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
	return given.Knows("ingress-class") && cmp.Or(in.controller.IngressClass, "kong") != given.IngressClass
}

func ofControlPlane(plane *Object, objects []*Object, m manager) *Instance {
	in := &Instance{
		Name:       "ControlPlane " + plane.Namespace + "/" + plane.Name,
		Namespace:  plane.Namespace,
		DataPlane:  cmp.Or(plane.standaloneDataPlane(), plane.Status.DataPlane.Name),
		controller: plane.Spec.stored(),
		manager:    m,
		origin:     "the ControlPlane",
	}
	for _, owner := range plane.OwnerReferences {
		if owner.Kind == "Gateway" {
			in.Gateway = plane.Namespace + "/" + owner.Name
			in.Name = "Gateway " + in.Gateway
		}
	}
	if dataPlane := find(objects, "DataPlane", plane.Namespace, in.DataPlane); dataPlane != nil {
		in.kong = dataPlane.Spec.pod()
	}
	return in
}

// configure merges the GatewayConfiguration of a Gateway into that of its class.
func (in *Instance) configure(gateway *gatewayv1.Gateway, class *gatewayv1.GatewayClass, objects []*Object) {
	take := func(group gatewayv1.Group, kind gatewayv1.Kind, namespace, name string, isOwn bool) {
		to := object.Ref{Kind: string(kind), Namespace: namespace, Name: name}
		ref := parametersRef{to, string(group), isOwn, find(objects, "GatewayConfiguration", namespace, name)}
		in.parameters = append(in.parameters, ref)
		if ref.target != nil && !in.ignores(ref) {
			in.controller = patched(in.controller, ref.target.controllerOptions())
			in.kong = withPod(in.kong, ref.target.Spec.DataPlaneOptions.pod())
		}
	}
	if ref := class.Spec.ParametersRef; ref != nil {
		take(ref.Group, ref.Kind, string(ptr.Deref(ref.Namespace, "")), ref.Name, false)
	}
	if ref := ptr.Deref(gateway.Spec.Infrastructure, gatewayv1.GatewayInfrastructure{}).ParametersRef; ref != nil {
		take(ref.Group, ref.Kind, gateway.Namespace, ref.Name, true)
	}
}

// ignores reports whether the release is older than a Gateway's own configuration.
func (in *Instance) ignores(ref parametersRef) bool {
	return ref.isOwn && isOfLine(in.version, "2.0")
}

// withPod passes over a patch with no containers, which would delete those of the base.
func withPod(base, patch corev1.Pod) corev1.Pod {
	if patch.Spec.Containers == nil {
		return base
	}
	return patched(base, patch)
}
