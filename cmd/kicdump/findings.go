package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kicdump/kicdump/pipeline"
)

func subjectOf(f pipeline.Finding) string {
	if len(f.Objects) == 0 {
		return "the whole config"
	}
	return f.Subject().String()
}

// findings prints findings as a compiler would. A hint that the next finding shares is printed once, after that.
func (p *printer) findings(findings []marked, withInfo bool) {
	findings = slices.DeleteFunc(slices.Clone(findings), func(f marked) bool {
		// That settings were assumed bears on all the rest.
		return f.Severity == pipeline.Info && !withInfo && f.Code != "not-discovered"
	})
	for i, f := range findings {
		tone, label := severityStyles[f.Severity], ""
		switch f.Change {
		case isFixed:
			tone, label = green, "fixed: "
		case isUnchanged:
			tone, label = faint, "as before: "
		case isNew:
			label = "new: "
		}
		p.line(tone, "%s%s[%s] %s", label, f.Severity, f.Code, subjectOf(f.Finding))
		p.block(plain, "  ", f.Message)
		if where := strings.TrimSpace(location(f.Finding) + " " + f.Field); where != "" {
			p.line(faint, "    at %s", where)
		}
		if len(f.Objects) > 1 {
			p.line(faint, "  with %s", some(f.Objects[1:], 6))
		}
		if i+1 < len(findings) && findings[i+1].Code == f.Code && findings[i+1].Hint == f.Hint && findings[i+1].Change == f.Change {
			continue
		}
		if f.Hint != "" && f.Change != isFixed {
			p.block(green, "  ", "hint: "+f.Hint)
		}
		p.line(plain, "")
	}
}

func location(f pipeline.Finding) string {
	if f.File == "" {
		return ""
	}
	return fmt.Sprintf("%s:%d", f.File, f.Line)
}

// totals reads "1 rejected, 2 dropped".
func totals(findings []pipeline.Finding) string {
	var parts []string
	for severity := pipeline.Rejected; severity >= pipeline.Info; severity-- {
		n := len(slices.DeleteFunc(slices.Clone(findings), func(f pipeline.Finding) bool { return f.Severity != severity }))
		if n > 0 && severity == pipeline.Warning {
			parts = append(parts, count(n, "warning"))
		} else if n > 0 {
			parts = append(parts, fmt.Sprint(n, " ", severity))
		}
	}
	return cmp.Or(strings.Join(parts, ", "), "No findings")
}

// verdictOn says in one line what sorted findings come to.
func verdictOn(settings pipeline.Settings, partial bool, findings []pipeline.Finding) (style, string) {
	worst := pipeline.Info
	if len(findings) > 0 {
		worst = findings[0].Severity
	}
	switch total := totals(findings); {
	case worst == pipeline.Rejected && settings.FeatureGates[pipeline.GateFallback]:
		return severityStyles[worst], total + ": Kong refuses this config, so the controller falls back to one without the culprits."
	case worst == pipeline.Rejected:
		return severityStyles[worst], total + ": Kong refuses the whole config, and takes no update until that is mended."
	case worst == pipeline.Dropped:
		return severityStyles[worst], total + ": Kong takes the config, but part of what was asked for is not in it."
	case partial:
		return yellow, total + ": nothing is rejected or dropped in what could be read."
	default:
		return green, total + ": nothing is rejected or dropped."
	}
}

func (p *printer) verdict(pass *pipeline.Pass, findings []pipeline.Finding) {
	tone, text := verdictOn(pass.Settings, len(pass.Gaps) > 0, findings)
	p.line(tone, "%s", text)
}
