package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/kicdump/kicdump/dump"
	"github.com/kicdump/kicdump/pipeline"
)

func inspectParts() []string { return append(dump.Parts(), "kept") }

func (a *app) inspectCommand() *cobra.Command {
	var in input
	var field string
	parts := inspectParts()
	cmd := &cobra.Command{
		Use: "inspect BUNDLE [PART]", Short: "Summarise a bundle and verify its checksums, or print one part of it",
		Long: "Summarise a bundle and verify its checksums, or print one part of it.\n\nThe parts are " + strings.Join(parts, ", ") +
			".\nThe last is the free text that redaction has left in.",
		Example: `  kicdump inspect kong.age -i key.txt
  kicdump inspect bundle/ config --field '{.services[*].name}'`,
		Args: argsBetween(1, 2),
		ValidArgsFunction: func(_ *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
			if len(args) == 1 {
				return parts, cobra.ShellCompDirectiveNoFileComp
			}
			return nil, cobra.ShellCompDirectiveDefault
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.inspect(cmd.Context(), &in, args[0], strings.Join(args[1:], ""), field)
		},
	}
	cmd.Flags().StringVar(&field, "field", "", "print only what this `JSONPATH` selects from the part")
	in.registerIdentities(cmd.Flags())
	return cmd
}

func (a *app) loadBundle(ctx context.Context, in *input, path string) (*loaded, error) {
	in.files = []string{path}
	l, err := a.load(ctx, in)
	if err == nil && l.bundle == nil {
		return nil, fmt.Errorf("%s: it is not a bundle of kicdump's; make one of it with kicdump dump -f", path)
	}
	return l, err
}

func (a *app) inspect(ctx context.Context, in *input, path, part, field string) error {
	switch {
	case part != "" && !slices.Contains(inspectParts(), part):
		return fmt.Errorf("there is no such part; %s", didYouMean(part, inspectParts(), "the parts are "+strings.Join(inspectParts(), ", ")))
	case field != "" && (part == "" || part == "kept"):
		return errors.New("--field selects from a part that is JSON; name one, such as config")
	}
	l, err := a.loadBundle(ctx, in, path)
	if err != nil {
		return err
	}
	if part == "" {
		return a.describeBundle(l.bundle)
	}
	content, err := l.bundle.Part(part, field)
	if part == "kept" || errors.Is(err, dump.ErrNoPart) && (part == "state" || part == "model") {
		// These follow from the objects.
		analysis, analysisErr := a.analyze(ctx, l)
		if analysisErr != nil {
			return analysisErr
		}
		if part == "kept" {
			return a.stdout.guarded(analysis, func(p *printer) { p.kept(analysis.Kept()) })
		}
		var rebuilt *dump.Bundle
		if rebuilt, err = analysis.Bundle(ctx, dump.Extras{Stages: true}); err == nil {
			content, err = rebuilt.Part(part, field)
		}
	}
	if err != nil {
		return err
	}
	if field != "" {
		a.stdout.write([]byte(harmless(string(content), "\n\t")))
		return nil
	}
	return a.stdout.document(content, "json")
}

func (a *app) describeBundle(bundle *dump.Bundle) error {
	findings, findingsErr := bundle.Findings()
	extras, extrasErr := bundle.Extras()
	if err := cmp.Or(findingsErr, extrasErr); err != nil {
		return err
	}
	m, p := bundle.Manifest, a.stdout
	var resources, settings []string
	for _, kind := range slices.Sorted(maps.Keys(m.Resources)) {
		resources = append(resources, fmt.Sprint(m.Resources[kind], " ", kind))
	}
	for _, name := range slices.Sorted(maps.Keys(m.Settings.Origins)) {
		settings = append(settings, fmt.Sprintf("%s (%s)", name, m.Settings.Origins[name]))
	}
	p.line(plain, "made       %s, by kicdump %s, in format version %d", m.Time.Format(time.RFC3339), m.Tool.Version, m.FormatVersion)
	p.line(plain, "checksums  all %d match", len(m.Checksums))
	p.line(plain, "for        class %s, Kong %s, the %s router", m.Settings.IngressClass, m.Settings.KongVersion, m.Settings.RouterFlavor)
	p.line(plain, "set        %s", cmp.Or(strings.Join(settings, ", "), "nothing; all settings are defaults"))
	p.line(plain, "objects    %s", cmp.Or(strings.Join(resources, ", "), "none"))
	if m.Partial {
		p.line(yellow, "partial    %s could not be read", count(len(m.Gaps), "list"))
	}
	if extras.Diff != nil {
		p.line(plain, "diff       against %s: %s", extras.Diff.Baseline.Source, diffTotals(extras.Diff))
	}
	if len(extras.Events) > 0 {
		p.line(plain, "events     %d", len(extras.Events))
	}
	p.line(plain, "")
	const mostFindings = 10
	p.findings(mark(findings[:min(len(findings), mostFindings)], ""), false)
	if len(findings) > mostFindings && findings[mostFindings].Severity > pipeline.Info {
		p.line(faint, "These are the first %d; kicdump check -f lists all.", mostFindings)
	}
	tone, verdict := verdictOn(m.Settings, m.Partial, findings)
	p.line(tone, "%s", verdict)
	return nil
}
