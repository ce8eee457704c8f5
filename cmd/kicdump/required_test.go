package main

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// The project's owner requires these packages. An import by a test or by another dependency does not count.
func TestTheProductImportsTheRequiredPackages(t *testing.T) {
	const ownImports = `{{if and .Module .Module.Main}}{{join .Imports "\n"}}{{end}}`
	listed, err := exec.CommandContext(t.Context(), "go", "list", "-deps", "-f", ownImports, ".").Output()
	if err != nil {
		t.Fatal(err)
	}
	imports := strings.Fields(string(listed))
	for _, required := range []string{
		"filippo.io/age", "github.com/spf13/cobra", "github.com/wI2L/jsondiff", "k8s.io/client-go", "sigs.k8s.io/yaml",
	} {
		isIt := func(path string) bool { return path == required || strings.HasPrefix(path, required+"/") }
		if !slices.ContainsFunc(imports, isIt) {
			t.Errorf("kicdump no longer imports %s", required)
		}
	}
}
