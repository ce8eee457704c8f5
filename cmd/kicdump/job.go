package main

import (
	"github.com/spf13/cobra"

	"github.com/kicdump/kicdump/cmd/kicdump/internal/flags"
	"github.com/kicdump/kicdump/cmd/kicdump/internal/help"
	"github.com/kicdump/kicdump/cmd/kicdump/internal/job"
	"github.com/kicdump/kicdump/cmd/kicdump/internal/terminal"
	"github.com/kicdump/kicdump/dump"
)

type jobCommand struct {
	*cli
	flags  flags.Job
	format string
}

func newJob(cli *cli) *cobra.Command {
	c := &jobCommand{cli: cli}
	const short = "Print the manifests that run dump once in a cluster"
	cmd := &cobra.Command{
		Use:   "job",
		Short: short,
		Long: short + ": a ServiceAccount, the least RBAC that does the work, and a Job.\n\n" +
			"The flags that dump has too are passed on to it.",
		Example: `  kicdump job -r age1... | kubectl apply -f -
  kicdump job --image IMAGE -r age1... --watch-namespace shop --volume dumps
  kicdump job -r age1... --format troubleshoot > support-bundle.yaml`,
		Args: help.NoArgs,
		RunE: c.run,
	}
	c.flags.Register(cmd.Flags())
	flags.Choice(cmd, &c.format, "format", "job", "print a Job, or a troubleshoot.sh SupportBundle with the same pod",
		"job", "troubleshoot")
	c.flags.RegisterPassedOn(cmd)
	return cmd
}

func (c *jobCommand) run(cmd *cobra.Command, _ []string) error {
	spec, err := c.flags.Spec(cmd.Flags(), c.Warn)
	if err != nil {
		return err
	}
	if image, isOwn := job.DefaultImage(dump.Version()); !isOwn && !cmd.Flags().Changed("image") {
		c.Warn("this build is no release, so " + image + " may be absent or differ from it; give yours with --image")
	}
	troubleshoot := c.format == "troubleshoot"
	manifests, err := spec.Manifests(troubleshoot)
	if err != nil {
		return err
	}
	c.out.Data(manifests)
	c.Messages().Block(terminal.Plain, "", spec.Instructions(troubleshoot))
	return nil
}
