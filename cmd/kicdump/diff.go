package main

import (
	"cmp"
	"errors"

	"github.com/spf13/cobra"

	"github.com/kicdump/kicdump/cmd/kicdump/internal/flags"
	"github.com/kicdump/kicdump/cmd/kicdump/internal/help"
	"github.com/kicdump/kicdump/cmd/kicdump/internal/view"
	"github.com/kicdump/kicdump/dump"
	"github.com/kicdump/kicdump/filters/read"
	"github.com/kicdump/kicdump/pipeline"
)

type diffCommand struct {
	*cli
	input                          flags.Input
	format, failOn, requests, host string
}

func newDiff(cli *cli) *cobra.Command {
	c := &diffCommand{cli: cli}
	cmd := &cobra.Command{
		Use:   "diff",
		Short: "Show what differs from the last good config, by Kubernetes object",
		Example: `  kicdump diff                                   # what has Kong not applied, and why?
  kicdump diff -f new/ --last-good old/ --format markdown
  kicdump diff --overlay change.yaml
  kicdump diff -f new/ --last-good old/ --fail-on outcome --requests access.log   # is this migration faithful?
  kicdump diff -f . --last-good-kong-version 3.10.0.0 --kong-version 3.14.0.0   # what breaks if I upgrade?`,
		Args: help.NoArgs,
		RunE: c.run,
	}
	flags.Format(cmd, &c.format, "text", "json", "markdown")
	flags.Choice(cmd, &c.failOn, "fail-on", "change", "exit 1 on any change, or only if a request's outcome changes",
		"change", "outcome")
	cmd.Flags().StringVar(&c.requests, "requests", "",
		"count the requests that change in this `FILE`: an access log, a HAR file or a list")
	cmd.Flags().StringVar(&c.host, "host", "", "the `HOST` of the requests that the log gives none")
	c.input.RegisterLastGood(cmd)
	c.input.RegisterEarlier(cmd)
	c.input.Register(cmd)
	return cmd
}

func (c *diffCommand) run(cmd *cobra.Command, _ []string) error {
	ctx := cmd.Context()
	log, err := c.readLog()
	if err != nil {
		return err
	}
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
	var diff *dump.Diff
	if log == nil {
		diff, err = analysis.Compare(lastGood)
	} else {
		diff, err = analysis.CompareLog(lastGood, log)
	}
	if err != nil {
		return err
	}

	result := view.Diff{
		Diff: diff, OnlyOutcomes: c.failOn == "outcome",
		Rejected: view.AtLeast(pipeline.Rejected, analysis.Redacted.Findings()),
	}
	switch c.format {
	case "json":
		c.out.JSON(diff)
	case "markdown":
		result.Markdown(c.out)
	default:
		result.Text(c.out)
		if lastGood.Controller != nil {
			view.Controller(c.out, analysis.ExplainController(lastGood.Controller))
		}
	}
	isFound := len(diff.Changes) > 0
	if result.OnlyOutcomes { // Kong keeps its last config in place of one that it rejects.
		isFound = len(result.Rejected) > 0
	}
	if isFound || diff.ChangesOutcome() || len(diff.Findings) > 0 {
		return errFound
	}
	return nil
}

// readLog gives nil if no file is named.
func (c *diffCommand) readLog() (*dump.Log, error) {
	if c.requests == "" && c.host != "" {
		return nil, errors.New("--host goes with --requests")
	}
	if c.requests == "" {
		return nil, nil
	}
	text, err := read.Text(c.requests)
	if err != nil {
		return nil, err
	}
	log, err := dump.ParseLog(c.requests, text)
	if err != nil {
		return nil, err
	}
	return log.On(c.host), nil
}
