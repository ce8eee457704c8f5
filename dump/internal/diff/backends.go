package diff

import (
	"cmp"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"

	"github.com/wI2L/jsondiff"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/kicdump/kicdump/dump/internal/analysis"
	"github.com/kicdump/kicdump/dump/internal/flat"
	"github.com/kicdump/kicdump/dump/internal/follow"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/object"
	"github.com/kicdump/kicdump/pipeline/router"
	"github.com/kicdump/kicdump/redact"
)

// compareBackends finds the changes that send requests to other pods, and that Kong's config shows only as targets
// that come and go, if at all.
func (d *differ) compareBackends(earlier []*flat.Entity) error {
	was := d.baseline.EarlierObjects()
	if was == nil {
		return nil
	}
	wasUsed, wasTarget := sets.New(usedBy(d.baseline.Model)...), sets.New[string]()
	for _, e := range earlier {
		if e.Type == "targets" && d.baseline.Model == nil {
			host, _, _ := strings.Cut(e.Text("target"), ":")
			wasTarget.Insert(host)
		}
	}
	for _, ref := range usedBy(d.Real.Model) {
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
			patch = append(patch, replacedUnseen("selector")) // Redaction keeps no labels.
		}
		isHidden := d.blind && analysis.IsPlaceholder(then.ExternalName+now.ExternalName)
		wasKongs := wasUsed.Has(ref) || wasTarget.Has(then.ExternalName)
		if !isHidden && !wasKongs && then.ExternalName != now.ExternalName {
			patch = append(patch, replacedUnseen("externalName")) // Another controller used it, so Kong had no target.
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

// usedBy lists the backends of a model, which may be nil, and the objects that refer to them.
func usedBy(model *kong.Config) (used []object.Ref) {
	for _, service := range ptr.Deref(model, kong.Config{}).Services {
		for _, backend := range service.Backends {
			used = append(used, backend.Target, backend.By.Object)
		}
	}
	return object.Distinct(used, 0)
}

func specOf(o object.Object) corev1.ServiceSpec {
	if k8sService, isService := o.(*corev1.Service); isService {
		return k8sService.Spec
	}
	return corev1.ServiceSpec{}
}

// lacksSelectors reports whether a Service could get other pods unseen: only its selector would show that.
func (d *differ) lacksSelectors() bool {
	if d.baseline.EarlierObjects() != nil && !d.blind || len(d.Real.Objects.OfKind("EndpointSlice")) > 0 {
		return false
	}
	return slices.ContainsFunc(usedBy(d.Real.Model), func(ref object.Ref) bool {
		return specOf(d.Real.Objects.Find(ref)).Selector != nil
	})
}

// backendsOf gives a Service's target ports, or a route's shares. A baseline with a model shows those as traffic.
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
			var names []string
			for _, backend := range rule.Backends {
				fields[fmt.Sprintf("weight of %s in rule %d", backend.Name, i)] = ptr.Deref(backend.Weight, 1)
				names = append(names, fmt.Sprint(backend.Name, ":", ptr.Deref(backend.Port, 0)))
			}
			isHidden := analysis.IsPlaceholder(redact.Hidden(d.Redactor, strings.Join(names, " ")))
			if slices.Sort(names); len(names) > 1 && !isHidden {
				fields[fmt.Sprint("backends of rule ", i)] = strings.Join(names, ", ")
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

// shownNames masks the field that names some entities as the changes do, since an option may redact it.
func (d *differ) shownNames(entityType, field string, names []string) []string {
	shown := slices.Clone(names)
	for i, name := range names {
		place := "a " + kong.Singular(entityType) + " of the diff"
		masked := d.masker.Entity(entityType, place, map[string]any{field: name}, nil)
		shown[i] = string(redact.Unmask(fmt.Append(nil, masked[field])))
	}
	return shown
}

// isSameBackend holds also where that cannot be known, and notes it.
func (t *trafficDiffer) isSameBackend(before, after *router.Route, was, is router.Backend) bool {
	then, now := before.Service, after.Service
	isAlike := follow.BackendOf(then, was) == follow.BackendOf(now, is)
	hasModel, sameServices := t.baseline.Model != nil, slices.Equal(was.Services, is.Services)
	switch {
	case hasModel && isAlike:
		return lacksPort(then) == lacksPort(now)
	case hasModel && sameServices && namesUnknownPort(then) != namesUnknownPort(now):
		t.skip("whether a port's name and a number are one port of a Service that is not in the input", after.Owner())
		return true
	case hasModel:
		return false
	case len(was.Services) > 0:
		return isAlike || then.Name == now.Name && ptr.Equal(then.Port, now.Port) && sameServices
	}
	// The config does not say which Services it leads to.
	if then.Name == now.Name || len(is.Targets) > 0 && slices.Equal(was.Targets, is.Targets) {
		return true
	}
	isOpen := len(is.Services) > 1 && len(was.Targets)+len(is.Targets) == 0
	if isOpen {
		t.skip(severalBackends, after.Owner())
	}
	return isOpen
}

const severalBackends = "the Services and shares of a rule with several backends, which a config does not have"

// lacksPort reports whether a service can have no target, whatever pods there are.
func lacksPort(service *kong.Service) bool {
	hasPort := func(b kong.Backend) bool { return !b.LacksPort }
	return len(service.Backends) > 0 && !slices.ContainsFunc(service.Backends, hasPort)
}

// answerForLostPort gives a 503 to the one side that lacks its port. Where both do, all else is still compared.
// A config does not show whether a port was missing.
func (t *trafficDiffer) answerForLostPort(r *tried) {
	if t.baseline.Model == nil || r.before.Route == nil || r.after.Route == nil ||
		lacksPort(r.before.Route.Service) == lacksPort(r.after.Route.Service) {
		return
	}
	for _, o := range []*router.Outcome{&r.before, &r.after} {
		if o.Status == 0 && lacksPort(o.Route.Service) {
			o.Status, o.Cause = 503, "the Service has no such port"
		}
	}
}

func namesUnknownPort(service *kong.Service) bool {
	return len(service.Backends) == 1 && service.Backends[0].Port.Type == intstr.String &&
		service.Backends[0].Number == 0 && !service.Backends[0].LacksPort
}

// sharedRules lists the objects with several backends in a rule, if the baseline cannot tell whether those change.
func (d *differ) sharedRules() (refs []object.Ref) {
	showsTargets := len(d.diff.Endpoints) == 0 && len(d.Real.Objects.OfKind("EndpointSlice")) > 0
	if d.baseline.Model != nil || d.baseline.EarlierObjects() != nil || showsTargets {
		return nil
	}
	for _, service := range d.Real.Model.Services {
		if len(service.Backends) > 1 {
			refs = append(refs, service.Backends[0].By.Object)
		}
	}
	return object.Distinct(refs, 0)
}
