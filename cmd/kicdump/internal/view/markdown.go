package view

import (
	"bytes"
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/kicdump/kicdump/cmd/kicdump/internal/terminal"
	"github.com/kicdump/kicdump/dump"
	"github.com/kicdump/kicdump/dump/verdict"
	"github.com/kicdump/kicdump/pipeline"
)

// commentSize is the most characters that GitHub takes in a comment, less some for a workflow to add.
const commentSize = 65_536 - 256

// markdown prints one comment for a pull request. All that comes from the input is inside fences that it cannot close.
func (c Check) markdown(p *terminal.Printer) {
	var comment string
	for most := 256; ; most /= 2 {
		comment = c.comment(most)
		if len(comment) <= commentSize || most == 0 {
			break
		}
	}
	p.Text(comment)
}

// comment lists at most so many things of each sort.
func (c Check) comment(most int) string {
	var out strings.Builder
	// The first line lets a workflow find its comment again.
	fmt.Fprintf(&out, "<!-- kicdump -->\n### %s\n", c.headline()+c.warnings())
	out.WriteString(fenced("text", func(p *terminal.Printer) {
		shown := c
		shown.Environments = terminal.First(c.Environments, max(1, most))
		shown.printVerdicts(p)
		printRest(p, len(c.Environments)-len(shown.Environments), "environment")
		if c.Config != "" {
			p.Line(terminal.Plain, "Settings are from %s.", terminal.Shorten(c.Config))
		}
	}))

	title := "Findings"
	if c.IsCompared {
		title = "New findings"
	}
	if listed := listable(c.Counted, c.WithInfo); len(listed) > 0 {
		leads := func(f verdict.Marked) bool { return f.Has(pipeline.Leads) }
		listed = append(where(listed, leads), slices.DeleteFunc(slices.Clone(listed), leads)...)
		fmt.Fprintf(&out, "\n#### %s\n%s", title, findingsBlock(listed, most))
	}
	out.WriteString(c.changes(most))
	for _, part := range []struct{ change, words string }{{verdict.Fixed, "fixed"}, {verdict.Unchanged, "as before"}} {
		if listed := listable(c.with(part.change), c.WithInfo); len(listed) > 0 {
			summary := verdict.Count(len(listed), "finding") + " " + part.words
			out.WriteString(folded(summary, findingsBlock(listed, most/4)))
		}
	}
	if ignored := c.Ignored; len(ignored) > 0 {
		out.WriteString(folded(verdict.Count(len(ignored), "finding")+" ignored", ignoredBlock(ignored, most/4)))
	}
	return out.String()
}

func (c Check) headline() string {
	subject, noun := "these manifests", "finding"
	if c.IsCompared {
		subject, noun = "this change", "new finding"
	}
	hasRoutes := slices.ContainsFunc(c.Environments, func(e *dump.Environment) bool { return e.Verdict.Routes > 0 })
	switch {
	case len(c.Failing) > 0:
		return fmt.Sprintf("Kong: the check fails, with %s", verdict.Count(len(c.Failing), noun))
	case len(listable(c.Counted, false)) > 0:
		return fmt.Sprintf("Kong: the check passes, with %s to read",
			verdict.Count(len(listable(c.Counted, false)), noun))
	case !hasRoutes:
		return "Kong: there was no route to check"
	}
	return "Kong: the check finds no fault in " + subject
}

// warnings ends the headline with what a reviewer must not miss, even if it is ignored.
func (c Check) warnings() (text string) {
	var unchecked []string
	findings := verdict.With(verdict.New, c.Findings)
	for _, f := range c.Ignored {
		findings = append(findings, f.Finding)
	}
	for _, f := range findings {
		if f.Has(pipeline.Leads) && text == "" {
			text = "; it takes authentication off a route"
		}
		if f.Is(dump.NotChecked) && !slices.Contains(unchecked, f.File) {
			unchecked = append(unchecked, f.File)
		}
	}
	for i, name := range unchecked {
		unchecked[i] = "`" + notInName.ReplaceAllString(terminal.Shorten(name), "?") + "`"
	}
	if unchecked != nil {
		text += "; not checked: " + terminal.Some(unchecked, 3)
	}
	return text
}

// notInName finds what could end a code span, or start a line.
var notInName = regexp.MustCompile(`[^\pL\d ./_+-]`)

// changes shows what becomes of the config and the traffic, in the environments where anything does.
func (c Check) changes(most int) string {
	changed := where(c.Environments, func(e *dump.Environment) bool {
		return e.Diff != nil && len(e.Diff.Changes)+len(e.Diff.Traffic) > 0
	})
	isBlind := func(e *dump.Environment) bool { return e.Diff != nil && e.Diff.HasBlindSpots() }
	switch {
	case c.Environments[0].Diff == nil:
		return ""
	case len(changed) == 0 && slices.ContainsFunc(c.Environments, isBlind):
		return "\nWhat this does to Kong is not known: no change shows in what was checked.\n"
	case len(changed) == 0:
		return "\nKong's config does not change.\n"
	}
	return "\n#### Changes and traffic\n" + fenced("diff", func(p *terminal.Printer) {
		for _, e := range terminal.First(changed, most) {
			if len(c.Environments) > 1 {
				p.Line(terminal.Plain, "=== %s", e.Name)
			}
			each := max(1, most/len(changed))
			Diff{Diff: e.Diff, Rejected: AtLeast(pipeline.Rejected, e.Findings)}.print(p, each)
			printRest(p, len(e.Diff.Changes)-each, "change")
		}
		printRest(p, len(changed)-most, "changed environment")
	})
}

func findingsBlock(findings []verdict.Marked, most int) string {
	return fenced("text", func(p *terminal.Printer) {
		printFindings(p, terminal.First(findings, most), true)
		printRest(p, len(findings)-most, "finding")
	})
}

func ignoredBlock(ignored []dump.Ignored, most int) string {
	return fenced("text", func(p *terminal.Printer) {
		for _, f := range terminal.First(ignored, most) {
			p.Line(terminal.Plain, "%s[%s] %s", f.Severity, f.Code, subjectOf(f.Finding))
			p.Line(terminal.Plain, "  reason: %s", cmp.Or(f.Reason, "--ignore"))
		}
		printRest(p, len(ignored)-most, "finding")
	})
}

func printRest(p *terminal.Printer, rest int, noun string) {
	if rest > 0 {
		p.Line(terminal.Plain, "... and %s, for which there is no room here.", verdict.Count(rest, "more "+noun))
	}
}

// fenced cuts each line short too, so that no one name can fill a comment.
func fenced(language string, render func(*terminal.Printer)) string {
	const longest = 500
	var printed bytes.Buffer
	render(terminal.New(&printed))
	var body strings.Builder
	for line := range strings.SplitSeq(strings.TrimRight(printed.String(), "\n"), "\n") {
		if len(line) > longest {
			line = strings.ToValidUTF8(line[:longest], "") + "…"
		}
		body.WriteString(line + "\n")
	}
	fence := "```"
	for strings.Contains(body.String(), fence) {
		fence += "`"
	}
	return "\n" + fence + language + "\n" + body.String() + fence + "\n"
}

func folded(summary, block string) string {
	return "\n<details><summary>" + summary + "</summary>\n" + block + "\n</details>\n"
}
