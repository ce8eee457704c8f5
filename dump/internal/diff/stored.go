package diff

import (
	"cmp"
	"fmt"

	"github.com/google/uuid"

	"github.com/kicdump/kicdump/dump/internal/analysis"
	"github.com/kicdump/kicdump/dump/internal/baseline"
	"github.com/kicdump/kicdump/dump/internal/flat"
	"github.com/kicdump/kicdump/redact"
)

// redactBaseline lays the baseline out in flat lists, linked by name.
func (d *differ) redactBaseline(pairs []flat.Pair) map[string]any {
	config := map[string]any{"_format_version": "3.0"}
	for _, pair := range pairs {
		e := pair.Before
		if e == nil {
			continue
		}
		entityType := d.masker.Type(e.Type)
		list, _ := config[entityType].([]any)
		place := fmt.Sprintf("last-good.json %s[%d]", entityType, len(list))
		fields := d.Redactor.Entity(e.Type, place, e.Fields, d.secretFields(pair))
		id := cmp.Or(pair.Either().ID, e.ID)
		if e.Type == "certificates" && uuid.Validate(id) == nil {
			fields["id"] = id
		}
		config[entityType] = append(list, fields)
	}
	return config
}

// LastGoodOf gives the redacted baseline of a diff, with its real names. It is nil for a diff that has none.
func LastGoodOf(d *Diff) map[string]any {
	if d == nil || d.lastGood == nil {
		return nil
	}
	return d.lastGood()
}

// BaselineOf makes a baseline of a diff's redacted one. It is nil for a diff that has none.
func BaselineOf(a *analysis.Analysis, d *Diff) *baseline.Baseline {
	config := LastGoodOf(d)
	if config == nil {
		return nil
	}
	return baseline.New(d.Baseline, baseline.Content{Config: redact.Rename(a.Redactor, config), Redacted: true})
}

// Restore gives a diff that was read from a bundle the baseline that was stored beside it.
func Restore(d *Diff, lastGood map[string]any) {
	d.lastGood = func() map[string]any { return lastGood }
}

// Adopt redacts the diff that came with a bundle by today's rules, which may hide more than those of its writer.
func Adopt(a *analysis.Analysis, stored *Diff) (*Diff, error) {
	earlier := baseline.Opened{Info: stored.Baseline, Content: baseline.Content{Config: LastGoodOf(stored)}}
	if err := baseline.Learn(a, earlier.Entities(a.Redacted)); err != nil {
		return nil, err
	}
	return Renamed(a, stored), nil
}
