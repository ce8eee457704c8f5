package load

import (
	"context"

	"github.com/kicdump/kicdump/dump/live"
	"github.com/kicdump/kicdump/pipeline"
)

// Files lists those that have been named or read, which no output may replace.
func Files(l *Loaded) []string { return *l.files }

// WhyNoDiff is empty unless a diff was wanted: here, or when the bundle in the input was made.
func WhyNoDiff(l *Loaded, lastGood *LastGood, warn func(string)) string {
	switch {
	case lastGood.Missing == nil:
		return ""
	case l.expectsLastGood():
		warn("the bundle has no diff, since " + lastGood.Missing.Error())
		return lastGood.Missing.Error()
	case l.Bundle != nil:
		return l.Bundle.Manifest.NoDiff
	}
	return ""
}

// Events returns the controller's Warning Events. On a cluster, a list that fails leaves a gap.
func Events(ctx context.Context, l *Loaded, warn func(string)) ([]live.Event, error) {
	if l.Bundle != nil {
		extras, err := l.Bundle.Extras()
		return extras.Events, err
	}
	if l.cluster == nil {
		return nil, nil
	}
	events, err := live.Events(ctx, l.cluster, l.Pass.Settings)
	if err != nil {
		l.Pass.Gaps = append(l.Pass.Gaps, pipeline.Gap{Kind: "Event", Reason: "the list failed"})
		warn("the controller's Events could not be read; that needs the verb list on events")
	}
	return events, nil
}
