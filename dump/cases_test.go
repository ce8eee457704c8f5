package dump_test

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"sigs.k8s.io/yaml"

	"github.com/kicdump/kicdump/filters/read"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/kong"
)

var recordedRouters = []string{kong.TraditionalCompatible, kong.Expressions}

// A recordedCase is a file in testdata/cases: objects, and what the real controller and Kong made of them.
type recordedCase struct {
	About string   `json:"about"`
	Flags []string `json:"flags"`
	// Accepted is Kong's verdict where it is known, and Failed lists the objects that the controller raised an Event
	// on. Both are by router.
	Accepted map[string]bool     `json:"accepted"`
	Failed   map[string][]string `json:"failed"`
	// A rejected finding must name the Culprits and no Bystanders, and some finding each of the Explained.
	Culprits   []string `json:"culprits"`
	Bystanders []string `json:"bystanders"`
	Explained  []string `json:"explained"`
	// Healthy is set if nothing is rejected or dropped.
	Healthy bool `json:"healthy"`
	// Kept must survive redaction. Secrets must not, and nor must the word CANARY.
	Kept    []string `json:"kept"`
	Secrets []string `json:"secrets"`

	name  string
	files map[string][]byte
}

func recordedCases(t testing.TB) (cases []recordedCase) {
	t.Helper()
	paths, _ := filepath.Glob("../testdata/cases/*.txtar")
	for _, path := range paths {
		archive, err := txtar.ParseFile(path)
		if err != nil {
			t.Fatal(err)
		}
		c := recordedCase{name: strings.TrimSuffix(filepath.Base(path), ".txtar"), files: map[string][]byte{}}
		if err := yaml.UnmarshalStrict(archive.Comment, &c); err != nil {
			t.Fatalf("%s: %v", path, err)
		}
		for _, file := range archive.Files {
			c.files[file.Name] = file.Data
		}
		cases = append(cases, c)
	}
	if cases == nil {
		t.Fatal("there are no cases")
	}
	return cases
}

func eachRecordedCase(t *testing.T, test func(*testing.T, recordedCase)) {
	t.Helper()
	for _, c := range recordedCases(t) {
		if leftOutOfSample(t, c.name) {
			continue
		}
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			test(t, c)
		})
	}
}

// input reads cluster.json or manifests.json, with the settings that the controller had.
func (c recordedCase) input(t testing.TB, file, router string) *pipeline.Pass {
	t.Helper()
	pass, err := read.Reader{Stdin: bytes.NewReader(c.files[file])}.Read("-")
	if err != nil {
		t.Fatal(err)
	}
	common := []string{"now=2027-01-01T00:00:00Z", "publish-service=kong/kong-proxy", "router-flavor=" + router}
	for _, flag := range append(common, c.Flags...) {
		name, value, hasValue := strings.Cut(strings.TrimPrefix(flag, "--"), "=")
		if !hasValue {
			value = "true"
		}
		if err := pass.Settings.Set(name, value, "flag"); err != nil {
			t.Fatal(err)
		}
	}
	for name, content := range c.files {
		if strings.HasPrefix(name, "schemas/") {
			path := filepath.Join(t.TempDir(), name)
			if os.MkdirAll(filepath.Dir(path), 0o700) != nil || os.WriteFile(path, content, 0o600) != nil {
				t.Fatalf("cannot write %s", path)
			}
			if err := read.Schemas(pass, filepath.Dir(filepath.Dir(path))); err != nil {
				t.Fatal(err)
			}
		}
	}
	return pass
}
