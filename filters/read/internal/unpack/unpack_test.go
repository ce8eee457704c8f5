package unpack

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"errors"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/kicdump/kicdump/filters/read/internal/limits"
)

// The counts start near their limits, which would take too long to reach.
func TestLimitsSpanAllArchives(t *testing.T) {
	text := []byte("apiVersion: v1\nkind: List\n")
	files := fstest.MapFS{"a.yaml": {Data: text}, "b.yaml": {Data: text}}
	var tarred, zipped bytes.Buffer
	tarWriter, zipWriter := tar.NewWriter(&tarred), zip.NewWriter(&zipped)
	err := errors.Join(tarWriter.AddFS(files), tarWriter.Close(), zipWriter.AddFS(files), zipWriter.Close())
	if err != nil {
		t.Fatal(err)
	}
	for _, archive := range []string{tarred.String(), zipped.String()} {
		for _, u := range []Unpacker{
			{entries: limits.Entries - 1},
			{kept: limits.KeptBytes - int64(len(text))},
			{skipped: limits.SkipBytes - int64(len(text))},
		} {
			err := u.stream("in", strings.NewReader(archive), 0)
			if err == nil || !strings.Contains(err.Error(), "larger than kicdump reads") || len(u.files) != 1 {
				t.Errorf("got %v, after %d files", err, len(u.files))
			}
		}
	}
}
