package versions_test

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/kicdump/kicdump/filters/internal/ruletest"
	"github.com/kicdump/kicdump/filters/internal/versions"
)

const page = "../../../docs/fidelity.md"

var drawn = regexp.MustCompile("(?s)(<!-- Drawn from the code by `make docs`. -->\n).*(<!-- End of what is drawn. -->)")

func behavioursTable() string {
	table := "| Behaviour | Controller | Kong Operator | Differs from " + versions.Reference + " in that |\n" +
		"|---|---|---|---|\n"
	for _, row := range versions.Table {
		var controller, operator []string
		for span := range strings.FieldsSeq(strings.ReplaceAll(row.In, "-", "–")) {
			if strings.HasPrefix(span, "2.") {
				operator = append(operator, span)
			} else {
				controller = append(controller, span)
			}
		}
		table += fmt.Sprintf("| `%s` | %s | %s | %s |\n",
			row.Name, strings.Join(controller, ", "), strings.Join(operator, ", "), row.Doc)
	}
	return table
}

func TestReferencePages(t *testing.T) {
	got, err := os.ReadFile(page)
	if err != nil || !drawn.Match(got) {
		t.Fatalf("%s has no place for the table: %v", page, err)
	}
	want := drawn.ReplaceAll(got, []byte("${1}\n"+behavioursTable()+"\n${2}"))
	if *ruletest.Update {
		if err := os.WriteFile(page, want, 0o644); err != nil {
			t.Fatal(err)
		}
	} else if diff := cmp.Diff(string(got), string(want)); diff != "" {
		t.Errorf("%s is out of date; run make docs:\n%s", page, diff)
	}
}
