package view

import (
	"time"

	"github.com/kicdump/kicdump/cmd/kicdump/internal/terminal"
	"github.com/kicdump/kicdump/dump"
	"github.com/kicdump/kicdump/dump/verdict"
)

// History prints a change to a line, and what a revision does to the request after its last one.
func History(p *terminal.Printer, history *dump.History) {
	for i, change := range history.Changes {
		text := change.Object.String() + " " + change.What
		if change.Manager != "" {
			text += " by " + change.Manager
		}
		if change.Revision != "" {
			text += ", in " + change.Revision
		}
		p.Line(terminal.Plain, "%s  %s", change.Time.Format(time.RFC3339), text)
		if i+1 < len(history.Changes) && history.Changes[i+1].Revision == change.Revision {
			continue
		}
		if change.Before != nil {
			p.Line(terminal.Red, "  - %s%s", withTargets(change.Before.Outcome), ifRejected(change.Before.IsRejected))
		}
		if change.After != nil {
			p.Line(terminal.Green, "  + %s%s", withTargets(change.After.Outcome), ifRejected(change.After.IsRejected))
		}
	}
	for _, note := range history.Notes {
		p.Line(terminal.Yellow, "note: %s", note)
	}
	p.Line(terminal.Bold, "%s.", verdict.Count(len(history.Changes), "change"))
}

func ifRejected(isRejected bool) string {
	if isRejected {
		return "; but Kong rejects that config"
	}
	return ""
}
