package main

import (
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/kicdump/kicdump/cmd/kicdump/internal/flags"
	"github.com/kicdump/kicdump/cmd/kicdump/internal/help"
	"github.com/kicdump/kicdump/cmd/kicdump/internal/view"
	"github.com/kicdump/kicdump/filters"
	"github.com/kicdump/kicdump/pipeline"
)

type translateCommand struct {
	*cli
	input              flags.Input
	to, format, target string
	until              string
	skip               []string
	showSecrets, trace bool
}

func newTranslate(cli *cli) *cobra.Command {
	c := &translateCommand{cli: cli}
	cmd := &cobra.Command{
		Use:   "translate",
		Short: "Run the pipeline or a part of it, and print one stage",
		Example: `  kicdump translate -f manifests/                    # the config that the controller would post
  kicdump translate --to state | kicdump translate -f -
  kicdump translate --trace --only ingress/shop/cart # what each filter does with it`,
		Args: help.NoArgs,
		RunE: c.run,
	}
	flags.Choice(cmd, &c.to, "to", "config", "the stage to print", "objects", "state", "model", "config")
	flags.Format(cmd, &c.format, "yaml", "json")
	flags.Choice(cmd, &c.target, "for", "kong", "print the config in the format of DB-less Kong or of decK",
		"kong", "deck")
	cmd.Flags().StringVar(&c.until, "until", "", "stop after this `FILTER`, and print its stage as it is then")
	cmd.Flags().StringSliceVar(&c.skip, "skip", nil, "leave out this `FILTER`")
	cmd.Flags().BoolVar(&c.trace, "trace", false,
		"print what each filter adds, changes and reports, in place of the stage")
	cmd.Flags().BoolVar(&c.showSecrets, "show-secrets", false, "do not redact")
	var names []string
	for _, filter := range filters.All() {
		names = append(names, filter.Name+"\t"+filter.Doc)
	}
	flags.Complete(cmd, "until", names...)
	flags.Complete(cmd, "skip", names...)
	c.input.Register(cmd)
	return cmd
}

func (c *translateCommand) run(cmd *cobra.Command, _ []string) error {
	if cmd.Flags().Changed("to") && c.until != "" {
		return errors.New("--to and --until both say where to stop; give one of them")
	}
	steps := pipeline.Pipeline{Filters: filters.All(), Until: c.until, Skip: c.skip, After: c.Filtered}
	if err := steps.To.UnmarshalText([]byte(c.to)); err != nil {
		return err
	}
	if err := steps.Check(pipeline.NewPass()); err != nil {
		return err
	}
	if c.target == "deck" && steps.Last() != pipeline.Config {
		return errors.New("--for deck is a format of the config; leave out --to and --until")
	}
	if c.trace {
		return c.printTrace(cmd.Context(), steps)
	}
	return c.printStage(cmd.Context(), steps)
}

func (c *translateCommand) printTrace(ctx context.Context, steps pipeline.Pipeline) error {
	job, err := c.job(&c.input)
	if err != nil {
		return err
	}
	var trace view.Trace
	steps.After = func(filter *pipeline.Filter, pass *pipeline.Pass, took time.Duration) {
		c.Filtered(filter, pass, took)
		trace.After(filter, pass)
	}
	job.Hooks.Filtered = steps.After
	job.Hooks.Loaded = func(pass *pipeline.Pass) {
		c.Loaded()
		trace.Start(pass)
	}
	in, err := load(ctx, job)
	if err != nil {
		return err
	}
	trace.Narrow(in.Pass)
	if _, err := c.translate(ctx, in, steps); err != nil {
		return err
	}
	trace.Print(c.out)
	return nil
}

func (c *translateCommand) printStage(ctx context.Context, steps pipeline.Pipeline) error {
	in, err := c.load(ctx, &c.input)
	if err != nil {
		return err
	}
	pass, err := c.translate(ctx, in, steps)
	if err != nil {
		return err
	}
	document, err := view.Stage(pass, c.target == "deck")
	if err != nil {
		return err
	}
	findings := pass.Findings()
	carriesFindings := pass.Stage() == pipeline.State || pass.Stage() == pipeline.Model
	if !carriesFindings && len(view.AtLeast(pipeline.Dropped, findings)) > 0 {
		c.Log().Warn(view.Totals(findings) + "; kicdump check says why")
	}
	return c.out.Document(document, c.format)
}

// translate returns the pass to show.
func (c *translateCommand) translate(ctx context.Context, in *input, steps pipeline.Pipeline) (*pipeline.Pass, error) {
	if c.showSecrets {
		return in.Pass, steps.Run(ctx, in.Pass)
	}
	in.options.Pipeline, in.options.NoDiff = steps, true
	analysis, err := in.analyze(ctx)
	if err != nil {
		return nil, err
	}
	return analysis.Redacted, nil
}
