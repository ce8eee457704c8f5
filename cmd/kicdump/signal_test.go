//go:build unix

package main

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func TestAnInterruptedUploadSaysWhatWasWritten(t *testing.T) {
	uploading := make(chan struct{})
	store := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		close(uploading)
		<-r.Context().Done()
	}))
	defer store.Close()

	path := filepath.Join(t.TempDir(), "kong.tar.gz")
	cmd := exec.CommandContext(t.Context(), "kicdump", "dump", "-f", exampleFolder+"/manifests", "-o", path,
		"--upload", "--unencrypted")
	var messages bytes.Buffer
	cmd.Env, cmd.Stderr = append(os.Environ(), "KICDUMP_UPLOAD_URL="+store.URL), &messages
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	<-uploading
	if err := cmd.Process.Signal(syscall.SIGTERM); err != nil {
		t.Fatal(err)
	}
	_ = cmd.Wait() // The exit code is checked below.

	want := "interrupted after it wrote the bundle to " + path + "; the upload did not finish"
	if _, err := os.Stat(path); err != nil || cmd.ProcessState.ExitCode() != exitTrouble ||
		!strings.Contains(messages.String(), want) {
		t.Errorf("it exits %d, the bundle's state is %v, and it says\n%s", cmd.ProcessState.ExitCode(), err, &messages)
	}
}
