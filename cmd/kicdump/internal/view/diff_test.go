package view

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/kicdump/kicdump/cmd/kicdump/internal/terminal"
	"github.com/kicdump/kicdump/dump"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/object"
)

func pluginChange(name string, patch ...dump.Operation) dump.Change {
	objects := []object.Ref{{Kind: "KongPlugin", Namespace: "shop", Name: "limit"}}
	return dump.Change{Action: dump.Changed, Entity: "plugin", Name: name, Objects: objects, Patch: patch}
}

func TestDiffAsText(t *testing.T) {
	hidden := json.RawMessage(`"[redacted]"`)
	change := pluginChange("rate-limiting",
		dump.Operation{
			Op: "replace", Path: "/config/minute", Old: json.RawMessage("600"), Value: json.RawMessage("-1"),
		},
		dump.Operation{Op: "replace", Path: "/config/redis/password", Old: hidden, Value: hidden})
	var out bytes.Buffer
	Diff{Diff: &dump.Diff{
		Baseline: dump.BaselineInfo{Source: "old.yaml", Trust: "It is a file."},
		Changes:  []dump.Change{change},
		Endpoints: []dump.Change{
			{Action: dump.Added, Name: "10.0.0.1:80"},
			{Action: dump.Removed, Name: "10.0.0.2:80"},
		},
	}, Rejected: []pipeline.Finding{
		{Objects: change.Objects, Message: "it is negative"},
		{Objects: []object.Ref{{Kind: "Ingress", Namespace: "shop", Name: "cart"}}, Message: "it was broken before"},
	}}.Text(terminal.New(&out))
	const want = `--- old.yaml
    It is a file.
+++ the config as it is now

@@ KongPlugin/shop/limit @@
! rejected: it is negative
  plugin rate-limiting
-     config.minute: 600
+     config.minute: -1
~     config.redis.password: changed

  target added: 10.0.0.1:80
  target removed: 10.0.0.2:80
! rejected: Ingress/shop/cart: it was broken before
1 changed; 2 targets added or removed.
`
	if difference := cmp.Diff(want, out.String()); difference != "" {
		t.Error(difference)
	}
}

func TestANewPluginIsShownWithoutItsDefaults(t *testing.T) {
	change := pluginChange("rate-limiting", dump.Operation{Op: "add", Value: json.RawMessage(
		`{"name": "rate-limiting",
		"config": {"error_code": 429, "minute": -5, "redis": {"host": "cache", "port": 6379}}}`)})
	change.Action = dump.Added
	var out bytes.Buffer
	printChange(terminal.New(&out), change)
	want := "+ plugin rate-limiting\n+     config: " + `{"minute":-5,"redis":{"host":"cache"}}` + "\n"
	if out.String() != want {
		t.Errorf("got %q, want %q", &out, want)
	}
}

func TestMarkdownKeepsNamesAsText(t *testing.T) {
	var out bytes.Buffer
	changes := []dump.Change{pluginChange("a\n````\n<b>@team</b>")}
	Diff{Diff: &dump.Diff{Changes: changes}}.Markdown(terminal.New(&out))
	parts := strings.Split(out.String(), "`````")
	if len(parts) != 3 || parts[0] != "### Kong config: 1 changed.\n\n" || parts[2] != "\n" ||
		!strings.Contains(parts[1], "a\\u000a````\\u000a<b>@team</b>") {
		t.Errorf("the name is not inside one fence:\n%s", &out)
	}
}

func TestMarkdownFitsInAComment(t *testing.T) {
	var out bytes.Buffer
	changes := slices.Repeat([]dump.Change{pluginChange(strings.Repeat("a", 1000))}, 150)
	Diff{Diff: &dump.Diff{Changes: changes}}.Markdown(terminal.New(&out))
	if out.Len() > 65536 || !strings.Contains(out.String(), "The first 50 changes are shown.") {
		t.Errorf("it has %d bytes, and starts %.100q", out.Len(), &out)
	}
}
