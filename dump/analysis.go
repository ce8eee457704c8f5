// Package dump is the main job: translate, redact, diff against the last good config, bundle, encrypt and ship.
package dump

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/kicdump/kicdump/dump/live"
	"github.com/kicdump/kicdump/filters"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/object"
	"github.com/kicdump/kicdump/redact"
)

// Options say how to analyse an input.
type Options struct {
	// Pipeline is what to run; with no filters, it is all of them. Its After hook sees the redacted pass alone,
	// but for the objects stage, which comes before redaction.
	Pipeline  pipeline.Pipeline
	Redaction redact.Options
	// NoDiff says that there will be no [Analysis.Diff], so that the real model need not be kept.
	NoDiff bool
	// ForBundle says that there will be an [Analysis.Bundle], so that an idle core can start on it.
	ForBundle bool
}

// An Analysis is an input that has been translated twice: as it is, and redacted. Only the redacted side may be shown.
type Analysis struct {
	// Redacted is the redacted pass, at the end of the pipeline. Its findings have been checked against the real ones.
	Redacted *pipeline.Pass

	real *pipeline.Pass
	// source is the redacted pass as it started.
	source   *pipeline.Pass
	filters  []*pipeline.Filter
	redactor *redact.Redactor
	// objects gives the bundle's objects.json.
	objects func() (file, error)
}

var redactionDiffers = &pipeline.Code{
	Name: "redaction-differs", Severity: pipeline.Warning,
	Doc:  "The redacted objects do not translate quite as the real ones do, so a bundle does not reproduce everything.",
	Hint: "The findings shown are those of the real objects. If --redact caused this, narrow it; otherwise please report it.",
}

// Codes returns the codes of all findings, by name. Do not edit them.
func Codes() []*pipeline.Code {
	return slices.SortedFunc(slices.Values(slices.Concat(filters.Codes(), live.Codes(), []*pipeline.Code{redactionDiffers})),
		func(a, b *pipeline.Code) int { return cmp.Compare(a.Name, b.Name) })
}

// Analyze runs a pipeline on an input, which it takes over.
func Analyze(ctx context.Context, input *pipeline.Pass, options Options) (*Analysis, error) {
	redactor, err := redact.New(options.Redaction)
	if err != nil {
		return nil, err
	}
	whole := options.Pipeline
	if whole.Filters == nil {
		whole.Filters = filters.All()
	}
	if err := whole.Check(input); err != nil {
		return nil, err
	}
	endsInObjects := whole.Last() == pipeline.Objects
	if first := whole; input.Complete < pipeline.Objects {
		if !endsInObjects {
			first.To, first.Until = pipeline.Objects, ""
		}
		if err := first.Run(ctx, input); err != nil {
			return nil, err
		}
	}

	a := &Analysis{real: input, filters: whole.Filters, redactor: redactor}
	a.objects = sync.OnceValues(func() (file, error) {
		return written(func(w io.Writer) error { return pipeline.WriteList(w, a.source.Objects) })
	})
	toRedact, compares := input.Fork(), whole.Last() == pipeline.Config
	if input.Model != nil {
		// The real run is about to go on with this model.
		if toRedact, err = redactor.Pass(toRedact); err != nil {
			return nil, err
		}
	}
	var runs errgroup.Group
	var realCensus map[string]int
	var isRedacted atomic.Bool
	if quiet := whole; compares {
		if quiet.After = nil; options.Pipeline.Filters == nil { // None of the built-in filters reads the config.
			quiet.Skip = append(slices.Clip(quiet.Skip), "render")
		}
		runs.Go(safely(func() error {
			if err := quiet.Run(ctx, input); err != nil {
				return err
			}
			realCensus, input.State, input.Config = census(input.Model), nil, nil // Only the model is compared, and these are large.
			if options.NoDiff {
				input.Model = nil
			}
			if options.ForBundle && isRedacted.Load() { // This run has had a head start, since the other began with redaction.
				_, _ = a.objects() // Bundle gets the error.
			}
			return nil
		}))
	}
	runs.Go(safely(func() (err error) {
		if a.source = toRedact; toRedact.Model == nil {
			if a.source, err = redactor.Pass(toRedact); err != nil {
				return err
			}
		}
		a.Redacted = a.source.Fork()
		if isRedacted.Store(true); endsInObjects {
			return nil
		}
		return whole.Run(ctx, a.Redacted)
	}))
	if err := runs.Wait(); err != nil {
		return nil, err
	}
	if compares {
		a.reconcile()
		if !maps.Equal(realCensus, census(a.Redacted.Model)) {
			a.Redacted.Report(redactionDiffers, object.Place{}, "redaction changes the number of entities")
		}
	}
	return a, nil
}

// safely keeps the value of a panic, which could be a secret, out of the crash report.
func safely(do func() error) func() error {
	return func() (err error) {
		defer pipeline.Recover(&err)
		return do()
	}
}

func identity(f pipeline.Finding) string {
	return fmt.Sprint(f.Code, object.Distinct(slices.Clone(f.Objects), 0))
}

// reconcile makes the redacted findings those of the real run. They keep the redacted run's words, which cannot hold a secret.
func (a *Analysis) reconcile() {
	unmatched := map[string][]pipeline.Finding{}
	for _, f := range a.Redacted.Findings() {
		unmatched[identity(f)] = append(unmatched[identity(f)], f)
	}
	var findings []pipeline.Finding
	var differing []pipeline.Finding
	for _, real := range a.real.Findings() {
		id := identity(real)
		twins := unmatched[id]
		if len(twins) == 0 {
			differing = append(differing, real)
			findings = append(findings, withoutDetail(real))
			continue
		}
		twin := twins[0]
		if twin.Field != real.Field { // It has a redacted key, which no file has.
			twin.Line = real.Line
		}
		findings, unmatched[id] = append(findings, twin), twins[1:]
	}
	for _, spurious := range unmatched {
		differing = append(differing, spurious...)
	}
	a.Redacted.SetFindings(findings)

	if len(differing) > 0 {
		var all pipeline.Finding
		for _, f := range differing {
			all.Involve(f.Objects...)
		}
		all.Objects = object.Distinct(all.Objects, 0)
		a.Redacted.Report(redactionDiffers, object.Place{Object: all.Subject()}, "redaction changes the findings").Involve(all.Objects...)
	}
}

func withoutDetail(real pipeline.Finding) pipeline.Finding {
	real.Message, real.Hint, real.Field = "it shows only with the real secrets, so its details are withheld", "", ""
	for _, code := range Codes() {
		if code.Name == real.Code {
			real.Hint = code.Doc + " Run check with --show-secrets to see more."
		}
	}
	return real
}

func census(model *kong.Config) map[string]int {
	counts := map[string]int{}
	model.Visit(func(entity *kong.Entity) { counts[entity.Type]++ })
	return counts
}

// Guard returns a guard for all secrets that have been read so far. Ask for it after any [Analysis.Diff].
func (a *Analysis) Guard() *redact.Guard { return a.redactor.Guard() }

// Kept lists the free text that redaction has left in.
func (a *Analysis) Kept() []redact.KeptText { return a.redactor.Kept() }

// Text returns a function that redacts the messages of the controller and of Kong.
func (a *Analysis) Text() func(string) string { return a.redactor.Text() }
