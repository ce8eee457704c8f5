package verdict

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/kicdump/kicdump/pipeline"
)

// A Marked finding says how a change affects it.
type Marked struct {
	pipeline.Finding
	// Change is empty where nothing was compared.
	Change string `json:"change,omitempty"`
	// Environments are those that have it, unless all do.
	Environments []string `json:"environments,omitempty"`
	// TouchedFile and TouchedLine are those of another of its objects, if the change is to that one.
	TouchedFile string `json:"touchedFile,omitempty"`
	TouchedLine int    `json:"touchedLine,omitempty"`
}

// Annotated is where a review should show it.
func (m Marked) Annotated() (file string, line int) {
	return cmp.Or(m.TouchedFile, m.File), cmp.Or(m.TouchedLine, m.Line)
}

// The values of [Marked.Change].
const (
	New       = "new"
	Unchanged = "unchanged"
	Fixed     = "fixed"
)

// Mark gives each finding the same mark.
func Mark(findings []pipeline.Finding, change string) []Marked {
	all := make([]Marked, len(findings))
	for i, f := range findings {
		all[i] = Marked{Finding: f, Change: change}
	}
	return all
}

// With returns the findings that have a mark.
func With(change string, marked []Marked) (findings []pipeline.Finding) {
	for _, f := range marked {
		if f.Change == change {
			findings = append(findings, f.Finding)
		}
	}
	return findings
}

// Compare lists the findings that a change brings in, those that were there before it, and those that it fixes.
// A finding stays the same if it only moves, as when a rule is put in above its own.
func Compare(before, after []pipeline.Finding) []Marked {
	key := func(f pipeline.Finding) string { return fmt.Sprint(f.Code, f.Subject(), f.Message) }
	waiting := map[string][]int{}
	for i, f := range before {
		waiting[key(f)] = append(waiting[key(f)], i)
	}
	var added, unchanged, fixed []pipeline.Finding
	isTaken := make([]bool, len(before))
	for _, f := range after {
		twins := waiting[key(f)]
		if len(twins) == 0 {
			added = append(added, f)
			continue
		}
		isTaken[twins[0]], waiting[key(f)] = true, twins[1:]
		if isWorse(f, before[twins[0]]) {
			added = append(added, f)
		} else {
			unchanged = append(unchanged, f)
		}
	}
	isAdded := map[string]bool{}
	for _, f := range added {
		isAdded[f.Code] = true
	}
	for i, f := range before {
		hasAnotherList := f.Has(pipeline.Listing) && isAdded[f.Code]
		if !isTaken[i] && !hasAnotherList {
			fixed = append(fixed, f)
		}
	}
	return slices.Concat(Mark(added, New), Mark(unchanged, Unchanged), Mark(fixed, Fixed))
}

// isWorse also holds for a fault that has come to involve one more object, for which it is news.
func isWorse(f, was pipeline.Finding) bool {
	return f.Severity > was.Severity || f.Severity >= pipeline.Dropped && len(f.Objects) > len(was.Objects)
}
