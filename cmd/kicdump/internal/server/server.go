// Package server serves a bundle over HTTP. It answers probes from the start, and the rest once there is a bundle.
package server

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

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/kicdump/kicdump/dump"
)

// Options say where and what to serve.
type Options struct {
	Address string
	// Hosts are the names to answer to, besides localhost and IP addresses.
	Hosts []string
	// Profiles adds Go's at /debug/pprof/.
	Profiles bool
}

// A Server is one that listens.
type Server struct {
	options  Options
	listener net.Listener
	http     *http.Server
	stopped  chan error
	// routes is nil until the server is ready.
	routes atomic.Pointer[http.ServeMux]
}

// Start listens and serves, until [Server.Stop].
func Start(ctx context.Context, options Options) (*Server, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", options.Address)
	if err != nil {
		return nil, fmt.Errorf("%w; choose another address with --listen", err)
	}
	s := &Server{options: options, listener: listener, stopped: make(chan error, 1)}
	s.http = &http.Server{Handler: s, ReadHeaderTimeout: 10 * time.Second}
	go func() { s.stopped <- s.http.Serve(listener) }()
	return s, nil
}

// URL is where it listens.
func (s *Server) URL() string { return "http://" + s.listener.Addr().String() }

// Ready gives the server what to serve.
func (s *Server) Ready(result *dump.Result, metrics prometheus.Gatherer) {
	mux := http.NewServeMux()
	mux.Handle("/", result.Bundle.Handler())
	route := routeHandler(result)
	mux.Handle("GET /route", route)
	mux.Handle("POST /route", route) // For a request with credentials, which a URL would leave in logs.
	mux.Handle("GET /metrics", promhttp.HandlerFor(metrics, promhttp.HandlerOpts{}))
	mux.HandleFunc("GET /readyz", sayOK)
	if s.options.Profiles { // Not cmdline, which may have a token.
		mux.HandleFunc("GET /debug/pprof/", pprof.Index)
		mux.HandleFunc("GET /debug/pprof/profile", pprof.Profile)
		mux.HandleFunc("GET /debug/pprof/trace", pprof.Trace)
	}
	s.routes.Store(mux)
}

// Wait returns when the server fails, or with no error when the context ends.
func (s *Server) Wait(ctx context.Context) error {
	select {
	case err := <-s.stopped:
		return err
	case <-ctx.Done():
		return nil
	}
}

// Stop gives open requests a moment to end.
func (s *Server) Stop() {
	grace, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	_ = s.http.Shutdown(grace) // What is still open then ends with the process.
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	routes := s.routes.Load()
	switch {
	case !s.answersTo(r.Host):
		http.Error(w, "this server does not answer to that name; see --allow-host", http.StatusForbidden)
	case r.URL.Path == "/healthz":
		sayOK(w, r)
	case routes == nil:
		http.Error(w, "the input is still being read", http.StatusServiceUnavailable)
	default:
		routes.ServeHTTP(w, r)
	}
}

// answersTo keeps out a web page that has pointed a name of its own at this machine.
func (s *Server) answersTo(hostAndPort string) bool {
	host := (&url.URL{Host: hostAndPort}).Hostname()
	isHost := func(name string) bool { return strings.EqualFold(name, host) }
	return isHost("localhost") || net.ParseIP(host) != nil || slices.ContainsFunc(s.options.Hosts, isHost)
}

func sayOK(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") }
