package main

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kicdump/kicdump/dump"
	"github.com/kicdump/kicdump/filters"
	"github.com/kicdump/kicdump/pipeline"
)

type checkFlags struct {
	input
	format, failOn   string
	ignore           []string
	all, showSecrets bool
}

func (a *app) checkCommand() *cobra.Command {
	var f checkFlags
	cmd := &cobra.Command{
		Use: "check", Short: "Say what Kong will reject, and what the controller silently drops", Args: noArgs,
		Example: `  kicdump check                                  # the cluster
  helm template ./chart | kicdump check -f - --assume-attached
  kicdump check --overlay change.yaml            # what would applying this break, or fix?`,
		RunE: func(cmd *cobra.Command, _ []string) error { return a.check(cmd.Context(), &f) },
	}
	choiceFlag(cmd, &f.format, "format", "text", "the form of the output", "text", "json", "sarif")
	choiceFlag(cmd, &f.failOn, "fail-on", "dropped", "exit 1 for a finding of this severity or worse", "rejected", "dropped", "warning", "info", "never")
	cmd.Flags().StringArrayVar(&f.ignore, "ignore", nil, "leave out the findings of this `CODE[=KIND/NS/NAME]`")
	cmd.Flags().BoolVarP(&f.all, "all", "a", false, "list the findings of severity info too, and not only count them")
	cmd.Flags().BoolVar(&f.showSecrets, "show-secrets", false, "word the findings from the real objects, whose field names may be secrets")
	complete(cmd, "ignore", codeNames()...)
	f.register(cmd)
	return cmd
}

// A marked finding says how an overlay bears on it.
type marked struct {
	pipeline.Finding
	// Change is new, fixed or unchanged. It is empty without an overlay.
	Change string `json:"change,omitempty"`
}

const (
	isNew       = "new"
	isFixed     = "fixed"
	isUnchanged = "unchanged"
)

func mark(findings []pipeline.Finding, change string) []marked {
	all := make([]marked, len(findings))
	for i, f := range findings {
		all[i] = marked{f, change}
	}
	return all
}

func (a *app) check(ctx context.Context, f *checkFlags) error {
	isIgnored, err := parseIgnores(f.ignore)
	if err != nil {
		return err
	}
	l, err := a.load(ctx, &f.input)
	if err != nil {
		return err
	}
	pass, analysis, err := runPipeline(ctx, l, pipeline.Pipeline{Filters: filters.All(), After: a.observe}, f.showSecrets)
	if err != nil {
		return err
	}
	findings := slices.DeleteFunc(pass.Findings(), isIgnored)
	ignored := slices.DeleteFunc(pass.Findings(), func(f pipeline.Finding) bool { return !isIgnored(f) })
	current, fixed, counted := mark(findings, ""), []marked(nil), findings
	if l.before != nil {
		before, _, err := runPipeline(ctx, &loaded{pass: l.before, options: l.options}, pipeline.Pipeline{Filters: filters.All()}, f.showSecrets)
		if err != nil {
			return err
		}
		added, kept, removed := dump.CompareFindings(slices.DeleteFunc(before.Findings(), isIgnored), findings)
		current, fixed, counted = append(mark(added, isNew), mark(kept, isUnchanged)...), mark(removed, isFixed), added
	}

	err = a.stdout.guarded(analysis, func(p *printer) {
		switch f.format {
		case "json":
			p.json(struct {
				Findings []marked `json:"findings"`
				Fixed    []marked `json:"fixed,omitempty"`
			}{current, fixed})
		case "sarif":
			p.json(toSARIF(current))
		default:
			p.findings(append(current, fixed...), f.all || f.failOn == "info")
			if len(ignored) > 0 && ignored[0].Severity >= pipeline.Dropped { // Ignoring a fault does not make Kong take the config.
				p.line(yellow, "%s, besides what is ignored: %s.", totals(findings), totals(ignored))
			} else {
				p.verdict(pass, findings)
			}
			if l.before != nil {
				p.line(bold, "The overlay brings in %d and fixes %d.", len(counted), len(fixed))
			}
		}
	})
	var threshold pipeline.Severity
	if err == nil && threshold.UnmarshalText([]byte(f.failOn)) == nil && len(counted) > 0 && counted[0].Severity >= threshold {
		return errFound
	}
	return err
}

func parseIgnores(texts []string) (func(pipeline.Finding) bool, error) {
	patterns := map[string][]pipeline.Pattern{}
	everywhere := map[string]bool{}
	for _, text := range texts {
		code, objects, narrowed := strings.Cut(text, "=")
		if !slices.Contains(codeNames(), code) {
			return nil, fmt.Errorf("--ignore: there is no such code; %s", didYouMean(code, codeNames(), "docs/findings.md lists them"))
		}
		if everywhere[code] = everywhere[code] || !narrowed; narrowed {
			pattern, err := pipeline.ParsePattern(objects)
			if err != nil {
				return nil, fmt.Errorf("--ignore: %w", err)
			}
			patterns[code] = append(patterns[code], pattern)
		}
	}
	return func(f pipeline.Finding) bool {
		return everywhere[f.Code] || slices.ContainsFunc(patterns[f.Code], func(p pipeline.Pattern) bool { return slices.ContainsFunc(f.Objects, p.Matches) })
	}, nil
}

func didYouMean(word string, choices []string, otherwise string) string {
	if near := pipeline.NearMiss(word, choices); near != "" {
		return "did you mean " + near + "?"
	}
	return otherwise
}
