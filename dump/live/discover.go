package live

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/url"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"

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
	// InCluster says that the addresses of pods can be reached. Elsewhere they may be other machines', and are left alone.
	InCluster bool
}

// An Installation is a controller and its gateways.
type Installation struct {
	search     Search
	controller *container
	replicas   []*corev1.Pod
	gateways   []*Admin
	// reached is the first gateway that answered, and unreached says why none did.
	reached   *Admin
	unreached error
}

// The labels of the Helm charts' pods, and of those of Kong's plain manifests.
var podSelectors = []string{"app.kubernetes.io/component=app", "app=ingress-kong"}

const (
	controllerContainer = "ingress-controller"
	gatewayContainer    = "proxy"
)

// Discover finds the controller, and gives a pass its settings and its gateway's. It returns nil if there is none,
// and says so in a finding. It is an error if there are several and the search does not pick one.
func Discover(ctx context.Context, search Search, pass *pipeline.Pass) (*Installation, error) {
	pods, listErr := search.controllerPods(ctx)
	byName := map[string]*Installation{}
	for _, pod := range pods {
		controller := resolve(ctx, search.Cluster, pod, containerOf(pod, controllerContainer), "CONTROLLER_")
		class := cmp.Or(controller.text("ingress-class"), "kong")
		if search.IngressClass != "" && class != search.IngressClass {
			continue
		}
		name := fmt.Sprintf("%s (in namespace %s)", class, pod.Namespace)
		if byName[name] == nil {
			byName[name] = &Installation{search: search, controller: controller}
		}
		byName[name].replicas = append(byName[name].replicas, pod)
	}
	names := slices.Sorted(maps.Keys(byName))
	if len(names) > 1 {
		if local := slices.IndexFunc(names, func(name string) bool {
			return search.IngressClass != "" && slices.Contains(search.Namespaces, byName[name].controller.pod.Namespace)
		}); local >= 0 {
			names = names[local : local+1]
		} else {
			return nil, fmt.Errorf("there are %d controllers: %s; pick one with --ingress-class and, if that is not enough, --namespace", len(names), strings.Join(names, ", "))
		}
	}
	if len(names) == 0 {
		search.withoutController(ctx, pass, listErr)
		return nil, ctx.Err()
	}
	found := byName[names[0]]
	found.takeSettings(pass)
	found.findGateways(ctx, pass)
	return found, ctx.Err()
}

// controllerPods lists the running controllers, the newest first, since that has the settings of a rollout.
// One that has yet to start configures nothing, and comes last.
func (s Search) controllerPods(ctx context.Context) (pods []*corev1.Pod, err error) {
	list := func(root, selector string) error {
		found, err := read.List(ctx, s.Cluster, root+"/pods", url.Values{"labelSelector": {selector}}, func(pod *corev1.Pod) bool {
			c := containerOf(pod, controllerContainer)
			return c != nil && isLive(pod) && (strings.Contains(c.Image, "kubernetes-ingress-controller") ||
				slices.ContainsFunc(c.Env, func(v corev1.EnvVar) bool { return strings.HasPrefix(v.Name, "CONTROLLER_KONG_") }))
		})
		pods = append(pods, found...)
		return err
	}
	for _, selector := range podSelectors {
		if err = list("/api/v1", selector); apierrors.IsForbidden(err) {
			for _, namespace := range s.Namespaces {
				if list("/api/v1/namespaces/"+namespace, selector) == nil {
					err = nil
				}
			}
		}
	}
	waits := func(pod *corev1.Pod) int { return map[bool]int{true: 1}[pod.Status.Phase == corev1.PodPending] }
	slices.SortStableFunc(pods, func(a, b *corev1.Pod) int { return cmp.Or(waits(a)-waits(b), object.CompareAge(b, a)) })
	return pods, err
}

func isLive(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp == nil && pod.Status.Phase != corev1.PodSucceeded && pod.Status.Phase != corev1.PodFailed
}

var operatorDefaults = [][2]string{
	{"gateway-api-controller-name", "konghq.com/gateway-operator"}, {"combined-services-from-different-httproutes", "true"},
	{"enable-drain-support", "true"}, {"cluster-domain", "cluster.local"}, {"secret-label-selector", "konghq.com/secret"},
	{"enable-controller-kongingress", "false"}, {"enable-controller-tcpingress", "false"}, {"enable-controller-udpingress", "false"},
}

func (s Search) withoutController(ctx context.Context, pass *pipeline.Pass, listErr error) {
	type controlPlane struct {
		Spec struct {
			IngressClass string `json:"ingressClass"`
		} `json:"spec"`
	}
	for _, version := range []string{"v2beta1", "v2alpha1"} {
		planes, _ := read.List(ctx, s.Cluster, path.Join("/apis/gateway-operator.konghq.com", version, "controlplanes"), nil, func(p *controlPlane) bool {
			return s.IngressClass == "" || p.Spec.IngressClass == s.IngressClass
		})
		if len(planes) > 0 {
			for _, setting := range append(slices.Clip(operatorDefaults), [2]string{"ingress-class", cmp.Or(planes[0].Spec.IngressClass, "kong")}) {
				_ = pass.Settings.Set(setting[0], setting[1], "Kong Operator's defaults") // A class that is no name leaves the default.
			}
			pass.Report(approximated, object.Place{}, "Kong Operator runs the controller here; its translation is approximated by that of 3.5, with its defaults")
			return
		}
	}
	why := "no controller was found"
	if listErr != nil {
		why = "pods could not be listed, so no controller was found"
	}
	finding := pass.Report(notDiscovered, object.Place{}, "%s; its default settings are assumed", why)
	if apierrors.IsForbidden(listErr) {
		pass.Gaps = append(pass.Gaps, pipeline.Gap{Kind: "Pod", Reason: pipeline.Forbidden})
		finding.Suggest("Give the controller's flags yourself, or add to the rules that kicdump runs with:\n- {apiGroups: [\"\"], resources: [pods], verbs: [list]}")
	}
}

func (in *Installation) takeSettings(pass *pipeline.Pass) {
	c := in.controller
	for _, option := range pipeline.Options() {
		value, origin := c.flag(option.Name, option.Value == "")
		if !option.Controller || origin == "" {
			continue
		}
		if option.Name == "feature-gates" {
			value = takeOldGates(&pass.Settings, value, origin)
		}
		if pass.Settings.Set(option.Name, value, origin) != nil {
			pass.Report(notDiscovered, object.Place{}, "the controller's --%s is not understood, so its default is assumed", option.Name)
		}
	}
	if len(c.unread) > 0 {
		pass.Report(notDiscovered, object.Place{}, "the controller takes settings from %s, which could not be read", strings.Join(slices.Compact(c.unread), ", "))
	}
	if version := c.version(); !strings.HasPrefix(version+".", "3.5.") {
		pass.Report(approximated, object.Place{}, "the controller is %s; its translation is approximated by that of 3.5", cmp.Or(version, "of an unknown version"))
	}
}

// takeOldGates applies the gate of 3.4 that has become a flag, and drops those that 3.5 does not have.
func takeOldGates(settings *pipeline.Settings, gates, origin string) string {
	return strings.Join(slices.DeleteFunc(strings.Split(gates, ","), func(gate string) bool {
		name, value, _ := strings.Cut(strings.TrimSpace(gate), "=")
		if name == "CombinedServicesFromDifferentHTTPRoutes" {
			_ = settings.Set("combined-services-from-different-httproutes", value, origin) // The controller started with it.
		}
		_, known := settings.FeatureGates[name]
		return !known
	}), ",")
}
