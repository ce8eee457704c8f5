//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// emptyCluster starts a second API server, with its files in a folder of their own.
func emptyCluster(t *testing.T) *cluster {
	t.Helper()
	own, err := os.MkdirTemp(scratch, "empty")
	if err != nil {
		t.Fatal(err)
	}
	defer func(common string) { scratch = common }(scratch)
	scratch = own
	return newCluster(t)
}

func TestABundleReproducesInAnEmptyCluster(t *testing.T) {
	original, folder := startCluster(t), t.TempDir()
	applyFromExample(t, original, "gateway", "shop", "billing", "new-consumer")
	first, second := filepath.Join(folder, "first.tar.gz"), filepath.Join(folder, "second.tar.gz")
	original.kicdump(t, "dump", "-o", first).ok(t)
	wantOutput(t, kicdump(t, "replay", first), 0, "The bundle reproduces", "1 rejected")

	empty := emptyCluster(t)
	created := empty.tryKubectl(t, kicdump(t, "translate", "-f", first, "--to", "objects").ok(t), "create", "-f", "-")
	// Even an empty cluster has a few namespaces and one Service.
	builtIn := regexp.MustCompile(`(?m)^.*: (namespaces "(default|kube-.*)"|services "kubernetes") already exists\n`)
	if problems := builtIn.ReplaceAllString(created.stderr, ""); problems != "" {
		t.Fatal(problems)
	}
	empty.kicdump(t, "dump", "-o", second).ok(t)

	uids := regexp.MustCompile(`k8s-uid:[-0-9a-f]+`)
	for part, sample := range map[string]string{"config": "rate-limiting", "findings": "KongConsumer/billing/billing-app"} {
		want, got := kicdump(t, "inspect", first, part), kicdump(t, "inspect", second, part)
		wantOutput(t, got, 0, sample)
		if difference := cmp.Diff(uids.ReplaceAllString(want.ok(t), ""), uids.ReplaceAllString(got.stdout, "")); difference != "" {
			t.Errorf("%s (-original +recreated):\n%s", part, difference)
		}
	}
	wantOutput(t, kicdump(t, "diff", "-f", second, "--last-good", first), 0, "No changes.")
}
