package main

import (
	"github.com/spf13/cobra"

	"github.com/kicdump/kicdump/cmd/kicdump/internal/flags"
	"github.com/kicdump/kicdump/cmd/kicdump/internal/help"
	"github.com/kicdump/kicdump/cmd/kicdump/internal/view"
	"github.com/kicdump/kicdump/dump"
)

type dumpCommand struct {
	*cli
	input     flags.Input
	output    flags.Output
	anonymity flags.Anonymity
	review    bool
}

func newDump(cli *cli) *cobra.Command {
	c := &dumpCommand{cli: cli}
	cmd := &cobra.Command{
		Use:   "dump",
		Short: "Make a redacted bundle with findings and a diff, and encrypt it",
		Example: `  kicdump dump -r age1... -o kong.age            # the cluster, for whoever has the key
  kicdump dump -f manifests/ --last-good kong.yaml -o bundle/
  kicdump dump --anonymize --name-map names.json # with aliases for names, hosts and paths too
  kicdump dump --review                          # the free text that a bundle would keep`,
		Args: help.NoArgs,
		RunE: c.run,
	}
	c.output.Register(cmd.Flags())
	cmd.Flags().BoolVar(&c.review, "review", false, "write no bundle, but list the free text that it would keep")
	help.Redaction.Add(cmd, c.anonymity.Register)
	c.input.RegisterLastGood(cmd)
	c.input.Register(cmd)
	return cmd
}

func (c *dumpCommand) run(cmd *cobra.Command, _ []string) error {
	if c.output.LogLines > 0 {
		// A container's stdout and stderr are two pipes, whose lines can overtake each other in its log.
		c.Redirect(c.out)
	}
	output, err := c.output.Read(c.out, c.input.OtherFiles(), c.Warn)
	if err != nil {
		return err
	}
	job, err := c.job(&c.input)
	if err != nil {
		return err
	}
	job.Stages = c.output.Stages
	job.Output = output
	job.Output.Spare = append(job.Output.Spare, c.MetricsFile())
	if c.input.Config != nil {
		job.Output.Spare = append(job.Output.Spare, c.input.Config.Path)
	}
	job.Hooks.Bundled = c.summarize
	if err := c.anonymity.Apply(&job, &c.input, &c.output.Bundle, c.out.Sealed()); err != nil {
		return err
	}
	if c.review {
		job.Output, job.Hooks.Bundled = dump.Output{}, nil
	}
	result, err := dump.Run(cmd.Context(), job)
	if err != nil || !c.review {
		return err
	}
	view.Kept(c.out, result.Analysis.Kept())
	return nil
}

func (c *dumpCommand) summarize(result *dump.Result) {
	if !c.LogsJSON() {
		view.Summary(c.Messages(), result)
		return
	}
	c.Log().Info("analyzed the objects",
		"findings", view.Totals(result.Analysis.Redacted.Findings()),
		"partial", result.Bundle.Manifest.Partial,
		"diff", result.Diff != nil)
}
