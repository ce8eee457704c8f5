package e2e

import (
	"context"
	"crypto/rand"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/kicdump/kicdump/cmd/kicdump/e2e/internal/rig"
	"github.com/kicdump/kicdump/pipeline"
)

// A cluster is an API server, as one user sees it. It has no controllers and no nodes.
type cluster struct {
	url, caFile, token, kubeconfig string
}

var shared struct {
	sync.Once
	*rig.Cluster
	err error
}

// startCluster returns the administrator's view of the one cluster that all tests share, and starts it on first use.
// A test removes what it adds (see apply), and does not run in parallel with others.
func startCluster(t *testing.T) *cluster {
	t.Helper()
	shared.Do(func() { shared.Cluster, shared.err = newCluster(t.Context()) })
	return viewOf(t, shared.Cluster, shared.err)
}

func stopSharedCluster() {
	if shared.Cluster != nil {
		shared.Stop()
	}
}

// emptyCluster starts another API server, for one test.
func emptyCluster(t *testing.T) *cluster {
	t.Helper()
	started, err := newCluster(t.Context())
	if err == nil {
		t.Cleanup(started.Stop)
	}
	return viewOf(t, started, err)
}

func newCluster(ctx context.Context) (*rig.Cluster, error) {
	started, err := rig.StartCluster(ctx)
	if err != nil {
		return nil, err
	}
	err = started.Define(ctx, []byte(definitions()), "--filename=-")
	if err == nil { // The server starts the cache of a kind on first use, and kicdump reads from that.
		_, err = started.Kubectl(ctx, nil, "get", rig.Resources(), "--all-namespaces")
	}
	if err != nil {
		started.Stop()
		return nil, err
	}
	return started, nil
}

func viewOf(t *testing.T, started *rig.Cluster, err error) *cluster {
	t.Helper()
	if err != nil {
		t.Fatalf("%v\nmake e2e installs the programs that these tests need", err)
	}
	return cluster{url: started.URL, caFile: started.CAFile}.withToken(t, started.Token)
}

// definitions gives a CRD with no schema for each custom kind. Status is an ordinary field, so a manifest can set it.
func definitions() string {
	const anyObject = "{openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}"
	var out strings.Builder
	for _, kind := range pipeline.Kinds() {
		if slices.Contains([]string{"", "networking.k8s.io", "discovery.k8s.io"}, kind.Group) {
			continue
		}
		scope := "Namespaced"
		if kind.ClusterScoped {
			scope = "Cluster"
		}
		fmt.Fprintf(&out, `---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: %[1]s.%[2]s
  annotations: {api-approved.kubernetes.io: "unapproved, for tests"}
spec:
  group: %[2]s
  names: {plural: %[1]s, kind: %[3]s}
  scope: %[4]s
  versions:
`, kind.Plural, kind.Group, kind.Name, scope)
		for i, version := range kind.Versions {
			fmt.Fprintf(&out, "  - {name: %s, served: true, storage: %t, schema: %s}\n", version, i == 0, anyObject)
		}
	}
	return out.String()
}

// withToken returns the cluster as the bearer of a token sees it.
func (c cluster) withToken(t *testing.T, token string) *cluster {
	t.Helper()
	c.kubeconfig = filepath.Join(scratch, rand.Text()+".kubeconfig")
	c.token = token
	err := rig.WriteKubeconfig(c.kubeconfig, c.url, c.caFile, token)
	if err != nil {
		t.Fatal(err)
	}
	return &c
}

// asServiceAccount returns the cluster as a pod with that ServiceAccount sees it.
func (c *cluster) asServiceAccount(t *testing.T, namespace, name string) *cluster {
	t.Helper()
	return c.withToken(t, strings.TrimSpace(c.kubectl(t, "-n", namespace, "create", "token", name)))
}

func (c *cluster) command(program string, args ...string) *exec.Cmd {
	cmd := command(program, args...)
	cmd.Env = append(cmd.Env, "KUBECONFIG="+c.kubeconfig)
	return cmd
}

func (c *cluster) kicdump(t *testing.T, args ...string) result {
	t.Helper()
	return run(t, c.command(binary, args...))
}

func (c *cluster) tryKubectl(t *testing.T, stdin string, args ...string) result {
	t.Helper()
	cmd := c.command("kubectl", args...)
	cmd.Stdin = strings.NewReader(stdin)
	return run(t, cmd)
}

// kubectl returns stdout, and stops the test on a failure.
func (c *cluster) kubectl(t *testing.T, args ...string) string {
	t.Helper()
	return c.tryKubectl(t, "", args...).ok(t)
}

// namespaces makes sure that these exist. They stay, since no controller is there to finish deleting one.
func (c *cluster) namespaces(t *testing.T, names ...string) {
	t.Helper()
	var manifests string
	for _, name := range names {
		manifests += "---\n{apiVersion: v1, kind: Namespace, metadata: {name: " + name + "}}\n"
	}
	c.tryKubectl(t, manifests, "apply", "--validate=false", "-f", "-").ok(t)
}

// apply creates objects until the test ends. Namespaces do not belong among them.
func (c *cluster) apply(t *testing.T, manifests string) {
	t.Helper()
	t.Cleanup(func() {
		c.tryKubectl(t, manifests,
			"delete", "--ignore-not-found", "--wait=false", "--force", "--grace-period=0", "-f", "-").ok(t)
	})
	c.tryKubectl(t, manifests, "create", "--validate=false", "-f", "-").ok(t)
}
