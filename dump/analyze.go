package dump

import (
	"cmp"
	"context"
	"errors"

	"github.com/kicdump/kicdump/dump/internal/analysis"
	"github.com/kicdump/kicdump/dump/internal/baseline"
	"github.com/kicdump/kicdump/dump/internal/bundle"
	"github.com/kicdump/kicdump/dump/internal/diff"
	"github.com/kicdump/kicdump/dump/internal/follow"
	"github.com/kicdump/kicdump/dump/internal/load"
	"github.com/kicdump/kicdump/dump/live"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/redact"
)

// An Analysis is an input that has been translated twice: as it is, and redacted. Only the redacted side may be shown.
// It is not safe for concurrent use.
type Analysis struct {
	// Redacted is the redacted pass, at the end of the pipeline. Its findings have been checked against the real ones.
	Redacted *pipeline.Pass

	runs       *analysis.Analysis
	early      bundle.Early
	served     []baseline.Served
	servedDiff *Diff
}

// Analyze runs a pipeline on an input, which it takes over. With no time in its settings, it is now.
func Analyze(ctx context.Context, input *pipeline.Pass, options Options) (_ *Analysis, err error) {
	a := &Analysis{}
	if a.runs, err = analysis.Run(ctx, input, options, a.early.Writer()); err != nil {
		return nil, err
	}
	a.Redacted = a.runs.Redacted
	return a, nil
}

// Diff compares the config with a baseline. It compares real values, and shows only what redaction keeps.
func (a *Analysis) Diff(baseline *Baseline) (*Diff, error) { return diff.Compare(a.runs, baseline) }

// Compare is [Analysis.Diff] for whatever was found as the last good config. It returns nil if that is nothing.
func (a *Analysis) Compare(lastGood *LastGood) (*Diff, error) {
	switch stored := load.Stored(lastGood); {
	case load.IsServed(lastGood) && a.servedDiff != nil:
		return a.diffWithGateways(), nil
	case lastGood.Baseline != nil:
		return a.Diff(lastGood.Baseline)
	case stored != nil:
		return diff.Adopt(a.runs, stored)
	}
	return nil, nil
}

// compareLog is [Analysis.Compare] that also counts the requests of a log that change. It shows none of their values.
func (a *Analysis) compareLog(lastGood *LastGood, log *Log) (*Diff, error) {
	earlier := cmp.Or(lastGood.Baseline, diff.BaselineOf(a.runs, load.Stored(lastGood)))
	if earlier == nil {
		return nil, errors.New("there is no last good config to send the requests to; name one with --last-good")
	}
	return diff.CompareWith(a.runs, earlier, log)
}

// Traffic prepares to follow requests. Real values decide, unless the analysis was made with NoDiff, and yet the
// answers hold no secret. lastGood may be nil.
func (a *Analysis) Traffic(lastGood *LastGood) (*Traffic, error) {
	others, err := a.others(lastGood)
	if err != nil {
		return nil, err
	}
	return follow.New(a.runs, others)
}

// Bundle makes the bundle of an analysis that has run to the end. It leaves out a file in which the guard finds
// a secret, and says so in a finding. If no bundle can do without that file, it fails.
func (a *Analysis) Bundle(ctx context.Context, extras Extras) (*Bundle, error) {
	return bundle.Make(ctx, a.runs, &a.early, extras, a.served)
}

// Replay compares the analysis of a bundle's objects with that bundle.
func (a *Analysis) Replay(stored *Bundle) (*Replay, error) { return bundle.Reproduce(a.runs, stored) }

// ExplainRefusal ties Kong's reply to POST /config to objects. It quotes no secret from it.
func (a *Analysis) ExplainRefusal(reply []byte) (*Refusal, error) {
	return a.runs.ExplainRefusal(reply)
}

// ExplainController ties what the controller reports to objects.
func (a *Analysis) ExplainController(reported *live.ControllerReport) ControllerAccount {
	return a.runs.ExplainController(reported)
}

// Guard returns a guard for all secrets that the analysis has read, also those of a later [Analysis.Diff].
func (a *Analysis) Guard() *redact.Guard { return a.runs.Redactor.Guard() }

// Shown gives a name, a host or a path as the redacted pass has it. That differs only if it has a secret in it.
func (a *Analysis) Shown(real string) string { return redact.Hidden(a.runs.Redactor, real) }

// Kept lists the free text that redaction keeps.
func (a *Analysis) Kept() []redact.KeptText { return a.runs.Redactor.Kept() }
