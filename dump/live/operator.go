package live

import (
	"context"
	"net/url"
	"path"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/kicdump/kicdump/dump/internal/container"
	"github.com/kicdump/kicdump/dump/internal/operator"
	"github.com/kicdump/kicdump/filters/read"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/object"
)

// takeOperator gives a pass the settings of Kong Operator, and reports whether that runs the controller here.
func (s Search) takeOperator(ctx context.Context, pass *pipeline.Pass) bool {
	given := pass.Settings.Clone()
	if s.IngressClass != "" {
		_ = given.Set("ingress-class", s.IngressClass, "flag") // One that is no name rules nothing out.
	}
	instances := operator.Instances(&object.Store{}, s.controlPlanes(ctx), given)
	if len(instances) == 0 {
		return false
	}
	chosen, source := instances[0], s.source(ctx)
	if len(instances) > 1 {
		ReportOnlyFirst(pass, instances)
	}
	managers := s.livePods(ctx, "/api/v1/pods", "control-plane=controller-manager")
	for _, doubt := range chosen.Apply(&pass.Settings, given, managers, source) {
		pass.Report(SettingUnknown, object.Place{}, "%s", doubt)
	}
	chosen.ReportRefusals(pass)
	if chosen.Gateway != "" {
		_ = pass.Settings.Set("gateway-to-reconcile", chosen.Gateway, "the ControlPlane") // The names are a cluster's.
	}
	if chosen.DataPlane == "" {
		return true
	}
	inNamespace := path.Join("/api/v1/namespaces", chosen.Namespace, "pods")
	for _, pod := range s.livePods(ctx, inNamespace, "app="+chosen.DataPlane) {
		if kong := container.Gateway(pod, source); kong != nil {
			kong.ApplyGateway(&pass.Settings, "the gateway's pod")
			break
		}
	}
	return true
}

// ReportOnlyFirst says that a pass is for the first of Kong Operator's controllers, and not for the others.
func ReportOnlyFirst(pass *pipeline.Pass, instances []*operator.Instance) {
	others := pipeline.Cut{Flag: "--gateway-to-reconcile", Kind: "Gateway", Count: len(instances) - 1}
	pass.Cuts = append(slices.Clip(pass.Cuts), others)
	pass.Report(SettingUnknown, object.Place{},
		"Kong Operator runs %d controllers, each with a Kong of its own; this is that of %s",
		len(instances), instances[0].Name).
		Suggest("Choose one with --gateway-to-reconcile or --ingress-class.")
}

func (s Search) controlPlanes(ctx context.Context) []*operator.Object {
	for _, version := range []string{"v2beta1", "v2alpha1"} {
		list := path.Join("/apis", operator.Group, version, "controlplanes")
		// A cluster without the operator has no such list.
		planes, _ := read.List(ctx, s.Cluster, list, nil, func(plane *operator.Object) bool {
			plane.Kind = "ControlPlane"
			return true
		})
		if len(planes) > 0 {
			return planes
		}
	}
	return nil
}

// livePods gives none where they cannot be listed: the origins of the settings then say that they are defaults.
func (s Search) livePods(ctx context.Context, list, selector string) []*corev1.Pod {
	pods, _ := read.List(ctx, s.Cluster, list, url.Values{"labelSelector": {selector}}, isLive)
	return pods
}
