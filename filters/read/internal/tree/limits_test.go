package tree_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kicdump/kicdump/filters/read"
)

const oneService = "{apiVersion: v1, kind: Service, metadata: {name: a}, spec: {ports: [{port: 80}]}}\n"

// times joins a line for each number below n, in which # is that number and @ the next.
func times(n int, line string) string {
	var lines strings.Builder
	for i := range n {
		lines.WriteString(strings.NewReplacer("#", fmt.Sprint(i), "@", fmt.Sprint(i+1)).Replace(line) + "\n")
	}
	return lines.String()
}

func writeTree(t testing.TB, files map[string]string) (root string) {
	t.Helper()
	root = t.TempDir()
	for name, text := range files {
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return root
}

func readTree(t *testing.T, files map[string]string) error {
	t.Helper()
	unpacked, err := read.Reader{}.Unpack(writeTree(t, files))
	if err == nil {
		_, err = read.Reader{}.DecodeEach(unpacked)
	}
	return err
}

// withService gives a kustomization of one Service and more text, and other files by name and text.
func withService(kustomization string, others ...string) map[string]string {
	files := map[string]string{"in.yaml": oneService, "kustomization.yaml": "resources: [in.yaml]\n" + kustomization}
	for i := 0; i < len(others); i += 2 {
		files[others[i]] = others[i+1]
	}
	return files
}

func doubling(levels int, field, first string) map[string]string {
	files := map[string]string{"l0/in.yaml": oneService, "l0/kustomization.yaml": first}
	kind := map[string]string{"components": "apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\n"}[field]
	for i := 1; i <= levels; i++ {
		files[fmt.Sprint("l", i, "/kustomization.yaml")] = fmt.Sprintf("%s%s: [../l%da, ../l%[3]db]\n", kind, field, i)
		for _, side := range []string{"a", "b"} {
			text := fmt.Sprintf("%s%s: [../l%d]\nnameSuffix: %s\n", kind, field, i-1, side)
			files[fmt.Sprint("l", i, side, "/kustomization.yaml")] = text
		}
	}
	return files
}

func TestATreeThatMultipliesIsRefused(t *testing.T) {
	aliases := "{apiVersion: v1, kind: Service, metadata: {name: a}, spec: {a0: &a0 [x], " +
		strings.ReplaceAll(times(12, "a@: &a@ [*a#, *a#, *a#, *a#, *a#],"), "\n", " ") + "}}"
	const toService = "patches:\n- target: {kind: Service}\n  patch: |\n"
	components := doubling(20, "components", "apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\n")
	components["top/kustomization.yaml"] = "resources: [../l0/in.yaml]\ncomponents: [../l20]\n"
	flux := "apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {name: f}\n" +
		"spec: {path: ./apps, patches: [{patch: '" + aliases + "'}]}\n"
	for name, c := range map[string]struct {
		files map[string]string
		want  string
	}{
		"aliases in a patch":  {withService("patches:\n- patch: '" + aliases + "'\n"), "kustomization.yaml:3: "},
		"aliases in its file": {withService("patches: [{path: p.txt}]\n", "p.txt", aliases), "p.txt:1: the aliases"},
		"aliases in a transformer": {
			withService("transformers: [t.yaml]\n",
				"t.yaml", "{apiVersion: builtin, kind: PatchTransformer, metadata: {name: t}, patch: '"+aliases+"'}"),
			"t.yaml:1: the aliases",
		},
		"an alias of itself": {withService(toService + "    - &a {op: add, path: /a, value: *a}\n"), "nested deeper"},
		"copies": {
			withService(toService + times(30, "    - {op: copy, from: /spec, path: /spec/k#}")),
			"kustomization.yaml:15: its copies multiply",
		},
		"copies by way of a move": {
			withService(toService + times(30, "    - {op: copy, from: /spec, path: /t}\n"+
				"    - {op: move, from: /t, path: /spec/k#}")),
			"its copies multiply",
		},
		"one patch many times": {
			withService("patches:\n"+times(40, "- {path: p.yaml, target: {kind: Service}}"), "p.yaml",
				"- {op: copy, from: /spec, path: /spec/a}\n- {op: copy, from: /spec, path: /spec/b}\n"),
			"p.yaml:1: its copies multiply",
		},
		"replacements": {
			withService("replacements:\n" + times(30, "- {source: {kind: Service, fieldPath: spec}, targets: "+
				"[{select: {kind: Service}, fieldPaths: [spec.k#], options: {create: true}}]}")),
			"its copies multiply",
		},
		"a name joined to itself": {
			withService("replacements:\n" + times(40, "- {source: {kind: Service}, targets: "+
				"[{select: {kind: Service}, fieldPaths: [metadata.name], options: {delimiter: '-', index: -1}}]}")),
			"its copies multiply",
		},
		"bases":           {doubling(20, "resources", "resources: [in.yaml]\n"), "l20/kustomization.yaml:1: "},
		"components":      {components, "top/kustomization.yaml:1: it includes"},
		"a patch of Flux": {map[string]string{"flux.yaml": flux, "apps/in.yaml": oneService}, "flux.yaml:4: "},
	} {
		t.Run(name, func(t *testing.T) {
			if err := readTree(t, c.files); err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("got %v, want %s", err, c.want)
			}
		})
	}
}

func TestOrdinaryReuseIsWithinTheLimits(t *testing.T) {
	const toService = "patches:\n- target: {kind: Service}\n  patch: |\n"
	for name, files := range map[string]map[string]string{
		"bases":  doubling(5, "resources", "resources: [in.yaml]\n"),
		"copies": withService(toService + times(100, "    - {op: copy, from: /spec/ports/0, path: /spec/ports/-}")),
		"replacements": withService("replacements:\n" + times(100, "- {source: {kind: Service}, targets: "+
			"[{select: {kind: Service}, fieldPaths: [spec.selector.k#], options: {create: true}}]}")),
	} {
		if err := readTree(t, files); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}
