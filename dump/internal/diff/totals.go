package diff

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kicdump/kicdump/pipeline"
)

// Totals reads "2 added, 1 changed." or "No changes.".
func (d *Diff) Totals() string {
	counts := map[string]int{}
	for _, change := range d.Changes {
		counts[change.Action]++
	}
	var parts []string
	for _, action := range []string{Added, Removed, Changed} {
		if counts[action] > 0 {
			parts = append(parts, fmt.Sprint(counts[action], " ", action))
		}
	}
	total := cmp.Or(strings.Join(parts, ", "), "No changes")
	switch {
	case d.HasBlindSpots():
		total += " in what was checked"
	case len(d.Changes) == 0 && len(d.Traffic) > 0:
		total += " to Kong's config"
	}
	if len(d.Findings) > 0 {
		total += "; " + counted(len(d.Findings), "new finding", "new findings")
	}
	if len(d.Endpoints) > 0 {
		total += "; " + counted(len(d.Endpoints), "target", "targets") + " added or removed"
	}
	return total + "."
}

func counted(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprint(n, " ", many)
}

// TrafficTotals says in a sentence how many requests change their outcome. It is empty where there is nothing to say:
// no change, no certainty, or a diff that predates traffic.
func (d *Diff) TrafficTotals() string {
	switch {
	case len(d.Traffic) > 0:
		return counted(len(d.Traffic), "sample request changes its", "sample requests change their") + " outcome."
	case d.countAffecting() > 0:
		return counted(d.countAffecting(), "change affects", "changes affect") + " requests."
	case d.Traffic == nil || d.TrafficUnknown > 0 || len(d.Changes) == 0 || d.HasBlindSpots():
		return ""
	case d.Comparison != nil && len(d.Comparison.NotCompared) > 0:
		return "In what was compared, no request changes its outcome."
	}
	return "No request changes its outcome."
}

// Field is the operation's path as people write it: config.minute. It is empty for a whole entity.
func (o Operation) Field() string {
	return strings.NewReplacer("/", ".", "~1", "/", "~0", "~").Replace(strings.TrimPrefix(o.Path, "/"))
}

// HasBlindSpots reports whether there may be changes that the diff does not show.
func (d *Diff) HasBlindSpots() bool {
	return slices.ContainsFunc(d.Findings, func(f pipeline.Finding) bool { return f.Has(pipeline.HidesChanges) })
}
