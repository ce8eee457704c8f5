package main

import (
	"cmp"
	"errors"

	"github.com/spf13/cobra"

	"github.com/kicdump/kicdump/cmd/kicdump/internal/flags"
	"github.com/kicdump/kicdump/cmd/kicdump/internal/help"
	"github.com/kicdump/kicdump/cmd/kicdump/internal/view"
	"github.com/kicdump/kicdump/pipeline"
)

type diffCommand struct {
	*cli
	input  flags.Input
	format string
}

func newDiff(cli *cli) *cobra.Command {
	c := &diffCommand{cli: cli}
	cmd := &cobra.Command{
		Use:   "diff",
		Short: "Show what differs from the last good config, by Kubernetes object",
		Example: `  kicdump diff                                   # what has Kong not applied, and why?
  kicdump diff -f new/ --last-good old/ --format markdown
  kicdump diff --overlay change.yaml
  kicdump diff -f . --last-good-kong-version 3.10.0.0 --kong-version 3.14.0.0   # what breaks if I upgrade?`,
		Args: help.NoArgs,
		RunE: c.run,
	}
	flags.Format(cmd, &c.format, "text", "json", "markdown")
	c.input.RegisterLastGood(cmd)
	c.input.RegisterEarlier(cmd)
	c.input.Register(cmd)
	return cmd
}

func (c *diffCommand) run(cmd *cobra.Command, _ []string) error {
	ctx := cmd.Context()
	in, err := c.loadRunning(ctx, &c.input)
	if err != nil {
		return err
	}
	lastGood, err := in.LastGood(ctx)
	if err != nil {
		return err
	}
	if !lastGood.Found() {
		return cmp.Or(lastGood.Missing, errors.New("diff needs something to compare with; name it with --last-good"))
	}
	analysis, err := in.analyze(ctx)
	if err != nil {
		return err
	}
	diff, err := analysis.Compare(lastGood)
	if err != nil {
		return err
	}

	rejected := view.AtLeast(pipeline.Rejected, analysis.Redacted.Findings())
	switch c.format {
	case "json":
		c.out.JSON(diff)
	case "markdown":
		view.DiffAsMarkdown(c.out, diff, rejected)
	default:
		view.Diff(c.out, diff, rejected)
		if lastGood.Controller != nil {
			view.Controller(c.out, analysis.ExplainController(lastGood.Controller))
		}
	}
	if len(diff.Changes)+len(diff.Traffic)+len(diff.Findings) > 0 {
		return errFound
	}
	return nil
}
