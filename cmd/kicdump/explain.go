package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kicdump/kicdump/dump"
	"github.com/kicdump/kicdump/filters/read"
	"github.com/kicdump/kicdump/pipeline"
)

type explainFlags struct {
	input
	kongError string
}

func (a *app) explainCommand() *cobra.Command {
	var f explainFlags
	cmd := &cobra.Command{
		Use: "explain KIND [NS/]NAME | ENTITY | CODE", Short: "Follow an object to its entities, or an entity or Kong's error back to objects",
		Example: `  kicdump explain ingress shop/cart
  kicdump explain shop.cart.80                   # a Kong entity, by name or ID
  kicdump explain plugin-missing                 # a finding's code
  kicdump explain --kong-error reply.json`,
		Args: argsBetween(0, 2),
		ValidArgsFunction: func(_ *cobra.Command, args []string, _ string) (words []string, _ cobra.ShellCompDirective) {
			if len(args) == 0 {
				for _, kind := range pipeline.Kinds() {
					words = append(words, strings.ToLower(kind.Name))
				}
				words = append(words, codeNames()...)
			}
			return words, cobra.ShellCompDirectiveNoFileComp
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			if (len(args) == 0) == (f.kongError == "") {
				return errors.New("explain takes an object, an entity or a code, or else --kong-error FILE")
			}
			return a.explain(cmd.Context(), &f, strings.Join(args, "/"))
		},
	}
	cmd.Flags().StringVar(&f.kongError, "kong-error", "", "explain Kong's reply to a refused config, from this `FILE`")
	f.register(cmd)
	return cmd
}

func (a *app) explain(ctx context.Context, f *explainFlags, subject string) error {
	if i := slices.Index(codeNames(), subject); i >= 0 {
		code := dump.Codes()[i]
		a.stdout.line(severityStyles[code.Severity], "%s[%s]", code.Severity, code.Name)
		a.stdout.line(plain, "  %s", code.Doc)
		a.stdout.line(green, "  hint: %s", code.Hint)
		return nil
	}
	l, err := a.load(ctx, &f.input)
	if err != nil {
		return err
	}
	analysis, err := a.analyze(ctx, l)
	if err != nil {
		return err
	}
	if f.kongError != "" {
		reply, err := read.Text(f.kongError)
		if err != nil {
			return err
		}
		refusal, err := analysis.ExplainRefusal([]byte(reply))
		if err != nil {
			return fmt.Errorf("%s: %w", f.kongError, err)
		}
		return a.stdout.guarded(analysis, func(p *printer) { p.refusal(refusal) })
	}

	e := newExplainer(analysis.Redacted)
	refs, entities, err := e.find(subject)
	if err != nil {
		return err
	}
	return a.stdout.guarded(analysis, func(p *printer) {
		for _, ref := range refs {
			e.object(p, ref)
		}
		for _, entity := range entities {
			e.entity(p, entity)
		}
	})
}

// refusal prints what Kong said, then what kicdump finds itself.
func (p *printer) refusal(refusal *dump.Refusal) {
	for i, fault := range refusal.Faults {
		// Kong repeats a plugin's fault for each use of it.
		if slices.ContainsFunc(refusal.Faults[:i], func(earlier dump.Fault) bool { return reflect.DeepEqual(earlier, fault) }) {
			continue
		}
		entity := "a " + fault.Entity
		if strings.IndexAny(fault.Entity, "aeiou") == 0 {
			entity = "an " + fault.Entity
		}
		switch {
		case len(fault.Objects) == 0:
			p.line(bold, "Kong says, of no entity that it names:")
		case fault.Confirmed || len(refusal.Predicted) == 0:
			p.line(bold, "Kong blames %s of %s:", entity, some(fault.Objects, 3))
		default:
			p.line(bold, "Kong blames %s of %s, in which kicdump finds no fault:", entity, some(fault.Objects, 3))
		}
		for _, message := range fault.Messages {
			p.block(plain, "  ", message)
		}
	}
	if len(refusal.Faults) == 0 {
		p.line(bold, "Kong's reply names nothing.")
	}
	p.line(plain, "")
	if len(refusal.Predicted) == 0 {
		p.line(yellow, "kicdump finds nothing that Kong rejects in these objects. They may have changed since, or Kong may differ from the settings here.")
	}
	p.findings(mark(refusal.Predicted, ""), false)
}

func (p *printer) controller(account dump.ControllerAccount) {
	if account.Refusal != nil {
		p.line(plain, "")
		p.line(faint, "The controller keeps the last refusal that it had, which may be an old one.")
		p.refusal(account.Refusal)
	}
	if fallback := account.Fallback; fallback != nil {
		p.line(yellow, "The controller has fallen back. Broken: %s. Left out: %s. Kept at an earlier version: %s.",
			cmp.Or(some(fallback.Broken, 10), "none"), cmp.Or(some(fallback.Excluded, 10), "none"), cmp.Or(some(fallback.Backfilled, 10), "none"))
	}
}
