package telemetry

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/go-logr/logr"
	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracegrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"
)

// sendTrace sends a span for each filter, if the environment asks for that.
func (r *Run) sendTrace(ctx context.Context) error {
	if wanted, err := wantsTrace(); !wanted || r.steps == nil {
		return err
	}
	// The SDK's own messages quote the endpoint and the headers, which may hold a key.
	otel.SetLogger(logr.Discard())
	otel.SetErrorHandler(otel.ErrorHandlerFunc(func(error) {}))
	exporter, err := newExporter(ctx)
	if err != nil {
		return err
	}
	// What does not parse is passed over.
	service, _ := resource.New(ctx, resource.WithAttributes(attribute.String("service.name", "kicdump")),
		resource.WithFromEnv())
	provider := sdktrace.NewTracerProvider(sdktrace.WithBatcher(exporter), sdktrace.WithResource(service))

	tracer := provider.Tracer("kicdump")
	inRun, run := tracer.Start(ctx, "kicdump", trace.WithTimestamp(r.started))
	run.End()
	for _, s := range r.steps {
		_, span := tracer.Start(inRun, s.filter, trace.WithTimestamp(s.ended.Add(-s.took)))
		span.End(trace.WithTimestamp(s.ended))
	}
	if errors.Join(provider.ForceFlush(ctx), provider.Shutdown(ctx)) != nil {
		return errors.New("the collector is unreachable or rejected it; check the OTLP endpoint, protocol and headers")
	}
	return nil
}

// word reads a variable whose values are the same in any case.
func word(name string) string { return strings.ToLower(strings.TrimSpace(os.Getenv(name))) }

// option reads an option of the exporter. The one for traces wins.
func option(name string) string {
	return cmp.Or(word("OTEL_EXPORTER_OTLP_TRACES_"+name), word("OTEL_EXPORTER_OTLP_"+name))
}

// wantsTrace differs from the SDK's default: a command, unlike a service, sends none unless a variable asks for it.
func wantsTrace() (bool, error) {
	exporters := strings.Fields(strings.ReplaceAll(word("OTEL_TRACES_EXPORTER"), ",", " "))
	switch {
	case word("OTEL_SDK_DISABLED") == "true", slices.Contains(exporters, "none"):
		return false, nil
	case len(exporters) == 0:
		return option("ENDPOINT") != "", nil
	case slices.Contains(exporters, "otlp"):
		return true, nil
	default:
		return false, errors.New("OTEL_TRACES_EXPORTER takes otlp or none")
	}
}

// newExporter tries once and waits less than a service would, since someone waits for the command to end.
func newExporter(ctx context.Context) (sdktrace.SpanExporter, error) {
	overGRPC := []otlptracegrpc.Option{otlptracegrpc.WithRetry(otlptracegrpc.RetryConfig{})}
	overHTTP := []otlptracehttp.Option{otlptracehttp.WithRetry(otlptracehttp.RetryConfig{})}
	if option("TIMEOUT") == "" {
		const timeout = 3 * time.Second
		overGRPC = append(overGRPC, otlptracegrpc.WithTimeout(timeout))
		overHTTP = append(overHTTP, otlptracehttp.WithTimeout(timeout))
	}
	endpoint, protocol := option("ENDPOINT"), cmp.Or(option("PROTOCOL"), "http/json")
	if endpoint == "" { // The default is on localhost, where the SDK for Go alone would ask for TLS.
		overGRPC = append(overGRPC, otlptracegrpc.WithInsecure())
		overHTTP = append(overHTTP, otlptracehttp.WithInsecure())
	}
	isURL := strings.HasPrefix(endpoint, "http://") || strings.HasPrefix(endpoint, "https://")
	switch {
	case protocol == "grpc" && endpoint != "" && !strings.Contains(endpoint, "://"):
		return otlptracegrpc.New(ctx, append(overGRPC, otlptracegrpc.WithEndpoint(endpoint))...)
	case endpoint != "" && !isURL:
		return nil, errors.New("the OTLP endpoint is not an http or https URL")
	case protocol == "grpc":
		return otlptracegrpc.New(ctx, overGRPC...)
	case protocol == "http/protobuf":
		return otlptracehttp.New(ctx, append(overHTTP, otlptracehttp.WithEncoding(otlptracehttp.EncodingProtobuf))...)
	case protocol == "http/json":
		return otlptracehttp.New(ctx, append(overHTTP, otlptracehttp.WithEncoding(otlptracehttp.EncodingJSON))...)
	}
	return nil, errors.New("the OTLP protocol must be grpc, http/protobuf or http/json")
}
