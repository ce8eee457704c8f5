package diff

import (
	"context"
	"fmt"
	"slices"

	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/object"
	"github.com/kicdump/kicdump/redact"
)

// newFindings lists what is a warning or worse, and was not so under the versions of the baseline.
func (d *differ) newFindings() ([]pipeline.Finding, error) {
	if !d.baseline.IsUpgrade(d.Real.Settings) {
		return nil, nil
	}
	pass := d.baseline.Pass.Fork()
	if err := (pipeline.Pipeline{Filters: d.Filters}).Run(context.Background(), pass); err != nil {
		return nil, fmt.Errorf("%s: %w", d.baseline.Source, err)
	}

	// Messages name versions, and only those of the redacted run may be shown, so findings pair up by less than that.
	type topic struct {
		code    string
		subject object.Ref
	}
	earlier := map[topic][]string{}
	for _, f := range pass.Findings() {
		t := topic{f.Code, redact.Rename(d.Redactor, f.Subject())}
		earlier[t] = append(earlier[t], f.Field)
	}
	now := d.Redacted.Findings()
	count := map[topic]int{}
	for _, f := range now {
		count[topic{f.Code, f.Subject()}]++
	}
	return slices.DeleteFunc(now, func(f pipeline.Finding) bool {
		t := topic{f.Code, f.Subject()}
		isOld := count[t] <= len(earlier[t]) || slices.Contains(earlier[t], f.Field)
		return isOld || f.Severity < pipeline.Warning || f.Has(pipeline.AboutVersions)
	}), nil
}
