package live

import (
	"context"
	"encoding/json"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"

	"github.com/kicdump/kicdump/dump/internal/container"
	"github.com/kicdump/kicdump/filters/read"
	"github.com/kicdump/kicdump/pipeline"
)

// Others reads the pods behind the routes of a pass, and the webhooks and issuers around the controller.
// It may be called on nil. What cannot be listed is left out: the rules that need it then say nothing.
func (in *Installation) Others(ctx context.Context, cluster *read.Cluster, pass *pipeline.Pass) *pipeline.Others {
	others := &pipeline.Others{}
	for _, root := range podLists(pass) {
		pods, _ := read.List(ctx, cluster, root+"/pods", nil, func(pod *corev1.Pod) bool {
			if container.Gateway(pod, nil) == nil {
				keepOnlyPorts(pod)
			}
			return isLive(pod)
		})
		others.Pods = append(others.Pods, pods...)
	}
	if in == nil {
		return others
	}
	for _, pod := range in.pods {
		isListed := func(other *corev1.Pod) bool { return other.Namespace == pod.Namespace && other.Name == pod.Name }
		if !slices.ContainsFunc(others.Pods, isListed) {
			others.Pods = append(others.Pods, pod)
		}
	}
	const webhooks = "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations"
	others.Webhooks, _ = read.List(ctx, cluster, webhooks, nil, all[admissionv1.ValidatingWebhookConfiguration])
	if len(pass.Objects.OfKind("KongClusterPlugin")) > 0 {
		issuers, _ := read.List(ctx, cluster, "/apis/cert-manager.io/v1/clusterissuers", nil, all[json.RawMessage])
		for _, issuer := range issuers {
			others.Issuers = append(others.Issuers, *issuer)
		}
	}
	return others
}

func all[T any](*T) bool { return true }

// podLists names the namespaces that have a route's Service with a selector or, if they are many, the cluster.
func podLists(pass *pipeline.Pass) (roots []string) {
	const mostLists = 50
	for _, o := range pass.Objects.All() {
		if _, isSlice := o.(*discoveryv1.EndpointSlice); isSlice {
			continue
		}
		for _, ref := range pipeline.References(o) {
			k8sService, _ := pass.Objects.Find(ref).(*corev1.Service)
			root := "/api/v1/namespaces/" + ref.Namespace
			if k8sService != nil && k8sService.Spec.Selector != nil && !slices.Contains(roots, root) {
				roots = append(roots, root)
			}
		}
		if len(roots) > mostLists {
			return []string{"/api/v1"}
		}
	}
	return roots
}

func keepOnlyPorts(pod *corev1.Pod) {
	brief := func(containers []corev1.Container) (kept []corev1.Container) {
		for _, c := range containers {
			kept = append(kept, corev1.Container{Name: c.Name, Ports: c.Ports})
		}
		return kept
	}
	pod.Annotations, pod.ManagedFields, pod.Status = nil, nil, corev1.PodStatus{Phase: pod.Status.Phase}
	pod.Spec = corev1.PodSpec{Containers: brief(pod.Spec.Containers), InitContainers: brief(pod.Spec.InitContainers)}
}
