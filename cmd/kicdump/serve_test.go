//go:build unix

package main

import (
	"bufio"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/kicdump/kicdump/dump"
)

// startServe runs serve on a free port of loopback. When the test ends, SIGTERM must stop it quietly, with exit code 0.
func startServe(t *testing.T, args ...string) (base string) {
	t.Helper()
	cmd := exec.Command("kicdump", append([]string{"serve", "--listen=127.0.0.1:0"}, args...)...)
	pipe, err := cmd.StderrPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	stderr := bufio.NewReader(pipe)
	t.Cleanup(func() {
		_ = cmd.Process.Signal(syscall.SIGTERM) // Wait says if it has gone.
		rest, _ := io.ReadAll(stderr)
		if err := cmd.Wait(); err != nil || len(rest) > 0 {
			t.Errorf("serve ended with %v, and said %q", err, rest)
		}
	})
	line, _ := stderr.ReadString('\n')
	base, ok := strings.CutPrefix(strings.TrimSpace(line), "kicdump: serving on ")
	if !ok {
		t.Fatalf("serve said %q", line)
	}
	return base
}

func askServer(t *testing.T, method, target, host string) (status int, body string) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, target, nil)
	if err != nil {
		t.Fatal(err)
	}
	request.Host = host
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	if err != nil {
		t.Fatal(err)
	}
	return response.StatusCode, string(content)
}

func TestServe(t *testing.T) {
	base := startServe(t, "-f", exampleFolder+"/manifests", "--last-good", exampleFolder+"/last-good.yaml",
		"--allow-host", "dumps.example")
	field := func(path string) string { return "?field=" + url.QueryEscape(path) }
	for _, c := range []struct {
		method, path, host string
		status             int
		want               string
	}{
		{path: "/", status: 200, want: "<title>kicdump report"},
		{path: "/healthz", status: 200, want: "ok"},
		{path: "/readyz", status: 200, want: "ok"},
		{path: "/metrics", status: 200, want: `kicdump_findings{code="duplicate",severity="rejected"} 1`},
		{path: "/debug/vars", status: 200, want: `"model": "/debug/vars/model"`},
		{path: "/debug/vars/findings", status: 200, want: `"code": "duplicate"`},
		{path: "/debug/vars/config" + field("{.consumers[*].username}"), status: 200, want: "mobile-app mobile-app\n"},
		{path: "/debug/vars/diff" + field(".changes[0].action"), status: 200, want: "added\n"},
		{path: "/debug/vars/config" + field("{.services"), status: 400, want: "not a JSONPath"},
		{path: "/debug/vars/config" + field("{.services[9]}"), status: 400, want: "selects nothing"},
		{path: "/debug/vars/events", status: 404, want: "dump adds it when"},
		{path: "/debug/vars/manifest", status: 404, want: "the parts are"},
		{path: "/route?url=shop.example.com/cart", status: 200, want: `/manifests/shop.yaml"`},
		{path: "/debug/pprof/", status: 404},
		{method: "POST", path: "/debug/vars/config", status: 405},
		{path: "/", host: "localhost:8470", status: 200},
		{path: "/", host: "[::1]:8470", status: 200},
		{path: "/", host: "Dumps.Example", status: 200},
		{path: "/", host: "other.example", status: 403, want: "--allow-host"},
		{path: "/debug/vars/config", host: "localhost.other.example:8470", status: 403},
	} {
		status, body := askServer(t, c.method, base+c.path, c.host)
		if status != c.status || !strings.Contains(body, c.want) {
			t.Errorf("%s %s%s: got %d %.200q, want %d %q", c.method, c.host, c.path, status, body, c.status, c.want)
		}
	}

	paths := []string{"/", "/metrics"}
	for _, part := range dump.Parts() {
		paths = append(paths, "/debug/vars/"+part)
	}
	for _, path := range paths {
		_, body := askServer(t, "GET", base+path, "")
		if strings.Contains(body, "made-up") || strings.Contains(body, "bWFkZS11") { // And in base64.
			t.Errorf("%s has a secret", path)
		}
	}

	address := strings.TrimPrefix(base, "http://")
	taken, err := exec.Command("kicdump", "serve", "-f", exampleFolder+"/manifests", "--listen", address).
		CombinedOutput()
	if err == nil || !strings.Contains(string(taken), "choose another address with --listen") {
		t.Errorf("on a port that is taken, serve said %q and ended with %v", taken, err)
	}
}

func TestServeMakesItsOwnPageOfABundle(t *testing.T) {
	bundle := filepath.Join(t.TempDir(), "bundle")
	out, err := exec.Command("kicdump", "dump", "-f", formatsFolder+"/1/bundle.tar.gz", "-o", bundle+"/").
		CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	manifest, err := os.ReadFile(bundle + "/manifest.json")
	if err != nil {
		t.Fatal(err)
	}
	for name, content := range map[string]string{
		"report.html":   "a stranger's page",
		"manifest.json": strings.Replace(string(manifest), `"report.html"`, `"other"`, 1),
	} {
		if err := os.WriteFile(filepath.Join(bundle, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	base := startServe(t, "-f", bundle, "--pprof")
	for path, want := range map[string]string{
		"/": "<title>kicdump report", "/debug/vars/diff": `"action": "added"`,
		"/debug/pprof/": "goroutine", "/debug/pprof/cmdline": "Unknown profile",
	} {
		if _, body := askServer(t, "GET", base+path, ""); !strings.Contains(body, want) {
			t.Errorf("%s: got %.200q, want %q", path, body, want)
		}
	}
}
