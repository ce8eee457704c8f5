package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"
	"sigs.k8s.io/yaml"

	"github.com/kicdump/kicdump/dump/verdict"
)

// pageData is the part of the report's data that the commands have too.
type pageData struct {
	Verdict  verdict.Verdict
	Findings []struct{ Code, Severity, Message string }
	Routes   []skipped
	Diff     struct {
		Totals                      string
		Changes, Endpoints, Traffic []struct{}
	}
}

// skipped only counts as an item of its list.
type skipped struct{}

func (*skipped) UnmarshalJSON([]byte) error { return nil }

// Each case has the one before it as its last good config.
func TestThePageAgreesWithCheckAndDiff(t *testing.T) {
	paths, _ := filepath.Glob("../../testdata/cases/*.txtar")
	lastGood := "../../testdata/example"
	for i, path := range paths {
		if testing.Short() && i%10 > 0 {
			continue
		}
		input, cluster := unpackCase(t, path)
		compared := slices.Concat(input, []string{"--last-good", lastGood})
		lastGood = cluster
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			page := pageOf(t, compared)
			var said pageData
			must(t, json.Unmarshal(output(t, "check", input, "--format", "json"), &said))
			must(t, json.Unmarshal(output(t, "diff", compared, "--format", "json"), &said.Diff))
			said.Routes = make([]skipped, said.Verdict.Routes)
			said.Diff.Totals = page.Diff.Totals
			if difference := cmp.Diff(said, page); difference != "" {
				t.Errorf("from the commands to the page:\n%s", difference)
			}
			if text := output(t, "diff", compared); !bytes.Contains(text, []byte("\n"+page.Diff.Totals)) {
				t.Errorf("the page has the totals %q, and diff says:\n%s", page.Diff.Totals, text)
			}
		})
	}
	if len(paths) == 0 {
		t.Fatal("there are no cases")
	}
}

// unpackCase returns the flags that read a case's cluster, and the path of that.
func unpackCase(t *testing.T, path string) (flags []string, cluster string) {
	t.Helper()
	archive, err := txtar.ParseFile(path)
	must(t, err)
	var about struct{ Flags []string }
	must(t, yaml.Unmarshal(archive.Comment, &about))
	folder := t.TempDir()
	must(t, txtar.Write(archive, folder))
	cluster = filepath.Join(folder, "cluster.json")
	flags = append([]string{"-f", cluster, "--now", "2027-01-01T00:00:00Z"}, about.Flags...)
	if slices.ContainsFunc(archive.Files, func(f txtar.File) bool { return strings.HasPrefix(f.Name, "schemas/") }) {
		flags = append(flags, "--schemas", filepath.Join(folder, "schemas"))
	}
	return flags, cluster
}

// pageOf reads the data of a report as a browser would: up to the first end tag.
func pageOf(t *testing.T, flags []string) (page pageData) {
	t.Helper()
	folder := t.TempDir()
	output(t, "dump", flags, "-o", folder+"/")
	html, err := os.ReadFile(filepath.Join(folder, "report.html"))
	must(t, err)
	_, data, _ := bytes.Cut(html, []byte(`id="data">`))
	data, _, _ = bytes.Cut(data, []byte("</script"))
	must(t, json.Unmarshal(data, &page))
	return page
}

// output runs a command that may find something.
func output(t *testing.T, command string, flags []string, more ...string) []byte {
	t.Helper()
	stdout, err := exec.Command("kicdump", slices.Concat([]string{command}, flags, more)...).Output()
	if exit := new(exec.ExitError); errors.As(err, &exit) && exit.ExitCode() != 1 {
		t.Fatalf("%s: %v\n%s", command, err, exit.Stderr)
	}
	return stdout
}
