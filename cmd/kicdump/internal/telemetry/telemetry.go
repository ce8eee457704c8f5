// Package telemetry is what a run tells of itself: logs, metrics and a trace.
// None of it has more than the names of kinds, filters and codes.
package telemetry

import (
	"context"
	"log/slog"
	"time"

	"github.com/spf13/pflag"

	"github.com/kicdump/kicdump/cmd/kicdump/internal/flags"
	"github.com/kicdump/kicdump/cmd/kicdump/internal/terminal"
	"github.com/kicdump/kicdump/pipeline"
)

// A Run records one run of the command.
type Run struct {
	messages    *terminal.Printer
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

// Start begins a run that logs to a printer.
func Start(messages *terminal.Printer) *Run {
	return &Run{messages: messages, logFormat: "text", started: time.Now()}
}

// Register declares the flags that all commands have.
func (r *Run) Register(set *pflag.FlagSet) {
	set.Var(flags.OneOf(&r.logFormat, "text", "json"), "log-format", "the format of messages on stderr")
	set.BoolVarP(&r.verbose, "verbose", "v", false, "log each step")
	set.StringVar(&r.metricsFile, "metrics-file", "", "write Prometheus metrics of the run to this `FILE`")
}

// Messages is where all goes that is no result.
func (r *Run) Messages() *terminal.Printer { return r.messages }

// Redirect sends later messages elsewhere.
func (r *Run) Redirect(messages *terminal.Printer) { r.messages = messages }

// LogsJSON reports whether a program reads the messages, so that nothing but the log may be among them.
func (r *Run) LogsJSON() bool { return r.logFormat == "json" }

// Log returns a logger as the flags want it.
func (r *Run) Log() *slog.Logger {
	level := slog.LevelInfo
	if r.verbose {
		level = slog.LevelDebug
	}
	var handler slog.Handler = lineHandler{r.messages, level}
	if r.LogsJSON() {
		handler = slog.NewJSONHandler(r.messages, &slog.HandlerOptions{Level: level})
	}
	return slog.New(keyHider{handler, r.messages})
}

// Warn logs a fault that the run goes on in spite of.
func (r *Run) Warn(message string) { r.Log().Warn(message) }

// Reading shows how far the reading of a cluster has come.
func (r *Run) Reading(objects int) {
	if !r.LogsJSON() {
		r.messages.Status("reading the cluster: %d objects", objects)
	}
}

// Loaded notes that the input has been read.
func (r *Run) Loaded() {
	r.messages.ClearStatus()
	r.Log().Debug("read the input", "took", time.Since(r.started).Round(time.Millisecond))
}

// Filtered notes that a filter has run.
func (r *Run) Filtered(filter *pipeline.Filter, pass *pipeline.Pass, took time.Duration) {
	r.steps = append(r.steps, step{filter.Name, time.Now(), took})
	r.result = pass
	r.Log().Debug("ran a filter", "filter", filter.Name, "took", took.Round(time.Microsecond))
}

// Finish sends the trace and writes the metrics. A collector that is down costs a warning and no more.
func (r *Run) Finish(ctx context.Context) error {
	if err := r.sendTrace(ctx); err != nil {
		r.Warn("the trace was not sent: " + err.Error())
	}
	return r.writeMetrics()
}
