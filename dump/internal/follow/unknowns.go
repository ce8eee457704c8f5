package follow

import (
	"slices"
	"strings"

	"github.com/kicdump/kicdump/dump/explain"
	"github.com/kicdump/kicdump/dump/verdict"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/object"
)

// UnknownNotes say what was not read or was left out, and may change any answer.
func (t *Traffic) UnknownNotes() (notes []string) {
	unread, cut := t.lacking(func(kind string) bool { return pipeline.KindNamed(kind) != nil })
	if unread != nil {
		notes = append(notes, "Not read, and may change the answer: "+strings.Join(unread, ", ")+".")
	}
	if cut != nil {
		notes = append(notes, "Left out, and may change the answer: "+strings.Join(cut, ", ")+".")
	}
	return notes
}

// lacking names what could hold objects of some kinds, and was not read or was left out.
func (t *Traffic) lacking(matters func(kind string) bool) (unread, cut []string) {
	for _, u := range t.pass.Unknowns() {
		switch {
		case u.Sort == pipeline.UnreadSource:
			unread = append(unread, verdict.Count(u.Count, u.Noun))
		case u.Sort == pipeline.CutObjects && matters(u.Kind):
			cut = append(cut, verdict.Count(u.Count, u.Noun))
		case u.Sort == pipeline.UnreadKind && matters(u.Kind) && !slices.Contains(unread, u.Kind):
			unread = append(unread, u.Kind)
		}
	}
	return unread, cut
}

// Lacking has, for each sort of entity, the part of [Traffic.UnknownNotes] that could add to it.
type Lacking struct{ Routes, Plugins, GlobalPlugins, Consumers []string }

// Lacking says why there may be more entities than the config has.
func (t *Traffic) Lacking() Lacking {
	of := func(withRoutes bool, kinds ...string) []string {
		return slices.Concat(t.lacking(func(kind string) bool {
			isOfRoutes := kind == "Gateway" || kind == "GatewayClass" || DefinesRoutes(object.Ref{Kind: kind})
			return withRoutes && isOfRoutes || slices.Contains(kinds, kind)
		}))
	}
	lacking := Lacking{
		Routes:        of(true),
		Plugins:       of(true, "KongPlugin", "KongClusterPlugin", "KongConsumer"),
		GlobalPlugins: of(false, "KongClusterPlugin"),
		Consumers:     of(false, "KongConsumer"),
	}
	isCut := func(consumer object.Object) bool {
		return slices.ContainsFunc(explain.References(t.pass.Objects, consumer), t.MayBeCut)
	}
	if lacking.Consumers == nil &&
		(t.pass.LacksConsumers() || slices.ContainsFunc(t.pass.Objects.OfKind("KongConsumer"), isCut)) {
		lacking.Consumers = []string{"any consumers or credentials that are kept elsewhere"}
	}
	return lacking
}

// MayBeCut reports whether an object that is referred to and absent could be one that --without has left out.
// A cut has no names. One by --only keeps all that is referred to.
func (t *Traffic) MayBeCut(ref object.Ref) bool {
	return t.pass.Objects.Find(ref) == nil && slices.ContainsFunc(t.pass.Cuts, func(cut pipeline.Cut) bool {
		// A plugin's name may mean either kind.
		isOfKind := cut.Kind == ref.Kind || cut.Kind == "KongClusterPlugin" && ref.Kind == "KongPlugin"
		return isOfKind && cut.Flag == "--without"
	})
}
