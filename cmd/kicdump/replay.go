package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/kicdump/kicdump/cmd/kicdump/internal/flags"
	"github.com/kicdump/kicdump/cmd/kicdump/internal/help"
	"github.com/kicdump/kicdump/cmd/kicdump/internal/terminal"
	"github.com/kicdump/kicdump/cmd/kicdump/internal/view"
	"github.com/kicdump/kicdump/dump"
	"github.com/kicdump/kicdump/dump/live"
	"github.com/kicdump/kicdump/pipeline"
)

type replayCommand struct {
	*cli
	input    flags.Input
	adminURL string
	force    bool
}

func newReplay(cli *cli) *cobra.Command {
	c := &replayCommand{cli: cli}
	const short = "Prove that a bundle reproduces, and load it into a test Kong"
	cmd := &cobra.Command{
		Use:   "replay BUNDLE",
		Short: short,
		Long:  short + ".\n\nIt exits 1 if the bundle does not reproduce, or if Kong rejects the config.",
		Example: `  kicdump replay kong.age -i key.txt
  kicdump replay bundle/ --kong-admin-url http://127.0.0.1:8001`,
		Args: help.ArgsBetween(1, 1),
		RunE: c.run,
	}
	cmd.Flags().StringVar(&c.adminURL, "kong-admin-url", "", "load the config into the DB-less test Kong at this `URL`")
	cmd.Flags().BoolVar(&c.force, "force", false, "load it even if that Kong has a config, which is then lost")
	c.input.RegisterIdentities(cmd.Flags())
	c.input.Access.Register(cmd.Flags())
	return cmd
}

func (c *replayCommand) run(cmd *cobra.Command, args []string) error {
	ctx := cmd.Context()
	in, err := c.loadBundle(ctx, &c.input, args[0])
	if err != nil {
		return err
	}
	analysis, err := in.analyze(ctx)
	if err != nil {
		return err
	}
	replay, err := analysis.Replay(in.Bundle)
	if err != nil {
		return err
	}
	view.Replay(c.out, replay, in.Bundle, analysis.Redacted.Findings())
	if c.adminURL != "" {
		if err := c.loadIntoKong(ctx, analysis); err != nil {
			return err
		}
	}
	if !replay.Matches() {
		return errFound
	}
	return nil
}

func (c *replayCommand) loadIntoKong(ctx context.Context, analysis *dump.Analysis) error {
	access, err := c.input.Access.Read()
	if err != nil {
		return err
	}
	admin, err := live.NewAdmin(c.adminURL, access)
	if err != nil {
		return err
	}
	made, here := analysis.Redacted.Settings, pipeline.DefaultSettings()
	if admin.Learn(ctx, &here) == nil && here.RouterFlavor != made.RouterFlavor {
		c.Log().Warn(fmt.Sprintf("this Kong has the %s router, and the bundle is for the %s one",
			here.RouterFlavor, made.RouterFlavor))
	}

	var config bytes.Buffer
	if err := analysis.Redacted.Config.WriteJSON(&config); err != nil {
		return err
	}
	reply, err := admin.Load(ctx, config.Bytes(), c.force)
	switch {
	case errors.Is(err, live.ErrInUse):
		return fmt.Errorf("%s: %w; if it is a test Kong, replace that with --force", admin.Name, err)
	case err != nil:
		return fmt.Errorf("%s: %w", admin.Name, err)
	case reply == nil:
		c.out.Line(terminal.Green, "Kong at %s accepted the config.", admin.Name)
		return nil
	}
	refusal, err := analysis.ExplainRefusal(reply)
	if err != nil {
		return fmt.Errorf("%s rejected the config, with a reply that is not Kong's", admin.Name)
	}
	c.out.Line(terminal.Red, "Kong at %s rejected the config.", admin.Name)
	view.Refusal(c.out, refusal)
	return errFound
}
