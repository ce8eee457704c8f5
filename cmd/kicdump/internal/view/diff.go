package view

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/kicdump/kicdump/cmd/kicdump/internal/terminal"
	"github.com/kicdump/kicdump/dump"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/object"
)

// Diff shows a diff: the changes under their objects, each culprit with the reason, and the requests that change.
type Diff struct {
	*dump.Diff
	Rejected []pipeline.Finding
	// OnlyOutcomes leaves out the changes that no request would notice, and lists all requests.
	OnlyOutcomes bool
}

// Text prints it for a terminal.
func (diff Diff) Text(p *terminal.Printer) { diff.print(p, math.MaxInt) }

func (diff Diff) print(p *terminal.Printer, most int) {
	changes, endpoints, rejected, mostRequests := diff.Changes, diff.Endpoints, diff.Rejected, min(most, 20)
	if diff.OnlyOutcomes {
		isUnnoticed := func(c dump.Change) bool { return !c.AffectsRequests }
		changes, endpoints, mostRequests = slices.DeleteFunc(slices.Clone(changes), isUnnoticed), nil, most
	}
	p.Line(terminal.Bold, "--- %s", diff.Baseline.Source)
	p.Line(terminal.Faint, "    %s", diff.Baseline.Trust)
	p.Line(terminal.Bold, "+++ the config as it is now")
	listed := printChanges(p, terminal.First(changes, most), rejected)
	printTraffic(p, diff.Traffic, mostRequests)
	p.Blank()
	for _, change := range terminal.First(endpoints, min(most, 10)) {
		p.Line(terminal.Faint, "  target %s: %s", change.Action, change.Name)
	}

	// The baseline may have the same fault, or the fault may lie in a secret that could not be compared.
	unlisted := where(rejected, func(f pipeline.Finding) bool {
		isNew := slices.ContainsFunc(diff.Findings, func(other pipeline.Finding) bool { return other.Compare(f) == 0 })
		return !isNew && !slices.ContainsFunc(f.Objects, func(ref object.Ref) bool { return listed[ref] })
	})
	said := map[string]bool{} // Findings on several rules of one object may read the same.
	unlisted = where(unlisted, func(f pipeline.Finding) (isFirst bool) {
		text := subjectOf(f) + f.Message
		isFirst, said[text] = !said[text], true
		return isFirst
	})
	for _, f := range terminal.First(unlisted, most) {
		p.Line(severityStyles[pipeline.Rejected], "! rejected: %s: %s", subjectOf(f), f.Message)
	}
	for _, f := range terminal.First(diff.Findings, most) {
		mark := "new, "
		if f.Has(pipeline.AboutRunning) {
			mark = ""
		}
		p.Line(severityStyles[f.Severity], "! %s%s: %s: %s [%s]", mark, f.Severity, subjectOf(f), f.Message, f.Code)
	}
	for _, note := range diff.Baseline.Notes {
		p.Line(terminal.Yellow, "note: %s", note)
	}
	if len(diff.SecretsMoved) > 0 {
		p.Line(terminal.Yellow, "note: These Secrets have a new version: %s.", terminal.Some(diff.SecretsMoved, 20))
	}
	printComparison(p, diff.Diff, diff.OnlyOutcomes)
	p.Line(terminal.Bold, "%s", diffTotals(diff.Diff))
}

// printChanges returns the objects that got a heading.
func printChanges(p *terminal.Printer, changes []dump.Change, rejected []pipeline.Finding) map[object.Ref]bool {
	reasons := map[object.Ref][]string{}
	for _, f := range rejected {
		for _, ref := range f.Objects {
			if !slices.Contains(reasons[ref], f.Message) {
				reasons[ref] = append(reasons[ref], f.Message)
			}
		}
	}
	listed := map[object.Ref]bool{}
	for _, change := range changes {
		if subject := change.Subject(); !listed[subject] {
			listed[subject] = true
			p.Blank()
			p.Line(terminal.Bold, "@@ %s @@", objectOf(change))
			for _, reason := range reasons[subject] {
				p.Line(severityStyles[pipeline.Rejected], "! rejected: %s", reason)
			}
		}
		printChange(p, change)
	}
	return listed
}

func objectOf(change dump.Change) string {
	if len(change.Objects) == 0 {
		return "no known object"
	}
	return change.Subject().String()
}

func diffTotals(diff *dump.Diff) string {
	return strings.TrimSpace(diff.Totals() + " " + diff.TrafficTotals())
}

// Markdown puts all that comes from the input inside a fence that it cannot close.
func (diff Diff) Markdown(p *terminal.Printer) {
	const room = 60_000 // A comment holds 65,536 characters.
	var body bytes.Buffer
	most := 200
	for ; ; most /= 2 {
		body.Reset()
		diff.print(terminal.New(&body), most)
		if body.Len() <= room || most == 0 {
			break
		}
	}
	fence := "```"
	for bytes.Contains(body.Bytes(), []byte(fence)) {
		fence += "`"
	}

	p.Line(terminal.Plain, "### Kong config: %s", diffTotals(diff.Diff))
	if len(diff.Rejected) > 0 {
		p.Blank()
		p.Line(terminal.Plain, "**Kong would reject this config** (%s).", Totals(diff.Rejected))
	}
	if max(len(diff.Changes), len(diff.Traffic)) > most {
		p.Blank()
		p.Line(terminal.Plain, "The first %d changes are shown.", most)
	}
	p.Text(fmt.Sprintf("\n%sdiff\n%s%s\n", fence, body.Bytes(), fence))
}
