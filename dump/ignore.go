package dump

import (
	"slices"

	"github.com/kicdump/kicdump/filters/read"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/object"
)

// An Ignore leaves findings out of a check.
type Ignore struct {
	// Source says where it was asked for, such as a flag or a line of a file.
	Source       string
	Code, Reason string
	// Objects is nil for a code that is ignored everywhere.
	Objects *pipeline.Pattern
	// File, if set, matches the finding's file, as a pattern to exclude does.
	File string
}

// An Ignored finding does not count.
type Ignored struct {
	pipeline.Finding
	Reason string `json:"reason,omitempty"`
}

func (i Ignore) covers(f pipeline.Finding) bool {
	if i.File != "" && !read.Matches(i.File, f.File) {
		return false
	}
	if f.Code != i.Code || i.Objects == nil {
		return f.Code == i.Code
	}
	return slices.ContainsFunc(f.Objects, i.Objects.Matches) ||
		f.Missing != object.Ref{} && i.Objects.Matches(f.Missing)
}

// withoutIgnored separates the findings that count from those that are ignored.
func withoutIgnored(findings []pipeline.Finding, ignores []Ignore) (counted []pipeline.Finding, ignored []Ignored) {
	for _, f := range findings {
		if i := slices.IndexFunc(ignores, func(one Ignore) bool { return one.covers(f) }); i >= 0 {
			ignored = append(ignored, Ignored{Finding: f, Reason: ignores[i].Reason})
		} else {
			counted = append(counted, f)
		}
	}
	return counted, ignored
}
