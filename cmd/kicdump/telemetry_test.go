package main

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/kicdump/kicdump/filters"
)

// dumpExampleWith runs dump on the example, in this process, and returns its stderr and the path of its bundle.
func dumpExampleWith(t *testing.T, args ...string) (stderr, path string, _ error) {
	t.Helper()
	var messages bytes.Buffer
	path = filepath.Join(t.TempDir(), "bundle.tar.gz")
	args = append([]string{"kicdump", "dump", "-f", exampleFolder + "/manifests", "-o", path}, args...)
	err := newCLI(io.Discard, &messages, nil).execute(t.Context(), args)
	return messages.String(), path, err
}

func TestMetricsAndJSONLogs(t *testing.T) {
	t.Setenv("OTEL_EXPORTER_OTLP_ENDPOINT", "")
	file := filepath.Join(t.TempDir(), "kicdump.prom")
	stderr, _, err := dumpExampleWith(t, "--metrics-file", file, "--log-format=json", "-v")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(stderr) {
		if !json.Valid([]byte(line)) {
			t.Errorf("this is not JSON: %s", line)
		}
	}
	metrics, _ := os.ReadFile(file)
	wanted := []string{
		`kicdump_objects{kind="KongConsumer"} 2`, `kicdump_objects{kind="KongVault"} 0`, `severity="rejected"} 1`,
	}
	for _, filter := range filters.All() {
		wanted = append(wanted, `kicdump_filter_duration_seconds{filter="`+filter.Name+`"}`)
		if !strings.Contains(stderr, `"filter":"`+filter.Name+`"`) {
			t.Errorf("the log lacks the filter %s", filter.Name)
		}
	}
	for _, want := range wanted {
		if !strings.Contains(string(metrics), want) {
			t.Errorf("the metrics lack %s", want)
		}
	}
	if strings.Contains(string(metrics), "mobile-app") {
		t.Error("a label has an object's name")
	}
}

func TestTraceHasASpanPerFilter(t *testing.T) {
	received := make(chan []byte, 1)
	collector := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/v1/traces" || r.Header.Get("Authorization") != "Basic abc=" {
			t.Errorf("got %s, with the headers %v", r.URL, r.Header)
		}
		body, _ := io.ReadAll(r.Body)
		received <- body
	}))
	defer collector.Close()
	t.Setenv("OTEL_EXPORTER_OTLP_ENDPOINT", collector.URL+"/")
	t.Setenv("OTEL_EXPORTER_OTLP_HEADERS", "team=a, Authorization=Basic%20abc=")
	if stderr, _, err := dumpExampleWith(t); err != nil || len(received) == 0 {
		t.Fatalf("no trace came: %v\n%s", err, stderr)
	}

	var spans []struct {
		TraceID, SpanID, Name string
		ParentID              string `json:"parentSpanId"`
		Start                 int64  `json:"startTimeUnixNano,string"`
		End                   int64  `json:"endTimeUnixNano,string"`
	}
	sent := gjson.GetBytes(<-received, "resourceSpans.0.scopeSpans.0.spans").Raw
	if err := json.Unmarshal([]byte(sent), &spans); err != nil {
		t.Fatal(err)
	}
	var got, want []string
	for _, s := range spans[1:] {
		if root := spans[0]; s.TraceID != root.TraceID || s.ParentID != root.SpanID || s.End < s.Start {
			t.Errorf("%+v is no child of %+v", s, root)
		}
		got = append(got, s.Name)
	}
	for _, filter := range filters.All() {
		want = append(want, filter.Name)
	}
	if !slices.Equal(got, want) {
		t.Errorf("the spans are %v, want %v", got, want)
	}
}

func TestAFailedUploadOrTraceLeavesTheFile(t *testing.T) {
	refusing := httptest.NewServer(http.NotFoundHandler())
	defer refusing.Close()
	t.Setenv("OTEL_EXPORTER_OTLP_ENDPOINT", refusing.URL)
	t.Setenv("KICDUMP_UPLOAD_URL", refusing.URL)
	stderr, path, err := dumpExampleWith(t, "--upload", "--unencrypted")
	if err == nil || !strings.Contains(err.Error(), "the upload was refused") ||
		!strings.Contains(stderr, "warning: the trace was not sent") {
		t.Errorf("got %v, after:\n%s", err, stderr)
	}
	if _, err := os.Stat(path); err != nil {
		t.Error(err)
	}
}
