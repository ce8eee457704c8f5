package load

import (
	"cmp"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/kicdump/kicdump/dump/internal/container"
	"github.com/kicdump/kicdump/dump/live"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/object"
)

// takeDeployed reads the controller's Deployment and Kong's, as discovery reads their pods.
func takeDeployed(pass *pipeline.Pass, chosen pipeline.Settings) {
	source := container.InManifests(pass.Objects)
	controller, isAmbiguous := pickController(pass, source, chosen.IngressClass)
	if controller != nil {
		for _, doubt := range controller.ApplyController(&pass.Settings, nil) {
			if !chosen.Knows(doubt.Flag) {
				pass.Report(live.SettingUnknown, object.Place{}, "%s", doubt.Why)
			}
		}
	}
	if gateway := pickGateway(pass, source, controller); gateway != nil && !isAmbiguous {
		gateway.ApplyGateway(&pass.Settings, "Kong's Deployment")
	}
}

// deploysKong reports whether objects from files say how the controller or Kong is set up.
func deploysKong(pass *pipeline.Pass) bool {
	others := ptr.Deref(pass.Others, pipeline.Others{})
	return len(others.Operator) > 0 || slices.ContainsFunc(others.Pods, func(pod *corev1.Pod) bool {
		return cmp.Or(container.Controller(pod, nil), container.Gateway(pod, nil), container.Operator(pod, nil)) != nil
	})
}

// pickController takes the only controller or, of several, the one for a class.
func pickController(pass *pipeline.Pass, source container.Source, class string) (_ *container.Container, several bool) {
	byClass := map[string]*container.Container{}
	for _, pod := range pass.Others.Pods {
		if controller := container.Controller(pod, source); controller != nil {
			own := controller.Flag("ingress-class").Or("kong")
			byClass[own] = cmp.Or(byClass[own], controller)
		}
	}
	for own, controller := range byClass {
		if len(byClass) == 1 || own == class {
			return controller, false
		}
	}
	if len(byClass) > 0 {
		pass.Report(live.SettingUnknown, object.Place{},
			"the manifests contain %d controllers, and none for the class %s", len(byClass), class).
			Suggest("Choose one with --ingress-class.")
	}
	return nil, len(byClass) > 0
}

// pickGateway finds Kong in the controller's pod, or else in another of its namespace. With no controller, it takes
// a Kong that is set up for one, unless there are several.
func pickGateway(pass *pipeline.Pass, source container.Source, controller *container.Container) *container.Container {
	if controller != nil && container.Gateway(controller.Pod, source) != nil {
		return container.Gateway(controller.Pod, source)
	}
	var found []*container.Container
	for _, pod := range pass.Others.Pods {
		gateway := container.Gateway(pod, source)
		if gateway == nil || container.Controller(pod, nil) != nil {
			continue
		}
		if _, isForController := gateway.Variable("KONG_KIC"); controller == nil && isForController ||
			controller != nil && pod.Namespace == controller.Pod.Namespace {
			found = append(found, gateway)
		}
	}
	isAnother := func(other *container.Container) bool { return !reflect.DeepEqual(other.Spec.Env, found[0].Spec.Env) }
	if len(found) == 0 || controller == nil && slices.ContainsFunc(found, isAnother) {
		return nil
	}
	return found[0]
}
