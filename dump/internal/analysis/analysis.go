// Package analysis translates an input twice, as it is and redacted, and holds the two results to each other.
package analysis

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/kicdump/kicdump/dump/internal/jsontext"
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
	// NoDiff says that there will be no diff, so that the real model need not be kept.
	NoDiff bool
	// ForBundle says that there will be a bundle, so that an idle core can start on it.
	ForBundle bool
	// OnlyBundle says that the analysis is held against no baseline, gateway or Event later. The real objects then
	// give way to the redacted ones as soon as they have been translated.
	OnlyBundle bool
}

// A Writer is what a bundle asks of an analysis while that runs.
type Writer struct {
	// Derive is for [redact.Redactor.Derive].
	Derive func(io.Writer, *pipeline.Pass) error
	// Start gets the redacted objects as soon as they are known, and returns work for an idle core.
	Start func(source *pipeline.Pass) func() error
	// LastLook gets the real objects before they give way to the redacted ones.
	LastLook func(real *object.Store)
}

// An Analysis is an input that has been translated twice: as it is, and redacted. It is not safe for concurrent use.
type Analysis struct {
	// Real and Redacted are the two passes at the end of the pipeline. The findings of the redacted one have been
	// checked against the real ones. Source is the redacted pass as it started.
	Real, Redacted, Source *pipeline.Pass

	Filters  []*pipeline.Filter
	Redactor *redact.Redactor
	// Names is set if the redactor replaces all names.
	Names *redact.Names

	steps pipeline.Pipeline
	// input is the real pass as it started.
	input *pipeline.Pass
	// census counts the real entities by type. It is nil if the pipeline ends before the config.
	census census
	// secretVersions is set once the real objects are gone.
	secretVersions map[object.Ref]string
}

// Run runs a pipeline on an input, which it takes over. With no time in its settings, it is now.
func Run(ctx context.Context, input *pipeline.Pass, options Options, writer Writer) (*Analysis, error) {
	a, err := prepare(ctx, input, options)
	if err != nil {
		return nil, err
	}
	a.Redactor.Derive(writer.Derive)

	// A program's own filter may bring a secret, and then the real objects are redacted again.
	mayForget := options.OnlyBundle && areBuiltIn(a.Filters)
	var readersDone atomic.Int32
	doneWithReal := func() {
		if readersDone.Add(1) == 2 && mayForget {
			a.forgetReal(writer)
		}
	}
	var runs errgroup.Group
	runs.Go(Safely(func() (err error) {
		if a.census, err = translateReal(ctx, a.Real, a.steps, options.NoDiff && a.Names == nil); err == nil {
			doneWithReal()
		}
		return err
	}))
	runs.Go(Safely(func() (err error) {
		if a.Source, err = a.redact(); err != nil {
			return err
		}
		if options.ForBundle {
			runs.Go(Safely(writer.Start(a.Source)))
		}
		doneWithReal()
		a.Redacted, err = a.Retranslate(ctx, a.steps)
		return err
	}))
	if err := runs.Wait(); err != nil {
		return nil, err
	}

	a.reconcile()
	return a, nil
}

// forgetReal puts the redacted objects in the place of the real ones, which take a quarter of the memory.
func (a *Analysis) forgetReal(writer Writer) {
	writer.LastLook(a.input.Objects)
	a.secretVersions = a.SecretVersions()
	a.input = a.Source.Fork()
	a.Real.Objects = a.input.Objects
	redact.ReplaceInput(a.Redactor, a.input.Objects)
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
	a := &Analysis{steps: steps, Filters: steps.Filters, Redactor: redactor, input: input.Fork(), Real: input}
	a.Names = options.Redaction.Names
	a.input.Model, err = Cloned(input.Model) // The real run is about to go on with it.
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
	return redact.New(options)
}

