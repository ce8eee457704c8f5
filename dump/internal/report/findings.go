package report

import (
	"slices"

	"github.com/kicdump/kicdump/dump/explain"
	"github.com/kicdump/kicdump/dump/internal/follow"
	"github.com/kicdump/kicdump/dump/verdict"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/object"
)

// A cause is a finding with its effects, by their positions.
type cause struct {
	Finding int   `json:"finding"`
	Effects []int `json:"effects,omitempty"`
	// Leads is set for those that the verdict is about.
	Leads bool `json:"leads,omitempty"`
	// Changes are the positions in the diff of those that its objects have made.
	Changes []int `json:"changes,omitempty"`
}

// A findingKey tells findings apart, as a pass does.
type findingKey struct {
	code, message, field string
	subject              object.Ref
}

func keyOf(f pipeline.Finding) findingKey { return findingKey{f.Code, f.Message, f.Field, f.Subject()} }

func (b *builder) addFindings() {
	b.Findings = b.page.Findings
	b.findingAt = map[findingKey]int{}
	occurs := map[string]bool{}
	for i, f := range b.Findings {
		b.findingAt[keyOf(f)] = i
		occurs[f.Code] = true
	}

	b.Meanings = map[string]string{}
	for _, code := range b.page.Codes {
		if occurs[code.Name] {
			b.Meanings[code.Name] = code.Doc
		}
	}
	changes := b.page.Diff.changesByObject()
	for _, folded := range verdict.Fold(b.Findings) {
		c := cause{Finding: b.findingAt[keyOf(folded.Finding)], Effects: b.positionsOf(folded.Effects)}
		c.Leads = folded.Severity >= min(pipeline.Dropped, max(pipeline.Warning, b.Findings[0].Severity))
		if folded.Severity >= pipeline.Dropped {
			c.Changes = changesWith(folded.Finding, changes)
		}
		b.Causes = append(b.Causes, c)
	}
	b.markObjects()
}

func (b *builder) positionsOf(findings []pipeline.Finding) (positions []int) {
	for _, f := range findings {
		positions = append(positions, b.findingAt[keyOf(f)])
	}
	return positions
}

// changesWith lists the changes of a finding's objects, those of its subject first.
func changesWith(f pipeline.Finding, changes map[object.Ref][]int) []int {
	const most = 20 // An object's own view has all of them.
	var positions []int
	for _, ref := range append(slices.Clip(f.Objects), f.Missing) {
		for _, position := range changes[ref] {
			if len(positions) == most {
				return positions
			}
			if !slices.Contains(positions, position) {
				positions = append(positions, position)
			}
		}
	}
	return positions
}

func (b *builder) markObjects() {
	b.FindingsOn = map[objectID][]int{}
	b.Marks = map[objectID]int{}
	namesObjects := false
	for _, f := range b.Findings {
		for _, ref := range f.Objects {
			b.id(ref)
			namesObjects = true
		}
	}
	if !namesObjects {
		return
	}
	mark := func(ref object.Ref) {
		own, related := b.explain.Findings(ref)
		positions := b.positionsOf(slices.Concat(own, related))
		if len(positions) == 0 {
			return
		}
		b.FindingsOn[b.id(ref)] = positions
		isOthers := func(i int) bool { return !isTroubleOf(b.Findings[i], ref) }
		if troubles := slices.DeleteFunc(slices.Clone(positions), isOthers); len(troubles) > 0 {
			b.Marks[b.id(ref)] = slices.Min(troubles)
		}
	}
	for _, o := range b.page.Objects.all {
		mark(object.RefOf(o))
	}
	for _, ref := range b.Absent {
		mark(ref)
	}
}

// isTroubleOf is false for the winner that a finding on the loser names.
func isTroubleOf(f pipeline.Finding, ref object.Ref) bool {
	subject := f.Subject()
	isOnRival := subject != ref && (subject.Kind == ref.Kind || follow.DefinesRoutes(subject))
	return f.Severity == pipeline.Rejected || f.Severity > pipeline.Info && !isOnRival
}

// fruitless is an object that asks for a route or a consumer, and has none.
type fruitless struct {
	Object objectID `json:"object"`
	// Mark is the finding that says why, even if that is only info.
	Mark  *int   `json:"mark,omitempty"`
	Label string `json:"label"`
	// Hosts are those that it asks for.
	Hosts []string `json:"hosts,omitempty"`
}

// fruitlessOf lists the objects of a kind that no entity is from.
func (b *builder) fruitlessOf(kind, entity string, hasEntity map[objectID]bool) (all []fruitless) {
	for _, o := range b.page.Pass.Objects.OfKind(kind) {
		ref := object.RefOf(o)
		row := fruitless{Object: b.id(ref), Label: "produces no " + entity, Hosts: explain.HostsOf(o)}
		if hasEntity[row.Object] {
			continue
		}
		positions := b.FindingsOn[row.Object]
		own := slices.IndexFunc(positions, func(i int) bool { return b.Findings[i].Subject() == ref })
		if positions != nil {
			row.Mark = &positions[max(own, 0)]
		}
		if slices.ContainsFunc(positions, func(i int) bool { return b.Findings[i].Has(pipeline.Uncertain) }) {
			row.Label = "unknown whether it has a " + entity
		}
		all = append(all, row)
	}
	return all
}
