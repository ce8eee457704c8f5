package filters

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/kicdump/kicdump/filters/internal/lookup"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/object"
)

func matching(pass *pipeline.Pass, patterns []pipeline.Pattern) (refs []object.Ref, _ error) {
	known := slices.Collect(maps.Keys(pass.Sources)) // With those that did not decode.
	for _, o := range pass.Objects.All() {
		known = append(known, object.RefOf(o))
	}
	for _, pattern := range patterns {
		matched := slices.DeleteFunc(slices.Clone(known), func(ref object.Ref) bool { return !pattern.Matches(ref) })
		if len(matched) == 0 {
			return nil, fmt.Errorf("no object matches %s; check its kind, namespace and name", pattern)
		}
		refs = append(refs, matched...)
	}
	return refs, nil
}

// keepOnly records how much it leaves out, under the flag that asks for that.
func keepOnly(pass *pipeline.Pass, flag string, keep func(object.Ref) bool) {
	gone := map[string]int{}
	for ref := range pass.Sources {
		if !keep(ref) && pass.Objects.Find(ref) == nil && pipeline.KindNamed(ref.Kind) != nil { // It did not decode.
			gone[ref.Kind]++
		}
	}
	for _, o := range pass.Objects.All() {
		if ref := object.RefOf(o); !keep(ref) {
			pass.Objects.Remove(ref)
			gone[ref.Kind]++
		}
	}
	for _, kind := range slices.Sorted(maps.Keys(gone)) {
		pass.Cuts = append(slices.Clip(pass.Cuts), pipeline.Cut{Flag: flag, Kind: kind, Count: gone[kind]})
	}
	pass.Sources, pass.Surroundings = maps.Clone(pass.Sources), pass.Surroundings.Only(keep)
	pass.Repository = pass.Repository.WithoutUnset(func(at object.Place) bool { return !keep(at.Object) })
	maps.DeleteFunc(pass.Sources, func(ref object.Ref, _ object.Source) bool { return !keep(ref) })
	pass.SetFindings(slices.DeleteFunc(pass.Findings(), func(f pipeline.Finding) bool {
		return len(f.Objects) > 0 && !keep(f.Subject())
	}))
}

// Without takes out of a pass the objects that match. A pattern that matches none is an error.
func Without(pass *pipeline.Pass, patterns ...pipeline.Pattern) error {
	if _, err := matching(pass, patterns); err != nil {
		return err
	}
	keepOnly(pass, "--without", func(ref object.Ref) bool {
		return !slices.ContainsFunc(patterns, func(p pipeline.Pattern) bool { return p.Matches(ref) })
	})
	return nil
}

// Only leaves in a pass the objects that match, and all that they depend on or collide with: a minimal reproduction.
// It translates a copy to find those.
func Only(ctx context.Context, pass *pipeline.Pass, patterns ...pipeline.Pattern) error {
	chosen, err := matching(pass, patterns)
	if err != nil {
		return err
	}
	if err := (pipeline.Pipeline{Filters: All(), To: pipeline.Objects}).Run(ctx, pass); err != nil {
		return err
	}
	whole := pass.Fork()
	if err := (pipeline.Pipeline{Filters: All()}).Run(ctx, whole); err != nil {
		return err
	}
	graph := dependenciesOf(whole)
	faults := faultsOf(whole, chosen)
	for _, fault := range faults {
		chosen = append(chosen, fault.Objects...)
	}
	cut := func(pass *pipeline.Pass, usersOf func(object.Ref) []object.Ref) {
		used := slices.Collect(maps.Keys(lookup.Reach(chosen, usersOf)))
		kept := lookup.Reach(append(used, object.Ref{}), func(ref object.Ref) []object.Ref { return graph.needs[ref] })
		keepOnly(pass, "--only", func(ref object.Ref) bool { return kept[ref] })
	}

	// One user of each kind brings a plugin, Secret or Service into the config.
	// A fault may take a certain one, and then all stay.
	usersOf := func(ref object.Ref) []object.Ref {
		sameKind := func(a, b object.Ref) bool { return a.Kind == b.Kind }
		return slices.CompactFunc(slices.Clone(graph.users[ref]), sameKind)
	}
	if len(faults) > 0 {
		trial := pass.Fork()
		cut(trial, usersOf)
		if err := (pipeline.Pipeline{Filters: All()}).Run(ctx, trial); err != nil {
			return err
		}
		if len(faultsOf(trial, chosen)) < len(faultsOf(whole, chosen)) {
			usersOf = func(ref object.Ref) []object.Ref { return graph.users[ref] }
		}
	}
	cut(pass, usersOf)
	return nil
}

// faultsOf lists what is rejected or dropped of some objects.
func faultsOf(pass *pipeline.Pass, refs []object.Ref) []pipeline.Finding {
	among := map[object.Ref]bool{}
	for _, ref := range refs {
		among[ref] = true
	}
	return slices.DeleteFunc(pass.Findings(), func(f pipeline.Finding) bool {
		return f.Severity < pipeline.Dropped || !among[f.Subject()]
	})
}
