package admit

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	netv1 "k8s.io/api/networking/v1"
	"k8s.io/utils/ptr"

	"github.com/kicdump/kicdump/filters/internal/annotation"
	"github.com/kicdump/kicdump/filters/internal/codes"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/crd"
	"github.com/kicdump/kicdump/pipeline/object"
)

// Classes leaves out the objects of other classes.
var Classes = &pipeline.Filter{
	Name:  "classes",
	Doc:   "leave out the Ingresses and Kong resources of other ingress classes, or of none",
	Stage: pipeline.State,
	Run:   selectByClass,
}

type classes struct {
	ours      string
	isDefault bool
}

func classesOf(pass *pipeline.Pass) classes {
	class := object.Get[*netv1.IngressClass](pass.State, "", pass.Settings.IngressClass)
	return classes{pass.Settings.IngressClass, class != nil && isDefault(class)}
}

func isDefault(class *netv1.IngressClass) bool {
	return class.Annotations[annotation.DefaultClass] == "true"
}

func hasClass(o object.Object) bool {
	switch o.(type) {
	case *netv1.Ingress, *crd.TCPIngress, *crd.UDPIngress, *crd.KongClusterPlugin, *crd.KongServiceFacade,
		*crd.KongConsumer, *crd.KongConsumerGroup, *crd.KongVault, *crd.KongCustomEntity:
		return true
	}
	return false
}

// classOf returns the class that decides for an object, and where it stands or should.
func classOf(o object.Object) (class string, at object.Place) {
	class = o.GetAnnotations()[annotation.Class]
	switch o := o.(type) {
	case *netv1.Ingress:
		if class == "" {
			return ptr.Deref(o.Spec.IngressClassName, ""), object.At(o, "spec.ingressClassName")
		}
	case *crd.KongCustomEntity:
		return o.Spec.ControllerName, object.At(o, "spec.controllerName")
	}
	return class, object.AtAnnotation(o, annotation.Class)
}

func (c classes) takes(o object.Object) bool {
	class, _ := classOf(o)
	_, annotated := o.GetAnnotations()[annotation.Class]
	return class == c.ours || class == "" && c.isDefault && !annotated
}

func selectByClass(pass *pipeline.Pass) error {
	classes := classesOf(pass)
	for _, o := range pass.State.All() {
		if !hasClass(o) {
			continue
		}
		plane := ptr.Deref(controlPlaneOf(o), crd.ControlPlaneRef{})
		switch {
		case cmp.Or(plane.Type, "kic") != "kic":
			pass.Report(codes.OtherController, object.At(o, "spec.controlPlaneRef"),
				"its controlPlaneRef hands it to Kong Operator")
		case classes.takes(o):
			continue
		default:
			explainClass(pass, o)
		}
		pass.State.Remove(object.RefOf(o))
	}
	return nil
}

func controlPlaneOf(o object.Object) *crd.ControlPlaneRef {
	switch o := o.(type) {
	case *crd.KongConsumer:
		return o.Spec.ControlPlaneRef
	case *crd.KongConsumerGroup:
		return o.Spec.ControlPlaneRef
	case *crd.KongVault:
		return o.Spec.ControlPlaneRef
	}
	return nil
}

func explainClass(pass *pipeline.Pass, o object.Object) {
	ours := pass.Settings.IngressClass
	class, at := classOf(o)
	remedy := fmt.Sprintf("If it is meant for Kong, set %s to %s.", at.Field, ours)
	if strings.HasPrefix(at.Field, "metadata") {
		remedy = fmt.Sprintf("If it is meant for Kong, annotate it with %s: %s.", annotation.Class, ours)
	}
	ingress, isIngress := o.(*netv1.Ingress)
	exists := object.Get[*netv1.IngressClass](pass.Objects, "", class) != nil
	switch {
	case class == "" && pass.Unknown(object.Ref{Kind: "IngressClass"}):
		pass.Report(codes.ReferenceUnknown, at,
			"it has no class, and whether %s is the default one could not be read", ours)
	case class == "" && isIngress && hasOtherDefault(pass):
		pass.Report(codes.OtherController, at, "it has no class, and another class than %s is the default", ours)
	case class == "" && isIngress && pass.IsManifests() && leadsToKong(pass, ingress):
		pass.Report(codes.OtherController, at, "it has no class and leads to Kong, so it is for a proxy in front")
	case class == "" && pass.Unknown(object.Ref{Kind: "IngressClass", Name: ours}):
		finding := pass.Report(codes.ClassMissing, at,
			"it has no class, so the controller for %s ignores it, unless that class is the default", ours)
		finding.Suggest("%s", remedy).Severity = pipeline.Warning
	case class == "":
		pass.Report(codes.ClassMissing, at, "it has no class, so the controller for %s ignores it", ours).
			Suggest("%s", remedy)
	case isIngress && ptr.Deref(ingress.Spec.IngressClassName, "") == ours:
		pass.Report(codes.ClassMismatch, at,
			"its annotation sets the class %s, and overrides ingressClassName: %s", class, ours).
			Suggest("If it is meant for Kong, remove the annotation. The other controller then stops serving it.")
	case !exists && pipeline.NearMiss(class, []string{ours}) != "":
		pass.Report(codes.ClassMismatch, at, "there is no class %s, and the controller's is %s", class, ours).
			Suggest("%s", remedy)
	default:
		pass.Report(codes.OtherController, at, "its class is %s, and the controller's is %s", class, ours)
	}
}

// leadsToKong knows the proxy Service by the names that Kong's charts give it, unless the settings name it.
func leadsToKong(pass *pipeline.Pass, ingress *netv1.Ingress) bool {
	return slices.ContainsFunc(pipeline.References(ingress), func(ref object.Ref) bool {
		isProxy := namesKong(ref) && strings.HasSuffix(ref.Name, "-proxy")
		return ref.Kind == "Service" && (isProxy || pass.Settings.PublishService == ref.Namespace+"/"+ref.Name)
	})
}

func hasOtherDefault(pass *pipeline.Pass) bool {
	return slices.ContainsFunc(object.List[*netv1.IngressClass](pass.Objects), func(c *netv1.IngressClass) bool {
		return isDefault(c) && c.Name != pass.Settings.IngressClass
	})
}
