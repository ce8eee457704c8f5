package admit

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	netv1 "k8s.io/api/networking/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/kicdump/kicdump/filters/internal/codes"
	"github.com/kicdump/kicdump/filters/internal/lookup"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/crd"
	"github.com/kicdump/kicdump/pipeline/object"
)

// report makes one finding for each place that objects come from.
func (a absences) report(pass *pipeline.Pass) {
	byOrigin := map[string][]object.Ref{}
	for _, ref := range slices.SortedFunc(maps.Keys(a), object.Ref.Compare) {
		twin, _ := twinOf(ref, a[ref].by[0])
		isSaid := ref.Kind == "IngressClass" || ref.Kind == "KongClusterPlugin" && a[twin] != nil
		isAssumed := ref.Kind == "Gateway" && pass.Settings.AssumeAttached
		if !isSaid && !isAssumed {
			byOrigin[a[ref].From] = append(byOrigin[a[ref].From], ref)
		}
	}
	for from, refs := range byOrigin {
		var names []string
		var needy []object.Ref
		for _, ref := range refs {
			names, needy = append(names, nameOfNeed(ref)), append(needy, a[ref].by...)
		}
		some, more := lookup.Some(names, lookup.Few)
		finding := pass.Report(codes.MadeElsewhere, object.Place{Object: needy[0]},
			"assumed to come from %s: %s", from, some).Involve(needy...)
		finding.More = more
		switch {
		case a[refs[0]].Certainty == pipeline.Promised:
			finding.Severity, finding.Hint = pipeline.Info, "No action is needed. Their contents are not checked."
		case from == AppliedNamespace:
			finding.Suggest("If those are applied with -n %s, pass the same to kicdump.", appliedIn(pass, refs[0]))
		case slices.ContainsFunc(refs, func(ref object.Ref) bool { return ref.Kind == "Gateway" }):
			finding.Suggest("A route to an absent Gateway is checked only if it shows that it is for Kong. " +
				"Add the Gateway with another -f, or pass --assume-attached.")
		}
	}
}

// reportUnlabelled is for the Secrets that something will make. The filter secrets finds those that are there.
func (a absences) reportUnlabelled(pass *pipeline.Pass) {
	for ref, absence := range a {
		lacking := lookup.LackingLabels(&pass.Settings, ref.Kind, absence.Labels)
		if absence.Labels != nil && len(lacking) > 0 {
			pass.Report(codes.OperatorRefuses, object.Place{Object: absence.by[0]},
				"%s makes %s without the label %s, so Kong Operator does not see it",
				absence.From, lookup.Name(ref), lookup.Labels(lacking)).
				Involve(absence.by...).Suggest("%s", labelHint(absence, lacking))
		}
	}
}

// reportUndeclaredKeys only warns, since what makes a Secret may add to one that has other keys.
func (a absences) reportUndeclaredKeys(pass *pipeline.Pass) {
	for ref, absence := range a {
		for _, by := range absence.by {
			for _, key := range keysWanted(pass.Objects.Find(by), ref) {
				if absence.Keys != nil && !slices.Contains(absence.Keys, key) {
					pass.Report(codes.SecretMissing, object.Place{Object: by},
						"%s makes %s without the key %s", absence.From, lookup.Name(ref), key).
						Suggest("Add that key, or correct its name.").Severity = pipeline.Warning
				}
			}
		}
	}
}

// keysWanted lists those that a plugin or a listener reads from a Secret. A credential's are checked with its consumer.
func keysWanted(o object.Object, secret object.Ref) (keys []string) {
	switch o := o.(type) {
	case crd.Plugin:
		for _, source := range o.Spec().Sources() {
			if source.Secret(o) == secret {
				keys = append(keys, source.SecretKeyRef.Key)
			}
		}
	case *netv1.Ingress, *crd.TCPIngress, *gatewayv1.Gateway:
		return []string{corev1.TLSCertKey, corev1.TLSPrivateKeyKey}
	}
	return keys
}

// labelHint tells a Secret that an annotation asks for from one that has a template of its own.
func labelHint(absence *absence, lacking map[string]string) string {
	if absence.From == "cert-manager" && slices.Contains(absence.by, absence.Maker) {
		labels, _ := json.Marshal(lacking) // They are strings.
		return fmt.Sprintf(`Give the %s the annotation cert-manager.io/secret-template: '{"labels":%s}'.`,
			absence.Maker.Kind, labels)
	}
	return "Add that to the labels in the template for the Secret."
}

func nameOfNeed(ref object.Ref) string {
	switch {
	case ref.Name != "":
		return lookup.Name(ref)
	case ref.Namespace != "":
		return "a " + ref.Kind + " in " + ref.Namespace
	}
	return "a " + ref.Kind
}

// appliedIn finds the namespace that would bring a reference and its target together.
func appliedIn(pass *pipeline.Pass, want object.Ref) string {
	if namesakes := pass.Objects.Named(want.Kind, want.Name); want.Namespace == "default" && len(namesakes) > 0 {
		return namesakes[0].GetNamespace()
	}
	return want.Namespace
}

func reportVariables(pass *pipeline.Pass) {
	var names []string
	var places []object.Place
	for _, place := range pass.Repository.Unset {
		if variables := pass.Repository.Variables[place.Object]; len(variables) > 0 && place.Field != "data" {
			names, places = append(names, variables...), append(places, place)
		}
	}
	if len(places) == 0 {
		return
	}
	some, more := lookup.Some(slices.Compact(slices.Sorted(slices.Values(names))), lookup.Few)
	finding := pass.Report(codes.VariableUnset, places[0], "these variables are not substituted: %s", some)
	finding.More = more
	for _, place := range places {
		finding.Involve(place.Object)
	}
}
