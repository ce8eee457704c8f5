package view

import (
	"cmp"
	"encoding/xml"
	"slices"

	"github.com/kicdump/kicdump/cmd/kicdump/internal/terminal"
	"github.com/kicdump/kicdump/dump/verdict"
)

type (
	junitSuites struct {
		XMLName xml.Name `xml:"testsuites"`
		Suite   struct {
			Name     string      `xml:"name,attr"`
			Tests    int         `xml:"tests,attr"`
			Failures int         `xml:"failures,attr"`
			Cases    []junitCase `xml:"testcase"`
		} `xml:"testsuite"`
	}
	junitCase struct {
		Class   string        `xml:"classname,attr"`
		Name    string        `xml:"name,attr"`
		File    string        `xml:"file,attr,omitempty"`
		Failure *junitFailure `xml:"failure"`
		Output  string        `xml:"system-out,omitempty"`
	}
	junitFailure struct {
		Message string `xml:"message,attr"`
		Text    string `xml:",chardata"`
	}
)

// junit prints a test for the verdict, and one for each finding that counts. Those fail that fail the check.
func (c Check) junit(p *terminal.Printer) {
	var report junitSuites
	suite := &report.Suite
	suite.Name = "kicdump"
	suite.Cases = []junitCase{{Class: "kicdump", Name: "verdict", Output: c.Verdict.Meaning + "\n" + c.Verdict.Basis}}
	seen := fingerprints{}
	for _, f := range listable(c.Counted, c.WithInfo) {
		test := junitCase{Class: f.Code, Name: subjectOf(f.Finding) + " " + seen.of(f)}
		if file, _ := f.Annotated(); file != "" {
			test.File = inRepository(file)
		}
		text := f.Message + "\n" + f.Hint + inEnvironments(f)
		if len(c.Failing) > 0 && f.Severity >= slices.MinFunc(c.Failing, bySeverity).Severity {
			test.Failure, suite.Failures = &junitFailure{f.Message, text}, suite.Failures+1
		} else {
			test.Output = text
		}
		suite.Cases = append(suite.Cases, test)
	}
	suite.Tests = len(suite.Cases)
	text, _ := xml.MarshalIndent(report, "", "  ") // It has only text and numbers.
	p.Text(xml.Header + string(text) + "\n")
}

func bySeverity(a, b verdict.Marked) int { return cmp.Compare(a.Severity, b.Severity) }
