package pipeline

import (
	"maps"
	"slices"

	"github.com/kicdump/kicdump/pipeline/object"
)

// A Gap is a kind that could not be read, in one namespace or in all. What lies in a gap is unknown, never missing.
type Gap struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	// Except lists, in order, the namespaces that a gap in all of them spares.
	Except []string `json:"except,omitempty"`
	// Reason is a few words such as "forbidden" or "not collected".
	Reason string `json:"reason"`
}

// A Cut counts the objects of a kind that were left out on request. It has no names, since those may be the reason.
type Cut struct {
	// Flag is --only, --without or --gateway-to-reconcile.
	Flag  string `json:"flag"`
	Kind  string `json:"kind"`
	Count int    `json:"count"`
}

// Forbidden is the reason for a [Gap] that a change of RBAC would close.
const Forbidden = "forbidden"

// Covers reports whether an object would lie in the gap. With no namespace, it asks about any part of the kind.
func (g Gap) Covers(ref object.Ref) bool {
	_, spared := slices.BinarySearch(g.Except, ref.Namespace)
	return g.Kind == ref.Kind && (ref.Namespace == "" || g.Namespace == ref.Namespace || g.Namespace == "" && !spared)
}

// Unknown reports whether an object would lie in a gap, or comes from elsewhere than the manifests.
func (p *Pass) Unknown(ref object.Ref) bool {
	isElsewhere := p.Repository != nil && p.Repository.Elsewhere[ref] != ""
	return isElsewhere || slices.ContainsFunc(p.Gaps, func(g Gap) bool { return g.Covers(ref) })
}

// LacksConsumers reports whether there may be consumers or credentials that the pass has not read.
func (p *Pass) LacksConsumers() bool {
	consumers := p.Objects.OfKind("KongConsumer")
	if p.Unknown(object.Ref{Kind: "KongConsumer"}) ||
		p.IsManifests() && (len(consumers) == 0 || len(p.Repository.Unread) > 0) {
		return true
	}
	return slices.ContainsFunc(consumers, func(consumer object.Object) bool {
		isUnread := func(ref object.Ref) bool { return ref.Kind == "Secret" && p.Unknown(ref) }
		return slices.ContainsFunc(References(consumer), isUnread)
	})
}

// An Unknown is something that a pass has not read. Every output that says what it has not looked at formats these.
type Unknown struct {
	Sort Sort
	// Gap says which objects it could affect, and why it is unknown. It has no kind if that could be any.
	Gap
	// Name is that of the one object that it affects, and Field the one field of that.
	Name, Field string
	// Noun and Count say how much it is, as in 2 of "chart".
	Noun  string
	Count int
}

// A Sort is a way of being unknown.
type Sort int

// The sorts.
const (
	UnreadKind    Sort = iota + 1 // the objects of a kind could not be listed
	UnreadSource                  // files, charts or the like were not read
	AssumedObject                 // an object is not in the input, and is assumed to exist
	UnsetVariable                 // a field has a variable whose value is not in the input
	CutObjects                    // objects were read, and then left out on request
)

// Object is the one object that it affects.
func (u Unknown) Object() object.Ref {
	return object.Ref{Kind: u.Kind, Namespace: u.Namespace, Name: u.Name}
}

// Unknowns lists all that the pass has not read, by sort.
func (p *Pass) Unknowns() (all []Unknown) {
	for _, gap := range p.Gaps {
		all = append(all, Unknown{Sort: UnreadKind, Gap: gap, Noun: "kind", Count: 1})
	}
	for _, cut := range p.Cuts {
		gap := Gap{Kind: cut.Kind, Reason: "left out with " + cut.Flag}
		all = append(all, Unknown{Sort: CutObjects, Gap: gap, Noun: cut.Kind, Count: cut.Count})
	}
	r := p.Repository
	if r == nil {
		return all
	}
	for _, noun := range slices.Sorted(maps.Keys(r.Unread)) {
		all = append(all, Unknown{Sort: UnreadSource, Gap: Gap{Reason: "left out"}, Noun: noun, Count: r.Unread[noun]})
	}
	add := func(sort Sort, at object.Place, noun, reason string) {
		gap := Gap{Kind: at.Object.Kind, Namespace: at.Object.Namespace, Reason: reason}
		all = append(all, Unknown{sort, gap, at.Object.Name, at.Field, noun, 1})
	}
	for _, ref := range slices.SortedFunc(maps.Keys(r.Elsewhere), object.Ref.Compare) {
		// A plugin's name may mean either kind, and counts once. No class is assumed to be the default.
		if ref.Kind != "KongClusterPlugin" && ref.Kind != "IngressClass" {
			add(AssumedObject, object.Place{Object: ref}, ref.Kind, "assumed to come from "+r.Elsewhere[ref])
		}
	}
	for _, place := range r.Unset {
		if place.Field != "data" { // That Secret is an assumed object.
			add(UnsetVariable, place, "variable", "its value is not known")
		}
	}
	return all
}
