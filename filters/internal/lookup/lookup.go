// Package lookup follows references between objects, and explains those that lead nowhere.
package lookup

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	netv1 "k8s.io/api/networking/v1"
	"k8s.io/utils/ptr"

	"github.com/kicdump/kicdump/filters/internal/codes"
	"github.com/kicdump/kicdump/filters/internal/versions"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/crd"
	"github.com/kicdump/kicdump/pipeline/object"
)

// Missing reports that the state lacks an object, with the likeliest reason as the hint.
// The message goes on with consequence. An object that could not be read is not called missing.
func Missing(
	pass *pipeline.Pass, code *pipeline.Code, want object.Ref, by object.Place, consequence string,
) *pipeline.Finding {
	if o := pass.Objects.Find(want); o != nil {
		cause, hint := "the controller has not accepted "+Name(want), whyNotHeld(want)
		if lacking := LackingLabels(&pass.Settings, want.Kind, o.GetLabels()); len(lacking) > 0 {
			hint = fmt.Sprintf("Label it %s. Kong Operator sees no %s without that.", Labels(lacking), want.Kind)
			cause = fmt.Sprintf("%s lacks the label %s", Name(want), Labels(lacking))
		}
		return pass.Report(code, by, "%s, so %s", cause, consequence).Involve(want).Suggest("%s", hint)
	}
	if pass.Unknown(want) {
		return pass.Report(codes.ReferenceUnknown, by, "%s could not be read; here %s", Name(want), consequence)
	}
	finding := pass.Report(code, by, "%s does not exist, so %s", Name(want), consequence)
	finding.Missing = want
	if hint := cmp.Or(affixHint(pass, want, by.Object), Hint(pass, want)); hint != "" {
		finding.Suggest("%s", hint)
	}
	return finding
}

// LackingLabels gives those that Kong Operator needs on an object of a kind, besides those that it has.
func LackingLabels(settings *pipeline.Settings, kind string, has map[string]string) map[string]string {
	lacking := settings.SelectorFor(kind)
	if len(lacking) == 0 || !versions.Of(settings).Has(versions.LabelledSecretsOnly) {
		return nil
	}
	maps.DeleteFunc(lacking, func(key, value string) bool { return has[key] == value })
	return lacking
}

func whyNotHeld(ref object.Ref) string {
	if ref.Kind == "Secret" || ref.Kind == "ConfigMap" {
		return "If it is in a watched namespace, give it the label that the controller's selector asks for. " +
			"For a CA certificate, konghq.com/ca-cert: \"true\" does too."
	}
	return fmt.Sprintf("It exists; kicdump explain %s says why it is left out.", ref)
}

// Labels words a set of labels as a manifest has them.
func Labels(set map[string]string) string {
	var pairs []string
	for _, key := range slices.Sorted(maps.Keys(set)) {
		pairs = append(pairs, fmt.Sprintf("%s: %q", key, set[key]))
	}
	return strings.Join(pairs, " and ")
}

// Find returns an object of the state, or reports it as [Missing] and returns nil.
func Find[T object.Object](
	pass *pipeline.Pass, code *pipeline.Code, namespace, name string, by object.Place, consequence string,
) T {
	found := object.Get[T](pass.State, namespace, name)
	if reflect.ValueOf(found).IsNil() {
		want := object.Ref{Kind: reflect.TypeFor[T]().Elem().Name(), Namespace: namespace, Name: name}
		Missing(pass, code, want, by, consequence)
	}
	return found
}

// Hint points to an object that may have been meant: one of a similar name, or of the same name in another namespace.
func Hint(pass *pipeline.Pass, want object.Ref) string {
	if near := pipeline.NearMiss(want.Name, neighbours(pass.Objects.OfKind(want.Kind), want)); near != "" {
		return fmt.Sprintf("Did you mean %s?", near)
	}
	if namesakes := pass.Objects.Named(want.Kind, want.Name); len(namesakes) > 0 {
		elsewhere := namesakes[0].GetNamespace()
		return fmt.Sprintf("There is one in namespace %s, but this reference looks in %s.", elsewhere, want.Namespace)
	}
	return ""
}

// affixHint is for an object that has gained the prefix or the suffix of the one that refers to it.
func affixHint(pass *pipeline.Pass, want, by object.Ref) string {
	words := strings.Split(by.Name, "-")
	for _, name := range []string{words[0] + "-" + want.Name, want.Name + "-" + words[len(words)-1]} {
		renamed := object.Ref{Kind: want.Kind, Namespace: want.Namespace, Name: name}
		if pass.IsManifests() && len(words) > 1 && pass.Objects.Find(renamed) != nil {
			return fmt.Sprintf("Did you mean %s? The namePrefix and nameSuffix of kustomize rename an object, "+
				"but not the references to it in annotations and custom kinds.", name)
		}
	}
	return ""
}

// neighbours lists the names in want's namespace that sort near it.
// The window keeps many mistakes from costing quadratic time.
func neighbours(sorted []object.Object, want object.Ref) (names []string) {
	const window = 50
	at, _ := slices.BinarySearchFunc(sorted, want, func(o object.Object, want object.Ref) int {
		return object.RefOf(o).Compare(want)
	})
	for _, o := range sorted[max(0, at-window):min(len(sorted), at+window)] {
		if o.GetNamespace() == want.Namespace {
			names = append(names, o.GetName())
		}
	}
	return names
}

// Name reads "Service shop/cart", for a sentence.
func Name(ref object.Ref) string {
	return ref.Kind + " " + strings.TrimPrefix(ref.Namespace+"/"+ref.Name, "/")
}

// NameOf is the [Name] of an object.
func NameOf(o object.Object) string { return Name(object.RefOf(o)) }

// ClassOptions returns the options of the controller's IngressClass.
func ClassOptions(pass *pipeline.Pass) crd.ClassOptions {
	class := object.Get[*netv1.IngressClass](pass.State, "", pass.Settings.IngressClass)
	if class == nil || class.Spec.Parameters == nil {
		return crd.ClassOptions{}
	}
	ref := class.Spec.Parameters
	at := object.At(class, "spec.parameters")
	if ptr.Deref(ref.APIGroup, "") != crd.Group || ref.Kind != "IngressClassParameters" || ref.Namespace == nil {
		pass.Report(codes.FieldIgnored, at, "the class's parameters are ignored").
			Suggest("Name an IngressClassParameters of %s, with scope: Namespace and its namespace.", crd.Group)
		return crd.ClassOptions{}
	}
	const consequence = "the class has default options"
	found := Find[*crd.IngressClassParameters](pass, codes.ReferenceMissing, *ref.Namespace, ref.Name, at, consequence)
	if found != nil {
		return found.Spec
	}
	return crd.ClassOptions{}
}

// Data returns a value of a Secret or a ConfigMap.
func Data(holder object.Object, key string) (value string, ok bool) {
	switch holder := holder.(type) {
	case *corev1.Secret:
		data, ok := holder.Data[key]
		return string(data), ok
	case *corev1.ConfigMap:
		value, ok = holder.Data[key]
	}
	return value, ok
}

// Reach returns some objects, and all that next leads to from them.
func Reach(from []object.Ref, next func(object.Ref) []object.Ref) map[object.Ref]bool {
	reached := map[object.Ref]bool{}
	for queue := slices.Clone(from); len(queue) > 0; queue = queue[1:] {
		ref := queue[0]
		if !reached[ref] {
			reached[ref] = true
			queue = append(queue, next(ref)...)
		}
	}
	return reached
}
