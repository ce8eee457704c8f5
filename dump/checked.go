package dump

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/kicdump/kicdump/dump/verdict"
	"github.com/kicdump/kicdump/pipeline"
)

// Checked is what [Check] has found.
type Checked struct {
	// Environments has one, unless the input is a tree of several overlays or clusters.
	Environments []*Environment
	// Findings has each finding once: the new ones, then those as before, then the fixed.
	Findings []verdict.Marked
	// Counted are those that could fail the check, and Failing those that do.
	Counted, Failing []verdict.Marked
	Ignored          []Ignored
	// Verdict is that of the worst environment.
	Verdict verdict.Verdict
	// IsCompared is set if there were earlier findings to compare with.
	IsCompared, IsManifests bool
}

// An Environment is objects that were judged together.
type Environment struct {
	Name string
	Pass *pipeline.Pass
	// Findings are those that are not ignored.
	Findings []pipeline.Finding
	Verdict  verdict.Verdict
	// Diff is set if one was wanted, and there is an earlier config.
	Diff *Diff

	marked     []verdict.Marked
	ignored    []Ignored
	isCompared bool
}

// judge does not let an ignored fault make Kong accept the config.
func (e *Environment) judge(ignores []Ignore) {
	if e.Pass.Repository != nil {
		e.Name = e.Pass.Repository.Environment
	}
	e.Findings, e.ignored = withoutIgnored(e.Pass.Findings(), ignores)
	e.marked, e.Verdict = verdict.Mark(e.Findings, ""), verdict.Of(e.Pass, e.Findings)
	var ignored []pipeline.Finding
	for _, f := range e.ignored {
		ignored = append(ignored, f.Finding)
	}
	if len(ignored) > 0 && ignored[0].Severity >= pipeline.Dropped { // The worst comes first.
		e.Verdict.Outcome = verdict.Of(e.Pass, e.Pass.Findings()).Outcome
		e.Verdict.Totals += ", besides what is ignored"
		e.Verdict.Meaning = verdict.Totals(ignored) + "."
	}
}

// placeIn has each new finding annotate a file that the change has touched, if one of its objects is in one.
func (e *Environment) placeIn(touched []string) {
	for i, f := range e.marked {
		if f.Change != verdict.New || slices.Contains(touched, f.File) {
			continue
		}
		for _, ref := range slices.Backward(f.Objects) {
			if file, line := e.Pass.Sources[ref].Locate(""); slices.Contains(touched, file) {
				e.marked[i].TouchedFile, e.marked[i].TouchedLine = file, line
			}
		}
	}
}

func (c *Checked) sumUp(failOn pipeline.Severity) {
	for _, e := range c.Environments {
		if len(c.Environments) > 1 {
			e.Name = cmp.Or(e.Name, "the manifests")
		}
	}
	c.IsCompared, c.Findings = c.Environments[0].isCompared, merged(c.Environments)
	for _, f := range c.Findings {
		if c.IsCompared && f.Change != verdict.New {
			continue
		}
		c.Counted = append(c.Counted, f)
		if failOn > 0 && f.Severity >= failOn {
			c.Failing = append(c.Failing, f)
		}
	}

	outcomes := []verdict.Outcome{verdict.Clean, verdict.Warned, verdict.Unknown, verdict.Dropped, verdict.Rejected}
	seen := map[string]bool{}
	for _, e := range c.Environments {
		if slices.Index(outcomes, e.Verdict.Outcome) > slices.Index(outcomes, c.Verdict.Outcome) {
			c.Verdict = e.Verdict
		}
		for _, f := range e.ignored {
			if key := fmt.Sprint(f.Code, f.Subject(), f.Field, f.Message); !seen[key] {
				seen[key], c.Ignored = true, append(c.Ignored, f)
			}
		}
	}
}

// merged lists each finding once, with the environments that have it.
func merged(environments []*Environment) (all []verdict.Marked) {
	if len(environments) == 1 {
		return environments[0].marked
	}
	indexes := map[string]int{}
	for _, e := range environments {
		for _, f := range e.marked {
			key := fmt.Sprint(f.Change, f.Severity, f.Code, f.Subject(), f.Field, f.Message, f.File, f.Line)
			if _, isListed := indexes[key]; !isListed {
				indexes[key], all = len(all), append(all, f)
			}
			all[indexes[key]].Environments = append(all[indexes[key]].Environments, e.Name)
		}
	}
	for i := range all {
		if len(all[i].Environments) == len(environments) {
			all[i].Environments = nil
		}
	}
	order := []string{verdict.New, verdict.Unchanged, verdict.Fixed}
	slices.SortStableFunc(all, func(a, b verdict.Marked) int {
		return cmp.Or(slices.Index(order, a.Change)-slices.Index(order, b.Change), a.Compare(b.Finding))
	})
	return all
}
