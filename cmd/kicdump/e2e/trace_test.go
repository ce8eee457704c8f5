package e2e

import (
	"context"
	"net"
	"strings"
	"testing"

	collectorv1 "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	_ "google.golang.org/grpc/encoding/gzip" // As a collector has it.
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
)

// A collector takes traces from the team shop.
type collector struct {
	collectorv1.UnimplementedTraceServiceServer
	received chan *exportRequest
}

type (
	exportRequest  = collectorv1.ExportTraceServiceRequest
	exportResponse = collectorv1.ExportTraceServiceResponse
)

func (c collector) Export(ctx context.Context, request *exportRequest) (*exportResponse, error) {
	if strings.Join(metadata.ValueFromIncomingContext(ctx, "team"), "") != "shop" {
		return nil, status.Error(codes.Unauthenticated, "who?")
	}
	c.received <- request
	return &exportResponse{}, nil
}

func TestATraceReachesAGRPCServer(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	received := make(chan *exportRequest, 1)
	server := grpc.NewServer()
	collectorv1.RegisterTraceServiceServer(server, collector{received: received})
	go func() { _ = server.Serve(listener) }()
	defer server.Stop()

	translateWith := func(variables ...string) result {
		cmd := command(binary, "translate", "-f", example+"/manifests")
		cmd.Env = append(cmd.Env,
			"OTEL_EXPORTER_OTLP_PROTOCOL=grpc", "OTEL_EXPORTER_OTLP_TIMEOUT=60000", "OTEL_SERVICE_NAME=nightly",
			"OTEL_EXPORTER_OTLP_ENDPOINT=http://"+listener.Addr().String())
		cmd.Env = append(cmd.Env, variables...)
		return run(t, cmd)
	}
	wantOutput(t, translateWith(), 0, "the trace was not sent", "rejected it")

	for _, compression := range []string{"none", "gzip"} {
		ran := translateWith("OTEL_EXPORTER_OTLP_HEADERS=team=shop", "OTEL_EXPORTER_OTLP_COMPRESSION="+compression,
			"OTEL_EXPORTER_OTLP_TRACES_ENDPOINT="+listener.Addr().String(), "OTEL_EXPORTER_OTLP_INSECURE=true")
		if len(received) == 0 {
			t.Fatalf("no trace came:\n%s", ran.stderr)
		}
		trace := (<-received).ResourceSpans[0]
		spans := trace.ScopeSpans[0].Spans
		wantEqual(t, "the service", trace.Resource.Attributes[0].Value.GetStringValue(), "nightly")
		wantEqual(t, "the size of the trace's ID", len(spans[0].TraceId), 16)
		wantEqual(t, "a filter's parent", spans[1].ParentSpanId, spans[0].SpanId)
	}
}
