package view_test

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/kicdump/kicdump/cmd/kicdump/internal/terminal"
	"github.com/kicdump/kicdump/cmd/kicdump/internal/view"
	"github.com/kicdump/kicdump/dump"
	"github.com/kicdump/kicdump/dump/verdict"
	"github.com/kicdump/kicdump/pipeline"
)

func TestCommentFitsAndCountsTheRest(t *testing.T) {
	const findings = 3000
	e := &dump.Environment{Pass: pipeline.NewPass()}
	for i := range findings {
		message := fmt.Sprint("fault ", i, strings.Repeat(" and more", 100))
		finding := pipeline.Finding{Code: "invalid", Severity: pipeline.Rejected, Message: message}
		e.Findings = append(e.Findings, finding)
	}
	var out strings.Builder
	all := verdict.Mark(e.Findings, "")
	checked := dump.Checked{Environments: []*dump.Environment{e}, Findings: all, Counted: all, Failing: all}
	check := view.Check{Checked: checked}
	check.Print(terminal.New(&out), "markdown")

	comment := out.String()
	counted := regexp.MustCompile(`and ([\d,]+) more findings`).FindStringSubmatch(comment)
	if len(comment) > 65_536 || counted == nil {
		t.Fatalf("the comment has %d bytes, and ends in %q", len(comment), comment[len(comment)-100:])
	}
	rest, _ := strconv.Atoi(strings.ReplaceAll(counted[1], ",", ""))
	if shown := strings.Count(comment, "rejected[invalid]"); shown == 0 || shown+rest != findings {
		t.Errorf("it shows %d findings and counts %d more, of %d", shown, rest, findings)
	}
}
