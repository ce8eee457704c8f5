package telemetry

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/kicdump/kicdump/filters/read"
	"github.com/kicdump/kicdump/pipeline"
)

// Metrics returns those of the run so far.
func (r *Run) Metrics() *prometheus.Registry {
	registry := prometheus.NewRegistry()
	gauge := func(name, help string, labels ...string) *prometheus.GaugeVec {
		vector := prometheus.NewGaugeVec(prometheus.GaugeOpts{Namespace: "kicdump", Name: name, Help: help}, labels)
		registry.MustRegister(vector)
		return vector
	}

	durations := gauge("filter_duration_seconds", "How long each filter took.", "filter")
	for _, s := range r.steps {
		durations.WithLabelValues(s.filter).Set(s.took.Seconds())
	}
	if r.result == nil {
		return registry
	}

	objects := gauge("objects", "The objects in the dump, by kind.", "kind")
	for _, kind := range pipeline.Kinds() {
		objects.WithLabelValues(kind.Name).Set(float64(len(r.result.Objects.OfKind(kind.Name))))
	}

	byCode := map[string]float64{}
	for _, finding := range r.result.Findings() {
		byCode[finding.Code]++
	}
	findings := gauge("findings", "The findings, by code.", "code", "severity")
	for _, code := range pipeline.Codes() {
		findings.WithLabelValues(code.Name, code.Severity.String()).Set(byCode[code.Name])
	}
	return registry
}

// MetricsFile is where the metrics go. It is empty if they go nowhere.
func (r *Run) MetricsFile() string { return r.metricsFile }

// CheckMetricsFile lets metrics replace only earlier metrics, and so never an input, a key, a name map or a bundle.
func (r *Run) CheckMetricsFile() error {
	switch info, err := os.Stat(r.metricsFile); {
	case err != nil: // It is new, or writing it will say what is wrong.
		return nil
	case !info.Mode().IsRegular():
		return fmt.Errorf("cannot write %s: it is not a regular file; give --metrics-file the path of one",
			r.metricsFile)
	case info.Size() == 0:
		return nil
	}
	text, err := read.Text(r.metricsFile)
	if err == nil && !strings.HasPrefix(text, "# HELP ") && !strings.HasPrefix(text, "# TYPE ") {
		return fmt.Errorf("the metrics would replace %s, which contains something else; give --metrics-file "+
			"another path",
			r.metricsFile)
	}
	return err
}

func (r *Run) writeMetrics() error {
	if r.metricsFile == "" {
		return nil
	}
	if err := r.CheckMetricsFile(); err != nil { // The run may have written that path meanwhile.
		return err
	}
	target := r.metricsFile
	if linked, err := filepath.EvalSymlinks(target); err == nil {
		target = linked // A rename would replace the link.
	}
	if err := prometheus.WriteToTextfile(target, r.Metrics()); err != nil {
		return fmt.Errorf("cannot write %s: %w", r.metricsFile, cmp.Or(errors.Unwrap(err), err))
	}
	return nil
}
