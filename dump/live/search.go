package live

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/kicdump/kicdump/dump/internal/container"
	"github.com/kicdump/kicdump/filters/read"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/object"
)

// A Search says where to look for a controller, and how to reach what is found.
type Search struct {
	Cluster *read.Cluster
	// Config is for port-forwarding. Without it, only what can be reached directly is.
	Config *rest.Config
	// IngressClass picks among several controllers.
	IngressClass string
	// Namespaces are where to look if pods cannot be listed in all.
	Namespaces []string
	// Access wins over the controller's own.
	Access Access
	// InCluster says that the addresses of pods can be reached.
	// Elsewhere they may be other machines', and are left alone.
	InCluster bool
	// Namespace is where a controller is preferred to those elsewhere.
	Namespace string
	// Controller picks among several controllers by the name of the Deployment or DaemonSet.
	Controller string
}

// controllerLabels are those of the Helm charts, and of Kong's plain manifests.
var controllerLabels = []string{"app.kubernetes.io/component=app", "app=ingress-kong"}

// controllerPods lists the running controllers, the newest first, since that has the settings of a rollout.
// One that has yet to start configures nothing, and comes last.
func (s Search) controllerPods(ctx context.Context) (pods []*corev1.Pod, failure error) {
	for _, selector := range controllerLabels {
		found, err := listAround(ctx, s, "/api/v1", "pods", selector, func(pod *corev1.Pod) bool {
			return isLive(pod) && container.Controller(pod, nil) != nil
		})
		pods = append(pods, found...)
		failure = cmp.Or(failure, err)
	}
	waits := func(pod *corev1.Pod) int {
		if pod.Status.Phase == corev1.PodPending {
			return 1
		}
		return 0
	}
	slices.SortStableFunc(pods, func(a, b *corev1.Pod) int {
		return cmp.Or(waits(a)-waits(b), object.CompareAge(b, a))
	})
	return pods, failure
}

// idleInstallations finds the controllers that have a Deployment, for when none has a pod.
func (s Search) idleInstallations(ctx context.Context) []*Installation {
	var templates []*corev1.Pod
	for _, selector := range controllerLabels {
		deployments, _ := listAround(ctx, s, "/apis/apps/v1", "deployments", selector, all[appsv1.Deployment])
		for _, d := range deployments {
			pod := &corev1.Pod{ObjectMeta: d.Spec.Template.ObjectMeta, Spec: d.Spec.Template.Spec}
			pod.Namespace = d.Namespace
			pod.OwnerReferences = []metav1.OwnerReference{{Name: d.Name, Controller: new(true)}}
			if d.Status.ReadyReplicas == 0 && container.Controller(pod, nil) != nil {
				templates = append(templates, pod)
			}
		}
	}
	idle := s.installations(ctx, templates)
	for _, in := range idle {
		in.replicas = nil
	}
	return idle
}

// listAround lists in all namespaces or, if that is forbidden, in those of the search.
func listAround[T any](ctx context.Context, s Search, api, plural, selector string, keep func(*T) bool) ([]*T, error) {
	query := url.Values{"labelSelector": {selector}}
	items, err := read.List(ctx, s.Cluster, api+"/"+plural, query, keep)
	if !apierrors.IsForbidden(err) {
		return items, err
	}
	namespaces := append(slices.Clone(s.Namespaces), s.Namespace)
	slices.Sort(namespaces)
	for _, namespace := range slices.Compact(namespaces) {
		if namespace == "" {
			continue
		}
		found, listErr := read.List(ctx, s.Cluster, path.Join(api, "namespaces", namespace, plural), query, keep)
		if listErr == nil {
			items, err = append(items, found...), nil
		}
	}
	return items, err
}

func isLive(pod *corev1.Pod) bool {
	hasEnded := pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
	return pod.DeletionTimestamp == nil && !hasEnded
}

