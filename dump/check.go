package dump

import (
	"context"
	"slices"

	"github.com/kicdump/kicdump/dump/internal/baseline"
	"github.com/kicdump/kicdump/dump/internal/load"
	"github.com/kicdump/kicdump/dump/verdict"
	"github.com/kicdump/kicdump/filters"
	"github.com/kicdump/kicdump/pipeline"
)

// Rules say how [Check] judges an input.
type Rules struct {
	// FailOn is the least severity that fails the check. With zero, nothing does.
	FailOn pipeline.Severity
	// Ignores hold for any input, and ManifestIgnores only for manifests.
	Ignores, ManifestIgnores []Ignore
	// WithDiff also compares the configs, where there is an earlier one.
	WithDiff bool
	// ShowSecrets words the findings from the real objects, whose field names may be secrets.
	ShowSecrets bool
}

// Check finds what is wrong with a job's input, in each environment of a tree. With a last good config, an overlay
// or a patch, only what is new counts. The job's output plays no part.
func Check(ctx context.Context, job Job, rules Rules) (*Checked, error) {
	job.Hooks, job.Input.Running = job.Hooks.orSilent(), true
	inputs, err := load.Each(ctx, job.Input, job.Hooks.forLoad(job.Filters))
	if err != nil {
		return nil, err
	}
	checked := &Checked{IsManifests: inputs[0].IsManifests()}
	if checked.IsManifests {
		rules.Ignores = slices.Concat(rules.Ignores, rules.ManifestIgnores)
	}
	var all []pipeline.Finding
	for _, input := range inputs {
		e, err := checker{job, rules}.judge(ctx, input)
		if err != nil {
			return nil, err
		}
		checked.Environments, all = append(checked.Environments, e), append(all, e.Pass.Findings()...)
	}
	for _, ignore := range rules.Ignores {
		if !slices.ContainsFunc(all, ignore.covers) {
			job.Hooks.Warn(ignore.Source + " matches no finding")
		}
	}
	checked.sumUp(rules.FailOn)
	return checked, nil
}

type checker struct {
	Job
	Rules
}

// judge checks one environment, and compares it with what it was.
func (c checker) judge(ctx context.Context, input *Loaded) (*Environment, error) {
	before, lastGood, err := c.earlier(ctx, input)
	if err != nil {
		return nil, err
	}
	e := &Environment{isCompared: before != nil}
	if !c.WithDiff {
		lastGood = nil
	}
	if e.Pass, e.Diff, err = c.translate(ctx, input, lastGood); err != nil {
		return nil, err
	}
	e.judge(c.Ignores)
	if before == nil {
		return e, nil
	}
	c.Hooks.Filtered = nil // The metrics are those of the input.
	if before, _, err = c.translate(ctx, &Loaded{Pass: before}, nil); err != nil {
		return nil, err
	}
	earlier, _ := withoutIgnored(before.Findings(), c.Ignores)
	if load.Observed(input) != nil { // No change has caused what was running before it.
		earlier = append(earlier, slices.DeleteFunc(slices.Clone(e.Findings), func(f pipeline.Finding) bool {
			return !f.Has(pipeline.AboutRunning)
		})...)
	}
	e.marked = verdict.Compare(earlier, e.Findings)
	return e, nil
}

// earlier finds the objects and the config to compare with. Either may be nil.
func (c checker) earlier(ctx context.Context, input *Loaded) (*pipeline.Pass, *LastGood, error) {
	isNamed := c.Input.LastGood != "" || len(c.Input.LastGoodSettings) > 0
	switch {
	case c.Input.LastGood == "none", !isNamed && input.Before == nil:
		return input.Before, nil, nil
	case !isNamed:
		unchanged, err := baseline.OfInput(input.Before.Fork())
		return input.Before, &LastGood{Baseline: unchanged}, err
	}
	lastGood, err := input.LastGood(ctx)
	if err != nil {
		return nil, nil, err
	}
	if !lastGood.Found() {
		return nil, nil, lastGood.Missing
	}
	before, err := lastGood.Objects()
	if before == nil && err == nil {
		c.Hooks.Warn("the last good config has no objects, and so no findings to compare with; every finding counts")
	}
	return before, lastGood, err
}

// translate returns the pass to show and, if there is a last good config, the diff.
func (c checker) translate(ctx context.Context, input *Loaded, lastGood *LastGood) (*pipeline.Pass, *Diff, error) {
	steps := pipeline.Pipeline{Filters: c.Filters, After: c.Hooks.Filtered}
	if steps.Filters == nil {
		steps.Filters = filters.All()
	}
	options := Options{Pipeline: steps, Redaction: c.Redaction, NoDiff: lastGood == nil && !c.ShowSecrets}
	if c.ShowSecrets && load.Observed(input) == nil {
		return input.Pass, nil, steps.Run(ctx, input.Pass)
	}
	if c.ShowSecrets { // The analysis takes the real pass to its end, and adds what it finds of the gateways.
		_, err := analyzeLoaded(ctx, input, options, Hooks{}.orSilent())
		return input.Pass, nil, err
	}
	analysis, err := analyzeLoaded(ctx, input, options, c.Hooks)
	if err != nil {
		return nil, nil, err
	}
	if lastGood == nil {
		return analysis.Redacted, nil, nil
	}
	diff, err := analysis.Compare(lastGood)
	return analysis.Redacted, diff, err
}
