package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"
	"github.com/tidwall/gjson"
)

func laidOut(t *testing.T, name string) (folder string) {
	t.Helper()
	folder = t.TempDir()
	for _, file := range txtar.Parse([]byte(readFile(t, name))).Files {
		if err := os.MkdirAll(filepath.Join(folder, filepath.Dir(file.Name)), 0o700); err != nil {
			t.Fatal(err)
		}
		writeFile(t, filepath.Join(folder, file.Name), string(file.Data))
	}
	return folder
}

// requireSameObjects compares what kicdump reads of a tree with what it reads of another tool's output.
func requireSameObjects(t *testing.T, output string, args ...string) {
	t.Helper()
	objects := func(args ...string) string {
		const flags = "translate --to objects --show-secrets --now 2027-01-01T00:00:00Z -n shop --format json"
		stage := kicdump(t, append(strings.Fields(flags), args...)...).ok(t)
		return gjson.Get(stage, "items|@pretty").Raw
	}
	want := objects("-f", writeFile(t, filepath.Join(t.TempDir(), "output.yaml"), output))
	if !strings.Contains(want, "Ingress") {
		t.Fatalf("there is no Ingress in %s", want)
	}
	if diff := cmp.Diff(want, objects(args...)); diff != "" {
		t.Error(diff)
	}
}

func TestChartsRenderAsHelmRendersThem(t *testing.T) {
	t.Parallel()
	ours, helms := laidOut(t, project+"/testdata/charts.txtar"), laidOut(t, project+"/testdata/charts.txtar")
	helm := func(args ...string) string {
		cmd := exec.Command("helm", args...)
		cmd.Dir, cmd.Env = helms, []string{"HOME=" + t.TempDir()}
		return run(t, cmd).ok(t)
	}
	helm("dependency", "update", "shop")
	helm("package", "shop")
	for _, layers := range []string{"values", "values-prod", "values-quiet", "values-prod values-quiet"} {
		template, flags := []string{"template", "store", "shop", "-n", "shop"}, []string{"--helm-release", "store"}
		for name := range strings.FieldsSeq(layers) {
			file := filepath.Join(ours, "shop", name+".yaml")
			template, flags = append(template, "-f", file), append(flags, "--helm-values", file)
		}
		output := helm(template...)
		requireSameObjects(t, output, append(flags, "-f", ours)...)
		requireSameObjects(t, output, append(flags, "-f", filepath.Join(helms, "shop"))...) // With packages.
		requireSameObjects(t, output, append(flags, "-f", filepath.Join(helms, "shop-1.0.0.tgz"))...)
	}
}

// Flux and Argo CD write their changes into the folder's kustomization, and then build that.
func TestOrdersBuildAsKustomizeBuildsTheirEdits(t *testing.T) {
	t.Parallel()
	ours, edited := laidOut(t, "testdata/orders.txtar"), laidOut(t, "testdata/orders.txtar")
	for _, edit := range [][]string{
		{"set", "namespace", "shop"},
		{"set", "nameprefix", "eu-"},
		{"add", "component", "../extra"},
		{"add", "patch", "--name", "cart", "--kind", "Ingress",
			"--patch", "- {op: replace, path: /spec/rules/0/host, value: eu.test}"},
	} {
		cmd := exec.Command("kustomize", append([]string{"edit"}, edit...)...)
		cmd.Dir = filepath.Join(edited, "app")
		run(t, cmd).ok(t)
	}
	output := run(t, exec.Command("kustomize", "build", filepath.Join(edited, "app"))).ok(t)
	requireSameObjects(t, output, "-f", ours, "--exclude", "argo.yaml")
	requireSameObjects(t, output, "-f", ours, "--exclude", "flux.yaml")
}
