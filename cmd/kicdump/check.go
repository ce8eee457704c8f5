package main

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/kicdump/kicdump/cmd/kicdump/internal/flags"
	"github.com/kicdump/kicdump/cmd/kicdump/internal/help"
	"github.com/kicdump/kicdump/cmd/kicdump/internal/view"
	"github.com/kicdump/kicdump/dump"
	"github.com/kicdump/kicdump/dump/verdict"
	"github.com/kicdump/kicdump/filters"
	"github.com/kicdump/kicdump/pipeline"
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
		Short: "Say what Kong will reject, and what the controller silently drops",
		Example: `  kicdump check                                  # the cluster
  kicdump check -f .                             # a repository, with each overlay by itself
  kicdump check -f . --last-good git:origin/main --format markdown
  helm template ./chart | kicdump check -f - --assume-attached
  kicdump check --overlay change.yaml            # what would applying this break, or fix?`,
		Args: help.NoArgs,
		RunE: c.run,
	}
	flags.Format(cmd, &c.format, "text", "json", "sarif", "markdown", "github")
	flags.Choice(cmd, &c.failOn, "fail-on", "dropped", "exit 1 for a finding of this severity or worse",
		"rejected", "dropped", "warning", "info", "never")
	cmd.Flags().StringArrayVar(&c.ignore, "ignore", nil, "leave out the findings of this `CODE[=KIND/NS/NAME]`")
	cmd.Flags().BoolVarP(&c.all, "all", "a", false, "list the findings of severity info too, and not only count them")
	cmd.Flags().BoolVar(&c.showSecrets, "show-secrets", false,
		"word the findings from the real objects, whose field names may be secrets")
	cmd.Flags().StringVar(&c.input.LastGood, "last-good", "",
		"fail only for what is new since this `SOURCE`: git:REVISION, the manifests before a change, or a bundle")
	c.input.RegisterEarlier(cmd)
	flags.Complete(cmd, "ignore", flags.CodeNames()...)
	c.input.Register(cmd)
	return cmd
}

func (c *checkCommand) run(cmd *cobra.Command, _ []string) error {
	check, err := c.check(cmd.Context())
	if err != nil {
		return err
	}
	check.Print(c.out, c.format)
	if check.Fails() {
		return errFound
	}
	return nil
}

func (c *checkCommand) check(ctx context.Context) (*view.Check, error) {
	ignores, err := flags.ParseIgnores(c.ignore)
	if err != nil {
		return nil, err
	}
	job, err := c.job(&c.input)
	if err != nil {
		return nil, err
	}
	environments, err := dump.LoadEach(ctx, job.Input, job.Hooks)
	if err != nil {
		return nil, err
	}

	check := &view.Check{
		WithInfo:  c.all || c.failOn == "info",
		IsOverlay: !c.namesLastGood() && len(c.input.Patches) == 0,
	}
	if c.failOn != "never" {
		if err := check.FailOn.UnmarshalText([]byte(c.failOn)); err != nil {
			return nil, err
		}
	}
	if config := c.input.Config; config != nil && environments[0].IsManifests() {
		check.Config, ignores = config.Path, slices.Concat(ignores, config.Ignores)
	}
	var all []pipeline.Finding
	for _, loaded := range environments {
		judged, err := c.judge(ctx, newInput(loaded, job), ignores)
		if err != nil {
			return nil, err
		}
		check.Environments = append(check.Environments, judged)
		all = append(all, judged.Pass.Findings()...)
	}
	for _, source := range ignores.Idle(all) {
		c.Log().Warn(source + " matches no finding")
	}
	return check, nil
}

// judge checks one environment, and compares it with what it was.
func (c *checkCommand) judge(ctx context.Context, in *input, ignores flags.Ignores) (*view.Environment, error) {
	before, lastGood, err := c.earlier(ctx, in)
	if err != nil {
		return nil, err
	}
	e := &view.Environment{}
	if lastGood != nil && c.format == "markdown" && !c.showSecrets {
		err = compare(ctx, in, lastGood, e)
	} else {
		steps := pipeline.Pipeline{Filters: filters.All(), After: c.Filtered}
		e.Pass, err = in.translate(ctx, in.Pass, steps, c.showSecrets)
	}
	if err != nil {
		return nil, err
	}
	e.Findings, e.Ignored = ignores.Split(e.Pass.Findings())
	if before == nil {
		return e, nil
	}

	before, err = in.translate(ctx, before, pipeline.Pipeline{Filters: filters.All()}, c.showSecrets)
	if err != nil {
		return nil, err
	}
	earlier, _ := ignores.Split(before.Findings())
	e.Change = new(verdict.Compare(earlier, e.Findings))
	return e, nil
}

func (c *checkCommand) namesLastGood() bool {
	return c.input.LastGood != "" || len(c.input.Earlier) > 0
}

// earlier finds the objects and the config to compare with. Either may be nil.
func (c *checkCommand) earlier(ctx context.Context, in *input) (*pipeline.Pass, *dump.LastGood, error) {
	switch {
	case c.input.LastGood == "none", !c.namesLastGood() && in.Before == nil:
		return in.Before, nil, nil
	case !c.namesLastGood():
		baseline, err := dump.BaselineOf(ctx, in.Before.Fork())
		return in.Before, &dump.LastGood{Baseline: baseline}, err
	}
	lastGood, err := in.LastGood(ctx)
	if err != nil {
		return nil, nil, err
	}
	if !lastGood.Found() {
		return nil, nil, lastGood.Missing
	}
	before, err := lastGood.Objects()
	if before == nil && err == nil {
		c.Log().Warn("the last good config has no objects, and so no findings to compare with; every finding counts")
	}
	return before, lastGood, err
}

func compare(ctx context.Context, in *input, lastGood *dump.LastGood, e *view.Environment) error {
	analysis, err := in.analyze(ctx)
	if err != nil {
		return err
	}
	e.Pass = analysis.Redacted
	e.Diff, err = lastGood.Diff(analysis)
	return err
}
