package cluster_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/client-go/rest"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/kicdump/kicdump/filters/read"
)

func clusterOf(t *testing.T, handler http.HandlerFunc, plugin *clientcmdapi.ExecConfig) *read.Cluster {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	cluster, err := read.NewCluster(&rest.Config{Host: server.URL, QPS: -1, ExecProvider: plugin})
	if err != nil {
		t.Fatal(err)
	}
	return cluster
}

func TestACredentialPluginFailsOnceAndSaysWhy(t *testing.T) {
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip("the plugin is a shell script")
	}
	for _, test := range []struct{ command, script, runs, want string }{
		{"sh", "exit 3", "x\n", "executable sh failed with exit code 3"},
		{"sh", `echo '{"kind": "CANARY"}'`, "x\n", "not a valid ExecCredential"},
		{"kicdump-test-no-such-plugin", "", "", "install it like this"},
	} {
		log := filepath.Join(t.TempDir(), "runs")
		cluster := clusterOf(t, failWith(http.StatusUnauthorized), &clientcmdapi.ExecConfig{
			APIVersion:      "client.authentication.k8s.io/v1",
			InteractiveMode: clientcmdapi.NeverExecInteractiveMode,
			Command:         test.command,
			Args:            []string{"-c", `echo x >> "$0"; ` + test.script, log},
			InstallHint:     "install it like this",
		})
		for range 2 {
			err := cluster.Ping(t.Context())
			text := fmt.Sprint(err)
			if !errors.Is(err, read.ErrCredentials) ||
				!strings.Contains(text, test.want) || strings.Contains(text, "CANARY") {
				t.Errorf("the error is %v, want %q", err, test.want)
			}
		}
		if runs, _ := os.ReadFile(log); string(runs) != test.runs {
			t.Errorf("%s: its runs are %q, want %q", test.script, runs, test.runs)
		}
	}
}
