package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/kicdump/kicdump/cmd/kicdump/internal/flags"
	"github.com/kicdump/kicdump/cmd/kicdump/internal/help"
	"github.com/kicdump/kicdump/cmd/kicdump/internal/view"
	"github.com/kicdump/kicdump/dump"
)

type diffCommand struct {
	*cli
	input          flags.Input
	requests       flags.Requests
	format, failOn string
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
	c.requests.Register(cmd, "count the requests that change in this `FILE`: an access log, a HAR file or a list",
		"the `HOST` of the requests that the log gives none")
	c.input.RegisterLastGood(cmd)
	c.input.RegisterEarlier(cmd)
	c.input.Register(cmd)
	return cmd
}

func (c *diffCommand) run(cmd *cobra.Command, _ []string) error {
	log, err := c.readLog()
	if err != nil {
		return err
	}
	job, err := c.job(&c.input)
	if err != nil {
		return err
	}
	compared, err := dump.Compare(cmd.Context(), job, log)
	if err != nil {
		return err
	}

	result := view.Diff{Diff: compared.Diff, Rejected: compared.Rejected, OnlyOutcomes: c.failOn == "outcome"}
	switch c.format {
	case "json":
		c.out.JSON(compared.Diff)
	case "markdown":
		result.Markdown(c.out)
	default:
		result.Text(c.out)
		if compared.Controller != nil {
			view.Controller(c.out, *compared.Controller)
		}
	}
	if compared.Differs(result.OnlyOutcomes) {
		return errFound
	}
	return nil
}

// readLog gives nil if no file is named.
func (c *diffCommand) readLog() (*dump.Log, error) {
	switch {
	case c.requests.File() == "" && c.requests.Host != "":
		return nil, errors.New("--host goes with --requests")
	case c.requests.File() == "":
		return nil, nil
	}
	text, err := c.requests.Read(&c.input)
	if err != nil {
		return nil, err
	}
	return c.requests.Log(text)
}
