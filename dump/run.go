package dump

import (
	"context"

	"github.com/kicdump/kicdump/dump/internal/bundle"
	"github.com/kicdump/kicdump/dump/internal/diff"
	"github.com/kicdump/kicdump/dump/internal/load"
	"github.com/kicdump/kicdump/dump/internal/ship"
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

// Run does the main job. What it finds in the input is no error, and neither is a last good config that cannot be
// reached: that costs only the diff. If the bundle was made but could not be shipped, it comes with the error.
func Run(ctx context.Context, job Job) (*Result, error) {
	hooks := job.Hooks.orSilent()
	shipment, err := ship.Plan(job.Output, job.Redaction.Names)
	if err != nil {
		return nil, err
	}
	defer shipment.Close()
	warnings := holdWarnings(&hooks, job.Output.NameMap.Log != nil)
	defer warnings.release(nil)

	job.Input.Running = true
	input, err := load.One(ctx, job.Input, hooks.forLoad(job.Filters))
	if err != nil {
		return nil, err
	}
	lastGood, err := input.LastGood(ctx)
	if err != nil {
		return nil, err
	}
	if err := shipment.Reserve(load.Files(input), job.Input.Reader.Identities); err != nil {
		return nil, err
	}
	extras := Extras{NoDiff: load.WhyNoDiff(input, lastGood, hooks.Warn), Controller: lastGood.Controller}
	extras.Stages, extras.From = job.Stages, input.Bundle
	if extras.Events, err = load.Events(input); err != nil {
		return nil, err
	}

	hasMore := lastGood.Baseline != nil || input.Bundle != nil || load.HasServed(input) || len(extras.Events) > 0
	analysis, err := analyzeLoaded(ctx, input, Options{
		Pipeline:   pipeline.Pipeline{Filters: job.Filters, After: hooks.Filtered},
		Redaction:  job.Redaction,
		NoDiff:     lastGood.Baseline == nil,
		ForBundle:  true,
		OnlyBundle: !hasMore,
	}, hooks)
	if err != nil {
		return nil, err
	}
	if extras.Diff, err = analysis.Compare(lastGood); err != nil {
		return nil, err
	}
	made, err := analysis.Bundle(ctx, extras)
	if err != nil {
		return nil, err
	}

	result := &Result{Analysis: analysis, Diff: bundle.DiffOf(made), Bundle: made}
	warnings.release(analysis)
	hooks.Bundled(result)
	return result, shipment.Send(ctx, made, hooks.Shipped)
}

// Traffic prepares to follow requests from strangers. Only what the bundle holds decides, so that no run of questions
// can find out a secret.
func (r *Result) Traffic() (*Traffic, error) {
	served, err := bundle.Served(r.Bundle)
	if err != nil {
		return nil, err
	}
	runs := r.Analysis.runs
	return bundle.Traffic(runs.Source, runs.Redacted, diff.BaselineOf(runs, r.Diff), served)
}
