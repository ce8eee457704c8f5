package bundle

import (
	"context"
	"io"

	"github.com/kicdump/kicdump/dump/internal/analysis"
	"github.com/kicdump/kicdump/dump/internal/baseline"
	"github.com/kicdump/kicdump/dump/internal/diff"
	"github.com/kicdump/kicdump/dump/internal/history"
	"github.com/kicdump/kicdump/dump/live"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/redact"
)

// shownExtras are the extras, redacted.
type shownExtras struct {
	// The report also has the diff or why there is none, the other configs, the Events and the history.
	diff              *diff.Diff
	noDiff            string
	lastGood          *baseline.Baseline
	served            []baseline.Served
	events            []live.Event
	written, warnings []history.Change
	replaced          []redact.Replacement
	writers           map[string]func(io.Writer) error
	noReport          bool
}

// redactExtras comes before all writing, so that the redactor has seen all that it will.
func (a *writer) redactExtras(ctx context.Context, extras Extras) (*shownExtras, error) {
	lastGood := diff.LastGoodOf(extras.Diff)
	served, err := a.redactServed(a.served)
	if err != nil {
		return nil, err
	}
	if err := a.Mend(ctx); err != nil {
		return nil, err
	}

	shown := &shownExtras{writers: map[string]func(io.Writer) error{}}
	if extras.Diff != nil {
		shown.diff = diff.Renamed(a.Analysis, extras.Diff)
		shown.writers[diffFile] = indented(shown.diff)
	} else {
		shown.noDiff = a.redactReason(extras.NoDiff)
	}
	if lastGood != nil {
		lastGood = redact.Rename(a.Redactor, lastGood)
		shown.lastGood = baseline.New(shown.diff.Baseline, baseline.Content{Config: lastGood, Redacted: true})
		shown.writers[lastGoodFile] = linedLists(lastGood)
	}
	if served != nil {
		served = redact.Rename(a.Redactor, served)
		shown.served, shown.writers[gatewaysFile] = servedOf(served), lined("configs", served)
	}
	written, err := Written(a.Analysis, extras.From)
	if err != nil {
		return nil, err
	}
	if a.early.past != nil {
		written = history.OfKong(a.Analysis, a.early.past)
	}
	if written != nil {
		shown.written = redact.Rename(a.Redactor, written)
		shown.writers[historyFile] = lined("changes", shown.written)
	}
	if len(extras.Events) > 0 {
		shown.events, shown.warnings = a.redactEvents(extras.Events), history.Warnings(a.Analysis, extras.Events)
		shown.writers[eventsFile] = lined("events", shown.events)
	}
	if extras.Controller != nil {
		shown.writers[controllerFile] = indented(a.ExplainController(extras.Controller))
	}
	if shown.replaced, err = a.replaced(extras.From, shown.diff); err != nil {
		return nil, err
	}
	if !extras.Stages {
		return shown, nil
	}
	for i, name := range []string{stateFile, modelFile} {
		stage := pipeline.State + pipeline.Stage(i)
		pass, err := a.Retranslate(ctx, pipeline.Pipeline{Filters: a.Filters, To: stage})
		if err != nil {
			return nil, err
		}
		pass.Sources = nil
		pass.SetFindings(analysis.WithoutSources(pass.Findings()))
		shown.writers[name] = pass.WriteJSON
	}
	return shown, nil
}

// redactReason keeps the reason for a missing diff from ever costing the whole bundle.
func (a *writer) redactReason(reason string) string {
	if reason == "" {
		return ""
	}
	reason = redact.Rename(a.Redactor, reason)
	if a.Redactor.Guard().Check(ManifestFile, []byte(reason)) != nil {
		return reasonLeftOut
	}
	return reason
}

func (a *writer) redactEvents(events []live.Event) []live.Event {
	clean := a.Redactor.Text()
	redacted := make([]live.Event, len(events))
	for i, event := range events {
		message := clean(event.Message)
		event.Message = ""
		redacted[i] = redact.Rename(a.Redactor, event)
		redacted[i].Message = message
	}
	return redacted
}
