package view

import (
	"fmt"
	"strings"

	"github.com/kicdump/kicdump/cmd/kicdump/internal/terminal"
	"github.com/kicdump/kicdump/dump/verdict"
	"github.com/kicdump/kicdump/pipeline"
)

// AtLeast returns the findings of a severity or worse.
func AtLeast(severity pipeline.Severity, findings []pipeline.Finding) []pipeline.Finding {
	return where(findings, func(f pipeline.Finding) bool { return f.Severity >= severity })
}

func subjectOf(f pipeline.Finding) string {
	switch {
	case len(f.Objects) > 0:
		return f.Subject().String()
	case f.Has(pipeline.AboutFiles):
		return "the input"
	}
	return "the whole config"
}

// listable leaves out the findings of severity info, unless they are wanted.
func listable(findings []verdict.Marked, withInfo bool) []verdict.Marked {
	return where(findings, func(f verdict.Marked) bool {
		return f.Severity > pipeline.Info || withInfo || f.Has(pipeline.AlwaysListed)
	})
}

// A cause is a finding with those that follow from it.
type cause struct {
	verdict.Marked
	effects []pipeline.Finding
}

// fold keeps the order of changes, and puts an effect only under a cause that is as new as itself, in the same places.
func fold(findings []verdict.Marked) (causes []cause) {
	key := func(f verdict.Marked) string { return fmt.Sprint(f.Change, f.Environments) }
	alike := map[string][]pipeline.Finding{}
	for _, f := range findings {
		alike[key(f)] = append(alike[key(f)], f.Finding)
	}
	waiting := map[string][]verdict.Cause{}
	for k, group := range alike {
		waiting[k] = verdict.Fold(group)
	}
	for _, f := range findings {
		if next := waiting[key(f)]; len(next) > 0 && next[0].Compare(f.Finding) == 0 {
			causes, waiting[key(f)] = append(causes, cause{f, next[0].Effects}), next[1:]
		}
	}
	return causes
}

// printFindings prints findings as a compiler would. A hint that the next finding shares is printed once, after that.
func printFindings(p *terminal.Printer, findings []verdict.Marked, withInfo bool) {
	causes := fold(listable(findings, withInfo))
	for i, c := range causes {
		printFinding(p, c.Marked)
		printEffects(p, c.effects)
		if i+1 < len(causes) && sharesHint(c.Marked, causes[i+1].Marked) {
			continue
		}
		if c.Hint != "" && c.Change != verdict.Fixed {
			p.Block(terminal.Green, "  ", "hint: "+c.Hint)
		}
		p.Blank()
	}
}

func printEffects(p *terminal.Printer, effects []pipeline.Finding) {
	const most = 10
	for _, f := range terminal.First(effects, most) {
		heading := fmt.Sprintf("%s[%s] %s", f.Severity, f.Code, subjectOf(f))
		if f.File != "" {
			heading += " (" + location(f) + ")"
		}
		p.Line(severityStyles[f.Severity], "  and so %s", heading)
		p.Block(terminal.Plain, "    ", f.Message)
	}
	if len(effects) > most {
		p.Line(terminal.Faint, "  and so %d more, which --format json lists", len(effects)-most)
	}
}

func sharesHint(a, b verdict.Marked) bool {
	return a.Code == b.Code && a.Hint == b.Hint && a.Change == b.Change
}

func printFinding(p *terminal.Printer, f verdict.Marked) {
	style, label := severityStyles[f.Severity], ""
	switch f.Change {
	case verdict.Fixed:
		style, label = terminal.Green, "fixed: "
	case verdict.Unchanged:
		style, label = terminal.Faint, "as before: "
	case verdict.New:
		label = "new: "
	}
	p.Line(style, "%s%s[%s] %s", label, f.Severity, f.Code, subjectOf(f.Finding))
	p.Block(terminal.Plain, "  ", f.Message)
	if place := strings.TrimSpace(location(f.Finding) + " " + f.Field); place != "" {
		p.Line(terminal.Faint, "    at %s", place)
	}
	if len(f.Objects) > 1 {
		p.Line(terminal.Faint, "  with %s", terminal.Some(f.Objects[1:], 6))
	}
	if f.Environments != nil {
		p.Line(terminal.Faint, "    in %s", terminal.Some(f.Environments, 6))
	}
}

func location(f pipeline.Finding) string {
	if f.File == "" {
		return ""
	}
	return fmt.Sprintf("%s:%d", f.File, f.Line)
}

// Code prints what a code means, and reports whether there is one of that name.
func Code(p *terminal.Printer, name string) bool {
	for _, code := range pipeline.Codes() {
		if code.Name == name {
			p.Line(severityStyles[code.Severity], "%s[%s]", code.Severity, code.Name)
			p.Line(terminal.Plain, "  %s", code.Doc)
			p.Line(terminal.Green, "  hint: %s", code.Hint)
			return true
		}
	}
	return false
}

// Totals reads "1 rejected, 2 dropped".
func Totals(findings []pipeline.Finding) string { return verdict.Totals(findings) }

// printVerdict says what findings come to, and what that rests on.
func printVerdict(p *terminal.Printer, v verdict.Verdict) {
	style := map[verdict.Outcome]terminal.Style{
		verdict.Rejected: severityStyles[pipeline.Rejected],
		verdict.Dropped:  severityStyles[pipeline.Dropped],
		verdict.Unknown:  terminal.Yellow,
		verdict.Warned:   terminal.Yellow,
		verdict.Clean:    terminal.Green,
	}[v.Outcome]
	p.Line(style, "%s: %s", v.Totals, v.Meaning)
	p.Line(terminal.Plain, "%s", v.Basis)
}
