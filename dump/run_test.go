package dump_test

import (
	"bytes"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kicdump/kicdump/dump"
	"github.com/kicdump/kicdump/filters"
	"github.com/kicdump/kicdump/filters/read"
	"github.com/kicdump/kicdump/pipeline"
)

const exampleManifests = "../testdata/example/manifests"

func exampleInput() dump.Input { return dump.Input{Paths: []string{exampleManifests}} }

func TestRunUploadsNothingUnencryptedUnlessAsked(t *testing.T) {
	uploads := make(chan string, 2)
	store := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { uploads <- r.Method }))
	defer store.Close()

	job := dump.Job{Input: exampleInput(), Output: dump.Output{UploadURL: store.URL}}
	if _, err := dump.Run(t.Context(), job); err == nil || len(uploads) > 0 {
		t.Fatalf("the error is %v, after %d uploads", err, len(uploads))
	}
	job.Output.Unencrypted = true
	if _, err := dump.Run(t.Context(), job); err != nil || len(uploads) != 1 {
		t.Errorf("the error is %v, after %d uploads", err, len(uploads))
	}
}

func TestRunRefusesAJobThatCannotWork(t *testing.T) {
	wrongSetting := exampleInput()
	wrongSetting.Settings = []dump.Setting{{Name: "router-flavor", Value: "fast"}}
	for want, job := range map[string]dump.Job{
		"there is no input": {},
		"--router-flavor":   {Input: wrongSetting},
		"has no filters":    {Input: exampleInput(), Filters: []*pipeline.Filter{}},
	} {
		if _, err := dump.Run(t.Context(), job); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("the error is %v, want %q", err, want)
		}
	}
}

func TestRunMakesTheBundleOfAnAnalysisThatKeepsTheRealObjects(t *testing.T) {
	const stored = `{apiVersion: v1, kind: Secret, data: {key: Q0FOQVJZLWtleS0x}, metadata: {name: key,
  resourceVersion: "7", labels: {konghq.com/credential: key-auth}}}
---
{apiVersion: configuration.konghq.com/v1, kind: KongConsumer, username: ann, credentials: [key], metadata: {name: ann,
  annotations: {kubernetes.io/ingress.class: kong}, managedFields: [{manager: helm, time: "2026-01-01T00:00:00Z"}]}}`
	input := func() dump.Input {
		now := dump.Setting{Name: "now", Value: "2027-01-01T00:00:00Z"}
		reader := read.Reader{Stdin: strings.NewReader(stored)}
		return dump.Input{Paths: []string{"-"}, Reader: reader, Settings: []dump.Setting{now}}
	}
	var archive bytes.Buffer
	if _, err := dump.Run(t.Context(), dump.Job{Input: input(), Output: dump.Output{Writer: &archive}}); err != nil {
		t.Fatal(err)
	}
	loaded, err := dump.Load(t.Context(), input(), dump.Hooks{})
	if err != nil {
		t.Fatal(err)
	}
	analysis, err := dump.Analyze(t.Context(), loaded.Pass, dump.Options{})
	if err != nil {
		t.Fatal(err)
	}
	got, want := untar(t, archive.Bytes()), bundleText(t, analysis, dump.Extras{})
	for name, text := range map[string]string{"history.json": "helm", "manifest.json": `"Secret/default/key": "7"`} {
		if !strings.Contains(got[name], text) || !strings.HasPrefix(want[name], got[name]) {
			t.Errorf("%s is\n%s\nwant %s in it, and\n%s", name, got[name], text, want[name])
		}
	}
}

func TestRunTellsItsStepsInOrder(t *testing.T) {
	down := httptest.NewServer(http.NotFoundHandler())
	defer down.Close()
	var told []string
	var archive bytes.Buffer
	job := dump.Job{
		Input:  dump.Input{Paths: []string{exampleManifests}, LastGood: down.URL},
		Output: dump.Output{Path: filepath.Join(t.TempDir(), "bundle.tar.gz"), Writer: &archive},
		Hooks: dump.Hooks{
			Loaded:  func(*pipeline.Pass) { told = append(told, "loaded") },
			Warn:    func(message string) { told = append(told, message[:22]) },
			Bundled: func(*dump.Result) { told = append(told, "bundled") },
			Shipped: func(message string) { told = append(told, message[:16]) },
		},
	}
	result, err := dump.Run(t.Context(), job)
	if err != nil {
		t.Fatal(err)
	}
	const want = "loaded, the bundle has no diff, bundled, wrote the bundle"
	if got := strings.Join(told, ", "); got != want || result.Diff != nil {
		t.Errorf("it told %q, want %q; the diff is %v", got, want, result.Diff)
	}
	if written, _ := os.ReadFile(job.Output.Path); len(written) == 0 || !bytes.Equal(written, archive.Bytes()) {
		t.Error("the file and the writer did not get one archive")
	}
	if result.Bundle.Manifest.Time.Year() < 2026 {
		t.Errorf("the bundle is dated %s", result.Bundle.Manifest.Time)
	}
}

func TestABaselineIsTranslatedByTheSameFilters(t *testing.T) {
	tagRoutes := &pipeline.Filter{Name: "tag-routes", Stage: pipeline.Model, Run: func(pass *pipeline.Pass) error {
		for _, route := range pass.Model.Routes() {
			route.Tags = append(route.Tags, "reviewed")
		}
		return nil
	}}
	for name, input := range map[string]dump.Input{
		"manifests": {Paths: []string{exampleManifests}, LastGood: exampleManifests},
		"overlay":   {Paths: []string{exampleManifests}, Overlays: []string{exampleManifests + "/shop.yaml"}},
	} {
		result, err := dump.Run(t.Context(), dump.Job{Input: input, Filters: filters.With(tagRoutes)})
		if err != nil {
			t.Fatal(err)
		}
		if len(result.Diff.Changes) > 0 {
			t.Errorf("%s: the same objects show the changes %+v", name, result.Diff.Changes)
		}
	}
}
