// Package versions knows how the releases of the controller differ. Filters ask it for a behaviour, and never compare
// version numbers.
package versions

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/kicdump/kicdump/pipeline"
)

// Reference is the release that has none of the behaviours.
const Reference = "3.5.13"

// A Line is the releases that differ only in their patch number, from 0 to Newest.
type Line struct {
	Operator             bool
	Major, Minor, Newest int
	// Recorded lists the patches whose output has been compared with kicdump's.
	Recorded []int
	// IsCandidate is set if only a release candidate was read. Such a line is used only if a version names it.
	IsCandidate bool
}

// Lines are those whose source has been read, oldest first.
var Lines = []Line{
	{Major: 3, Minor: 4, Newest: 20, Recorded: []int{0, 18}},
	{Major: 3, Minor: 5, Newest: 13, Recorded: []int{2, 5, 13}},
	{Operator: true, Major: 2, Minor: 0, Newest: 11},
	{Operator: true, Major: 2, Minor: 1, Newest: 9},
	{Operator: true, Major: 2, Minor: 2, Newest: 3},
	{Operator: true, Major: 2, Minor: 3, IsCandidate: true},
}

func (l Line) String() string { return fmt.Sprintf("%d.%d", l.Major, l.Minor) }

// A Release is one that is known. Finding it takes a walk through the table, so a filter does that once.
type Release struct {
	line  Line
	patch int
	// exact is unset if it stands in for a version that is not known.
	exact bool
	has   [len(Table)]bool
}

// IsOperatorUnnamed reports whether the settings are for Kong Operator, and do not say which release.
func IsOperatorUnnamed(settings *pipeline.Settings) bool {
	return settings.ControllerVersion == "operator"
}

// Of returns the release that the settings name, or the nearest that is known.
func Of(settings *pipeline.Settings) *Release {
	isRevised := settings.Revision > 0
	r := nearest(cmp.Or(settings.ControllerVersion, Reference), isRevised)
	for behaviour, row := range Table {
		isKnown := isRevised || Behaviour(behaviour) < firstRevised
		r.has[behaviour] = isKnown && slices.ContainsFunc(strings.Fields(row.In), r.isIn)
	}
	return r
}

// Has reports whether the release has a behaviour.
func (r *Release) Has(behaviour Behaviour) bool { return r.has[behaviour] }

// String reads "controller 3.5.2" or "Kong Operator 2.1.0".
func (r *Release) String() string {
	product := "controller"
	if r.line.Operator {
		product = "Kong Operator"
	}
	return fmt.Sprintf("%s %s.%d", product, r.line, r.patch)
}

// nearest takes a version that leaves out its last numbers for the newest that it could mean.
func nearest(version string, withCandidates bool) *Release {
	const unsaid = 1 << 30
	numbers, isOperator := strings.CutPrefix(version, "operator")
	major, minor, patch := unsaid, unsaid, unsaid
	_, _ = fmt.Sscanf(strings.TrimPrefix(numbers, "-"), "%d.%d.%d", &major, &minor, &patch) // It stops at the end.

	var r *Release
	for _, line := range Lines {
		order := cmp.Or(cmp.Compare(major, line.Major), cmp.Compare(minor, line.Minor))
		switch {
		case line.Operator != isOperator, line.IsCandidate && (minor == unsaid || !withCandidates):
		case order == 0:
			return &Release{line: line, patch: min(patch, line.Newest), exact: patch <= line.Newest}
		case order > 0:
			r = &Release{line: line, patch: line.Newest}
		case r == nil:
			return &Release{line: line}
		}
	}
	return r
}

// isIn reads a word of [Row.In].
func (r *Release) isIn(span string) bool {
	line := r.line.String()
	patches, ok := strings.CutPrefix(span, line+".")
	if !ok {
		return span == line
	}
	from, to, _ := strings.Cut(patches, "-")
	first, _ := strconv.Atoi(from) // A test reads the whole table.
	last, _ := strconv.Atoi(cmp.Or(to, from))
	return first <= r.patch && r.patch <= last
}
