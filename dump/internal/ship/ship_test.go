package ship_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/kicdump/kicdump/dump"
	"github.com/kicdump/kicdump/dump/internal/ship"
	"github.com/kicdump/kicdump/pipeline"
)

func TestUpload(t *testing.T) {
	const cut = 0
	for name, test := range map[string]struct {
		replies []int
		want    string
	}{
		"at once":          {replies: []int{200}},
		"after a 503":      {replies: []int{503, 200}},
		"after a 429":      {replies: []int{429, 201}},
		"after a 408":      {replies: []int{408, 200}},
		"after a cut":      {replies: []int{cut, 200}},
		"refused":          {[]int{403}, "must be signed for PUT"},
		"sent elsewhere":   {[]int{307}, "status 307"},
		"down for good":    {[]int{500, 500, 500, 503}, "status 503; try again later"},
		"cut off for good": {[]int{cut, cut, cut, cut}, "the connection failed"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var calls atomic.Int64
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				body, _ := io.ReadAll(r.Body)
				if r.Method != http.MethodPut || string(body) != "bundle" || r.ContentLength != 6 {
					t.Errorf("got %s of %q, with length %d", r.Method, body, r.ContentLength)
				}
				status := test.replies[min(int(calls.Add(1)), len(test.replies))-1]
				if status == cut {
					panic(http.ErrAbortHandler)
				}
				w.Header().Set("Location", r.URL.String())
				http.Error(w, r.URL.String(), status)
			}))
			defer server.Close()

			var got string
			if err := ship.Upload(t.Context(), server.URL+"/hush?signature=hush", []byte("bundle")); err != nil {
				got = err.Error()
			}
			quotesURL := strings.Contains(got, "hush") || strings.Contains(got, "127.0.0.1")
			if (got == "") != (test.want == "") || !strings.Contains(got, test.want) || quotesURL {
				t.Errorf("the error is %q, want %q and no part of the URL", got, test.want)
			}
			if int(calls.Load()) != len(test.replies) {
				t.Errorf("it tried %d times, want %d", calls.Load(), len(test.replies))
			}
		})
	}
}

func TestUploadDoesNotQuoteABadURL(t *testing.T) {
	for _, bad := range []string{"hush", "ftp://127.0.0.1/hush", "http://127.0.0.1/%hush"} {
		if err := ship.Upload(t.Context(), bad, nil); err == nil || strings.Contains(err.Error(), "hush") {
			t.Errorf("%s gives %v", bad, err)
		}
	}
}

func wantFolderToHold(t *testing.T, folder string, want ...string) {
	t.Helper()
	entries, err := os.ReadDir(folder)
	var got []string
	for _, entry := range entries {
		got = append(got, entry.Name())
	}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("the folder holds %v, want %v (%v)", got, want, err)
	}
}

func TestWriteFileIsWholeOrNothing(t *testing.T) {
	folder := t.TempDir()
	path := filepath.Join(folder, "bundle")
	leftByAKilledRun := filepath.Join(folder, ".bundle.partial")
	if err := os.WriteFile(leftByAKilledRun, []byte("half"), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := ship.WriteFile(t.Context(), path, []byte("first")); err != nil {
		t.Fatal(err)
	}
	interrupted, cancel := context.WithCancel(t.Context())
	cancel()
	if err := ship.WriteFile(interrupted, path, []byte("second")); err == nil {
		t.Error("an interrupted write succeeded")
	}
	if content, _ := os.ReadFile(path); string(content) != "first" {
		t.Errorf("the file holds %q", content)
	}
	wantFolderToHold(t, folder, "bundle")
}

func TestWriteFileKeepsALink(t *testing.T) {
	target, link := filepath.Join(t.TempDir(), "target"), filepath.Join(t.TempDir(), "link")
	for _, err := range []error{
		os.WriteFile(target, nil, 0o600),
		os.Symlink(target, link),
		ship.WriteFile(t.Context(), link, []byte("bundle")),
	} {
		if err != nil {
			t.Fatal(err)
		}
	}
	if content, _ := os.ReadFile(target); string(content) != "bundle" {
		t.Errorf("the link's target holds %q", content)
	}
}

func TestRunsToOneFolderTakeTurns(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "bundle")
	var runs sync.WaitGroup
	for i := range 4 {
		pass := pipeline.NewPass()
		pass.Settings.IngressClass = fmt.Sprint("class-", i)
		analysis, err := dump.Analyze(t.Context(), pass, dump.Options{})
		if err != nil {
			t.Fatal(err)
		}
		bundle, err := analysis.Bundle(t.Context(), dump.Extras{Stages: i%2 == 0})
		if err != nil {
			t.Fatal(err)
		}
		runs.Go(func() {
			for range 5 {
				if err := ship.WriteFolder(t.Context(), bundle, folder); err != nil {
					t.Error(err)
				}
			}
		})
	}
	runs.Wait()
	if _, err := dump.Load(t.Context(), dump.Input{Paths: []string{folder}}, dump.Hooks{}); err != nil {
		t.Errorf("the folder holds no whole bundle: %v", err)
	}
	if left, _ := filepath.Glob(filepath.Join(folder, ".*")); left != nil {
		t.Errorf("%v are left over", left)
	}
}

func TestUploadSuitsAzureAndSendsHeaders(t *testing.T) {
	store := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("x-ms-blob-type") != "BlockBlob" || r.Header.Get("x-ms-meta-team") != "shop" {
			w.WriteHeader(http.StatusBadRequest)
		}
	}))
	defer store.Close()
	uploadWith := func(team string) error {
		header := http.Header{"X-Ms-Meta-Team": {team}}
		_, err := dump.Run(t.Context(), dump.Job{
			Input:  dump.Input{Paths: []string{"../../../testdata/example/manifests"}},
			Output: dump.Output{UploadURL: store.URL, UploadHeader: header, Unencrypted: true},
		})
		return err
	}
	if err := uploadWith("shop"); err != nil {
		t.Error(err)
	}
	if got := fmt.Sprint(uploadWith("hush\n")); !strings.Contains(got, "a header") || strings.Contains(got, "hush") {
		t.Errorf("a broken header gives %s", got)
	}
}

func TestWriteFolderLeavesNothingOver(t *testing.T) {
	write := func(ctx context.Context, folder string, stages bool) error {
		analysis, err := dump.Analyze(t.Context(), pipeline.NewPass(), dump.Options{})
		if err != nil {
			t.Fatal(err)
		}
		bundle, err := analysis.Bundle(t.Context(), dump.Extras{Stages: stages})
		if err != nil {
			t.Fatal(err)
		}
		return ship.WriteFolder(ctx, bundle, folder)
	}
	parent := t.TempDir()
	folder := filepath.Join(parent, "bundle")
	interrupted, cancel := context.WithCancel(t.Context())
	cancel()
	if write(interrupted, folder, true) == nil {
		t.Error("an interrupted write succeeded")
	}
	wantFolderToHold(t, parent)

	for _, stages := range []bool{true, false} {
		if err := write(t.Context(), folder, stages); err != nil {
			t.Fatal(err)
		}
	}
	wantFolderToHold(t, folder,
		"config.json", "findings.json", "manifest.json", "objects.json", "redactions.json", "report.html")
}
