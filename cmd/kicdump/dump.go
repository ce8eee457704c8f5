package main

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/kicdump/kicdump/dump"
	"github.com/kicdump/kicdump/dump/live"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/redact"
)

type dumpFlags struct {
	input
	bundleFlags
	output, uploadURLFile string
	recipientFiles        []string
	armor, upload, review bool
	logLines              int
}

// bundleFlags are those that job passes on.
type bundleFlags struct {
	lastGood            string
	recipients          []string
	stages, unencrypted bool
}

const uploadVariable = "KICDUMP_UPLOAD_URL"

func (f *bundleFlags) register(cmd *cobra.Command, recipientFiles *[]string) {
	flags := cmd.Flags()
	flags.StringArrayVarP(&f.recipients, "recipient", "r", nil, "encrypt for this age or SSH public `KEY`")
	flags.StringArrayVarP(recipientFiles, "recipients-file", "R", nil, "encrypt for the public keys in this `FILE`")
	flags.BoolVar(&f.stages, "stages", false, "add the state and the model to the bundle")
	flags.BoolVar(&f.unencrypted, "unencrypted", false, "let the bundle leave this machine without encryption")
	registerLastGood(cmd, &f.lastGood)
}

func (a *app) dumpCommand() *cobra.Command {
	var f dumpFlags
	cmd := &cobra.Command{
		Use: "dump", Short: "Make a redacted bundle with findings and a diff, and encrypt it", Args: noArgs,
		Example: `  kicdump dump -r age1... -o kong.age            # the cluster, for whoever has the key
  kicdump dump -f manifests/ --last-good kong.yaml -o bundle/
  kicdump dump --review                          # the free text that a bundle would keep`,
		RunE: func(cmd *cobra.Command, _ []string) error { return a.dump(cmd.Context(), &f) },
	}
	flags := cmd.Flags()
	flags.StringVarP(&f.output, "output", "o", "", "write to this `PATH`: a .tar.gz, a folder if it ends in /, or - (default kicdump.tar.gz, or kicdump.tar.gz.age)")
	f.bundleFlags.register(cmd, &f.recipientFiles)
	flags.BoolVarP(&f.armor, "armor", "a", false, "write the encrypted bundle as text")
	flags.BoolVar(&f.upload, "upload", false, "PUT the bundle to the presigned URL in $"+uploadVariable)
	flags.StringVar(&f.uploadURLFile, "upload-url-file", "", "PUT the bundle to the presigned URL in this `FILE`")
	flags.IntVar(&f.logLines, "log-lines", 0, "stdout is a log that keeps `N` lines: send messages there too, and refuse a bundle that it would cut")
	flags.BoolVar(&f.review, "review", false, "write no bundle, but list the free text that it would keep")
	f.input.register(cmd)
	return cmd
}

func (a *app) dump(ctx context.Context, f *dumpFlags) error {
	if f.logLines > 0 {
		// A container's stdout and stderr are two pipes, whose lines can overtake each other in its log.
		a.stderr = a.stdout
		a.log = a.newLogger()
	}
	to, err := a.destination(f)
	if err != nil {
		return err
	}
	l, err := a.load(ctx, &f.input)
	if err != nil {
		return err
	}
	analysis, extras, err := a.gather(ctx, &f.input, l, f.lastGood)
	if err != nil {
		return err
	}
	extras.Stages = f.stages
	bundle, err := analysis.Bundle(ctx, extras)
	if err != nil {
		return err
	}
	if f.review {
		return a.stdout.guarded(analysis, func(p *printer) { p.kept(analysis.Kept()) })
	}
	// All that the summary says is in the bundle, which has passed the guard.
	a.summarize(analysis.Redacted, extras.Diff)
	return a.deliver(ctx, bundle, to)
}

// gather analyses an input and finds what goes into a bundle with it. A baseline that cannot be reached costs only the diff.
func (a *app) gather(ctx context.Context, in *input, l *loaded, source string) (analysis *dump.Analysis, extras dump.Extras, err error) {
	if l.bundle != nil {
		if extras, err = l.bundle.Extras(); err != nil {
			return nil, extras, err
		}
		extras.Diff = l.storedDiff(source)
	}
	last, err := findLastGood(ctx, source, in, l)
	switch {
	case err != nil && !errors.Is(err, errUnreachable):
		return nil, extras, err
	case err != nil && (source != "" || l.cluster != nil):
		a.log.Warn("the bundle has no diff, since " + err.Error())
	}
	extras.Controller, l.options.ForBundle, l.options.NoDiff = last.controller, true, last.Baseline == nil
	if l.cluster != nil {
		if extras.Events, err = live.Events(ctx, l.cluster, l.pass.Settings); err != nil {
			l.pass.Gaps = append(l.pass.Gaps, pipeline.Gap{Kind: "Event", Reason: "the list failed"})
			a.log.Warn("the controller's Events could not be read; that takes the verb list on events")
		}
	}
	if analysis, err = a.analyze(ctx, l); err == nil && last.Baseline != nil {
		extras.Diff, err = analysis.Diff(last.Baseline)
	}
	return analysis, extras, err
}

func (a *app) summarize(pass *pipeline.Pass, diff *dump.Diff) {
	const mostFindings, mostChanges = 5, 5
	findings := pass.Findings()
	if a.logFormat == "json" {
		a.log.Info("analysed the objects", "findings", totals(findings), "partial", len(pass.Gaps) > 0, "diff", diff != nil)
		return
	}
	// What could not be read is always shown, since it comes with the rule to add.
	shown := slices.DeleteFunc(slices.Clone(findings), func(f pipeline.Finding) bool { return f.Severity < pipeline.Dropped })
	shown = append(shown[:min(len(shown), mostFindings)], slices.DeleteFunc(slices.Clone(findings), func(f pipeline.Finding) bool { return f.Code != "not-read" })...)
	a.stderr.findings(mark(shown, ""), false)
	if diff != nil {
		a.stderr.diff(diff, nil, mostChanges)
	}
	a.stderr.verdict(pass, findings)
}

// kept lists each distinct text once, with the first place that has it.
func (p *printer) kept(texts []redact.KeptText) {
	places := map[string][]string{}
	for _, text := range texts {
		places[text.Value] = append(places[text.Value], text.Place)
	}
	for _, value := range slices.Sorted(maps.Keys(places)) {
		p.line(plain, "%-40q %s", value, some(places[value], 1))
	}
	p.line(bold, "%s of free text, besides names, hosts and addresses. Take one out with --redact.", count(len(places), "piece"))
}
