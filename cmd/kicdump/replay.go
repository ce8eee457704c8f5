package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kicdump/kicdump/dump"
	"github.com/kicdump/kicdump/dump/live"
	"github.com/kicdump/kicdump/pipeline"
)

type replayFlags struct {
	input
	adminURL string
	force    bool
}

func (a *app) replayCommand() *cobra.Command {
	var f replayFlags
	cmd := &cobra.Command{
		Use: "replay BUNDLE", Short: "Prove that a bundle reproduces, and load it into a test Kong", Args: argsBetween(1, 1),
		Long: "Prove that a bundle reproduces, and load it into a test Kong.\n\nIt exits 1 if the bundle does not reproduce, or if Kong refuses the config.",
		Example: `  kicdump replay kong.age -i key.txt
  kicdump replay bundle/ --kong-admin-url http://127.0.0.1:8001`,
		RunE: func(cmd *cobra.Command, args []string) error { return a.replay(cmd.Context(), &f, args[0]) },
	}
	cmd.Flags().StringVar(&f.adminURL, "kong-admin-url", "", "load the config into the DB-less test Kong at this `URL`")
	cmd.Flags().BoolVar(&f.force, "force", false, "load it even if that Kong holds a config, which is then lost")
	f.registerIdentities(cmd.Flags())
	f.access.register(cmd.Flags())
	return cmd
}

func (a *app) replay(ctx context.Context, f *replayFlags, path string) error {
	l, err := a.loadBundle(ctx, &f.input, path)
	if err != nil {
		return err
	}
	analysis, err := a.analyze(ctx, l)
	if err != nil {
		return err
	}
	replay, err := analysis.Replay(l.bundle)
	if err != nil {
		return err
	}
	outcome := errFound
	if replay.Matches() {
		outcome = nil
		a.stdout.line(green, "The bundle reproduces: its objects give its config and its findings (%s).", strings.ToLower(totals(analysis.Redacted.Findings())))
	} else {
		for _, change := range replay.Changes {
			a.stdout.change(change)
		}
		a.stdout.findings(append(mark(replay.New, isNew), mark(replay.Lost, isFixed)...), true)
		a.stdout.line(red, "The bundle does not reproduce. It was made by kicdump %s, and this is %s.", l.bundle.Manifest.Tool.Version, dump.Version())
	}
	if f.adminURL == "" {
		return outcome
	}
	return cmp.Or(a.loadIntoKong(ctx, f, analysis), outcome)
}

func (a *app) loadIntoKong(ctx context.Context, f *replayFlags, analysis *dump.Analysis) error {
	var config bytes.Buffer
	admin, err := f.access.connect(f.adminURL)
	if err = cmp.Or(err, analysis.Redacted.Config.WriteJSON(&config)); err != nil {
		return err
	}
	made, here := analysis.Redacted.Settings, pipeline.DefaultSettings()
	if admin.Learn(ctx, &here) == nil && here.RouterFlavor != made.RouterFlavor {
		a.log.Warn(fmt.Sprintf("this Kong has the %s router, and the bundle is for the %s one", here.RouterFlavor, made.RouterFlavor))
	}
	reply, err := admin.Load(ctx, config.Bytes(), f.force)
	switch {
	case errors.Is(err, live.ErrInUse):
		return fmt.Errorf("%s: %w; if it is a test Kong, replace that with --force", admin.Name, err)
	case err != nil:
		return fmt.Errorf("%s: %w", admin.Name, err)
	case reply == nil:
		a.stdout.line(green, "Kong at %s took the config.", admin.Name)
		return nil
	}
	refusal, err := analysis.ExplainRefusal(reply)
	if err != nil {
		return fmt.Errorf("%s refused the config, with a reply that is not Kong's", admin.Name)
	}
	a.stdout.line(red, "Kong at %s refused the config.", admin.Name)
	a.stdout.refusal(refusal)
	return errFound
}
