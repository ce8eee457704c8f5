// Package backends follows Kong services to the Kubernetes Services behind them: their annotations,
// endpoints and policies.
package backends

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/kicdump/kicdump/filters/internal/annotation"
	"github.com/kicdump/kicdump/filters/internal/codes"
	"github.com/kicdump/kicdump/filters/internal/lookup"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/crd"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/object"
)

// A backing is the Service behind one backend, with the annotations that count for it.
type backing struct {
	kong.Backend
	// position is that among the backends of its service.
	position int

	k8sService  *corev1.Service
	annotations map[string]string
	// suppliers holds the annotations that a facade or a BackendTLSPolicy laid over the Service's own.
	suppliers map[string]object.Place
}

func (b *backing) at(key string) object.Place {
	if place, ok := b.suppliers[key]; ok {
		return place
	}
	return object.AtAnnotation(b.k8sService, key)
}

func (b *backing) overlay(key, value string, from object.Place) {
	if b.suppliers == nil {
		b.annotations = maps.Collect(maps.All(b.annotations))
		b.suppliers = map[string]object.Place{}
	}
	b.annotations[key] = value
	b.suppliers[key] = from
}

type resolver struct {
	pass        *pipeline.Pass
	tlsPolicies map[object.Ref][]*gatewayv1.BackendTLSPolicy
}

func newResolver(pass *pipeline.Pass) resolver { return resolver{pass, lookup.TLSPolicies(pass.State)} }

// resolve finds the backings of a service. If their annotations differ, there are none and the service is left out.
func (r resolver) resolve(service *kong.Service) (backings []*backing, consistent bool) {
	for i, backend := range service.Backends {
		if b := r.find(service, backend); b != nil {
			b.position = i
			backings = append(backings, b)
		}
	}
	if differing := differingAnnotations(backings); len(differing) > 0 {
		finding := r.pass.Report(codes.AnnotationsDiffer, service.Origin.Owner(),
			"its backends differ in %s, so the rule is left out", strings.Join(differing, ", ")).
			Involve(service.Origin.Objects()...)
		for _, b := range backings {
			finding.Involve(b.Target)
		}
		return nil, false
	}
	for _, b := range backings {
		if policies := r.tlsPolicies[object.RefOf(b.k8sService)]; len(policies) == 1 {
			b.applyTLSPolicy(r.pass, policies[0])
		}
	}
	return backings, true
}

func (r resolver) find(service *kong.Service, backend kong.Backend) *backing {
	want := backend.Target
	facade, isFacade := r.pass.State.Find(want).(*crd.KongServiceFacade)
	if isFacade {
		want.Kind, want.Name = "Service", facade.Spec.BackendRef.Name
		backend.By = object.At(facade, "spec.backendRef")
	}
	k8sService, found := r.pass.State.Find(want).(*corev1.Service)
	if !found {
		lookup.Missing(r.pass, codes.ServiceMissing, want, backend.By, "Kong has nowhere to send this traffic").
			Involve(service.Origin.Objects()...)
		return nil
	}
	b := &backing{Backend: backend, k8sService: k8sService, annotations: k8sService.Annotations}
	if isFacade {
		for key, value := range facade.Annotations {
			b.overlay(key, value, object.AtAnnotation(facade, key))
		}
	}
	return b
}

func differingAnnotations(backings []*backing) (keys []string) {
	if len(backings) < 2 {
		return nil
	}
	for _, one := range backings {
		for key, value := range one.annotations {
			differs := func(other *backing) bool {
				theirs, has := other.annotations[key]
				return !has || theirs != value
			}
			if strings.HasPrefix(key, "konghq.com") && slices.ContainsFunc(backings, differs) {
				keys = append(keys, key)
			}
		}
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

// applyTLSPolicy lays over a Service the annotations that do what the policy says.
func (b *backing) applyTLSPolicy(pass *pipeline.Pass, policy *gatewayv1.BackendTLSPolicy) {
	at := object.At(policy, "spec.validation")
	override := func(key, value string, from object.Place) {
		if own, given := b.annotations[key]; given && own != value {
			pass.Report(codes.AnnotationIgnored, b.at(key), "%s overrides %s", lookup.NameOf(policy), key).
				Involve(from.Object).Suggest("Remove the annotation.")
		}
		b.overlay(key, value, from)
	}
	override(annotation.Protocol, "https", at)
	override(annotation.TLSVerify, "true", at)
	override(annotation.HostHeader, string(policy.Spec.Validation.Hostname), at.Dot("hostname"))
	for _, ca := range policy.Spec.Validation.CACertificateRefs {
		key := annotation.CASecrets
		if ca.Kind == "ConfigMap" {
			key = annotation.CAConfigMaps
		}
		b.overlay(key, b.annotations[key]+","+string(ca.Name), at.Dot("caCertificateRefs"))
	}
	option, given := policy.Spec.Options["tls-verify-depth"]
	if depth, err := strconv.Atoi(string(option)); err == nil && depth >= 0 {
		override(annotation.TLSVerifyDepth, string(option), object.At(policy, "spec.options"))
	} else if given {
		pass.Report(codes.FieldIgnored, object.At(policy, "spec.options"), "tls-verify-depth is ignored").
			Suggest("Use a whole number, 0 or more.")
	}
}

// distinct gives one backing for each Service, by name.
func distinct(backings []*backing) []*backing {
	byService := func(a, b *backing) int { return object.RefOf(a.k8sService).Compare(object.RefOf(b.k8sService)) }
	sorted := slices.SortedStableFunc(slices.Values(backings), byService)
	return slices.CompactFunc(sorted, func(a, b *backing) bool { return byService(a, b) == 0 })
}

// tags ties a service or its upstream to its one backend, or to its route if it has several.
func (r resolver) tags(origin *kong.Origin, service *kong.Service, backings []*backing) []string {
	owner := service.Origin.Owner().Object
	switch {
	case len(backings) == 0:
		return []string{
			"k8s-name:UNKNOWN", "k8s-namespace:UNKNOWN", "k8s-kind:Service",
			"k8s-uid:00000000-0000-0000-0000-000000000000", "k8s-group:core", "k8s-version:v1",
		}
	case len(backings) == 1:
		return annotation.Tag(origin, r.pass.State.Find(backings[0].Target))
	case owner.Kind == "GRPCRoute" && !r.pass.Settings.Expressions():
		return nil // The controller loses track of the route here.
	default:
		return annotation.Tag(origin, r.pass.State.Find(owner))
	}
}
