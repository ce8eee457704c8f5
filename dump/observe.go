package dump

import (
	"cmp"
	"context"
	"slices"

	"github.com/kicdump/kicdump/dump/internal/baseline"
	"github.com/kicdump/kicdump/dump/internal/diff"
	"github.com/kicdump/kicdump/dump/internal/follow"
	"github.com/kicdump/kicdump/dump/internal/load"
	"github.com/kicdump/kicdump/filters"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/object"
)

// Observe holds the running controller and gateways against the analysis of an input that was loaded with
// [Input.Running]. The findings on them and their health go into the redacted pass, and what they serve into
// [Analysis.Traffic], [Analysis.Compare] and [Analysis.Bundle]. If the input is a bundle, that is what it has kept.
//
// Where a gateway differs from the objects for no known reason, it waits for the controller's next sync.
func (a *Analysis) Observe(ctx context.Context, input *Loaded) (err error) {
	if a.served, err = load.Served(input); err != nil || load.Observed(input) == nil {
		return err
	}
	judged, err := load.Observed(input).Judge(ctx, a.runs)
	if err == nil {
		a.served, a.servedDiff = judged.Served, judged.Diff
	}
	return err
}

// analyzeLoaded is [Analyze] and [Analysis.Observe]. It keeps the real model if the gateways need that.
func analyzeLoaded(ctx context.Context, input *Loaded, options Options, hooks Hooks) (*Analysis, error) {
	options.NoDiff = options.NoDiff && !load.HasServed(input)
	analysis, err := Analyze(ctx, input.Pass, options)
	if err != nil {
		return nil, err
	}
	hooks.Analyzed(analysis)
	return analysis, analysis.Observe(ctx, input)
}

// diffWithGateways is against the gateway that is furthest behind. What it cannot show is among its findings.
func (a *Analysis) diffWithGateways() *Diff {
	diff.Unrenamed(a.servedDiff).Findings = slices.DeleteFunc(a.Redacted.Findings(), func(f pipeline.Finding) bool {
		return !f.Has(pipeline.AboutRunning) || f.Severity < pipeline.Warning
	})
	return diff.Renamed(a.runs, a.servedDiff)
}

// others finds the configs to follow requests through. lastGood may be nil.
func (a *Analysis) others(lastGood *LastGood) (others follow.Others, err error) {
	lastGood = cmp.Or(lastGood, &LastGood{})
	others.Served = a.served
	isRead := slices.ContainsFunc(a.served, baseline.Served.IsRead)
	if load.IsNamed(lastGood) || !isRead {
		others.LastGood = cmp.Or(lastGood.Baseline, diff.BaselineOf(a.runs, load.Stored(lastGood)))
	}
	settings := a.Redacted.Settings
	if !settings.FeatureGates[pipeline.GateFallback] || isRead {
		return others, nil
	}
	var lastValid *object.Store
	if earlier, err := lastGood.Objects(); err != nil {
		return others, err
	} else if earlier != nil && earlier.Redacted == a.runs.Real.Redacted {
		lastValid = earlier.Objects
	}
	others.Fallback = filters.FallbackOf(a.runs.Input(), a.runs.Real.Findings(), lastValid)
	others.LacksBackfill = settings.BackfillFallback && lastValid == nil
	return others, nil
}
