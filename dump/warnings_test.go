package dump_test

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"
	"sigs.k8s.io/yaml"

	"github.com/kicdump/kicdump/dump"
	"github.com/kicdump/kicdump/filters"
	"github.com/kicdump/kicdump/filters/read"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/kong"
)

// A ruleCase is a txtar file beside a rule. Package ruletest describes the format, and checks the findings that the
// file lists. It is internal to filters, so the input is read again here.
type ruleCase struct {
	name     string
	sections map[string]string
}

func ruleCases() (cases []ruleCase) {
	const root = "../filters/internal/"
	err := fs.WalkDir(os.DirFS(root), ".", func(path string, _ fs.DirEntry, err error) error {
		name, isCase := strings.CutSuffix(strings.Replace(path, "testdata/", "", 1), ".txtar")
		if err != nil || !isCase {
			return err
		}
		archive, err := txtar.ParseFile(root + path)
		if err != nil {
			return err
		}
		c := ruleCase{name, map[string]string{}}
		for _, file := range archive.Files {
			c.sections[file.Name] = string(file.Data)
		}
		cases = append(cases, c)
		return nil
	})
	if err != nil || cases == nil {
		panic(fmt.Sprint("the cases of the rules cannot be read: ", err))
	}
	return cases
}

func (c ruleCase) routers() []string {
	if _, rest, isNamed := strings.Cut(c.sections["settings"], "router-flavor="); isNamed {
		return strings.Fields(rest)[:1]
	}
	return []string{kong.Traditional, kong.TraditionalCompatible, kong.Expressions}
}

func (c ruleCase) write(t *testing.T) (root string) {
	t.Helper()
	root = t.TempDir()
	for name, text := range c.sections {
		if !strings.Contains(name, ".") {
			continue
		}
		path := filepath.Join(root, name)
		if os.MkdirAll(filepath.Dir(path), 0o700) != nil || os.WriteFile(path, []byte(text), 0o600) != nil {
			t.Fatalf("cannot write %s", path)
		}
	}
	return root
}

func (c ruleCase) input(t *testing.T, root, router string) *pipeline.Pass {
	t.Helper()
	pass, err := read.Reader{}.Read(root)
	if err != nil {
		t.Fatal(err)
	}
	settings := "now=2027-01-01T00:00:00Z\nrouter-flavor=" + router + "\n" + c.sections["settings"]
	for setting := range strings.Lines(settings) {
		name, value, _ := strings.Cut(strings.TrimSpace(setting), "=")
		if err := pass.Settings.Set(name, value, "flag"); err != nil {
			t.Fatal(err)
		}
	}
	if err := yaml.UnmarshalStrict([]byte(c.sections["cluster"]), pass); err != nil {
		t.Fatal(err)
	}
	return pass
}

// Each case goes through redaction, which must change no finding, and through a bundle, which must give them again.
func TestRedactionChangesNoFindingOfARule(t *testing.T) {
	for _, c := range ruleCases() {
		for _, router := range c.routers() {
			if leftOutOfSample(t, c.name+router) {
				continue
			}
			t.Run(c.name+"/"+router, func(t *testing.T) {
				t.Parallel()
				root := c.write(t)
				plain := c.input(t, root, router)
				if err := (pipeline.Pipeline{Filters: filters.All()}).Run(t.Context(), plain); err != nil {
					t.Fatal(err)
				}
				analysis := diffAnalysis(t, c.input(t, root, router))
				if diff := cmp.Diff(plain.Findings(), analysis.Redacted.Findings()); diff != "" {
					t.Errorf("redaction changes the findings:\n%s", diff)
				}

				bundle, err := analysis.Bundle(t.Context(), dump.Extras{})
				if err != nil {
					t.Fatal(err)
				}
				again := diffAnalysis(t, diffInput(t, archiveText(t, bundle)))
				if diff := cmp.Diff(withoutLines(plain), withoutLines(again.Redacted)); diff != "" {
					t.Errorf("the bundle gives other findings:\n%s", diff)
				}
				var objects bytes.Buffer
				if err := pipeline.WriteList(&objects, again.Redacted.Objects); err != nil {
					t.Fatal(err)
				}
				if strings.Contains(objects.String()+fmt.Sprint(analysis.Redacted.Findings()), "CANARY") {
					t.Errorf("a secret is left:\n%s", &objects)
				}
			})
		}
	}
}

// withoutLines gives a pass's findings without their files and lines, which in a bundle are its own.
func withoutLines(pass *pipeline.Pass) []pipeline.Finding {
	findings := pass.Findings()
	for i := range findings {
		findings[i].File, findings[i].Line = "", 0
	}
	return findings
}

// A trafficCase is a [ruleCase] about traffic that is only manifests.
type trafficCase struct {
	name      string
	manifests []string
}

func trafficCases() (cases []trafficCase) {
	for _, c := range ruleCases() {
		isAboutTraffic := slices.Contains([]string{"traffic", "ingress", "lint"}, strings.Split(c.name, "/")[0])
		if isAboutTraffic && c.sections["settings"]+c.sections["cluster"] == "" {
			cases = append(cases, trafficCase{c.name, []string{c.sections["in.yaml"]}})
		}
	}
	return cases
}

const edge = `apiVersion: gateway.networking.k8s.io/v1
kind: GatewayClass
metadata: {name: kong, annotations: {konghq.com/gatewayclass-unmanaged: "true"}}
spec: {controllerName: konghq.com/kic-gateway-controller}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge}
spec: {gatewayClassName: kong, listeners: [{name: http, port: 80, protocol: HTTP}]}`

func manifest(apiVersion, kind, name, annotations, body string) string {
	return fmt.Sprintf("apiVersion: %s\nkind: %s\nmetadata: {name: %s, annotations: {%s}}\n%s",
		apiVersion, kind, name, annotations, body)
}

func serviceOf(name, annotations, ports string) string {
	return manifest("v1", "Service", name, annotations, "spec: {ports: ["+ports+"]}")
}
