package lint

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	netv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"

	"github.com/kicdump/kicdump/filters/internal/codes"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/object"
)

// Refused holds manifests to the commonest of the API server's rules.
var Refused = &pipeline.Filter{
	Name:  "api-refusals",
	Doc:   "report the manifests that an API server would not store",
	Stage: pipeline.Objects,
	Run:   findRefused,
}

func findRefused(pass *pipeline.Pass) error {
	if !pass.IsManifests() || pass.Redacted {
		return nil
	}
	hasVariable := map[object.Ref]bool{}
	for _, place := range pass.Repository.Unset {
		hasVariable[place.Object] = true
	}
	for _, o := range pass.Objects.All() {
		ref := object.RefOf(o)
		isRelevant := pipeline.KindNamed(ref.Kind).Group != "" || ref.Kind == "Service"
		_, isWritten := pass.Sources[ref]
		if !isWritten || !isRelevant || o.GetResourceVersion() != "" || hasVariable[ref] {
			continue
		}
		refuse := func(at object.Place, problem string) {
			pass.Report(codes.ObjectRefused, at, "the API server would not store it: %s", problem)
		}
		checkMetadata(o, refuse)
		switch o := o.(type) {
		case *netv1.Ingress:
			checkPaths(o, refuse)
		case *corev1.Service:
			isUnnamed := func(port corev1.ServicePort) bool { return port.Name == "" }
			if len(o.Spec.Ports) > 1 && slices.ContainsFunc(o.Spec.Ports, isUnnamed) {
				refuse(object.At(o, "spec.ports"), "each of several ports needs a name")
			}
		}
	}
	return nil
}

func checkMetadata(o object.Object, refuse func(object.Place, string)) {
	if validation.IsDNS1123Subdomain(o.GetName()) != nil {
		refuse(object.At(o, "metadata.name"), "a name has only lower-case letters, digits, hyphens and dots")
	} else if _, isService := o.(*corev1.Service); isService && validation.IsDNS1123Label(o.GetName()) != nil {
		refuse(object.At(o, "metadata.name"), "the name of a Service has no dot, and at most 63 characters")
	}
	if o.GetNamespace() != "" && validation.IsDNS1123Label(o.GetNamespace()) != nil {
		refuse(object.At(o, "metadata.namespace"), "a namespace has only lower-case letters, digits and hyphens")
	}
	for key := range o.GetAnnotations() {
		if validation.IsQualifiedName(strings.ToLower(key)) != nil {
			refuse(object.At(o, "metadata.annotations"), "the key of an annotation is not a valid name")
		}
	}
}

func checkPaths(ingress *netv1.Ingress, refuse func(object.Place, string)) {
	for i, rule := range ingress.Spec.Rules {
		for j, path := range ptr.Deref(rule.HTTP, netv1.HTTPIngressRuleValue{}).Paths {
			at := object.At(ingress, "spec").Item("rules", i).Dot("http").Item("paths", j)
			switch ptr.Deref(path.PathType, "") {
			case netv1.PathTypeExact, netv1.PathTypePrefix:
				if !strings.HasPrefix(path.Path, "/") {
					refuse(at.Dot("path"), "a path of this type starts with /")
				}
			case netv1.PathTypeImplementationSpecific:
			default:
				refuse(at, "each path needs a pathType: Exact, Prefix or ImplementationSpecific")
			}
		}
	}
}
