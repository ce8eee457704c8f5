package surroundings

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/object"
)

// kongIn finds Kong's container, under the name that its charts give it.
func kongIn(pod *corev1.Pod) *corev1.Container {
	isKongs := func(variable corev1.EnvVar) bool { return strings.HasPrefix(variable.Name, "KONG_") }
	for i, c := range pod.Spec.Containers {
		if c.Name == "proxy" && (strings.Contains(c.Image, "kong") || slices.ContainsFunc(c.Env, isKongs)) {
			return &pod.Spec.Containers[i]
		}
	}
	return nil
}

// settingOf gives a variable of Kong's whose value is in the pod itself.
func settingOf(pod *corev1.Pod, name string) string {
	for _, variable := range slices.Backward(ptr.Deref(kongIn(pod), corev1.Container{}).Env) {
		if variable.Name == name {
			return variable.Value
		}
	}
	return ""
}

func selected(k8sService *corev1.Service, among []*corev1.Pod) (pods []*corev1.Pod) {
	if len(k8sService.Spec.Selector) == 0 {
		return nil
	}
	selector := labels.ValidatedSetSelector(k8sService.Spec.Selector)
	for _, pod := range among {
		if pod.Namespace == k8sService.Namespace && selector.Matches(labels.Set(pod.Labels)) {
			pods = append(pods, pod)
		}
	}
	return pods
}

type podLabel struct{ namespace, key, value string }

// podsNear lists the pods with the rarest label of a Service's selector.
func (s *survey) podsNear(k8sService *corev1.Service) (fewest []*corev1.Pod) {
	for key, value := range k8sService.Spec.Selector {
		pods := s.labelled[podLabel{k8sService.Namespace, key, value}]
		if pods == nil {
			return nil
		}
		if fewest == nil || len(pods) < len(fewest) {
			fewest = pods
		}
	}
	return fewest
}

var sidecars = []string{"istio-proxy", "linkerd-proxy", "kuma-sidecar"}

func isSidecar(c corev1.Container) bool { return slices.Contains(sidecars, c.Name) }

// hasSidecar also holds for a template that asks for one, or whose namespace does.
func (s *survey) hasSidecar(pod *corev1.Pod) bool {
	if slices.ContainsFunc(slices.Concat(pod.Spec.Containers, pod.Spec.InitContainers), isSidecar) {
		return true
	}
	if pod.UID != "" { // It would have been given one by now.
		return false
	}
	namespace := cmp.Or(object.Get[*corev1.Namespace](s.Objects, "", pod.Namespace), &corev1.Namespace{})
	for _, keys := range [][2]string{
		{"sidecar.istio.io/inject", "istio-injection"},
		{"linkerd.io/inject", "linkerd.io/inject"},
		{"kuma.io/sidecar-injection", "kuma.io/sidecar-injection"},
	} {
		asked := cmp.Or(pod.Labels[keys[0]], pod.Annotations[keys[0]],
			namespace.Labels[keys[1]], namespace.Annotations[keys[1]])
		if asked == "true" || asked == "enabled" {
			return true
		}
	}
	return false
}

func (s *survey) notePorts(k8sService *corev1.Service) {
	pods := selected(k8sService, s.podsNear(k8sService))
	for i, port := range k8sService.Spec.Ports {
		at := pipeline.ServicePort{Service: object.RefOf(k8sService), Index: i}
		if isAdminPort(k8sService, port, pods) {
			s.Surroundings.AdminPorts = append(s.Surroundings.AdminPorts, at)
		}
		if at.Declared = declaredInstead(port.TargetPort, pods); at.Declared != nil {
			s.Surroundings.UndeclaredPorts = append(s.Surroundings.UndeclaredPorts, at)
		}
	}
}

// isAdminPort goes by how Kong's charts name and label the Admin API's Service.
func isAdminPort(k8sService *corev1.Service, port corev1.ServicePort, pods []*corev1.Pod) bool {
	const name = "app.kubernetes.io/name"
	isKongs := k8sService.Labels[name] == "kong" || k8sService.Spec.Selector[name] == "kong"
	for _, pod := range pods {
		if rbac := settingOf(pod, "KONG_ENFORCE_RBAC"); rbac != "" && rbac != "off" {
			return false
		}
		isKongs = isKongs || kongIn(pod) != nil
	}
	targets := []string{"8001", "8444", "admin", "admin-tls"}
	return strings.HasPrefix(port.Name, "kong-admin") || isKongs && slices.Contains(targets, port.TargetPort.String())
}

// declaredInstead lists the ports of some pods, unless one of them may have the target. A container need not declare
// a port that it listens on, so one that declares none may have any.
func declaredInstead(target intstr.IntOrString, pods []*corev1.Pod) (declared []int) {
	for _, pod := range pods {
		own := slices.DeleteFunc(slices.Clone(pod.Spec.Containers), isSidecar)
		if numberOf(target, pod) != 0 || len(own) == 0 || len(own[0].Ports) == 0 {
			return nil
		}
		for _, c := range own {
			for _, port := range c.Ports {
				declared = append(declared, int(port.ContainerPort))
			}
		}
	}
	slices.Sort(declared)
	return slices.Compact(declared)
}

// numberOf is 0 for a port that the pod does not declare.
func numberOf(target intstr.IntOrString, pod *corev1.Pod) int {
	for _, c := range slices.Concat(pod.Spec.Containers, pod.Spec.InitContainers) {
		for _, port := range c.Ports {
			if target == intstr.FromInt32(port.ContainerPort) || target == intstr.FromString(port.Name) {
				return int(port.ContainerPort)
			}
		}
	}
	return 0
}
