package main

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/pprof"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/spf13/cobra"
)

type serveFlags struct {
	input
	lastGood, listen string
	hosts            []string
	pprof            bool
}

func (a *app) serveCommand() *cobra.Command {
	var f serveFlags
	cmd := &cobra.Command{
		Use: "serve", Short: "Serve the report and the parts of a bundle over HTTP, redacted", Args: noArgs,
		Example: `  kicdump serve -f kong.age -i key.txt
  curl -g 'http://127.0.0.1:8470/debug/vars/config?field={.services[*].name}'`,
		RunE: func(cmd *cobra.Command, _ []string) error { return a.serve(cmd.Context(), &f) },
	}
	cmd.Flags().StringVar(&f.listen, "listen", "127.0.0.1:8470", "the `ADDRESS` to listen on; there is no authentication")
	cmd.Flags().StringSliceVar(&f.hosts, "allow-host", nil, "also answer to this host `NAME`, besides localhost and IP addresses")
	cmd.Flags().BoolVar(&f.pprof, "pprof", false, "serve Go's profiles at /debug/pprof/")
	registerLastGood(cmd, &f.lastGood)
	f.register(cmd)
	return cmd
}

func (a *app) serve(ctx context.Context, f *serveFlags) error {
	listener, err := (&net.ListenConfig{}).Listen(ctx, "tcp", f.listen)
	if err != nil {
		return fmt.Errorf("%w; choose another address with --listen", err)
	}
	var ready atomic.Pointer[http.ServeMux]
	server := &http.Server{Handler: checkHost(f.hosts, whenReady(&ready)), ReadHeaderTimeout: 10 * time.Second}
	stopped := make(chan error, 1)
	go func() { stopped <- server.Serve(listener) }()
	defer func() {
		grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
		defer cancel()
		_ = server.Shutdown(grace) // What is still open then ends with the process.
	}()

	mux, err := a.routes(ctx, f)
	if err != nil {
		return err
	}
	ready.Store(mux)
	a.log.Info("serving on http://" + listener.Addr().String())
	select {
	case err := <-stopped:
		return err
	case <-ctx.Done():
		return nil
	}
}

// routes makes a bundle anew even from a bundle, so that no stranger's page is ever served.
func (a *app) routes(ctx context.Context, f *serveFlags) (*http.ServeMux, error) {
	l, err := a.load(ctx, &f.input)
	if err != nil {
		return nil, err
	}
	analysis, extras, err := a.gather(ctx, &f.input, l, f.lastGood)
	if err != nil {
		return nil, err
	}
	extras.Stages = true
	bundle, err := analysis.Bundle(ctx, extras)
	if err != nil {
		return nil, err
	}
	mux := http.NewServeMux()
	mux.Handle("/", bundle.Handler())
	mux.Handle("GET /metrics", promhttp.HandlerFor(a.metrics(), promhttp.HandlerOpts{}))
	mux.HandleFunc("GET /readyz", sayOK)
	if f.pprof { // Not cmdline, which may have a token.
		mux.HandleFunc("GET /debug/pprof/", pprof.Index)
		mux.HandleFunc("GET /debug/pprof/profile", pprof.Profile)
		mux.HandleFunc("GET /debug/pprof/trace", pprof.Trace)
	}
	return mux, nil
}

func sayOK(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") }

func whenReady(ready *atomic.Pointer[http.ServeMux]) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		switch mux := ready.Load(); {
		case r.URL.Path == "/healthz":
			sayOK(w, r)
		case mux == nil:
			http.Error(w, "the input is still being read", http.StatusServiceUnavailable)
		default:
			mux.ServeHTTP(w, r)
		}
	}
}

// checkHost keeps out a web page that has pointed a name of its own at this machine.
func checkHost(allowed []string, next http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		host := (&url.URL{Host: r.Host}).Hostname()
		isHost := func(name string) bool { return strings.EqualFold(name, host) }
		if !isHost("localhost") && net.ParseIP(host) == nil && !slices.ContainsFunc(allowed, isHost) {
			http.Error(w, "this server does not answer to that name; see --allow-host", http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, r)
	}
}
