package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/spf13/cobra"
	yamlv2 "go.yaml.in/yaml/v2"
	kjson "sigs.k8s.io/json"

	"github.com/kicdump/kicdump/dump"
	"github.com/kicdump/kicdump/filters"
	"github.com/kicdump/kicdump/pipeline"
)

type translateFlags struct {
	input
	to, format, target string
	until              string
	skip               []string
	showSecrets, trace bool
}

func (a *app) translateCommand() *cobra.Command {
	var f translateFlags
	cmd := &cobra.Command{
		Use: "translate", Short: "Run the pipeline or a part of it, and print one stage", Args: noArgs,
		Example: `  kicdump translate -f manifests/                    # the config that the controller would post
  kicdump translate --to state | kicdump translate -f -
  kicdump translate --trace --only ingress/shop/cart # what each filter does with it`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if cmd.Flags().Changed("to") && f.until != "" {
				return errors.New("--to and --until both say where to stop; give one of them")
			}
			return a.translate(cmd.Context(), &f)
		},
	}
	choiceFlag(cmd, &f.to, "to", "config", "the stage to print", "objects", "state", "model", "config")
	choiceFlag(cmd, &f.format, "format", "yaml", "the form of the output", "yaml", "json")
	choiceFlag(cmd, &f.target, "for", "kong", "print the config as DB-less Kong takes it, or as decK does", "kong", "deck")
	cmd.Flags().StringVar(&f.until, "until", "", "stop after this `FILTER`, and print its stage as it is then")
	cmd.Flags().StringSliceVar(&f.skip, "skip", nil, "leave out this `FILTER`")
	cmd.Flags().BoolVar(&f.trace, "trace", false, "print what each filter adds, changes and reports, in place of the stage")
	cmd.Flags().BoolVar(&f.showSecrets, "show-secrets", false, "do not redact")
	var names []string
	for _, filter := range filters.All() {
		names = append(names, filter.Name+"\t"+filter.Doc)
	}
	complete(cmd, "until", names...)
	complete(cmd, "skip", names...)
	f.register(cmd)
	return cmd
}

func (a *app) translate(ctx context.Context, f *translateFlags) error {
	steps := pipeline.Pipeline{Filters: filters.All(), Until: f.until, Skip: f.skip, After: a.observe}
	if err := cmp.Or(steps.To.UnmarshalText([]byte(f.to)), steps.Check(pipeline.NewPass())); err != nil {
		return err
	}
	if f.target == "deck" && steps.Last() != pipeline.Config {
		return errors.New("--for deck is a form of the config; leave out --to and --until")
	}
	l, err := a.load(ctx, &f.input)
	if err != nil {
		return err
	}
	traced, trace := a.stdout.buffered()
	if f.trace {
		t := newTracer(traced, l.pass)
		steps.After = func(filter *pipeline.Filter, pass *pipeline.Pass, took time.Duration) {
			a.observe(filter, pass, took)
			t.after(filter, pass)
		}
	}
	pass, analysis, err := runPipeline(ctx, l, steps, f.showSecrets)
	if err != nil {
		return err
	}
	if f.trace {
		return a.stdout.guarded(analysis, func(p *printer) { p.write(trace.Bytes()) })
	}

	if pass.Stage() == pipeline.Objects {
		dropBuiltIns(pass.Objects)
	}
	var document bytes.Buffer
	if f.target == "deck" {
		err = dump.WriteDeck(&document, pass)
	} else {
		err = pass.WriteJSON(&document)
	}
	if err == nil && analysis != nil { // YAML folds long lines, so the guard reads the JSON.
		err = analysis.Guard().Check("the output", document.Bytes())
	}
	if err != nil {
		return err
	}
	if findings := pass.Findings(); len(findings) > 0 && findings[0].Severity >= pipeline.Dropped && pass.Stage() != pipeline.State && pass.Stage() != pipeline.Model {
		a.log.Warn(totals(findings) + "; kicdump check says why")
	}
	return a.stdout.document(document.Bytes(), f.format)
}

// runPipeline returns the pass to show and, unless secrets are shown, the analysis that guards it.
func runPipeline(ctx context.Context, l *loaded, steps pipeline.Pipeline, showSecrets bool) (*pipeline.Pass, *dump.Analysis, error) {
	if showSecrets {
		return l.pass, nil, steps.Run(ctx, l.pass)
	}
	analysis, err := dump.Analyze(ctx, l.pass, dump.Options{Pipeline: steps, Redaction: l.options.Redaction, NoDiff: true})
	if err != nil {
		return nil, nil, err
	}
	return analysis.Redacted, analysis, nil
}

// document prints JSON as indented JSON, or as YAML.
func (p *printer) document(content []byte, format string) (err error) {
	if format == "yaml" {
		content, err = toYAML(content)
	} else {
		var indented bytes.Buffer
		err = json.Indent(&indented, content, "", "  ")
		content = indented.Bytes()
	}
	if err == nil {
		p.data(content)
	}
	return err
}

// toYAML does not hand the text to yaml.JSONToYAML, which reads it as YAML, where not every JSON string is allowed.
func toYAML(content []byte) ([]byte, error) {
	var value any
	if err := kjson.UnmarshalCaseSensitivePreserveInts(content, &value); err != nil {
		return nil, err
	}
	return yamlv2.Marshal(value)
}
