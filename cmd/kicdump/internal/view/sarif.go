package view

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"net/url"
	"strings"

	"github.com/kicdump/kicdump/cmd/kicdump/internal/terminal"
	"github.com/kicdump/kicdump/dump"
	"github.com/kicdump/kicdump/dump/verdict"
	"github.com/kicdump/kicdump/pipeline"
)

// The parts of SARIF 2.1.0 that code scanning needs.
type (
	sarifLog struct {
		Schema  string     `json:"$schema"`
		Version string     `json:"version"`
		Runs    []sarifRun `json:"runs"`
	}
	sarifRun struct {
		Tool struct {
			Driver struct {
				Name    string      `json:"name"`
				Version string      `json:"version"`
				Rules   []sarifRule `json:"rules"`
			} `json:"driver"`
		} `json:"tool"`
		Results []sarifResult `json:"results"`
	}
	sarifRule struct {
		ID          string    `json:"id"`
		Description sarifText `json:"shortDescription"`
		Full        sarifText `json:"fullDescription"`
		Help        sarifText `json:"help"`
	}
	sarifText struct {
		Text string `json:"text"`
	}
	sarifResult struct {
		RuleID        string          `json:"ruleId"`
		Level         string          `json:"level"`
		Message       sarifText       `json:"message"`
		BaselineState string          `json:"baselineState,omitempty"`
		Locations     []sarifLocation `json:"locations,omitempty"`
		Fingerprints  struct {
			Primary string `json:"primaryLocationLineHash"`
		} `json:"partialFingerprints"`
	}
	sarifLocation struct {
		Physical struct {
			Artifact struct {
				URI string `json:"uri"`
			} `json:"artifactLocation"`
			Region struct {
				StartLine   int `json:"startLine"`
				StartColumn int `json:"startColumn"`
				EndLine     int `json:"endLine"`
				EndColumn   int `json:"endColumn"`
			} `json:"region,omitzero"`
		} `json:"physicalLocation,omitzero"`
		Logical []sarifName `json:"logicalLocations,omitempty"`
	}
	sarifName struct {
		Name string `json:"fullyQualifiedName"`
	}
)

var sarifLevels = map[pipeline.Severity]string{
	pipeline.Rejected: "error",
	pipeline.Dropped:  "error",
	pipeline.Warning:  "warning",
	pipeline.Info:     "note",
}

// sarif prints the check for code scanning.
func (c Check) sarif(p *terminal.Printer) {
	run := sarifRun{Results: []sarifResult{}}
	driver := &run.Tool.Driver
	driver.Name = "kicdump"
	driver.Version = dump.Version()
	for _, code := range pipeline.Codes() {
		doc := sarifText{code.Doc}
		driver.Rules = append(driver.Rules, sarifRule{code.Name, doc, doc, sarifText{code.Hint}})
	}
	seen, anyFile := fingerprints{}, c.firstFile()
	for _, f := range c.current() {
		result := toSARIF(f, anyFile)
		result.Fingerprints.Primary = seen.of(f)
		run.Results = append(run.Results, result)
	}
	p.JSON(sarifLog{"https://json.schemastore.org/sarif-2.1.0.json", "2.1.0", []sarifRun{run}})
}

// fingerprints counts the findings that are alike.
type fingerprints map[string]int

// of stays the same when lines move, or a rule is put in above the finding's own.
func (seen fingerprints) of(f verdict.Marked) string {
	digest := fmt.Sprintf("%.8x", sha256.Sum256(fmt.Append(nil, f.Code, f.Subject(), f.Message)))
	seen[digest]++
	return fmt.Sprint(digest, ":", seen[digest])
}

// firstFile is where a finding about no file is shown, since code scanning refuses a result without one.
func (c Check) firstFile() (first string) {
	for _, source := range c.Environments[0].Pass.Sources {
		if first == "" || source.File != "" && source.File < first {
			first = source.File
		}
	}
	return first
}

func toSARIF(f verdict.Marked, anyFile string) sarifResult {
	result := sarifResult{RuleID: f.Code, Level: sarifLevels[f.Severity], BaselineState: f.Change}
	text := fmt.Sprintf("%s: %s\n%s%s", subjectOf(f.Finding), f.Message, f.Hint, inEnvironments(f))
	// In a message, [text](target) is a link.
	result.Message.Text = strings.ReplaceAll(text, "](", `\](`)

	var place sarifLocation
	if len(f.Objects) > 0 {
		place.Logical = []sarifName{{f.Subject().String()}}
	}
	if file, line := f.Annotated(); file+anyFile != "" {
		file = cmp.Or(file, anyFile)
		place.Physical.Artifact.URI = (&url.URL{Path: inRepository(file)}).String()
		region := &place.Physical.Region
		region.StartLine, region.StartColumn, region.EndLine, region.EndColumn = max(1, line), 1, max(1, line), 2
	}
	if place.Logical != nil || place.Physical.Artifact.URI != "" {
		result.Locations = []sarifLocation{place}
	}
	return result
}
