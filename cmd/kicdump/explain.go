package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kicdump/kicdump/cmd/kicdump/internal/flags"
	"github.com/kicdump/kicdump/cmd/kicdump/internal/help"
	"github.com/kicdump/kicdump/cmd/kicdump/internal/terminal"
	"github.com/kicdump/kicdump/cmd/kicdump/internal/view"
	"github.com/kicdump/kicdump/dump"
	"github.com/kicdump/kicdump/filters/read"
	"github.com/kicdump/kicdump/pipeline"
)

type explainCommand struct {
	*cli
	input     flags.Input
	kongError string
}

func newExplain(cli *cli) *cobra.Command {
	c := &explainCommand{cli: cli}
	cmd := &cobra.Command{
		Use:   "explain KIND [NS/]NAME | URL | HOST | ADDRESS | ENTITY | CODE | PASTED-LINE",
		Short: "Show how an object, host or URL is translated, or where a Kong entity or error comes from",
		Example: `  kicdump explain ingress shop/cart
  kicdump explain https://shop.example.com/cart  # a request, as route follows it
  kicdump explain shop.example.com               # everything that matches a host
  kicdump explain shop.cart.80                   # a Kong entity, by name or ID
  kicdump explain 10.0.1.11                      # the Services and routes of a pod's address
  kicdump explain "$(tail -1 error.log)"         # a line of Kong's or the controller's log, or an Event
  kicdump explain plugin-missing                 # a finding's code
  kicdump explain --kong-error reply.json`,
		Args:              help.ArgsBetween(0, 2),
		ValidArgsFunction: completeSubject,
		RunE:              c.run,
	}
	cmd.Flags().StringVar(&c.kongError, "kong-error", "", "explain Kong's reply to a rejected config, from this `FILE`")
	c.input.RegisterLastGood(cmd)
	c.input.Register(cmd)
	return cmd
}

func completeSubject(_ *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	var kinds []string
	for _, kind := range pipeline.Kinds() {
		kinds = append(kinds, strings.ToLower(kind.Name))
	}
	return append(kinds, flags.CodeNames()...), cobra.ShellCompDirectiveNoFileComp
}

func (c *explainCommand) run(cmd *cobra.Command, args []string) error {
	if (len(args) == 0) == (c.kongError == "") {
		return errors.New("explain takes an object, a URL, a host, an entity or a code, or else --kong-error FILE")
	}
	subject := strings.Join(args, "/")
	if view.Code(c.out, subject) {
		return nil
	}
	if len(args) == 1 && (dump.IsRequest(subject) || isURL(subject)) {
		route := routeCommand{cli: c.cli, input: c.input, format: "text"}
		return route.run(cmd, args)
	}
	if c.kongError != "" {
		var err error
		if subject, err = read.Text(c.kongError); err != nil {
			return err
		}
	}
	inputs, err := c.loadRunning(cmd.Context(), &c.input)
	if err != nil {
		return err
	}
	if len(inputs) > 1 {
		return c.explainOnEach(cmd.Context(), inputs, subject)
	}
	return c.explain(cmd.Context(), c.out, inputs[0], subject)
}

func (c *explainCommand) explain(ctx context.Context, p *terminal.Printer, in *input, subject string) error {
	analysis, err := in.analyze(ctx)
	if err != nil {
		return err
	}
	if c.kongError != "" {
		return c.explainRefusal(p, analysis, subject)
	}
	return view.Explain(p, analysis, subject, func() (*dump.Traffic, error) {
		lastGood, err := in.LastGood(ctx)
		if err != nil {
			return nil, err
		}
		return analysis.Traffic(lastGood)
	})
}

// explainOnEach passes over the Gateways of Kong Operator that do not know the subject, unless none does.
func (c *explainCommand) explainOnEach(ctx context.Context, inputs []*input, subject string) error {
	var failures []error
	for _, in := range inputs {
		var text strings.Builder
		if err := c.explain(ctx, terminal.New(&text), in, subject); err != nil {
			failures = append(failures, err)
			continue
		}
		c.out.Line(terminal.BoldMagenta, "On the Gateway %s:", in.Pass.Settings.GatewayToReconcile)
		c.out.Text(text.String())
	}
	if len(failures) == len(inputs) {
		return failures[0]
	}
	return nil
}

// isURL tells HOST/PATH from KIND/NAME by the dot or the port, which no kind has.
func isURL(subject string) bool {
	first, _, hasPath := strings.Cut(subject, "/")
	return hasPath && !strings.ContainsAny(first, " \t\n{") &&
		(strings.ContainsAny(first, ".:") || first == "localhost") && pipeline.KindNamed(first) == nil
}

func (c *explainCommand) explainRefusal(p *terminal.Printer, analysis *dump.Analysis, reply string) error {
	refusal, err := analysis.ExplainRefusal([]byte(reply))
	if err != nil {
		return fmt.Errorf("%s: %w", c.kongError, err)
	}
	view.Refusal(p, refusal)
	return nil
}
