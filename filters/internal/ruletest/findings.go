package ruletest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/kicdump/kicdump/pipeline"
)

func isFindings(file txtar.File) bool {
	return strings.HasPrefix(file.Name, "findings") && !isInput(file)
}

func isInput(file txtar.File) bool { return strings.Contains(file.Name, ".") }

// findingsSections makes a section for each different outcome. outcomes has one for each router.
func findingsSections(routers, outcomes []string) (files []txtar.File) {
	routersOf := map[string][]string{}
	for i, outcome := range outcomes {
		routersOf[outcome] = append(routersOf[outcome], routers[i])
	}
	for i, outcome := range outcomes {
		name := "findings"
		if len(routersOf) > 1 {
			name += " with " + strings.Join(routersOf[outcome], ", ")
		}
		if slices.Index(outcomes, outcome) == i {
			files = append(files, txtar.File{Name: name, Data: []byte(outcome)})
		}
	}
	return files
}

func format(findings []pipeline.Finding) string {
	var text strings.Builder
	for _, f := range findings {
		var objects []string
		for _, ref := range f.Objects {
			objects = append(objects, ref.String())
		}
		subject, others := objects[:min(1, len(objects))], objects[min(1, len(objects)):]
		heading := fmt.Sprintf("%s[%s] %s %s", f.Severity, f.Code, strings.Join(subject, ""), f.Field)
		fmt.Fprintf(&text, "%s\n  %s\n", strings.TrimSpace(heading), indent(f.Message))
		if len(f.More) > 0 {
			fmt.Fprintf(&text, "  more: %s\n", strings.Join(f.More, ", "))
		}
		if len(others) > 0 {
			fmt.Fprintf(&text, "  also: %s\n", strings.Join(others, ", "))
		}
		if code := pipeline.CodeNamed(f.Code); code == nil || code.Hint != f.Hint {
			fmt.Fprintf(&text, "  hint: %s\n", indent(f.Hint))
		}
	}
	return text.String()
}

func indent(text string) string { return strings.ReplaceAll(text, "\n", "\n    ") }