// ownerOf names a pod's workload or, for a bare pod, its Helm release. Deployments may be unreadable, so theirs is
// told from the name of the ReplicaSet.
func ownerOf(pod *corev1.Pod) string {
	owner := metav1.GetControllerOf(pod)
	if owner == nil {
		return pod.Labels["app.kubernetes.io/instance"]
	}
	return strings.TrimSuffix(owner.Name, "-"+pod.Labels["pod-template-hash"])
}

// installations groups pods by their owner. The first pod of each has its settings.
func (s Search) installations(ctx context.Context, pods []*corev1.Pod) (all []*Installation) {
	type identity struct{ namespace, owner, class string }
	byIdentity := map[identity]*Installation{}
	for _, pod := range pods {
		controller := container.Controller(pod, s.source(ctx))
		id := identity{namespace: pod.Namespace, owner: ownerOf(pod)}
		if id.owner == "" {
			id.class = controller.Flag("ingress-class").Or("kong")
		}
		if byIdentity[id] == nil {
			byIdentity[id] = &Installation{search: s, controller: controller}
			all = append(all, byIdentity[id])
		}
		byIdentity[id].replicas = append(byIdentity[id].replicas, pod)
	}
	return all
}

// pick returns the installation that the search means, or nil if there is none.
func (s Search) pick(all []*Installation) (*Installation, error) {
	left := those(all, func(in *Installation) bool {
		class := in.controller.Flag("ingress-class")
		return s.IngressClass == "" || class.Or("kong") == s.IngressClass || class.Unresolved != ""
	})
	if s.Controller != "" {
		left = those(left, func(in *Installation) bool { return ownerOf(in.controller.Pod) == s.Controller })
		if len(left) == 0 {
			return nil, errors.New("no running controller matches --controller; found: " + describe(all))
		}
	}
	prefer := func(namespaces ...string) {
		near := those(left, func(in *Installation) bool {
			return slices.Contains(namespaces, in.controller.Pod.Namespace)
		})
		if len(near) > 0 {
			left = near
		}
	}
	prefer(s.Namespace)
	if s.IngressClass != "" {
		prefer(s.Namespaces...)
	}
	switch len(left) {
	case 0:
		return nil, nil
	case 1:
		return left[0], nil
	default:
		return nil, fmt.Errorf("there are %d controllers: %s; "+
			"pick one with --ingress-class, --namespace or --controller", len(left), describe(left))
	}
}

func those(all []*Installation, keep func(*Installation) bool) []*Installation {
	return slices.DeleteFunc(slices.Clone(all), func(in *Installation) bool { return !keep(in) })
}

func describe(all []*Installation) string {
	var names []string
	for _, in := range all {
		flag := in.controller.Flag("ingress-class")
		class := flag.Or("kong")
		if flag.Secret || flag.Unresolved != "" {
			class = "an unknown class"
		}
		where := strings.TrimSpace(ownerOf(in.controller.Pod) + " in namespace " + in.controller.Pod.Namespace)
		names = append(names, class+" ("+where+")")
	}
	slices.Sort(names)
	return cmp.Or(strings.Join(names, ", "), "none")
}

// source reads the Secrets and ConfigMaps of containers.
func (s Search) source(ctx context.Context) container.Source {
	return func(ref object.Ref) (map[string]string, error) {
		var holder struct {
			Data map[string]string `json:"data"`
		}
		plural := pipeline.KindNamed(ref.Kind).Plural
		err := s.Cluster.Get(ctx, path.Join("/api/v1/namespaces", ref.Namespace, plural, ref.Name), &holder)
		if apierrors.IsNotFound(err) {
			return nil, nil // The pod is running, so one that is missing is optional.
		}
		if err != nil || ref.Kind != "Secret" {
			return holder.Data, err
		}
		for key, encoded := range holder.Data {
			decoded, err := base64.StdEncoding.DecodeString(encoded)
			if err != nil {
				return nil, err
			}
			holder.Data[key] = string(decoded)
		}
		return holder.Data, nil
	}
}
