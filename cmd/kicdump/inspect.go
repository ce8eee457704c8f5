package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kicdump/kicdump/cmd/kicdump/internal/flags"
	"github.com/kicdump/kicdump/cmd/kicdump/internal/help"
	"github.com/kicdump/kicdump/cmd/kicdump/internal/view"
	"github.com/kicdump/kicdump/dump"
)

type inspectCommand struct {
	*cli
	input flags.Input
	field string
}

func inspectParts() []string { return append(dump.Parts(), "kept") }

func newInspect(cli *cli) *cobra.Command {
	c := &inspectCommand{cli: cli}
	const short = "Summarize a bundle and verify its checksums, or print one part of it"
	cmd := &cobra.Command{
		Use:   "inspect BUNDLE [PART]",
		Short: short,
		Long: short + ".\n\nThe parts are " + strings.Join(inspectParts(), ", ") +
			".\nThe last is the free text that redaction keeps.",
		Example: `  kicdump inspect kong.age -i key.txt
  kicdump inspect bundle/ config --field '{.services[*].name}'`,
		Args:              help.ArgsBetween(1, 2),
		ValidArgsFunction: completePart,
		RunE:              c.run,
	}
	cmd.Flags().StringVar(&c.field, "field", "", "print only what this `JSONPATH` selects from the part")
	c.input.RegisterIdentities(cmd.Flags())
	return cmd
}

func completePart(_ *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
	if len(args) == 1 {
		return inspectParts(), cobra.ShellCompDirectiveNoFileComp
	}
	return nil, cobra.ShellCompDirectiveDefault
}

func (c *inspectCommand) run(cmd *cobra.Command, args []string) error {
	part, parts := strings.Join(args[1:], ""), inspectParts()
	switch {
	case part != "" && !slices.Contains(parts, part):
		advice := help.DidYouMean(part, parts, "the parts are "+strings.Join(parts, ", "))
		return fmt.Errorf("there is no such part; %s", advice)
	case c.field != "" && (part == "" || part == "kept"):
		return errors.New("--field selects from a part that is JSON; name one, such as config")
	}
	in, err := c.loadBundle(cmd.Context(), &c.input, args[0])
	if err != nil {
		return err
	}
	switch part {
	case "":
		return view.Bundle(c.out, in.Bundle)
	case "kept":
		analysis, err := in.analyze(cmd.Context())
		if err != nil {
			return err
		}
		view.Kept(c.out, analysis.Kept())
		return nil
	}

	content, err := c.part(cmd.Context(), in, part)
	if err != nil {
		return err
	}
	if c.field == "" {
		return c.out.Document(content, "json")
	}
	c.out.Text(string(content))
	return nil
}

// part makes the state and the model from the objects, if the bundle lacks them.
func (c *inspectCommand) part(ctx context.Context, in *input, name string) ([]byte, error) {
	content, err := in.Bundle.Part(name, c.field)
	if !errors.Is(err, dump.ErrNoPart) || name != "state" && name != "model" {
		return content, err
	}
	analysis, err := in.analyze(ctx)
	if err != nil {
		return nil, err
	}
	rebuilt, err := analysis.Bundle(ctx, dump.Extras{Stages: true})
	if err != nil {
		return nil, err
	}
	return rebuilt.Part(name, c.field)
}
