package registry

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/kicdump/kicdump/filters/read/internal/helm"
)

// packaged gives a chart, its digest, and an index as helm repo index writes it.
func packaged(t *testing.T) (chart []byte, digest string, index []byte) {
	var buffer bytes.Buffer
	zipped := gzip.NewWriter(&buffer)
	archive := tar.NewWriter(zipped)
	if archive.AddFS(fstest.MapFS{"a/Chart.yaml": {Data: []byte("name: a")}}) != nil || archive.Close() != nil ||
		zipped.Close() != nil {
		t.Fatal("cannot package a chart")
	}
	digest = fmt.Sprintf("%x", sha256.Sum256(buffer.Bytes()))
	const form = "entries:\n  a:\n  - {version: 2.0.0, digest: other, urls: [a-1.2.0.tgz]}\n" +
		"  - {version: 1.2.0, digest: %s, urls: [a-1.2.0.tgz]}\n"
	return buffer.Bytes(), digest, fmt.Appendf(nil, form, digest)
}

func TestTheCacheGivesOnlyAPinnedVersion(t *testing.T) {
	chart, digest, index := packaged(t)
	for version, files := range map[int]fstest.MapFS{
		3: {"repository/a-1.2.0.tgz": {Data: chart}},
		4: {"repository/r-index.yaml": {Data: index}, "content/" + digest[:2] + "/" + digest + ".chart": {Data: chart}},
	} {
		r := &Registry{Cache: t.TempDir()}
		if err := os.CopyFS(r.Cache, files); err != nil {
			t.Fatal(err)
		}
		for asked, want := range map[string]bool{"1.2.0": true, "1.x": false, "": false, "1.3.0": false} {
			if got := r.Find(helm.Remote{Name: "a", Version: asked}) != nil; got != want {
				t.Errorf("the cache of Helm %d has %q: %t", version, asked, got)
			}
		}
	}
}

func TestAChartIsFetchedOnlyIfAsked(t *testing.T) {
	chart, _, index := packaged(t)
	files := http.FileServerFS(fstest.MapFS{"index.yaml": {Data: index}, "a-1.2.0.tgz": {Data: chart}})
	requests := 0
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests++
		files.ServeHTTP(w, r)
	}))
	defer server.Close()
	remote := helm.Remote{Repository: server.URL, Name: "a", Version: "1.x"}
	if new(Registry).Find(remote) != nil || requests > 0 {
		t.Error("it was fetched unasked")
	}
	var warnings []string
	r := &Registry{Fetch: true, Warn: func(message string) { warnings = append(warnings, message) }}
	if got := r.Find(remote); string(got["Chart.yaml"]) != "name: a" {
		t.Errorf("got %v, with %v", got, warnings)
	}
	for version, want := range map[string]string{"2.0.0": "digest", "3.0.0": "does not list"} {
		warnings, remote.Version = nil, version
		if r.Find(remote) != nil || len(warnings) != 1 || !strings.Contains(warnings[0], want) {
			t.Errorf("%s gives %v", version, warnings)
		}
	}
}
