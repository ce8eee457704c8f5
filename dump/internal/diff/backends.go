package diff

import (
	"cmp"
	"fmt"
	"maps"
	"net/netip"
	"slices"

	"github.com/wI2L/jsondiff"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/kicdump/kicdump/pipeline/object"
	"github.com/kicdump/kicdump/pipeline/router"
	"github.com/kicdump/kicdump/redact"
)

// compareBackends finds the changes that send requests to other pods, and that Kong's config shows only as targets
// that come and go, if at all.
func (d *differ) compareBackends() error {
	was, isBlind := d.earlierObjects(), d.blind
	if was == nil {
		return nil
	}
	var used []object.Ref
	for _, service := range d.Real.Model.Services {
		for _, backend := range service.Backends {
			used = append(used, backend.Target, backend.By.Object)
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
		if !isBlind && !maps.Equal(selectorOf(before), selectorOf(after)) {
			mask := shown("[redacted]") // Redaction keeps no labels.
			patch = append(patch, Operation{Op: jsondiff.OperationReplace, Path: "/selector", Value: mask, Old: mask})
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

func selectorOf(o object.Object) map[string]string {
	if k8sService, isService := o.(*corev1.Service); isService {
		return k8sService.Spec.Selector
	}
	return nil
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
func isPod(target string) bool {
	_, err := netip.ParseAddrPort(target)
	return err == nil
}

// namedTargets lists those of a backend that are no pods.
func namedTargets(backend router.Backend) (names []string) {
	for _, target := range backend.Targets {
		if !isPod(target.Address) {
			names = append(names, target.Address)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

func (d *differ) shownTargets(names []string) (shown []string) {
	for _, name := range names {
		masked := d.masker.Entity("targets", "a target of the diff", map[string]any{"target": name}, nil)
		shown = append(shown, string(redact.Unmask(fmt.Append(nil, masked["target"]))))
	}
	return shown
}
