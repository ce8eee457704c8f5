package filters

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/tidwall/gjson"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/object"
)

// Overlay lays the objects of another pass over those of a pass, as applying them would.
// An object keeps the UID, the creation time and the status of the one that it replaces.
func Overlay(pass, overlay *pipeline.Pass) {
	pass.Sources = maps.Clone(pass.Sources)
	for _, o := range overlay.Objects.All() {
		ref := object.RefOf(o)
		if replaced := pass.Objects.Find(ref); replaced != nil {
			o.SetUID(replaced.GetUID())
			o.SetCreationTimestamp(replaced.GetCreationTimestamp())
			if gateway, ok := o.(*gatewayv1.Gateway); ok { // An operator's verdict on it cannot be worked out.
				gateway.Generation = replaced.GetGeneration()
				gateway.Status = replaced.(*gatewayv1.Gateway).Status
			}
		}
		pass.Objects.Put(o)
		pass.Sources[ref] = overlay.Sources[ref]
	}
	replaced := func(f pipeline.Finding) bool { return overlay.Objects.Find(f.Subject()) != nil }
	pass.SetFindings(append(slices.DeleteFunc(pass.Findings(), replaced), overlay.Findings()...))
	pass.Redacted = pass.Redacted && overlay.Redacted
	pass.Repository = overlaidRepository(pass, overlay)
	pass.Others = overlaidOthers(pass.Others, overlay.Others)
}

// overlaidRepository leaves open neither what an overlay has, nor what it will make.
func overlaidRepository(pass, overlay *pipeline.Pass) *pipeline.Repository {
	under, over := pass.Repository, ptr.Deref(overlay.Repository, pipeline.Repository{})
	// A cluster or a bundle has what it needs, but for what the overlay adds.
	madeByOverlay := func(want, by object.Ref) pipeline.Supply {
		if supply := over.Supplier(want, by); supply.Certainty == pipeline.Promised && pass.Objects.Find(want) == nil {
			return supply
		}
		return pipeline.Supply{}
	}
	switch {
	case under == nil && over.Supplier == nil:
		return nil
	case under == nil:
		return &pipeline.Repository{IsOverlay: true, Supplier: madeByOverlay}
	}
	both := under.WithoutUnset(func(at object.Place) bool { return overlay.Objects.Find(at.Object) != nil })
	both.Unset, both.Variables = append(both.Unset, over.Unset...), map[object.Ref][]string{}
	maps.Copy(both.Variables, under.Variables)
	maps.Copy(both.Variables, over.Variables)
	if under.Supplier == nil {
		if over.Supplier != nil {
			both.Supplier = madeByOverlay
		}
		return both
	}
	both.Supplier = func(want, by object.Ref) (supply pipeline.Supply) {
		if over.Supplier != nil {
			supply = over.Supplier(want, by)
		}
		if supply.Certainty == pipeline.Promised || overlay.Objects.Find(want) != nil {
			return supply
		}
		if supply = under.Supplier(want, by); slices.Contains(over.Makers, supply.Maker) {
			return pipeline.Supply{} // What made it is replaced, and makes it no more.
		}
		return supply
	}
	return both
}

// overlaidOthers is nil for objects that have their settings already, as those of a cluster do.
func overlaidOthers(under, over *pipeline.Others) *pipeline.Others {
	if under == nil || over == nil {
		return under
	}
	nameInJSON := func(o json.RawMessage) string {
		return gjson.GetBytes(o, "[kind,metadata.namespace,metadata.name]").Raw
	}
	nameOfPod := func(pod *corev1.Pod) string { return pod.Namespace + "/" + pod.Name }
	return &pipeline.Others{
		Operator: overlaid(under.Operator, over.Operator, nameInJSON),
		Issuers:  overlaid(under.Issuers, over.Issuers, nameInJSON),
		Pods:     overlaid(under.Pods, over.Pods, nameOfPod),
		Webhooks: overlaid(under.Webhooks, over.Webhooks, (*admissionv1.ValidatingWebhookConfiguration).GetName),
		Events:   under.Events,
	}
}

func overlaid[T any](under, over []T, nameOf func(T) string) []T {
	isOver := map[string]bool{}
	for _, o := range over {
		isOver[nameOf(o)] = true
	}
	return append(slices.DeleteFunc(slices.Clone(under), func(o T) bool { return isOver[nameOf(o)] }), over...)
}
