package view

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/kicdump/kicdump/cmd/kicdump/internal/terminal"
	"github.com/kicdump/kicdump/dump"
	"github.com/kicdump/kicdump/dump/verdict"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/redact"
)

// Summary prints the gist of a bundle that has just been made. All that it says is in that bundle.
func Summary(p *terminal.Printer, result *dump.Result) {
	const most = 5
	pass := result.Analysis.Redacted
	findings := pass.Findings()
	worst := terminal.First(AtLeast(pipeline.Dropped, findings), most)
	unread := where(findings, func(f pipeline.Finding) bool { return f.Has(pipeline.InEachSummary) })
	printHealth(p, pass.Health)
	printFindings(p, verdict.Mark(slices.Concat(worst, unread), ""), false)
	if result.Diff != nil {
		Diff{Diff: result.Diff}.print(p, most)
	}
	printVerdict(p, verdict.Of(pass, findings))
}

// Bundle describes a bundle that has been opened.
func Bundle(p *terminal.Printer, bundle *dump.Bundle) error {
	findings, err := bundle.Findings()
	if err != nil {
		return err
	}
	extras, err := bundle.Extras()
	if err != nil {
		return err
	}
	printManifest(p, bundle.Manifest)
	if extras.Diff != nil {
		p.Line(terminal.Plain, "diff       against %s: %s", extras.Diff.Baseline.Source, diffTotals(extras.Diff))
	}
	if len(extras.Events) > 0 {
		p.Line(terminal.Plain, "events     %d", len(extras.Events))
	}
	p.Blank()
	printHealth(p, bundle.Manifest.Health)

	const most = 10
	printFindings(p, verdict.Mark(terminal.First(findings, most), ""), false)
	if len(AtLeast(pipeline.Warning, findings)) > most {
		p.Line(terminal.Faint, "These are the first %d; kicdump check -f lists all.", most)
	}
	pass, err := outlineOf(bundle)
	if err != nil {
		return err
	}
	printVerdict(p, verdict.Of(pass, findings))
	return nil
}

// outlineOf makes as much of a pass as a verdict needs, without translating.
func outlineOf(bundle *dump.Bundle) (*pipeline.Pass, error) {
	config, err := bundle.Part("config", "")
	if err != nil {
		return nil, err
	}
	pass := pipeline.NewPass()
	return pass, cmp.Or(pass.Resume(bundle.Manifest.Context), json.Unmarshal(config, &pass.Model))
}

func printManifest(p *terminal.Printer, m dump.Manifest) {
	var resources []string
	for _, kind := range slices.Sorted(maps.Keys(m.Resources)) {
		resources = append(resources, fmt.Sprint(m.Resources[kind], " ", kind))
	}
	settings := m.Settings
	given := pipeline.ByOrigin(settings.Origins)
	p.Line(terminal.Plain, "made       %s, by kicdump %s, in format version %d",
		m.Time.Format(time.RFC3339), m.Tool.Version, m.FormatVersion)
	p.Line(terminal.Plain, "checksums  all %d match", len(m.Checksums))
	p.Line(terminal.Plain, "for        class %s, Kong %s, the %s router",
		settings.IngressClass, settings.KongVersion, settings.RouterFlavor)
	p.Line(terminal.Plain, "set        %s", cmp.Or(strings.Join(given, "; "), "nothing; all settings are defaults"))
	p.Line(terminal.Plain, "objects    %s", cmp.Or(strings.Join(resources, ", "), "none"))
	if m.Partial {
		p.Line(terminal.Yellow, "partial    %s could not be read", verdict.Count(len(m.Gaps), "list"))
	}
}

// Kept lists each distinct text that redaction has left in once, with the first place that has it.
func Kept(p *terminal.Printer, texts []redact.KeptText) {
	places := map[string][]string{}
	for _, text := range texts {
		places[text.Value] = append(places[text.Value], text.Place)
	}
	for _, value := range slices.Sorted(maps.Keys(places)) {
		p.Line(terminal.Plain, "%-40q %s", value, terminal.Some(places[value], 1))
	}
	p.Line(terminal.Bold, "%s of free text, besides names, hosts and addresses.", verdict.Count(len(places), "piece"))
	p.Line(terminal.Plain, "Remove one with --redact text:TEXT, path:/hooks/*, host:HOST, namespace:NAME or "+
		"address:RANGE.")
	p.Line(terminal.Plain, "To replace all names, use --anonymize.")
}

// Replay says whether a bundle reproduces, and how it differs if not.
func Replay(p *terminal.Printer, replay *dump.Replay, bundle *dump.Bundle, findings []pipeline.Finding) {
	if len(replay.Later)+len(replay.Withdrawn) > 0 {
		printFindings(p, append(verdict.Mark(replay.Later, verdict.New),
			verdict.Mark(replay.Withdrawn, verdict.Fixed)...), true)
		p.Line(terminal.Green, "The bundle reproduces: its objects give its config.")
		p.Line(terminal.Plain, "It was made by another kicdump, %s. This version adds %s, and removes %d.",
			bundle.Manifest.Tool.Version, verdict.Count(len(replay.Later), "finding"), len(replay.Withdrawn))
		return
	}
	if replay.Matches() {
		p.Line(terminal.Green, "The bundle reproduces: its objects give its config and its findings (%s).",
			strings.ToLower(Totals(findings)))
		return
	}
	for _, change := range replay.Changes {
		printChange(p, change)
	}
	printFindings(p, append(verdict.Mark(replay.New, verdict.New), verdict.Mark(replay.Lost, verdict.Fixed)...), true)
	p.Line(terminal.Red, "The bundle does not reproduce. It was made by kicdump %s, and this is %s.",
		bundle.Manifest.Tool.Version, dump.Version())
}
