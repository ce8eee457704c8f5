package main

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/spf13/cobra"

	"github.com/kicdump/kicdump/dump"
	"github.com/kicdump/kicdump/pipeline"
)

type diffFlags struct {
	input
	format, lastGood string
}

func (a *app) diffCommand() *cobra.Command {
	var f diffFlags
	cmd := &cobra.Command{
		Use: "diff", Short: "Say what changes against the last good config, by Kubernetes object", Args: noArgs,
		Example: `  kicdump diff                                   # what is Kong not taking, and which object did it?
  kicdump diff -f new/ --last-good old/ --format markdown
  kicdump diff --overlay change.yaml`,
		RunE: func(cmd *cobra.Command, _ []string) error { return a.diff(cmd.Context(), &f) },
	}
	choiceFlag(cmd, &f.format, "format", "text", "the form of the output", "text", "json", "markdown")
	registerLastGood(cmd, &f.lastGood)
	f.register(cmd)
	return cmd
}

func (a *app) diff(ctx context.Context, f *diffFlags) error {
	l, err := a.load(ctx, &f.input)
	if err != nil {
		return err
	}
	last, err := findLastGood(ctx, f.lastGood, &f.input, l)
	diff := l.storedDiff(f.lastGood)
	if diff == nil && last.Baseline == nil {
		return cmp.Or(err, errors.New("diff needs something to compare with; name it with --last-good"))
	}
	analysis, err := a.analyze(ctx, l)
	if err == nil && diff == nil {
		diff, err = analysis.Diff(last.Baseline)
	}
	if err != nil {
		return err
	}
	rejected := slices.DeleteFunc(analysis.Redacted.Findings(), func(f pipeline.Finding) bool { return f.Severity != pipeline.Rejected })
	err = a.stdout.guarded(analysis, func(p *printer) {
		switch f.format {
		case "json":
			p.json(diff)
		case "markdown":
			p.diffAsMarkdown(diff, rejected)
		default:
			p.diff(diff, rejected, math.MaxInt)
			if last.controller != nil {
				p.controller(analysis.ExplainController(last.controller))
			}
		}
	})
	if err == nil && len(diff.Changes) > 0 {
		return errFound
	}
	return err
}

// storedDiff is the diff that a bundle came with, unless another is asked for.
func (l *loaded) storedDiff(lastGood string) *dump.Diff {
	if l.bundle == nil || lastGood != "" || l.before != nil {
		return nil
	}
	extras, _ := l.bundle.Extras() // One that does not decode is as good as none.
	return extras.Diff
}
