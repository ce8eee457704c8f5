package telemetry

import (
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"
)

// setOnly makes these the only variables of OpenTelemetry's. Each is NAME=VALUE, where * is the exporter's prefix.
func setOnly(t *testing.T, variables string) {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "OTEL_") {
			t.Setenv(name, "")
		}
	}
	for _, variable := range strings.Fields(strings.ReplaceAll(variables, "*", "OTEL_EXPORTER_OTLP_")) {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
}

func TestVariablesSayWhatIsSent(t *testing.T) {
	var got string
	collector := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		got = strings.TrimSpace(r.URL.Path + " " + r.Header.Get("Content-Type") + " " + r.Header.Get("Team"))
	}))
	defer collector.Close()
	const plain = "/v1/traces application/json"
	for variables, want := range map[string]string{
		"":                                 plain,
		"*ENDPOINT=":                       "",
		"OTEL_SDK_DISABLED=TRUE":           "",
		"OTEL_SDK_DISABLED=1":              plain,
		"OTEL_TRACES_EXPORTER=none":        "",
		"OTEL_TRACES_EXPORTER=zipkin,otlp": plain,
		"OTEL_TRACES_EXPORTER=zipkin":      "OTEL_TRACES_EXPORTER takes otlp or none",
		"OTEL_TRACES_SAMPLER=always_off":   "",
		"*ENDPOINT=URL/under/":             "/under" + plain,
		"*TRACES_ENDPOINT=URL/as-is":       "/as-is application/json",
		"*TRACES_ENDPOINT=URL *ENDPOINT=":  "/ application/json",
		"*ENDPOINT=hush":                   "the OTLP endpoint is not an http or https URL",
		"*PROTOCOL=http/protobuf":          "/v1/traces application/x-protobuf",
		"*PROTOCOL=thrift":                 "the OTLP protocol must be grpc, http/protobuf or http/json",

		"*PROTOCOL=grpc *TRACES_PROTOCOL=http/json":                              plain,
		"*HEADERS=team=a *TRACES_HEADERS=team=b%2Cc":                             plain + " b,c",
		"OTEL_TRACES_SAMPLER=parentbased_traceidratio OTEL_TRACES_SAMPLER_ARG=0": "",
	} {
		setOnly(t, strings.ReplaceAll("*ENDPOINT=URL "+variables, "URL", collector.URL))
		got = ""
		run := &Run{steps: []step{{filter: "any", ended: time.Now()}}}
		if err := run.sendTrace(t.Context()); err != nil {
			got += err.Error()
		}
		if got != want {
			t.Errorf("%s gives %q, want %q", variables, got, want)
		}
	}
}
