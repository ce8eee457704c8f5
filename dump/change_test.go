package dump_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/kicdump/kicdump/dump"
	"github.com/kicdump/kicdump/pipeline"
)

// A sample is the files of testdata/changes.txtar, by name.
type sample map[string]string

func sampleRepository(t *testing.T) sample {
	t.Helper()
	archive, err := txtar.ParseFile("../testdata/changes.txtar")
	if err != nil {
		t.Fatal(err)
	}
	files := sample{}
	for _, file := range archive.Files {
		files[file.Name] = string(file.Data)
	}
	return files
}

func (s sample) write(t *testing.T) (root string) {
	t.Helper()
	root = t.TempDir()
	for name, text := range s {
		path := filepath.Join(root, name)
		if os.MkdirAll(filepath.Dir(path), 0o700) != nil || os.WriteFile(path, []byte(text), 0o600) != nil {
			t.Fatalf("cannot write %s", path)
		}
	}
	return root
}

// checkChange judges an edit of the sample.
func checkChange(t *testing.T, edit func(sample)) *dump.Checked {
	t.Helper()
	files := sampleRepository(t)
	before := files.write(t)
	edit(files)
	job := dump.Job{Input: dump.Input{Paths: []string{files.write(t)}, LastGood: before}}
	checked, err := dump.Check(t.Context(), job, dump.Rules{FailOn: pipeline.Dropped, WithDiff: true})
	if err != nil {
		t.Fatal(err)
	}
	return checked
}

func replacing(name, from, to string) func(sample) {
	return func(files sample) { files[name] = strings.Replace(files[name], from, to, 1) }
}

func deleting(prefix string) func(sample) {
	return func(files sample) {
		maps.DeleteFunc(files, func(name, _ string) bool { return strings.HasPrefix(name, prefix) })
	}
}

var changes = map[string]struct {
	edit func(sample)
	// want is the codes of the new findings.
	want  string
	fails bool
}{
	"a comment":  {replacing("base/app.yaml", "---", "# Reviewed.\n---"), "", false},
	"the manual": {replacing("README.md", "kong", "Kong"), "", false},
	"a program":  {replacing("src/main.go", "main()", "run()"), "", false},
	"a chart's values": {
		replacing("charts/admin/values.yaml", "admin.shop", "*admin"), "file-broken not-checked", true,
	},
	"a chart's needs": {
		replacing("charts/admin/templates/all.yaml", ".host", ".a.b"), "not-checked left-out", true,
	},
	"Terraform":         {replacing("infra/routes.tf", "keys", "none"), "not-checked", true},
	"Jsonnet":           {deleting("lib/"), "not-checked", true},
	"a routing test":    {replacing("tests/routes.yaml", "401", "200"), "check-changed", false},
	"an environment":    {deleting("overlays/staging/"), "environment-gone", false},
	"a broken overlay":  {replacing("overlays/staging/kustomization.yaml", "base", "gone"), "file-broken", true},
	"no authentication": {replacing("base/app.yaml", "plugins: keys", "plugins: ''"), "auth-removed", false},
}

func newCodes(checked *dump.Checked) (codes []string) {
	for _, f := range checked.Counted {
		if f.Severity > pipeline.Info {
			codes = append(codes, f.Code)
		}
	}
	return slices.Compact(codes)
}

func changeCodes() map[string]bool {
	codes := map[string]bool{}
	for _, change := range changes {
		codes[change.want] = true
	}
	return codes
}

func TestChanges(t *testing.T) {
	for name, change := range changes {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			checked := checkChange(t, change.edit)
			got, fails := strings.Join(newCodes(checked), " "), len(checked.Failing) > 0
			if got != change.want || fails != change.fails {
				t.Errorf("got %q, fails: %t; want %q, %t", got, fails, change.want, change.fails)
			}
		})
	}
}

// harms each break something wherever their first text stands in the sample.
var harms = [][2]string{
	{"key-auth", "cors"}, {"key-auth", "key-auht"}, {"keys", "none"}, {"shop.test", "shop.example"},
	{"/cart", "/basket"}, {"8080", "9090"}, {"app: cart", "app: other"}, {"ClassName: kong", "ClassName: nginx"},
	{"kind:", "Kind:"}, {"apiVersion: c", "version: c"}, {"networking.k8s.io", "networking.k8s.com"},
	{"pathType: Prefix", "pathType: prefix"}, {"pay.test", "evil.test"}, {"weight: 90", "weight: 9"},
	{"../../base", "../../bass"}, {"- app.yaml", ""}, {"number: 80", "number: 81"}, {"spec:", "spec: {{"},
	{"metadata:", "metadata: ["}, {"status: 401", "status: 200"}, {".Values.host", ".Values.a.b"},
}

func TestNoHarmfulEditPassesUnseen(t *testing.T) {
	files := sampleRepository(t)
	delete(files, "README.md")
	delete(files, "src/main.go")
	names, random := slices.Sorted(maps.Keys(files)), rand.New(rand.NewPCG(26, 1))
	for done := 0; done < 80; {
		name, harm := names[random.IntN(len(names))], harms[random.IntN(len(harms))]
		parts := strings.Split(files[name], harm[0])
		if len(parts) == 1 {
			continue
		}
		at := 1 + random.IntN(len(parts)-1)
		text := strings.Join(parts[:at], harm[0]) + harm[1] + strings.Join(parts[at:], harm[0])
		what, edit := fmt.Sprintf("%q to %q, number %d", harm[0], harm[1], at), func(s sample) { s[name] = text }
		switch random.IntN(8) {
		case 0:
			what, edit = "deleted", deleting(name)
		case 1:
			what, edit = "hidden", func(s sample) { s[".old/"+name] = s[name]; delete(s, name) }
		}
		if done++; leftOutOfSample(t, name+what) {
			continue
		}
		t.Run(name+" "+what, func(t *testing.T) {
			t.Parallel()
			checked := checkChange(t, edit)
			differs := func(e *dump.Environment) bool {
				return e.Diff != nil && len(e.Diff.Changes)+len(e.Diff.Traffic) > 0
			}
			if newCodes(checked) == nil && !slices.ContainsFunc(checked.Environments, differs) {
				t.Error("it gives no finding and no change")
			}
		})
	}
}

func TestAChartAtTheRootVouchesOnlyForItsOwnFiles(t *testing.T) {
	files := sample{}
	for name, text := range sampleRepository(t) {
		files[strings.TrimPrefix(name, "charts/admin/")] = text
	}
	before := files.write(t)
	for name, want := range map[string]string{"infra/routes.tf": "not-checked", "src/main.go": "", "values.yaml": ""} {
		edited := maps.Clone(files)
		edited[name] += "\n"
		job := dump.Job{Input: dump.Input{Paths: []string{edited.write(t)}, LastGood: before}}
		checked, err := dump.Check(t.Context(), job, dump.Rules{})
		if err != nil {
			t.Fatal(err)
		}
		if got := strings.Join(newCodes(checked), " "); got != want {
			t.Errorf("an edit of %s gives %q, want %q", name, got, want)
		}
	}
}
