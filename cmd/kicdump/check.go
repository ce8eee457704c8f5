package main

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/kicdump/kicdump/cmd/kicdump/internal/flags"
	"github.com/kicdump/kicdump/cmd/kicdump/internal/help"
	"github.com/kicdump/kicdump/cmd/kicdump/internal/view"
	"github.com/kicdump/kicdump/dump"
)

type checkCommand struct {
	*cli
	input            flags.Input
	format, failOn   string
	ignore           []string
	all, showSecrets bool
}

func newCheck(cli *cli) *cobra.Command {
	c := &checkCommand{cli: cli}
	cmd := &cobra.Command{
		Use:   "check",
		Short: "Show what Kong will reject, and what the controller silently drops",
		Example: `  kicdump check                                  # the cluster
  kicdump check -f .                             # a repository, with each overlay by itself
  kicdump check -f . --last-good git:origin/main --format markdown
  helm template ./chart | kicdump check -f - --assume-attached
  kicdump check --overlay change.yaml            # what would applying this break, or fix?`,
		Args: help.NoArgs,
		RunE: c.run,
	}
	flags.Format(cmd, &c.format, "text", "json", "sarif", "markdown", "github", "gitlab", "junit")
	flags.Choice(cmd, &c.failOn, "fail-on", "dropped", "exit 1 for a finding of this severity or worse",
		"rejected", "dropped", "warning", "info", "never")
	cmd.Flags().StringArrayVar(&c.ignore, "ignore", nil, "leave out the findings of this `CODE[=KIND/NS/NAME]`")
	cmd.Flags().BoolVarP(&c.all, "all", "a", false, "also list the findings of severity info")
	cmd.Flags().BoolVar(&c.showSecrets, "show-secrets", false,
		"write the findings from the unredacted objects, whose field names may be secrets")
	cmd.Flags().StringVar(&c.input.LastGood, "last-good", "",
		"fail only for what is new since this `SOURCE`: git:REVISION, the manifests before a change, or a bundle")
	c.input.RegisterEarlier(cmd)
	flags.Complete(cmd, "ignore", flags.CodeNames()...)
	c.input.Register(cmd)
	return cmd
}

func (c *checkCommand) run(cmd *cobra.Command, _ []string) (err error) {
	rules := dump.Rules{WithDiff: c.format == "markdown", ShowSecrets: c.showSecrets}
	if rules.Ignores, err = flags.ParseIgnores(c.ignore); err != nil {
		return err
	}
	if c.failOn != "never" {
		if err := rules.FailOn.UnmarshalText([]byte(c.failOn)); err != nil {
			return err
		}
	}
	job, err := c.job(&c.input)
	if err != nil {
		return err
	}
	config := cmp.Or(c.input.Config, &flags.Config{})
	rules.ManifestIgnores = config.Ignores
	checked, err := dump.Check(cmd.Context(), job, rules)
	if err != nil {
		return err
	}

	check := view.Check{Checked: *checked, WithInfo: c.all || c.failOn == "info"}
	check.IsOverlay = c.input.LastGood == "" && len(c.input.Earlier)+len(c.input.Patches) == 0
	if checked.IsManifests {
		check.Config = config.Path
	}
	check.Print(c.out, c.format)
	if len(checked.Failing) > 0 {
		return errFound
	}
	return nil
}
