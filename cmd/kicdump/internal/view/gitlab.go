package view

import (
	"cmp"

	"github.com/kicdump/kicdump/cmd/kicdump/internal/terminal"
	"github.com/kicdump/kicdump/pipeline"
)

// A qualityIssue is an entry of GitLab's code quality report.
type qualityIssue struct {
	Description string `json:"description"`
	CheckName   string `json:"check_name"`
	Fingerprint string `json:"fingerprint"`
	Severity    string `json:"severity"`
	Location    struct {
		Path  string `json:"path"`
		Lines struct {
			Begin int `json:"begin"`
		} `json:"lines"`
	} `json:"location"`
}

var qualitySeverities = map[pipeline.Severity]string{
	pipeline.Rejected: "blocker", pipeline.Dropped: "critical", pipeline.Warning: "minor", pipeline.Info: "info",
}

// gitlab prints the findings that count as a code quality report.
func (c Check) gitlab(p *terminal.Printer) {
	issues, seen, anyFile := []qualityIssue{}, fingerprints{}, c.firstFile()
	for _, f := range listable(c.Counted, c.WithInfo) {
		issue := qualityIssue{
			Description: subjectOf(f.Finding) + ": " + f.Message, CheckName: f.Code,
			Fingerprint: seen.of(f), Severity: qualitySeverities[f.Severity],
		}
		file, line := f.Annotated()
		issue.Location.Path, issue.Location.Lines.Begin = inRepository(cmp.Or(file, anyFile)), max(1, line)
		issues = append(issues, issue)
	}
	p.JSON(issues)
}
