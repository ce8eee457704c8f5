package view

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/kicdump/kicdump/cmd/kicdump/internal/flags"
	"github.com/kicdump/kicdump/cmd/kicdump/internal/terminal"
	"github.com/kicdump/kicdump/dump"
	"github.com/kicdump/kicdump/dump/verdict"
	"github.com/kicdump/kicdump/pipeline"
)

// A Check is what the command of that name has found.
type Check struct {
	// Environments has one, unless the input is a tree of several overlays or clusters.
	Environments []*Environment
	// FailOn is zero if nothing fails the check.
	FailOn pipeline.Severity
	// WithInfo lists the findings of that severity, which are otherwise only counted.
	WithInfo bool
	// IsOverlay says what a change is, if there is one.
	IsOverlay bool
	// Config is the path of the settings file, if one was used.
	Config string
}

// An Environment is objects that were judged together.
type Environment struct {
	Pass     *pipeline.Pass
	Findings []pipeline.Finding
	Ignored  []flags.Ignored
	// Change is set if there are earlier findings, and Diff if the format shows one.
	Change *verdict.Change
	Diff   *dump.Diff
}

func (e *Environment) name() string {
	if e.Pass.Repository == nil {
		return ""
	}
	return e.Pass.Repository.Environment
}

// verdict does not let an ignored fault make Kong take the config.
func (e *Environment) verdict() verdict.Verdict {
	v := verdict.Of(e.Pass, e.Findings)
	var ignored []pipeline.Finding
	for _, f := range e.Ignored {
		ignored = append(ignored, f.Finding)
	}
	if len(AtLeast(pipeline.Dropped, ignored)) > 0 {
		v.Outcome = verdict.Of(e.Pass, e.Pass.Findings()).Outcome
		v.Totals, v.Meaning = v.Totals+", besides what is ignored", verdict.Totals(ignored)+"."
	}
	return v
}

func (e *Environment) marked() []marked {
	if e.Change == nil {
		return mark(e.Findings, "")
	}
	return slices.Concat(
		mark(e.Change.New, isNew),
		mark(e.Change.Unchanged, isUnchanged),
		mark(e.Change.Fixed, isFixed),
	)
}

func (c Check) isCompared() bool { return c.Environments[0].Change != nil }

// findings lists each finding once, with the environments that have it: the new ones, those as before, the fixed.
func (c Check) findings() []marked {
	if len(c.Environments) == 1 {
		return c.Environments[0].marked()
	}
	var all []marked
	indexes := map[string]int{}
	for _, e := range c.Environments {
		for _, f := range e.marked() {
			key := fmt.Sprint(f.Change, f.Severity, f.Code, f.Subject(), f.Field, f.Message, f.File, f.Line)
			if _, isListed := indexes[key]; !isListed {
				indexes[key], all = len(all), append(all, f)
			}
			all[indexes[key]].Environments = append(all[indexes[key]].Environments, e.name())
		}
	}
	for i := range all {
		if len(all[i].Environments) == len(c.Environments) {
			all[i].Environments = nil
		}
	}
	rank := func(f marked) int { return slices.Index([]string{isNew, isUnchanged, isFixed}, f.Change) }
	slices.SortStableFunc(all, func(a, b marked) int { return cmp.Or(rank(a)-rank(b), a.Compare(b.Finding)) })
	return all
}

func (c Check) current() []marked {
	return where(c.findings(), func(f marked) bool { return f.Change != isFixed })
}

func (c Check) with(change string) []marked {
	return where(c.findings(), func(f marked) bool { return f.Change == change })
}

// counted lists the findings that can fail the check.
func (c Check) counted() []marked {
	if c.isCompared() {
		return c.with(isNew)
	}
	return c.findings()
}

func (c Check) failing() []marked {
	return where(c.counted(), func(f marked) bool { return c.FailOn > 0 && f.Severity >= c.FailOn })
}

// Fails reports whether the exit code is 1.
func (c Check) Fails() bool { return len(c.failing()) > 0 }

// Print prints the check in a format.
func (c Check) Print(p *terminal.Printer, format string) {
	render := map[string]func(Check, *terminal.Printer){
		"text": Check.text, "json": Check.json, "sarif": Check.sarif,
		"markdown": Check.markdown, "github": Check.github,
	}[format]
	render(c, p)
}

type namedVerdict struct {
	Name string `json:"name"`
	verdict.Verdict
}

func (c Check) json(p *terminal.Printer) {
	result := struct {
		Findings []marked        `json:"findings"`
		Fixed    []marked        `json:"fixed,omitempty"`
		Ignored  []flags.Ignored `json:"ignored,omitempty"`
		// Verdict is that of the worst environment.
		Verdict      verdict.Verdict `json:"verdict"`
		Environments []namedVerdict  `json:"environments,omitempty"`
		Config       string          `json:"config,omitempty"`
	}{Findings: append([]marked{}, c.current()...), Fixed: c.with(isFixed), Ignored: c.ignored(), Config: c.Config}
	outcomes := []verdict.Outcome{verdict.Clean, verdict.Warned, verdict.Unknown, verdict.Dropped, verdict.Rejected}
	rank := func(v verdict.Verdict) int { return slices.Index(outcomes, v.Outcome) }
	for _, e := range c.Environments {
		v := e.verdict()
		if rank(v) > rank(result.Verdict) {
			result.Verdict = v
		}
		if len(c.Environments) > 1 {
			result.Environments = append(result.Environments, namedVerdict{e.name(), v})
		}
	}
	p.JSON(result)
}

func (c Check) ignored() (all []flags.Ignored) {
	seen := map[string]bool{}
	for _, e := range c.Environments {
		for _, f := range e.Ignored {
			if key := fmt.Sprint(f.Code, f.Subject(), f.Field, f.Message); !seen[key] {
				seen[key], all = true, append(all, f)
			}
		}
	}
	return all
}

func (c Check) text(p *terminal.Printer) {
	printFindings(p, c.findings(), c.WithInfo)
	if c.isCompared() {
		p.Line(terminal.Bold, "%s", c.changeTotals())
	}
	c.printVerdicts(p)
}

func (c Check) changeTotals() string {
	what := "change"
	if c.IsOverlay {
		what = "overlay"
	}
	return fmt.Sprintf("The %s brings in %d and fixes %d.", what, len(c.with(isNew)), len(c.with(isFixed)))
}

func (c Check) printVerdicts(p *terminal.Printer) {
	for _, e := range c.Environments {
		if len(c.Environments) > 1 {
			p.Line(terminal.Bold, "[%s]", e.name())
		}
		printVerdict(p, e.verdict())
	}
}
