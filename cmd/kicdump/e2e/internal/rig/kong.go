package rig

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"time"

	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/kong"
)

// A Kong answers as a DB-less gateway that takes every config.
type Kong struct {
	*httptest.Server

	mu     sync.Mutex
	posts  []Post
	isUsed bool
}

// A Post is a config that Kong was sent.
type Post struct {
	Config []byte
	Time   time.Time
}

// StartKong serves an Admin API. It has the schemas that are built in for its version, and any others by their names:
// plugins/NAME.json and entities/NAME.json.
func StartKong(version, router string, schemas map[string][]byte) *Kong {
	k := &Kong{}
	describe := func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"version": %q, "configuration": {
			"database": "off", "role": "traditional", "router_flavor": %q,
			"proxy_listen": ["0.0.0.0:8000", "0.0.0.0:8443 http2 ssl"],
			"stream_listen": ["0.0.0.0:8888", "0.0.0.0:8899 ssl", "0.0.0.0:9999 udp"],
			"proxy_listeners": [{"port": 8000}, {"port": 8443, "ssl": true, "http2": true}],
			"stream_listeners": [{"port": 8888}, {"port": 8899, "ssl": true}, {"port": 9999, "udp": true}]
		}}`, version, router)
	}
	settings := pipeline.DefaultSettings()
	settings.KongVersion = version
	builtIn := settings.KongSchemas(kong.Schemas{})
	mux := http.NewServeMux()
	mux.HandleFunc("GET /{$}", describe)
	mux.HandleFunc("GET /kong", describe)
	mux.HandleFunc("GET /workspaces/", describe) // The controller asks only whether its own exists.
	mux.HandleFunc("GET /status", k.status)
	mux.HandleFunc("POST /config", k.take)
	mux.Handle("GET /schemas/plugins/{name}", serveSchema("plugins", schemas, builtIn.Plugin))
	mux.Handle("GET /schemas/{name}", serveSchema("entities", schemas, builtIn.Entity))

	k.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, pattern := mux.Handler(r)
		_, inWorkspace, isNested := strings.Cut(r.URL.Path[1:], "/")
		if pattern == "" && isNested {
			r.URL.Path = "/" + inWorkspace
		}
		w.Header().Set("Content-Type", "application/json")
		mux.ServeHTTP(w, r)
	}))
	return k
}

func serveSchema(folder string, given map[string][]byte, builtIn func(string) *kong.Field) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		name := r.PathValue("name")
		switch schema := given[folder+"/"+name+".json"]; {
		case schema != nil:
			_, _ = w.Write(schema)
		case builtIn(name) != nil:
			_ = json.NewEncoder(w).Encode(builtIn(name))
		default:
			http.Error(w, `{"message": "Not found"}`, http.StatusNotFound)
		}
	}
}

func (k *Kong) status(w http.ResponseWriter, _ *http.Request) {
	k.mu.Lock()
	defer k.mu.Unlock()
	digit := "0" // The controller takes a hash of zeros for a Kong that has restarted.
	if k.isUsed {
		digit = "1"
	}
	fmt.Fprintf(w, `{"configuration_hash": %q}`, strings.Repeat(digit, 32))
}

func (k *Kong) take(w http.ResponseWriter, r *http.Request) {
	config, err := io.ReadAll(r.Body)
	if err != nil { // The controller was stopped.
		return
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	k.posts = append(k.posts, Post{config, time.Now()})
	k.isUsed = true
	w.WriteHeader(http.StatusCreated)
	fmt.Fprint(w, "{}")
}

// NewPosts returns those that have come since it was last called.
func (k *Kong) NewPosts() []Post {
	k.mu.Lock()
	defer k.mu.Unlock()
	posts := k.posts
	k.posts = nil
	return posts
}
