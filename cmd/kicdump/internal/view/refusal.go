package view

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"github.com/kicdump/kicdump/cmd/kicdump/internal/terminal"
	"github.com/kicdump/kicdump/dump"
	"github.com/kicdump/kicdump/dump/verdict"
	"github.com/kicdump/kicdump/pipeline/object"
)

// Refusal prints what Kong said, then what kicdump finds itself.
func Refusal(p *terminal.Printer, refusal *dump.Refusal) {
	for i, fault := range refusal.Faults {
		isSame := func(earlier dump.Fault) bool { return reflect.DeepEqual(earlier, fault) }
		if !slices.ContainsFunc(refusal.Faults[:i], isSame) { // Kong repeats a plugin's fault for each use of it.
			printFault(p, fault, len(refusal.Predicted) > 0)
		}
	}
	if len(refusal.Faults) == 0 {
		p.Line(terminal.Bold, "Kong's reply names no entity.")
	}
	p.Blank()
	if len(refusal.Predicted) == 0 {
		p.Line(terminal.Yellow, "kicdump finds nothing that Kong rejects in these objects. "+
			"They may have changed since, or Kong may differ from the settings here.")
	}
	printFindings(p, verdict.Mark(refusal.Predicted, ""), false)
}

func printFault(p *terminal.Printer, fault dump.Fault, isPredicted bool) {
	entity := "a " + fault.Entity
	if strings.IndexAny(fault.Entity, "aeiou") == 0 {
		entity = "an " + fault.Entity
	}
	objects := terminal.Some(fault.Objects, 3)
	switch {
	case len(fault.Objects) == 0:
		p.Line(terminal.Bold, "Kong's errors that name no entity:")
	case fault.Confirmed || !isPredicted:
		p.Line(terminal.Bold, "Kong rejects %s of %s:", entity, objects)
	default:
		p.Line(terminal.Bold, "Kong rejects %s of %s, in which kicdump finds no fault:", entity, objects)
	}
	for _, message := range fault.Messages {
		p.Block(terminal.Plain, "  ", message)
	}
}

// Controller prints what the controller's debug server says of its last failure.
func Controller(p *terminal.Printer, account dump.ControllerAccount) {
	if account.Refusal != nil {
		p.Blank()
		p.Line(terminal.Faint, "The controller stores the last rejection, which may be out of date.")
		Refusal(p, account.Refusal)
	}
	if fallback := account.Fallback; fallback != nil {
		p.Line(terminal.Yellow,
			"The controller has fallen back. Broken: %s. Left out: %s. Kept at an earlier version: %s.",
			someOrNone(fallback.Broken), someOrNone(fallback.Excluded), someOrNone(fallback.Backfilled))
	}
}

func someOrNone(refs []object.Ref) string { return cmp.Or(terminal.Some(refs, 10), "none") }
