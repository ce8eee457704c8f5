package view

import (
	"github.com/kicdump/kicdump/cmd/kicdump/internal/terminal"
	"github.com/kicdump/kicdump/dump"
)

// printTraffic prints the sample requests whose outcome changes, each with only what differs.
func printTraffic(p *terminal.Printer, changes []dump.RequestChange, most int) {
	most = min(most, 20)
	if len(changes) == 0 {
		return
	}
	p.Blank()
	p.Line(terminal.Bold, "@@ requests whose outcome changes @@")
	for _, change := range terminal.First(changes, most) {
		p.Line(terminal.Plain, "  %s", change.Request())
		p.Line(terminal.Red, "-   %s", change.Was())
		p.Line(terminal.Green, "+   %s", change.Is())
	}
	if len(changes) > most {
		p.Line(terminal.Faint, "  and %d more, which --format json lists", len(changes)-most)
	}
}
