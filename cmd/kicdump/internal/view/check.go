package view

import (
	"fmt"

	"github.com/kicdump/kicdump/cmd/kicdump/internal/terminal"
	"github.com/kicdump/kicdump/dump"
	"github.com/kicdump/kicdump/dump/verdict"
	"github.com/kicdump/kicdump/pipeline"
)

// A Check is what the command of that name has found, and how to show it.
type Check struct {
	dump.Checked
	// WithInfo lists the findings of that severity, which are otherwise only counted.
	WithInfo bool
	// IsOverlay says what a change is, if there is one.
	IsOverlay bool
	// Config is the path of the settings file, if one was used.
	Config string
}

func (c Check) current() []verdict.Marked {
	return where(c.Findings, func(f verdict.Marked) bool { return f.Change != verdict.Fixed })
}

func (c Check) with(change string) []verdict.Marked {
	return where(c.Findings, func(f verdict.Marked) bool { return f.Change == change })
}

// Print prints the check in a format.
func (c Check) Print(p *terminal.Printer, format string) {
	render := map[string]func(Check, *terminal.Printer){
		"text": Check.text, "json": Check.json, "sarif": Check.sarif,
		"markdown": Check.markdown, "github": Check.github, "gitlab": Check.gitlab, "junit": Check.junit,
	}[format]
	render(c, p)
}

type namedVerdict struct {
	Name string `json:"name"`
	verdict.Verdict
}

func (c Check) json(p *terminal.Printer) {
	result := struct {
		Findings []verdict.Marked `json:"findings"`
		Fixed    []verdict.Marked `json:"fixed,omitempty"`
		Ignored  []dump.Ignored   `json:"ignored,omitempty"`
		// Verdict is that of the worst environment.
		Verdict      verdict.Verdict  `json:"verdict"`
		Environments []namedVerdict   `json:"environments,omitempty"`
		Config       string           `json:"config,omitempty"`
		Health       *pipeline.Health `json:"health,omitempty"`
	}{
		append([]verdict.Marked{}, c.current()...), c.with(verdict.Fixed), c.Ignored, c.Verdict, nil, c.Config,
		c.Environments[0].Pass.Health,
	}
	for _, e := range c.Environments {
		if len(c.Environments) > 1 {
			result.Environments = append(result.Environments, namedVerdict{e.Name, e.Verdict})
		}
	}
	p.JSON(result)
}

func (c Check) text(p *terminal.Printer) {
	printHealth(p, c.Environments[0].Pass.Health)
	printFindings(p, c.Findings, c.WithInfo)
	if c.IsCompared {
		p.Line(terminal.Bold, "%s", c.changeTotals())
	}
	c.printVerdicts(p)
}

func (c Check) changeTotals() string {
	what := "change"
	if c.IsOverlay {
		what = "overlay"
	}
	return fmt.Sprintf("The %s adds %d and fixes %d.", what, len(c.with(verdict.New)), len(c.with(verdict.Fixed)))
}

func (c Check) printVerdicts(p *terminal.Printer) {
	for _, e := range c.Environments {
		if len(c.Environments) > 1 {
			p.Line(terminal.Bold, "[%s]", e.Name)
		}
		printVerdict(p, e.Verdict)
	}
}
