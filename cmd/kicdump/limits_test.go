package main

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
)

// runOn runs a command on a folder with one file, and gives all that it prints.
func runOn(t *testing.T, name, content string, args ...string) (string, error) {
	t.Helper()
	folder := t.TempDir()
	const service = "{apiVersion: v1, kind: Service, metadata: {name: a}, spec: {ports: [{port: 80}]}}"
	for name, content := range map[string]string{name: content, "service.yaml": service} {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	var out bytes.Buffer
	err := newCLI(&out, &out, nil).execute(t.Context(), append([]string{"kicdump", "-f", folder}, args...))
	return out.String(), err
}

func TestPluginConfigPastALimitIsRefused(t *testing.T) {
	const manifests = `---
{apiVersion: configuration.konghq.com/v1, kind: KongPlugin, metadata: {name: p}, plugin: cors, %s}
---
{apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {k: '%s'}}
`
	const from = "{secretKeyRef: {name: s, key: k}}"
	deep := strings.Repeat(`{"a":`, 9000) + "1" + strings.Repeat("}", 9000)
	patch := func(path string) string { return "configPatches: [{path: " + path + ", valueFrom: " + from + "}]" }
	for _, c := range []struct{ field, value, want string }{
		{"configFrom: " + from, deep, "in.yaml:4: Secret/default/s: a plugin's config in it is nested deeper"},
		{"configFrom: " + from, "a: " + strings.Repeat("[", 300) + strings.Repeat("]", 300), "in.yaml:4: "},
		{patch("/a"), deep, "in.yaml:4: "},
		{patch(strings.Repeat("/a", 9000)), "1", "in.yaml:2: KongPlugin/default/p: the path of a patch"},
		{patch("/a/999999999/b"), "1", "in.yaml:2: "},
	} {
		for _, args := range [][]string{{"check"}, {"translate", "--show-secrets"}, {"translate", "--to", "state"}} {
			_, err := runOn(t, "in.yaml", fmt.Sprintf(manifests, c.field, c.value), args...)
			if err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("%s with %.40s: got %v, want %s", args, c.field, err, c.want)
			}
		}
	}
}

func TestAFileNameStaysText(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows allows no such name")
	}
	const name = "a\u009b\r\n::error::forged ##[error]\nforged.yaml"
	const broken = "kind: Ingress\napiVersion: networking.k8s.io/v1\n a: [\n"
	harmful := regexp.MustCompile("(?m)[\u009b\r]|^\\s*(::error::)?forged")
	for _, format := range []string{"text", "json", "sarif", "markdown", "github"} {
		out, _ := runOn(t, name, broken, "check", "--format", format)
		hasCommand := format == "text" && strings.Contains(out, "##[")
		if !strings.Contains(out, "forged") || harmful.MatchString(out) || hasCommand {
			t.Errorf("in %s:\n%s", format, out)
		}
	}
}
