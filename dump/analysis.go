// Package dump is the main job: translate, redact, diff against the last good config, bundle, encrypt and ship.
package dump

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/kicdump/kicdump/dump/live"
	"github.com/kicdump/kicdump/filters"
	"github.com/kicdump/kicdump/pipeline"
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
// It is not safe for concurrent use.
type Analysis struct {
	// Redacted is the redacted pass, at the end of the pipeline. Its findings have been checked against the real ones.
	Redacted *pipeline.Pass

	steps    pipeline.Pipeline
	filters  []*pipeline.Filter
	redactor *redact.Redactor
	// names is set if the redactor replaces all names.
	names *redact.Names

	// input is the real pass as it started, and source the redacted one.
	input, source *pipeline.Pass
	real          *pipeline.Pass
	// census counts the real entities by type. It is nil if the pipeline ends before the config.
	census  census
	objects func() (objectParts, error)
}

// Codes returns the codes of all findings, by name. Do not edit them.
func Codes() []*pipeline.Code {
	all := slices.Concat(filters.Codes(), live.Codes(), redact.Codes(), []*pipeline.Code{redactionDiffers, partLeftOut})
	slices.SortFunc(all, func(a, b *pipeline.Code) int { return cmp.Compare(a.Name, b.Name) })
	return all
}

// Analyze runs a pipeline on an input, which it takes over. With no time in its settings, it is now.
func Analyze(ctx context.Context, input *pipeline.Pass, options Options) (*Analysis, error) {
	a, err := prepare(ctx, input, options)
	if err != nil {
		return nil, err
	}

	var runs errgroup.Group
	runs.Go(safely(func() (err error) {
		a.census, err = translateReal(ctx, a.real, a.steps, options.NoDiff && a.names == nil)
		return err
	}))
	runs.Go(safely(func() (err error) {
		if a.source, err = a.redact(); err != nil {
			return err
		}
		a.objects = objectPartsOf(a.source)
		if options.ForBundle {
			runs.Go(safely(a.writeObjects))
		}
		a.Redacted, err = a.translateRedacted(ctx, a.steps)
		return err
	}))
	if err := runs.Wait(); err != nil {
		return nil, err
	}

	a.reconcile()
	return a, nil
}

// prepare checks the input and the options, and takes the input through the objects stage, which redaction needs.
func prepare(ctx context.Context, input *pipeline.Pass, options Options) (*Analysis, error) {
	steps := options.Pipeline
	if steps.Filters == nil {
		steps.Filters = filters.All()
	}
	if err := checkInput(input); err != nil {
		return nil, err
	}
	if err := steps.Check(input); err != nil {
		return nil, err
	}
	redactor, err := newRedactor(options.Redaction, steps.Filters)
	if err != nil {
		return nil, err
	}
	if input.Settings.Now.IsZero() {
		input.Settings.Now = time.Now().UTC().Truncate(time.Second)
	}

	if input.Complete < pipeline.Objects {
		first := steps
		if steps.Last() > pipeline.Objects {
			first.To, first.Until = pipeline.Objects, ""
		}
		if err := first.Run(ctx, input); err != nil {
			return nil, err
		}
	}
	a := &Analysis{steps: steps, filters: steps.Filters, redactor: redactor, input: input.Fork(), real: input}
	a.names = options.Redaction.Names
	a.input.Model, err = cloned(input.Model) // The real run is about to go on with it.
	return a, err
}

func checkInput(input *pipeline.Pass) error {
	switch {
	case input == nil || input.Objects == nil:
		return errors.New("the pass has no objects; start from pipeline.NewPass, or from a reader")
	case input.Settings.FeatureGates == nil || input.Settings.RouterFlavor == "":
		return errors.New("the pass has no settings; start from pipeline.DefaultSettings")
	case input.Stage() == pipeline.Config:
		return errors.New("the pass has been translated already; give Analyze a Fork of it from before that")
	}
	return nil
}

