package live

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/object"
)

// A Controller is how the controller is doing.
type Controller struct {
	// Pods are empty if it is scaled to zero. Workload is then set.
	Pods     []object.Ref
	Workload object.Ref
	Replicas []pipeline.Replica
	// Down says why it gives Kong no updates, if it gives none.
	Down string
	// SyncPeriod is how often it looks for changes.
	SyncPeriod time.Duration
}

// startingTime is what a pod may take to start, a lease to pass to another, and two clocks to differ.
const startingTime = 2 * time.Minute

// ControllerHealth looks at the controller's pods and its lease.
func (in *Installation) ControllerHealth(ctx context.Context, settings pipeline.Settings) Controller {
	c := Controller{SyncPeriod: 3 * time.Second}
	if seconds, err := strconv.ParseFloat(in.controller.Flag("proxy-sync-seconds").Text, 64); err == nil {
		c.SyncPeriod = time.Duration(seconds * float64(time.Second))
	}
	if len(in.replicas) == 0 {
		pod := in.controller.Pod
		c.Workload, c.Down = object.Ref{Kind: "Deployment", Namespace: pod.Namespace, Name: ownerOf(pod)}, "has no pod"
		c.Replicas = []pipeline.Replica{{Name: nameOf(c.Workload), Condition: pipeline.Unhealthy, State: c.Down}}
		return c
	}

	leader, hasLapsed := in.leader(ctx)
	hasLapsed = hasLapsed && in.elects(settings)
	var troubles []string
	for _, pod := range in.replicas {
		replica := pipeline.Replica{Name: nameOf(refOf(pod)), Condition: pipeline.Healthy, State: "is running"}
		switch trouble := troubleOf(pod, in.controller.Spec.Name); {
		case trouble != "":
			replica.Condition, replica.State, troubles = pipeline.Unhealthy, trouble, append(troubles, trouble)
		case hasLapsed:
			replica.Condition, replica.State = pipeline.Unhealthy, "runs, but does not renew the leader's lease"
			troubles = append(troubles, replica.State)
		case pod == leader && in.elects(settings):
			replica.State = "is running, and holds the leader's lease"
		}
		c.Pods, c.Replicas = append(c.Pods, refOf(pod)), append(c.Replicas, replica)
	}
	if len(troubles) == len(in.replicas) {
		c.Down = troubles[0]
	}
	return c
}

func refOf(pod *corev1.Pod) object.Ref {
	return object.Ref{Kind: "Pod", Namespace: pod.Namespace, Name: pod.Name}
}

func nameOf(ref object.Ref) string { return ref.Namespace + "/" + ref.Name }

// elects reports whether only the holder of a lease configures Kong.
func (in *Installation) elects(settings pipeline.Settings) bool {
	_, _, hasService := adminService(in.controller)
	forced := in.controller.Flag("force-leader-election").Text
	return forced == "enabled" || forced == "" && (hasService || settings.HasDatabase())
}

// leader is the replica that holds the Lease. It is nil if none does, or if that cannot be read.
func (in *Installation) leader(ctx context.Context) (_ *corev1.Pod, hasLapsed bool) {
	c := in.controller
	var lease coordinationv1.Lease
	_ = in.search.Cluster.Get(ctx, path.Join("/apis/coordination.k8s.io/v1/namespaces",
		cmp.Or(c.Flag("election-namespace").Text, c.Pod.Namespace),
		"leases", c.Flag("election-id").Or("5b374a9e.konghq.com")), &lease)
	hasLapsed = lease.Spec.RenewTime != nil && time.Since(lease.Spec.RenewTime.Time) > startingTime
	holder, _, _ := strings.Cut(ptr.Deref(lease.Spec.HolderIdentity, ""), "_")
	if i := slices.IndexFunc(in.replicas, func(pod *corev1.Pod) bool { return pod.Name == holder }); i >= 0 {
		return in.replicas[i], hasLapsed
	}
	return nil, hasLapsed
}

// failures words the reasons that the kubelet gives for a container that will not run by itself.
var failures = map[string]string{
	"CrashLoopBackOff":           "is in CrashLoopBackOff",
	"ImagePullBackOff":           "cannot pull its image",
	"ErrImagePull":               "cannot pull its image",
	"InvalidImageName":           "cannot pull its image",
	"CreateContainerConfigError": "lacks a Secret or a ConfigMap that it needs",
	"CreateContainerError":       "cannot start its container",
	"RunContainerError":          "cannot start its container",
}

// troubleOf says why a container does not run. It is empty for one that may be about to.
func troubleOf(pod *corev1.Pod, name string) string {
	for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		isNeeded := status.Name == name || pod.Status.Phase == corev1.PodPending
		waiting, last := status.State.Waiting, status.LastTerminationState.Terminated
		switch {
		case !isNeeded:
		case waiting != nil && failures[waiting.Reason] != "" && last != nil && last.Reason == "OOMKilled":
			return failures[waiting.Reason] + ", and was last killed for lack of memory"
		case waiting != nil && failures[waiting.Reason] != "":
			return failures[waiting.Reason]
		case status.Name == name && status.State.Terminated != nil:
			return "has stopped"
		}
	}
	if pod.Status.Phase == corev1.PodPending && !isStarting(pod) {
		return "is still Pending"
	}
	return ""
}

func isStarting(pod *corev1.Pod) bool {
	started := pod.CreationTimestamp.Time
	for _, status := range pod.Status.ContainerStatuses {
		if running := status.State.Running; running != nil && running.StartedAt.After(started) {
			started = running.StartedAt.Time
		}
	}
	return time.Since(started) < startingTime
}

func isUnready(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status != corev1.ConditionTrue
	})
}
