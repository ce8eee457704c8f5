package bundle

import (
	"errors"
	"slices"

	"github.com/kicdump/kicdump/dump/internal/diff"
	"github.com/kicdump/kicdump/dump/internal/jsontext"
	"github.com/kicdump/kicdump/redact"
)

// replaced lists the places whose values are gone. Where the input is a bundle, most went when that was made, and
// have left no trace but its own list.
func (a *writer) replaced(from *Bundle, shown *diff.Diff) ([]redact.Replacement, error) {
	fresh := a.Redactor.Replaced()
	if from == nil {
		return fresh, nil
	}
	var stored struct {
		Redactions []redact.Replacement
		Baseline   struct{ Source string }
	}
	if err := errors.Join(from.decode(redactionsFile, &stored), from.decode(diffFile, &stored)); err != nil {
		return nil, err
	}
	hasSameBaseline := shown == nil || shown.Baseline.Source == redact.Rename(a.Redactor, stored.Baseline.Source)
	carried := slices.DeleteFunc(redact.Rename(a.Redactor, stored.Redactions), func(r redact.Replacement) bool {
		if ref, _, isInObject := r.Object(); isInObject {
			return a.Source.Objects.Find(ref) == nil
		}
		return !hasSameBaseline
	})
	if a.Redactor.Guard().Check(redactionsFile, jsontext.Compact(carried)) != nil {
		return fresh, nil //nolint:nilerr // A bundle can do without the earlier list.
	}
	isCarried := map[string]bool{}
	for _, r := range carried {
		isCarried[r.Place] = true
	}
	fresh = slices.DeleteFunc(fresh, func(r redact.Replacement) bool { return isCarried[r.Place] })
	return append(carried, fresh...), nil
}
