package history

import (
	"slices"

	"k8s.io/utils/ptr"

	"github.com/kicdump/kicdump/dump/internal/follow"
	"github.com/kicdump/kicdump/dump/verdict"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/crd"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/object"
)

// A Set holds objects, by the names that a redacted pass has.
type Set map[object.Ref]bool

// All holds the objects that the config is made from, or that a finding names.
func All(pass *pipeline.Pass) Set {
	set := make(Set, len(pass.Objects.All()))
	pass.Model.Visit(func(entity *kong.Entity) {
		if entity.Origin != nil && entity.Type != "targets" { // Those have their upstream's.
			set.addWithReferences(pass, entity.Origin.Objects()...)
		}
	})
	for _, f := range pass.Findings() {
		if f.Severity >= pipeline.Warning {
			set.add(f.Objects...)
		}
	}
	set.addEndpoints(pass)
	return set
}

// Behind holds the objects that decide an answer, or that would if they were right.
func Behind(pass *pipeline.Pass, basis follow.Basis, answer *follow.Answer) Set {
	set := Set{}
	for _, f := range pass.Findings() { // These keep any change from Kong.
		if f.Severity == pipeline.Rejected || verdict.IsOutage(f) {
			set.add(f.Subject())
		}
	}
	set.add(basis.Culprits...)
	owners := slices.Clone(answer.Objects)
	for _, miss := range answer.NearMisses {
		owners = append(owners, miss.Object)
	}
	for _, now := range answer.Live {
		owners = append(owners, ptr.Deref(now.Outcome, follow.Outcome{}).Objects...)
	}
	owners = append(owners, ptr.Deref(answer.Fallback, follow.Outcome{}).Objects...)
	for _, owner := range owners {
		set.add(owner)
		if o := pass.Objects.Find(owner); o != nil { // Its other Services are those of its other paths.
			isOther := func(ref object.Ref) bool { return ref.Kind == "Service" && answer.Winner != nil }
			set.addWithReferences(pass, slices.DeleteFunc(pipeline.References(o), isOther)...)
		}
	}
	if answer.Winner != nil {
		set.addWithReferences(pass, answer.Winner.Backend.Services...)
		for _, plugin := range slices.Concat(answer.Winner.Plugins, answer.ConsumerPlugins) {
			set.addWithReferences(pass, plugin.Object)
		}
	}
	for _, consumer := range object.List[*crd.KongConsumer](pass.Objects) {
		isFound := answer.Consumer != "" && consumer.Username == answer.Consumer
		if isFound || answer.Consumer == "" && answer.Consumers != nil { // Any may be the one that was meant.
			set.addWithReferences(pass, object.RefOf(consumer))
		}
	}
	set.addEndpoints(pass)
	return set
}

func (s Set) add(refs ...object.Ref) {
	for _, ref := range refs {
		s[ref] = true
	}
}

func (s Set) addWithReferences(pass *pipeline.Pass, refs ...object.Ref) {
	for _, ref := range refs {
		if s[ref] {
			continue
		}
		s[ref] = true
		if o := pass.Objects.Find(ref); o != nil {
			s.addWithReferences(pass, pipeline.References(o)...)
		}
	}
}

func (s Set) addEndpoints(pass *pipeline.Pass) {
	for _, slice := range pass.Objects.OfKind("EndpointSlice") {
		if slices.ContainsFunc(pipeline.References(slice), func(ref object.Ref) bool { return s[ref] }) {
			s.add(object.RefOf(slice))
		}
	}
}
