// Package ruletest runs the cases of a rule, which are the txtar files in its package's testdata.
//
// A case starts with a comment that says what it shows. Its sections are:
//
//	in.yaml        the input, as is any section with a dot in its name
//	settings       options, one NAME=VALUE to a line
//	cluster        what only a cluster can tell, as YAML: {gaps: [{kind: Service}], settings: {kongPlugins: [acl]}}
//	config has     pieces of the config's JSON, one to a line
//	config lacks   pieces that it must not have
//	findings       all the findings, each with its hint unless that is its code's; go test -update writes them
//
// A case runs through all the filters, under each router unless its settings name one. Where the routers differ, each
// outcome has a section such as "findings with expressions". A test of package dump reads the same files, and checks
// that redaction changes no finding.
package ruletest

import (
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"
	"sigs.k8s.io/yaml"

	"github.com/kicdump/kicdump/filters"
	"github.com/kicdump/kicdump/filters/read"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/kong"
)

// Update is set if tests should write what they would otherwise compare.
var Update = flag.Bool("update", false, "rewrite the expected output")

// Run runs each case in testdata as a subtest.
func Run(t *testing.T) {
	paths, _ := filepath.Glob("testdata/*.txtar")
	if paths == nil {
		t.Fatal("testdata has no cases")
	}
	for _, path := range paths {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".txtar"), func(t *testing.T) {
			t.Parallel()
			runCase(t, path)
		})
	}
}

func runCase(t *testing.T, path string) {
	archive, err := txtar.ParseFile(path)
	must(t, err)
	want := txtar.Format(archive)
	archive.Files = slices.DeleteFunc(archive.Files, isFindings)
	root, sections := unpack(t, archive)

	routers := []string{kong.Traditional, kong.TraditionalCompatible, kong.Expressions}
	if _, rest, isNamed := strings.Cut(sections["settings"], "router-flavor="); isNamed {
		routers = strings.Fields(rest)[:1]
	}
	var outcomes []string
	for _, router := range routers {
		pass := input(t, root, sections, router)
		must(t, pipeline.Pipeline{Filters: filters.All()}.Run(t.Context(), pass))
		checkConfig(t, pass, sections)
		outcomes = append(outcomes, strings.ReplaceAll(format(pass.Findings()), filepath.ToSlash(root)+"/", ""))
	}

	archive.Files = append(archive.Files, findingsSections(routers, outcomes)...)
	got := txtar.Format(archive)
	if *Update {
		must(t, os.WriteFile(path, got, 0o644))
	} else if diff := cmp.Diff(string(want), string(got)); diff != "" {
		t.Errorf("the findings of %s differ (-want +got); if the new ones are right, pass -update:\n%s", path, diff)
	}
}

// unpack writes the input to a folder, and returns the other sections by name.
func unpack(t *testing.T, archive *txtar.Archive) (root string, sections map[string]string) {
	root, sections = t.TempDir(), map[string]string{}
	for _, file := range archive.Files {
		switch path := filepath.Join(root, file.Name); {
		case isInput(file):
			must(t, os.MkdirAll(filepath.Dir(path), 0o700))
			must(t, os.WriteFile(path, file.Data, 0o600))
		case slices.Contains([]string{"settings", "cluster", "config has", "config lacks"}, file.Name):
			sections[file.Name] = string(file.Data)
		default:
			t.Fatalf("a case has no section %q", file.Name)
		}
	}
	return root, sections
}

func input(t *testing.T, root string, sections map[string]string, router string) *pipeline.Pass {
	pass, err := read.Reader{}.Read(root)
	must(t, err)
	for setting := range strings.Lines("now=2027-01-01T00:00:00Z\n" + sections["settings"]) {
		name, value, _ := strings.Cut(strings.TrimSpace(setting), "=")
		must(t, pass.Settings.Set(name, value, "flag"))
	}
	must(t, pass.Settings.Set("router-flavor", router, "flag"))
	must(t, yaml.UnmarshalStrict([]byte(sections["cluster"]), pass))
	return pass
}

func checkConfig(t *testing.T, pass *pipeline.Pass, sections map[string]string) {
	var config strings.Builder
	must(t, pass.WriteJSON(&config))
	for name, want := range map[string]bool{"config has": true, "config lacks": false} {
		for line := range strings.Lines(sections[name]) {
			if piece := strings.TrimSpace(line); strings.Contains(config.String(), piece) != want {
				t.Errorf("it is not true that the %s %s:\n%s", name, piece, &config)
			}
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
