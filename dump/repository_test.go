package dump_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/kicdump/kicdump/dump"
	"github.com/kicdump/kicdump/dump/internal/load"
	"github.com/kicdump/kicdump/dump/internal/ship"
	"github.com/kicdump/kicdump/dump/verdict"
	"github.com/kicdump/kicdump/pipeline"
)

// A repository is a file in testdata/repositories. Its file want has, for each environment, the findings above info
// and what the verdict rests on. In its other files, a line such as "@service cart shop" stands for a plain object.
type repository struct {
	name    string
	archive *txtar.Archive
}

var plainObjects = map[string]string{
	"service": `{apiVersion: v1, kind: Service, metadata: {name: "$1", namespace: "$2"}, spec: {ports: [{port: 80}]}}`,
	"ingress": `{apiVersion: networking.k8s.io/v1, kind: Ingress, spec: {ingressClassName: kong, ` +
		`rules: [{host: "$1.test", http: {paths: [{path: /, pathType: Prefix, ` +
		`backend: {service: {name: "$1", port: {number: 80}}}}]}}]}, ` +
		`metadata: {name: "$1", namespace: "$2", annotations: {konghq.com/plugins: "$3"}}}`,
	"plugin": `{apiVersion: configuration.konghq.com/v1, kind: KongPlugin, metadata: {name: "$1", namespace: "$2"}, ` +
		`plugin: "$3"}`,
	"consumer": `{apiVersion: configuration.konghq.com/v1, kind: KongConsumer, username: "$1", credentials: [$3], ` +
		`metadata: {name: "$1", namespace: "$2", annotations: {kubernetes.io/ingress.class: kong}}}`,
	"flux": `{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: "$1"}, ` +
		`spec: {path: "$2", targetNamespace: "$3"}}`,
	"argo": `{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: "$1"}, ` +
		`spec: {source: {path: "$2"}, destination: {namespace: "$3"}}}`,
}

func expanded(text []byte) []byte {
	return regexp.MustCompile(`(?m)^@\w+.*$`).ReplaceAllFunc(text, func(line []byte) []byte {
		words := append(strings.Fields(strings.ReplaceAll(string(line[1:]), " - ", " \x00 ")), "", "")
		fill := strings.NewReplacer("$1", words[1], "$2", strings.Trim(words[2], "\x00"), "$3", words[3])
		return []byte("---\n" + fill.Replace(plainObjects[words[0]]))
	})
}

func repositories(t *testing.T) (all []repository) {
	t.Helper()
	paths, _ := filepath.Glob("../testdata/repositories/*.txtar")
	for _, path := range paths {
		archive, err := txtar.ParseFile(path)
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, repository{strings.TrimSuffix(filepath.Base(path), ".txtar"), archive})
	}
	if all == nil {
		t.Fatal("there are no repositories")
	}
	return all
}

func (r repository) want() string { return string(r.archive.Files[0].Data) }

func (r repository) write(t *testing.T) (root string) {
	t.Helper()
	root = t.TempDir()
	for _, file := range r.archive.Files[1:] {
		path := filepath.Join(root, file.Name)
		if os.MkdirAll(filepath.Dir(path), 0o700) != nil || os.WriteFile(path, expanded(file.Data), 0o600) != nil {
			t.Fatalf("cannot write %s", path)
		}
	}
	return root
}

func repositoryCodes(t *testing.T) map[string]bool {
	codes := map[string]bool{}
	for _, r := range repositories(t) {
		for _, match := range regexp.MustCompile(`\w\[([\w-]+)\]`).FindAllStringSubmatch(r.want(), -1) {
			codes[match[1]] = true
		}
	}
	return codes
}

func TestRepositories(t *testing.T) {
	for _, r := range repositories(t) {
		t.Run(r.name, func(t *testing.T) {
			t.Parallel()
			root := r.write(t)
			now := []dump.Setting{{Name: "now", Value: "2027-01-01T00:00:00Z"}}
			input := dump.Input{Paths: []string{root}, Settings: now}
			environments, err := load.Each(t.Context(), input, silent)
			if err != nil {
				t.Fatal(err)
			}
			var got strings.Builder
			for _, loaded := range environments {
				analysis, err := dump.Analyze(t.Context(), loaded.Pass, dump.Options{})
				if err != nil {
					t.Fatal(err)
				}
				got.WriteString(outline(analysis.Redacted))
				requireReplay(t, analysis)
			}
			if diff := cmp.Diff(r.want(), strings.ReplaceAll(got.String(), root+"/", "")); diff != "" {
				t.Errorf("%s\nin all:\n%s", diff, strings.ReplaceAll(got.String(), root+"/", ""))
			}
		})
	}
}

func outline(pass *pipeline.Pass) string {
	var text strings.Builder
	if name := pass.Repository.Environment; name != "" {
		fmt.Fprintf(&text, "== %s\n", name)
	}
	for _, f := range pass.Findings() {
		if f.Severity == pipeline.Info {
			continue
		}
		fmt.Fprintf(&text, "%s[%s] ", f.Severity, f.Code)
		if f.File != "" {
			fmt.Fprintf(&text, "%s:%d: ", f.File, f.Line)
		}
		fmt.Fprintln(&text, strings.ReplaceAll(f.Message, "\n", " "))
	}
	fmt.Fprintln(&text, verdict.Of(pass, pass.Findings()).Basis)
	return text.String()
}

// requireReplay holds a bundle to the findings and the verdict of the repository that it was made from.
func requireReplay(t *testing.T, analysis *dump.Analysis) {
	t.Helper()
	bundle, err := analysis.Bundle(t.Context(), dump.Extras{})
	if err != nil {
		t.Fatal(err)
	}
	folder := t.TempDir()
	shipment, _ := ship.Plan(dump.Output{Path: folder + "/"}, nil)
	if err := shipment.Send(t.Context(), bundle, func(string) {}); err != nil {
		t.Fatal(err)
	}
	for _, part := range []string{"objects.json", "manifest.json", "findings.json", "config.json"} {
		text, _ := os.ReadFile(filepath.Join(folder, part))
		if strings.Contains(strings.ToUpper(string(text)), "CANARY") {
			t.Errorf("%s has a secret", part)
		}
	}
	loaded, err := dump.Load(t.Context(), dump.Input{Paths: []string{folder}}, dump.Hooks{})
	if err != nil {
		t.Fatal(err)
	}
	again, err := dump.Analyze(t.Context(), loaded.Pass, dump.Options{})
	if err != nil {
		t.Fatal(err)
	}
	replay, err := again.Replay(loaded.Bundle)
	if err != nil || !replay.Matches() {
		t.Errorf("the replay differs: %+v, %v", replay, err)
	}
	want := verdict.Of(analysis.Redacted, analysis.Redacted.Findings())
	if diff := cmp.Diff(want, verdict.Of(again.Redacted, again.Redacted.Findings())); diff != "" {
		t.Error(diff)
	}
}

var silent = load.Hooks{Warn: func(string) {}, Loaded: func(*pipeline.Pass) {}}
