package anonymous

import (
	"cmp"
	"slices"

	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/object"
	"github.com/kicdump/kicdump/redact/internal/placeholder"
)

// rivals lists the objects of each kind between which the controller may choose by their names.
func rivals(objects *object.Store) (kinds [][]object.Object) {
	for _, kind := range pipeline.Kinds() {
		if !slices.Contains([]string{"Namespace", "Service", "EndpointSlice", "ConfigMap"}, kind.Name) {
			kinds = append(kinds, objects.OfKind(kind.Name))
		}
	}
	return kinds
}

// learnOrders tells the name map of all that can break a tie: names, and the UIDs of Secrets.
func (r *Namer) learnOrders(objects *object.Store) {
	for _, ofOneKind := range rivals(objects) {
		var names []string
		for _, o := range ofOneKind {
			// The space sorts before all that a name may have.
			names = append(names, r.Renames.Hide(o.GetNamespace()+" "+o.GetName()))
		}
		r.Renames.Aliases.LearnOrder(names)
	}
	var ids []string
	for _, secret := range objects.OfKind("Secret") {
		ids = append(ids, r.Renames.Hide(string(secret.GetUID())))
	}
	r.Renames.Aliases.LearnOrder(ids)
}

// reportOrders says in a redacted pass, whose names are still the real ones, where their stand-ins sort otherwise.
func (r *Namer) reportOrders(pass *pipeline.Pass) {
	byAgeAndName := func(a, b object.Object) int {
		return cmp.Or(object.CompareAge(a, b), object.RefOf(a).Compare(object.RefOf(b)))
	}
	for _, objects := range rivals(pass.Objects) {
		objects = slices.SortedFunc(slices.Values(objects), byAgeAndName)
		for i := 1; i < len(objects); i++ {
			if object.CompareAge(objects[i-1], objects[i]) != 0 {
				continue
			}
			first, second := object.RefOf(objects[i-1]), object.RefOf(objects[i])
			renamed := placeholder.Rename([]object.Ref{first, second}, r.Renames.Prose)
			if renamed[0].Compare(renamed[1]) > 0 {
				pass.Report(Inexact, object.Place{Object: first},
					"it has changed places by name with another of the same age, so a tie may go the other way").
					Involve(second)
			}
		}
	}
}
