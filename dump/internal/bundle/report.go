package bundle

import (
	"slices"

	"github.com/kicdump/kicdump/dump/internal/analysis"
	"github.com/kicdump/kicdump/dump/internal/baseline"
	"github.com/kicdump/kicdump/dump/internal/follow"
	"github.com/kicdump/kicdump/dump/internal/history"
	"github.com/kicdump/kicdump/dump/internal/report"
	"github.com/kicdump/kicdump/filters"
	"github.com/kicdump/kicdump/pipeline"
)

// pageOf gathers what the report shows, from a redacted pass as it started and ended.
func pageOf(source, pass *pipeline.Pass, objects *report.Objects, extras *shownExtras) report.Page {
	return report.Page{
		Pass:     pass,
		Objects:  objects,
		Findings: analysis.WithoutSources(pass.Findings()),
		Codes:    pipeline.Codes(),
		Diff:     report.DiffOf(extras.diff, pass.Settings.KongSchemas(pass.Schemas)),
		NoDiff:   extras.noDiff,
		Events:   extras.events,
		History:  history.Recorded(extras.written, extras.warnings, nil),
		Replaced: extras.replaced,
		Version:  Version(),
		Traffic: func(withLastGood bool) (*follow.Traffic, error) {
			if !withLastGood || slices.ContainsFunc(extras.served, baseline.Served.IsRead) {
				return Traffic(source, pass, nil, extras.served)
			}
			return Traffic(source, pass, extras.lastGood, extras.served)
		},
	}
}

// Traffic follows requests by what a bundle holds and nothing else: its pass as that started and ended, and its other
// configs, which may be nil.
func Traffic(
	source, redacted *pipeline.Pass, lastGood *baseline.Baseline, served []baseline.Served,
) (*follow.Traffic, error) {
	a, err := analysis.OfRedacted(redacted)
	if err != nil {
		return nil, err
	}
	others := follow.Others{LastGood: lastGood, Served: served}
	if served == nil {
		others.Fallback = filters.FallbackOf(source, redacted.Findings(), nil)
		others.LacksBackfill = source.Settings.BackfillFallback
	}
	return follow.ForStrangers(a, others)
}
