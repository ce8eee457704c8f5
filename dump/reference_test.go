package dump_test

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/kicdump/kicdump/filters"
	"github.com/kicdump/kicdump/pipeline"
)

var updateDocs = flag.Bool("update", false, "rewrite the reference pages")

const drawnFromCode = "<!-- Drawn from the code by `make docs`. -->\n\n"

func findingsPage() string {
	page := "# Findings\n\n" + drawnFromCode +
		"A code keeps its name and meaning in every release. `kicdump explain CODE` prints its entry.\n"
	meanings := map[pipeline.Severity]string{
		pipeline.Rejected: "Kong rejects the whole config.",
		pipeline.Dropped:  "Something meant for this controller does not reach Kong.",
		pipeline.Warning:  "It works, but perhaps not as meant, or not for long.",
		pipeline.Info:     "Nothing is wrong with the gateway.",
	}
	for severity := pipeline.Rejected; severity >= pipeline.Info; severity-- {
		page += fmt.Sprintf("\n## %s\n\n%s\n\n", severity, meanings[severity])
		page += "| Code | Means | What to do |\n|---|---|---|\n"
		for _, code := range pipeline.Codes() {
			if code.Severity == severity {
				page += fmt.Sprintf("| `%s` | %s | %s |\n", code.Name, code.Doc, code.Hint)
			}
		}
	}
	return page
}

func filtersPage() string {
	page := "# Filters\n\n" + drawnFromCode +
		"They run in this order. `translate` takes their names in `--until` and `--skip`, " +
		"and refuses to skip one that another needs.\n\n" +
		"| Stage | Filter | Job | Needs |\n|---|---|---|---|\n"
	for _, filter := range filters.All() {
		needs := strings.Join(filter.Needs, ", ")
		page += fmt.Sprintf("| %s | `%s` | %s | %s |\n", filter.Stage, filter.Name, filter.Doc, needs)
	}
	return page
}

func TestReferencePages(t *testing.T) {
	for path, want := range map[string]string{
		"../docs/findings.md": findingsPage(),
		"../docs/filters.md":  filtersPage(),
	} {
		if *updateDocs {
			if err := os.WriteFile(path, []byte(want), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		if got, _ := os.ReadFile(path); string(got) != want {
			t.Errorf("%s is out of date; run make docs:\n%s", path, cmp.Diff(string(got), want))
		}
	}
}
