package dump

import (
	"cmp"
	"context"
	"time"

	"github.com/kicdump/kicdump/dump/live"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/redact"
)

// A Job is one run of the main job.
type Job struct {
	Input Input
	// Filters translate the input, and any manifests that it is compared with. The default is the built-in table.
	Filters   []*pipeline.Filter
	Redaction redact.Options
	// Stages adds the state and the model to the bundle.
	Stages bool
	Output Output
	Hooks  Hooks
}

// A Result is what a job has made.
type Result struct {
	Analysis *Analysis
	// Diff is that of the bundle. It is nil if there was no last good config.
	Diff   *Diff
	Bundle *Bundle
}

// Hooks tell how a run goes. Any may be nil, no two are called at once, and no message holds a secret.
type Hooks struct {
	// Warn is told of a fault that the run goes on in spite of.
	Warn func(message string)
	// Reading is told the number of objects so far, while a cluster is read.
	Reading func(objects int)
	// Loaded gets the input, which is not redacted, before any filter runs.
	Loaded func(*pipeline.Pass)
	// Filtered is called after each filter, as [Options.Pipeline] says.
	Filtered func(filter *pipeline.Filter, pass *pipeline.Pass, took time.Duration)
	// Analyzed is called once the input's secrets are known, so that what is printed from then on can be guarded.
	Analyzed func(*Analysis)
	// Bundled is called once the bundle has passed the guard, and before it leaves.
	Bundled func(*Result)
	// Shipped is told of each place that the bundle has reached.
	Shipped func(message string)
}

// orSilent returns hooks that can all be called.
func (h Hooks) orSilent() Hooks {
	if h.Warn == nil {
		h.Warn = func(string) {}
	}
	if h.Loaded == nil {
		h.Loaded = func(*pipeline.Pass) {}
	}
	if h.Analyzed == nil {
		h.Analyzed = func(*Analysis) {}
	}
	if h.Bundled == nil {
		h.Bundled = func(*Result) {}
	}
	if h.Shipped == nil {
		h.Shipped = func(string) {}
	}
	return h
}

// Run does the main job. What it finds in the input is no error, and neither is a last good config that cannot be
// reached: that costs only the diff. If the bundle was made but could not be shipped, it comes with the error.
func Run(ctx context.Context, job Job) (*Result, error) {
	hooks := job.Hooks.orSilent()
	if err := cmp.Or(job.Output.check(), job.Output.NameMap.check(job.Output)); err != nil {
		return nil, err
	}
	warnings := holdWarnings(&hooks, job.Output.NameMap.Log != nil)
	defer warnings.release(nil)

	input, err := load(ctx, job.Input, job.Filters, hooks)
	if err != nil {
		return nil, err
	}
	lastGood, err := input.LastGood(ctx)
	if err != nil {
		return nil, err
	}
	if err := job.Output.checkSpares(*input.files); err != nil {
		return nil, err
	}
	noDiff := input.whyNoDiff(lastGood, hooks)
	events, err := input.events(ctx, hooks)
	if err != nil {
		return nil, err
	}

	unlockNames, err := job.Output.NameMap.open(job.Redaction.Names, job.Input.Reader.Identities)
	defer unlockNames()
	if err != nil {
		return nil, err
	}
	analysis, err := Analyze(ctx, input.Pass, Options{
		Pipeline:  pipeline.Pipeline{Filters: job.Filters, After: hooks.Filtered},
		Redaction: job.Redaction,
		NoDiff:    lastGood.Baseline == nil,
		ForBundle: true,
	})
	if err != nil {
		return nil, err
	}
	hooks.Analyzed(analysis)
	diff, err := lastGood.Diff(analysis)
	if err != nil {
		return nil, err
	}

	extras := Extras{Diff: diff, NoDiff: noDiff, Events: events, Controller: lastGood.Controller, Stages: job.Stages}
	bundle, err := analysis.Bundle(ctx, extras)
	if err != nil {
		return nil, err
	}
	result := &Result{Analysis: analysis, Diff: bundle.diff, Bundle: bundle}
	warnings.release(analysis)
	hooks.Bundled(result)

	if err := job.Output.NameMap.ship(ctx, job.Redaction.Names, hooks.Shipped); err != nil {
		return result, err
	}
	unlockNames()
	return result, job.Output.ship(ctx, bundle, hooks.Shipped)
}

// whyNoDiff is empty unless a diff was wanted: here, or when the bundle in the input was made.
func (l *Loaded) whyNoDiff(lastGood *LastGood, hooks Hooks) string {
	switch {
	case lastGood.Missing == nil:
		return ""
	case l.expectsLastGood():
		hooks.Warn("the bundle has no diff, since " + lastGood.Missing.Error())
		return lastGood.Missing.Error()
	case l.Bundle != nil:
		return l.Bundle.Manifest.NoDiff
	}
	return ""
}

// events returns the controller's Warning Events. On a cluster, a list that fails leaves a gap.
func (l *Loaded) events(ctx context.Context, hooks Hooks) ([]live.Event, error) {
	if l.Bundle != nil {
		extras, err := l.Bundle.Extras()
		return extras.Events, err
	}
	if l.cluster == nil {
		return nil, nil
	}
	events, err := live.Events(ctx, l.cluster, l.Pass.Settings)
	if err != nil {
		l.Pass.Gaps = append(l.Pass.Gaps, pipeline.Gap{Kind: "Event", Reason: "the list failed"})
		hooks.Warn("the controller's Events could not be read; that takes the verb list on events")
	}
	return events, nil
}
