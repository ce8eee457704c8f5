package dump

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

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
	if checked.Environments, err = (checker{job, rules}).judgeAll(ctx, inputs); err != nil {
		return nil, err
	}
	if earlier := load.UnderEarlierSettings(inputs[0]); earlier != nil {
		more, err := checker{job, rules}.judgeUnder(ctx, *earlier)
		if err != nil {
			return nil, err
		}
		checked.Environments = append(checked.Environments, more...)
	}
	var all []pipeline.Finding
	for _, e := range checked.Environments {
		all = append(all, e.Pass.Findings()...)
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

// judgeAll also has an environment for each that a change deletes.
func (c checker) judgeAll(ctx context.Context, inputs []*Loaded) (all []*Environment, _ error) {
	for _, input := range slices.Concat(inputs, load.Gone(inputs[0])) {
		e, err := c.judge(ctx, input)
		if err != nil {
			return nil, err
		}
		all = append(all, e)
	}
	return all, nil
}

// judgeUnder keeps a change from loosening its own check.
func (c checker) judgeUnder(ctx context.Context, earlier Input) ([]*Environment, error) {
	c.Input, c.Hooks.Warn, c.Hooks.Filtered = earlier, func(string) {}, nil
	inputs, err := load.Each(ctx, earlier, c.Hooks.forLoad(c.Filters))
	if err != nil {
		return nil, fmt.Errorf("under the earlier settings file: %w", err)
	}
	all, err := c.judgeAll(ctx, inputs)
	for _, e := range all {
		e.Name = strings.TrimSpace(e.Name + " under the earlier settings")
	}
	return all, err
}

// judge checks one environment, and compares it with what it was.
func (c checker) judge(ctx context.Context, input *Loaded) (*Environment, error) {
	before, lastGood, err := c.earlier(ctx, input)
	if err != nil {
		return nil, err
	}
	e := &Environment{isCompared: before != nil}
	if !c.WithDiff && before == nil {
		lastGood = nil
	}
	if e.Pass, e.Diff, err = c.translate(ctx, input, lastGood); err != nil {
		return nil, err
	}
	if e.Diff != nil {
		reportOpened(e.Pass, e.Diff)
		reportMoved(e.Pass, e.Diff)
	}
	if !c.WithDiff {
		e.Diff = nil
	}
	e.judge(c.Ignores)
	if load.GatewayOf(input) != "" { // The pass has its name as it may be shown.
		e.Name = strings.TrimSpace(e.Name + " Gateway " + e.Pass.Settings.GatewayToReconcile)
	}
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
	e.placeIn(load.Touched(cmp.Or(lastGood, &LastGood{})))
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
	if c.ShowSecrets && load.Observed(input) == nil && lastGood == nil {
		return input.Pass, nil, steps.Run(ctx, input.Pass)
	}
	if c.ShowSecrets {
		c.Hooks.Analyzed = func(*Analysis) {} // It would have the output guarded.
	}
	analysis, err := analyzeLoaded(ctx, input, options, c.Hooks)
	if err != nil {
		return nil, nil, err
	}
	shown := analysis.Redacted
	if c.ShowSecrets {
		shown = input.Pass // The analysis has taken it to its end.
	}
	if lastGood == nil {
		return shown, nil, nil
	}
	diff, err := analysis.Compare(lastGood)
	return shown, diff, err
}
