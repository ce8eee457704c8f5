package view

import (
	"maps"
	"slices"
	"strings"

	"github.com/kicdump/kicdump/cmd/kicdump/internal/terminal"
	"github.com/kicdump/kicdump/dump"
	"github.com/kicdump/kicdump/dump/explain"
	"github.com/kicdump/kicdump/dump/verdict"
	"github.com/kicdump/kicdump/filters"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/object"
)

// Explain follows the objects, the entities or the host that a subject names.
// traffic is for an address that only Kong or the last good config still has.
func Explain(
	p *terminal.Printer, analysis *dump.Analysis, subject string, traffic func() (*dump.Traffic, error),
) error {
	e := explainer{analysis.Redacted, explain.New(analysis.Redacted)}
	subject = analysis.Shown(subject)
	if address, port := addressIn(subject); address.IsValid() || strings.ContainsAny(subject, "/ \t\n{") {
		var refs []object.Ref
		var err error
		switch {
		case address.IsValid():
			if refs, err = e.findBehind(address, port); err != nil {
				return e.explainOldTarget(p, traffic, address, port, err)
			}
		case strings.ContainsAny(subject, " \t\n{"):
			refs, err = e.findMentioned(subject)
		default:
			refs, err = e.findObjects(subject)
		}
		if err != nil {
			return err
		}
		e.printRefusal(p)
		for _, ref := range refs {
			printObject(p, e.index.Object(ref))
		}
		return nil
	}
	entities := e.findEntities(subject)
	// A host's SNI is an entity of that name too, but the host says more.
	if len(entities) == 0 || len(entities) == 1 && entities[0].Type == "snis" {
		host := strings.ToLower(subject)
		if refs := e.index.ForHost(host); len(refs) > 0 {
			return e.explainHost(p, analysis, host, refs)
		}
	}
	if len(entities) == 0 {
		return e.noEntity(subject)
	}
	e.printRefusal(p)
	for _, entity := range entities {
		e.printEntity(p, entity)
	}
	return nil
}

// An explainer tells the way of objects through the stages of a redacted pass.
type explainer struct {
	pass  *pipeline.Pass
	index *explain.Index
}

func (e explainer) printRefusal(p *terminal.Printer) {
	sentence, culprits := e.index.Refusal()
	if sentence == "" {
		return
	}
	p.Line(terminal.BoldRed, "%s", sentence)
	if len(culprits) > 0 {
		p.Line(terminal.Red, "  broken objects: %s", terminal.Some(culprits, 4))
	}
	p.Blank()
}

func printObject(p *terminal.Printer, o explain.Object) {
	isUnverified := func(f pipeline.Finding) bool { return f.Is(filters.Unverified) }
	p.Line(terminal.Bold, "%s", located(o.Ref, o.File, o.Line))
	switch {
	case !o.Held:
		p.Line(terminal.Red, "  %s", o.Summary)
	case len(o.Entities) == 0 && slices.ContainsFunc(o.Findings, isUnverified):
		p.Line(terminal.Plain, "  %s It is not known what Kong entity is made from it.", o.Summary)
	case len(o.Entities) == 0:
		p.Line(terminal.Plain, "  %s No Kong entity is made from it.", o.Summary)
	default:
		p.Line(terminal.Plain, "  %s Kong entities made from it:", o.Summary)
	}
	for _, entity := range o.Entities {
		p.Line(terminal.Green, "  %s", entity.Title)
		printFacts(p, entity.Facts)
	}
	if len(o.NamedBy) > 0 {
		p.Line(terminal.Plain, "  It is referenced by %s.", terminal.Some(o.NamedBy, 10))
	}
	p.Blank()
	printFindings(p, verdict.Mark(o.Findings, ""), true)
	if len(o.Related) > 0 {
		p.Line(terminal.Bold, "Findings on its dependencies:")
		p.Blank()
		printFindings(p, verdict.Mark(o.Related, ""), true)
	}
}

func located(ref object.Ref, file string, line int) string {
	if file == "" {
		return ref.String()
	}
	return ref.String() + " (" + location(pipeline.Finding{File: file, Line: line}) + ")"
}

func printFacts(p *terminal.Printer, facts []explain.Fact) {
	for i, fact := range facts {
		style := terminal.Plain
		if fact.Notable {
			style = terminal.Yellow
		}
		if i > 0 && facts[i-1].Label == fact.Label {
			fact.Label = ""
		}
		p.Line(style, "    %-13s %s", fact.Label, fact.Text)
	}
}

func (e explainer) printEntity(p *terminal.Printer, entity *kong.Entity) {
	explained := e.index.Entity(entity)
	p.Line(terminal.Bold, "%s", explained.Title)
	printFacts(p, explained.Facts)
	for _, place := range entity.Origin.From {
		source := e.pass.Sources[place.Object]
		from := located(place.Object, source.File, source.Line)
		p.Line(terminal.Plain, "  from %s", strings.TrimSpace(from+" "+place.Field))
	}
	for _, field := range slices.Sorted(maps.Keys(entity.Origin.Fields)) {
		p.Line(terminal.Plain, "  its %s is from %s", field, entity.Origin.Fields[field])
	}
	p.Blank()
	printFindings(p, verdict.Mark(e.findingsOn(entity.Origin.Objects()), ""), true)
}

// findingsOn lists the findings that bear on any of some objects, each once.
func (e explainer) findingsOn(refs []object.Ref) (findings []pipeline.Finding) {
	for _, ref := range refs {
		own, related := e.index.Findings(ref)
		findings = append(append(findings, own...), related...)
	}
	slices.SortStableFunc(findings, pipeline.Finding.Compare)
	return slices.CompactFunc(findings, func(a, b pipeline.Finding) bool { return a.Compare(b) == 0 })
}

func (e explainer) explainHost(p *terminal.Printer, analysis *dump.Analysis, host string, refs []object.Ref) error {
	traffic, err := analysis.Traffic(nil)
	if err != nil {
		return err
	}
	p.Line(terminal.Bold, "%s", host)
	p.Line(terminal.Plain, "  Its certificate is %s.", e.index.Certificate(host))
	for _, ref := range refs {
		if !e.index.Standing(ref).Held {
			source := e.pass.Sources[ref]
			p.Line(terminal.Red, "  %s also matches it, but the controller has not accepted that object.",
				located(ref, source.File, source.Line))
		}
	}
	p.Blank()
	RoutingTable{TrafficBasis: traffic.Basis(), Routes: traffic.Table(host, "")}.Text(p)
	p.Blank()
	printFindings(p, verdict.Mark(e.findingsOn(refs), ""), true)
	return nil
}
