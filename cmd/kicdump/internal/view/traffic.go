package view

import (
	"github.com/kicdump/kicdump/cmd/kicdump/internal/terminal"
	"github.com/kicdump/kicdump/dump"
	"github.com/kicdump/kicdump/dump/verdict"
)

// printTraffic prints the sample requests whose outcome changes, each with only what differs, and each hint once.
func printTraffic(p *terminal.Printer, changes []dump.RequestChange, most int) {
	if len(changes) == 0 {
		return
	}
	p.Blank()
	p.Line(terminal.Bold, "@@ requests whose outcome changes @@")
	hinted := map[string]bool{}
	for _, change := range terminal.First(changes, most) {
		if change.Logged > 0 {
			p.Line(terminal.Plain, "  %s, like %s", verdict.Count(change.Logged, "logged request"), change.Request())
		} else {
			p.Line(terminal.Plain, "  %s", change.Request())
		}
		p.Line(terminal.Red, "-   %s", change.Was())
		p.Line(terminal.Green, "+   %s", change.Is())
		for _, hint := range change.Hints {
			if !hinted[hint] {
				hinted[hint] = true
				p.Line(terminal.Faint, "    hint: %s", hint)
			}
		}
	}
	if len(changes) > most {
		p.Line(terminal.Faint, "  and %d more, which --format json lists", len(changes)-most)
	}
}

// printComparison says which requests were compared. Where none had to be, it says so only if asked.
func printComparison(p *terminal.Printer, diff *dump.Diff, isAsked bool) {
	if diff.Comparison == nil {
		return
	}
	for _, what := range diff.Comparison.NotCompared {
		p.Line(terminal.Yellow, "not compared: %s", what)
	}
	if isAsked || diff.Comparison.Requests > 0 {
		p.Line(terminal.Plain, "%s", diff.Comparison)
	}
	if diff.Logged != nil {
		p.Line(terminal.Bold, "%s", diff.Logged)
	}
}
