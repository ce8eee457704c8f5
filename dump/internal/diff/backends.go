package diff

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/netip"
	"slices"

	"github.com/wI2L/jsondiff"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/kicdump/kicdump/dump/internal/analysis"
	"github.com/kicdump/kicdump/dump/internal/flat"
	"github.com/kicdump/kicdump/pipeline/object"
)

// compareBackends finds the changes that send requests to other pods, and that Kong's config shows only as targets
// that come and go, if at all.
func (d *differ) compareBackends() error {
	was := d.earlierObjects()
	if was == nil {
		return nil
	}
	var used []object.Ref
	isReplaced := map[object.Ref]bool{}
	for _, service := range d.Real.Model.Services {
		for _, backend := range service.Backends {
			used = append(used, backend.Target, backend.By.Object)
			isReplaced[backend.Target] = isReplaced[backend.Target] || d.touched[entityName{"upstreams", service.Host}]
		}
	}
	for _, ref := range object.Distinct(used, 0) {
		before, after := was.Find(ref), d.Real.Objects.Find(ref)
		if before == nil || after == nil || d.Real.Unknown(ref) ||
			d.baseline.Pass != nil && d.baseline.Pass.Unknown(ref) {
			continue
		}
		patch, err := patchOf(d.backendsOf(before), d.backendsOf(after))
		if err != nil {
			return err
		}
		patch = slices.DeleteFunc(patch, func(o Operation) bool { return o.Op != jsondiff.OperationReplace })
		then, now := specOf(before), specOf(after)
		if !d.blind && !maps.Equal(then.Selector, now.Selector) {
			mask := shown("[redacted]") // Redaction keeps no labels.
			patch = append(patch, Operation{Op: jsondiff.OperationReplace, Path: "/selector", Value: mask, Old: mask})
		}
		if isReplaced[ref] { // Otherwise the targets of one upstream show it.
			patch = append(patch, d.externalNameChange(ref, then.ExternalName, now.ExternalName)...)
		}
		if len(patch) > 0 {
			d.diff.Changes = append(d.diff.Changes, Change{
				Action: Changed, Entity: "backend", Name: ref.Namespace + "/" + ref.Name,
				Objects: []object.Ref{ref}, Patch: patch, AffectsRequests: true,
			})
		}
	}
	return nil
}

func specOf(o object.Object) corev1.ServiceSpec {
	if k8sService, isService := o.(*corev1.Service); isService {
		return k8sService.Spec
	}
	return corev1.ServiceSpec{}
}

func (d *differ) externalNameChange(ref object.Ref, was, is string) []Operation {
	if was == is || d.blind && analysis.IsPlaceholder(was+is) {
		return nil
	}
	mask := func(host string) json.RawMessage {
		return shown(d.masker.Entity("services", ref.String(), map[string]any{"host": host}, nil)["host"])
	}
	return []Operation{{Op: jsondiff.OperationReplace, Path: "/externalName", Value: mask(is), Old: mask(was)}}
}

// backendsOf gives a Service's target ports, or a route's weights. A baseline with a model shows those as traffic.
func (d *differ) backendsOf(o object.Object) map[string]any {
	fields := map[string]any{}
	if k8sService, isService := o.(*corev1.Service); isService {
		for _, port := range k8sService.Spec.Ports {
			target := cmp.Or(port.TargetPort, intstr.FromInt32(port.Port))
			fields[fmt.Sprint("targetPort of port ", port.Port)] = target.String()
		}
	}
	if route, isRoute := object.AsRoute(o); isRoute && d.baseline.Model == nil {
		for i, rule := range route.Rules {
			for _, backend := range rule.Backends {
				fields[fmt.Sprintf("weight of %s in rule %d", backend.Name, i)] = ptr.Deref(backend.Weight, 1)
			}
		}
	}
	return fields
}

// isPod reports whether a target is the address of one. The name of an ExternalName is someone's choice.
func isPod(target *flat.Entity) bool {
	_, err := netip.ParseAddrPort(target.Text("target"))
	return err == nil
}
