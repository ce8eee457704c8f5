package codes_test

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"testing"

	"github.com/kicdump/kicdump/filters"
)

var findingHeading = regexp.MustCompile(`(?m)^(?:rejected|dropped|warning|info)\[([\w-]+)\]`)

// It goes by the findings that each case lists, which the test of that case's package holds to be true.
func TestEachCodeHasACase(t *testing.T) {
	internal := os.DirFS("..")
	raised := map[string]bool{}
	err := fs.WalkDir(internal, ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || path.Ext(name) != ".txtar" {
			return err
		}
		if _, err := fs.Stat(internal, path.Join(name, "../../cases_test.go")); err != nil {
			t.Errorf("no test runs %s: %v", name, err)
		}
		text, err := fs.ReadFile(internal, name)
		for _, heading := range findingHeading.FindAllSubmatch(text, -1) {
			raised[string(heading[1])] = true
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	for _, code := range filters.Codes() {
		if !raised[code.Name] {
			t.Errorf("no case raises %s; add one to the testdata of the package that reports it", code.Name)
		}
	}
}
