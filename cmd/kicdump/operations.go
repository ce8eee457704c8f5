package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/spf13/pflag"

	"github.com/kicdump/kicdump/dump"
	"github.com/kicdump/kicdump/pipeline"
)

// operations is what a run tells of itself: logs, metrics and a trace. None of it has more than names of kinds, filters and codes.
type operations struct {
	logFormat   string
	verbose     bool
	metricsFile string

	started time.Time
	steps   []step
	// result is the pass that the metrics count.
	result *pipeline.Pass
}

type step struct {
	filter string
	ended  time.Time
	took   time.Duration
}

func (o *operations) register(flags *pflag.FlagSet) {
	o.started, o.logFormat = time.Now(), "text"
	flags.Var(choice{&o.logFormat, []string{"text", "json"}}, "log-format", "the form of messages on stderr")
	flags.BoolVarP(&o.verbose, "verbose", "v", false, "log each step")
	flags.StringVar(&o.metricsFile, "metrics-file", "", "write Prometheus metrics of the run to this `FILE`")
}

func (a *app) newLogger() *slog.Logger {
	level := slog.LevelInfo
	if a.verbose {
		level = slog.LevelDebug
	}
	if a.logFormat == "json" {
		return slog.New(slog.NewJSONHandler(a.stderr.w, &slog.HandlerOptions{Level: level}))
	}
	return slog.New(lineHandler{a.stderr, level})
}

// A lineHandler logs as a command talks: its name, a sentence, and no time.
type lineHandler struct {
	out   *printer
	level slog.Level
}

func (h lineHandler) Enabled(_ context.Context, level slog.Level) bool { return level >= h.level }
func (h lineHandler) WithAttrs([]slog.Attr) slog.Handler               { return h }
func (h lineHandler) WithGroup(string) slog.Handler                    { return h }

func (h lineHandler) Handle(_ context.Context, record slog.Record) error {
	text := map[slog.Level]string{slog.LevelWarn: "warning: "}[record.Level] + record.Message
	for attr := range record.Attrs {
		text += " " + attr.String()
	}
	h.out.line(map[slog.Level]style{slog.LevelError: red, slog.LevelWarn: yellow, slog.LevelDebug: faint}[record.Level], "kicdump: %s", text)
	return nil
}

// observe is the pipeline's hook.
func (a *app) observe(filter *pipeline.Filter, pass *pipeline.Pass, took time.Duration) {
	a.steps, a.result = append(a.steps, step{filter.Name, time.Now(), took}), pass
	a.log.Debug("ran a filter", "filter", filter.Name, "took", took.Round(time.Microsecond))
}

func (o *operations) metrics() *prometheus.Registry {
	registry := prometheus.NewRegistry()
	gauge := func(name, help string, labels ...string) *prometheus.GaugeVec {
		vector := prometheus.NewGaugeVec(prometheus.GaugeOpts{Namespace: "kicdump", Name: name, Help: help}, labels)
		registry.MustRegister(vector)
		return vector
	}
	durations := gauge("filter_duration_seconds", "How long each filter took.", "filter")
	for _, s := range o.steps {
		durations.WithLabelValues(s.filter).Set(s.took.Seconds())
	}
	if o.result == nil {
		return registry
	}
	objects := gauge("objects", "The objects in the dump, by kind.", "kind")
	for _, kind := range pipeline.Kinds() {
		objects.WithLabelValues(kind.Name).Set(float64(len(o.result.Objects.OfKind(kind.Name))))
	}
	byCode := map[string]float64{}
	for _, finding := range o.result.Findings() {
		byCode[finding.Code]++
	}
	findings := gauge("findings", "The findings, by code.", "code", "severity")
	for _, code := range dump.Codes() {
		findings.WithLabelValues(code.Name, code.Severity.String()).Set(byCode[code.Name])
	}
	return registry
}

// export writes the metrics and sends the trace. A collector that is down costs a warning and no more.
func (a *app) export(ctx context.Context) error {
	if endpoint := os.Getenv("OTEL_EXPORTER_OTLP_ENDPOINT"); endpoint != "" && a.steps != nil {
		if err := a.sendTrace(ctx, endpoint); err != nil {
			a.log.Warn("the trace was not sent: " + err.Error())
		}
	}
	if a.metricsFile == "" {
		return nil
	}
	if err := prometheus.WriteToTextfile(a.metricsFile, a.metrics()); err != nil {
		return fmt.Errorf("cannot write %s: %w", a.metricsFile, cmp.Or(errors.Unwrap(err), err))
	}
	return nil
}
