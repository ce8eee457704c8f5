package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/kicdump/kicdump/cmd/kicdump/internal/flags"
	"github.com/kicdump/kicdump/cmd/kicdump/internal/help"
	"github.com/kicdump/kicdump/cmd/kicdump/internal/view"
	"github.com/kicdump/kicdump/dump"
)

type historyCommand struct {
	*cli
	input  flags.Input
	format string
	past   dump.Past
}

func newHistory(cli *cli) *cobra.Command {
	c := &historyCommand{cli: cli}
	cmd := &cobra.Command{
		Use:   "history [URL | CURL-COMMAND]",
		Short: "Show what changed, when and by whom; for a URL, only what affects it",
		Example: `  kicdump history --since 1h
  kicdump history https://shop.example.com/cart
  kicdump history -f deploy/ shop.example.com/cart   # the commits that changed its outcome
  kicdump history -f bundles/ shop.example.com/cart  # the same, by bundle`,
		Args:              help.ArgsBetween(0, 1),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              c.run,
	}
	cmd.Flags().DurationVar(&c.past.Since, "since", 0, "leave out what is older than this `DURATION`, such as 1h")
	flags.Format(cmd, &c.format, "text", "json")
	c.input.Register(cmd)
	return cmd
}

func (c *historyCommand) run(cmd *cobra.Command, args []string) error {
	if c.past.Since < 0 {
		return errors.New("--since takes how far to go back, such as 1h")
	}
	if len(args) == 1 {
		question, err := dump.ParseQuestion("", args[0])
		if err != nil {
			return err
		}
		c.past.Question = &question
	}
	job, err := c.job(&c.input)
	if err != nil {
		return err
	}
	history, err := dump.HistoryOf(cmd.Context(), job, c.past)
	if err != nil {
		return err
	}
	if c.format == "json" {
		c.out.JSON(history)
	} else {
		view.History(c.out, history)
	}
	return nil
}