// translateReal runs the real pass, and counts its entities. A run that ends before the config is not compared.
func translateReal(ctx context.Context, real *pipeline.Pass, steps pipeline.Pipeline, noDiff bool) (census, error) {
	if steps.Last() < pipeline.Config {
		return nil, nil
	}
	steps.After = nil
	if areBuiltIn(steps.Filters) { // They check the model, and none reads the config.
		steps.Filters = idling(steps.Filters, "render")
	}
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

// idling returns filters of which one does nothing.
func idling(all []*pipeline.Filter, name string) []*pipeline.Filter {
	all = slices.Clone(all)
	for i, filter := range all {
		if filter.Name == name {
			all[i] = new(*filter)
			all[i].Run = func(*pipeline.Pass) error { return nil }
		}
	}
	return all
}

// redact returns the redacted input. What a program's own filters have said of the real objects may quote those,
// so it is said again of the redacted ones.
func (a *Analysis) redact() (*pipeline.Pass, error) {
	input := a.input.Fork()
	trusted, foreign := splitFindings(input)
	input.SetFindings(trusted)
	source, err := a.Redactor.Pass(input)
	if err != nil || foreign == nil {
		return source, err
	}

	again := source.Fork()
	for _, filter := range a.Filters {
		if filter.Stage == pipeline.Objects && !isBuiltIn(filter) {
			if err := filter.Run(again); err != nil {
				return nil, err
			}
		}
	}
	reworded, _ := a.reword(foreign, again.Findings(), source.Objects)
	source.SetFindings(append(source.Findings(), reworded...))
	return source, nil
}

// Retranslate runs steps on a copy of the source. What a program's own filters add is redacted as they go.
func (a *Analysis) Retranslate(ctx context.Context, steps pipeline.Pipeline) (*pipeline.Pass, error) {
	pass := a.Source.Fork()
	if steps.Last() == pipeline.Objects {
		return pass, nil
	}
	steps.Filters = slices.Clone(steps.Filters)
	for i, filter := range steps.Filters {
		if !isBuiltIn(filter) {
			steps.Filters[i] = a.Redactor.Filter(filter)
		}
	}
	return pass, steps.Run(ctx, pass)
}

// Mend redacts and translates again, if a credential that was read since then stands in what was kept.
func (a *Analysis) Mend(ctx context.Context) (err error) {
	if !a.Redactor.Stale() {
		return nil
	}
	if a.Source, err = a.redact(); err != nil {
		return err
	}
	quiet := a.steps
	quiet.After = nil
	redacted, err := a.Retranslate(ctx, quiet)
	if err != nil {
		return err
	}
	*a.Redacted = *redacted // A caller may hold the pointer.
	a.reconcile()
	return nil
}

// Input returns the real pass as it started.
func (a *Analysis) Input() *pipeline.Pass { return a.input.Fork() }

// Add gives each pass findings that quote no secret, and the health, which may be nil. They have real names.
func (a *Analysis) Add(findings []pipeline.Finding, health *pipeline.Health) {
	for _, pass := range []*pipeline.Pass{a.input, a.Real} {
		pass.SetFindings(append(pass.Findings(), findings...))
		pass.Health = cmp.Or(health, pass.Health)
	}
	findings = a.Redactor.Findings(findings)
	health = health.Renamed(func(name string) string { return redact.Rename(a.Redactor, name) })
	for _, pass := range []*pipeline.Pass{a.Source, a.Redacted} {
		pass.SetFindings(append(pass.Findings(), findings...))
		pass.Health = cmp.Or(health, pass.Health)
	}
}

// Safely keeps the value of a panic, which could be a secret, out of the crash report.
func Safely(do func() error) func() error {
	return func() (err error) {
		defer pipeline.Recover(&err)
		return do()
	}
}

// Cloned copies a model, or nil, so that filters can go on with each.
func Cloned(model *kong.Config) (clone *kong.Config, _ error) {
	if json.Unmarshal(jsontext.Compact(model), &clone) != nil {
		return nil, errors.New("the model does not survive a copy")
	}
	return clone, nil
}

// SecretVersions holds the resourceVersion of each Secret that Kong uses.
func (a *Analysis) SecretVersions() map[object.Ref]string {
	if a.secretVersions != nil {
		return a.secretVersions
	}
	versions := map[object.Ref]string{}
	for _, secret := range a.input.Objects.OfKind("Secret") {
		version := secret.GetResourceVersion()
		if version == "" || strings.Trim(version, "0123456789") != "" {
			continue
		}
		if ref := redact.Rename(a.Redactor, object.RefOf(secret)); a.Source.Objects.Find(ref) != nil {
			versions[ref] = version
		}
	}
	return versions
}
