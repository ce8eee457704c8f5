package read

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func writeLayout(t *testing.T, files layout) (root string) {
	t.Helper()
	root = t.TempDir()
	for name, content := range files {
		check(os.MkdirAll(filepath.Dir(filepath.Join(root, name)), 0o700))
		check(os.WriteFile(filepath.Join(root, name), []byte(content), 0o600))
	}
	return root
}

func TestBundleAmongManifestsIsLeftOut(t *testing.T) {
	stale := listOf("v1", "", consumer)
	for name, test := range map[string]struct {
		files layout
		named string
	}{
		"folder":          {layout{"out/manifest.json": bundleManifest(), "out/objects.json": stale}, "out"},
		"the same folder": {layout{"manifest.json": bundleManifest(), "objects.json": stale}, "."},
		"being written":   {layout{"out/redactions.json": `{"redactions":[]}`, "out/objects.json": stale}, "out"},
		"temporary":       {layout{"out/.objects.json.partial": stale}, ""},
		"archive":         {layout{"a.tar.gz": layout{"objects.json": stale}.tarGz()}, "a.tar.gz"},
		"encrypted":       {layout{"a.tar.gz.age": "age-encryption.org/v1"}, "a.tar.gz.age"},
		"armored":         {layout{"pod.log": podLog("")}, "pod.log"},
	} {
		t.Run(name, func(t *testing.T) {
			root := writeLayout(t, test.files.with(layout{"app.yaml": documents[0]}))
			var named, want []string
			note := func(message string) { named = append(named, strings.Fields(message)[0]) }
			pass, err := Reader{Identities: identities, Warn: note}.Read(root)
			if got := objectsIn(t, pass, err); len(got) != 1 || !strings.Contains(got[0], `"Service"`) {
				t.Errorf("got %v, want the Service", got)
			}
			if test.named != "" {
				want = []string{filepath.Join(root, test.named)}
			}
			if !slices.Equal(named, want) {
				t.Errorf("it names %v, want %v", named, want)
			}
		})
	}
}

func TestNothingReadIsAnError(t *testing.T) {
	for name, files := range map[string]layout{
		"empty folder":      {},
		"archive of others": {"in": layout{"values.yaml": "a: b", "notes.txt": manifestText}.tarGz()},
		"empty archive":     {"in": layout{"notes.txt": ""}.zip()},
		"only comments":     {"in": "---\n# Source: shop/templates/off.yaml\n"},
		"no kind":           {"a.yaml": "apiVersion: v2\nname: shop\n"},
		"a log and no key":  {"pod.log": podLog("")},
	} {
		if _, err := readLayout(t, files); !errors.Is(err, ErrNoObjects) {
			t.Errorf("%s: got %v", name, err)
		}
	}
	if _, err := readLayout(t, layout{"in": listOf("v1", "")}); err != nil {
		t.Errorf("the list of an empty cluster: %v", err)
	}
}