// newRedactor returns a redactor that also keeps what the filters read.
func newRedactor(options redact.Options, all []*pipeline.Filter) (*redact.Redactor, error) {
	for _, filter := range all {
		options.Keep = slices.Concat(options.Keep, filter.Reads)
	}
	redactor, err := redact.New(options)
	if err != nil {
		return nil, err
	}
	redactor.Derive(writeDerived)
	return redactor, nil
}

// translateReal runs the real pass, and counts its entities. A run that ends before the config is not compared.
func translateReal(ctx context.Context, real *pipeline.Pass, steps pipeline.Pipeline, noDiff bool) (census, error) {
	if steps.Last() < pipeline.Config {
		return nil, nil
	}
	steps.After = nil
	if err := steps.Run(ctx, real); err != nil {
		return nil, err
	}
	counts := censusOf(real.Model)
	real.State, real.Config = nil, nil // Only the model is compared, and these are large.
	if noDiff {
		real.Model = nil
	}
	return counts, nil
}

// redact returns the redacted input. What a program's own filters have said of the real objects may quote those,
// so it is said again of the redacted ones.
func (a *Analysis) redact() (*pipeline.Pass, error) {
	input := a.input.Fork()
	trusted, foreign := splitFindings(input)
	input.SetFindings(trusted)
	source, err := a.redactor.Pass(input)
	if err != nil || foreign == nil {
		return source, err
	}

	again := source.Fork()
	for _, filter := range a.filters {
		if filter.Stage == pipeline.Objects && !isBuiltIn(filter) {
			if err := filter.Run(again); err != nil {
				return nil, err
			}
		}
	}
	reworded, _ := a.reword(foreign, again.Findings())
	source.SetFindings(append(source.Findings(), reworded...))
	return source, nil
}

// translateRedacted runs steps on a copy of the source. What a program's own filters add is redacted as they go.
func (a *Analysis) translateRedacted(ctx context.Context, steps pipeline.Pipeline) (*pipeline.Pass, error) {
	pass := a.source.Fork()
	if steps.Last() == pipeline.Objects {
		return pass, nil
	}
	steps.Filters = slices.Clone(steps.Filters)
	for i, filter := range steps.Filters {
		if !isBuiltIn(filter) {
			steps.Filters[i] = a.redactor.Filter(filter)
		}
	}
	return pass, steps.Run(ctx, pass)
}

// mend redacts and translates again, if a credential that was read since then stands in what was kept.
func (a *Analysis) mend(ctx context.Context) (err error) {
	if !a.redactor.Stale() {
		return nil
	}
	if a.source, err = a.redact(); err != nil {
		return err
	}
	a.objects = objectPartsOf(a.source)
	quiet := a.steps
	quiet.After = nil
	redacted, err := a.translateRedacted(ctx, quiet)
	if err != nil {
		return err
	}
	*a.Redacted = *redacted // A caller may hold the pointer.
	a.reconcile()
	return nil
}

func (a *Analysis) writeObjects() error {
	_, err := a.objects()
	return err
}

// safely keeps the value of a panic, which could be a secret, out of the crash report.
func safely(do func() error) func() error {
	return func() (err error) {
		defer pipeline.Recover(&err)
		return do()
	}
}

// Guard returns a guard for all secrets that the analysis has read, also those of a later [Analysis.Diff].
func (a *Analysis) Guard() *redact.Guard { return a.redactor.Guard() }

// Shown gives a name, a host or a path as the redacted pass has it. That differs only if it has a secret in it.
func (a *Analysis) Shown(real string) string { return redact.Hidden(a.redactor, real) }

// Kept lists the free text that redaction has left in.
func (a *Analysis) Kept() []redact.KeptText { return a.redactor.Kept() }

// Text returns a function that redacts the messages of the controller and of Kong.
func (a *Analysis) Text() func(string) string { return a.redactor.Text() }
