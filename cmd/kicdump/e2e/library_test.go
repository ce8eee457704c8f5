package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestTheManualsProgramRunsInAModuleOfItsOwn(t *testing.T) {
	const library = "github.com/kicdump/kicdump"
	root, err := filepath.Abs("../../..")
	if err != nil {
		t.Fatal(err)
	}
	_, program, _ := strings.Cut(readFile(t, root+"/docs/library.md"), "```go\n")
	program, _, _ = strings.Cut(program, "```")

	folder := t.TempDir()
	if err := os.CopyFS(folder, os.DirFS(example)); err != nil {
		t.Fatal(err)
	}
	writeFile(t, folder+"/main.go", program)
	writeFile(t, folder+"/go.sum", readFile(t, root+"/go.sum"))
	const start = "module policy\ngo 1.26.0\n" // As go mod init writes it.
	writeFile(t, folder+"/go.mod", start+"require "+library+" v0.0.0\nreplace "+library+" => "+root+"\n")
	run(t, exec.Command("go", "run", "-C", folder, "-mod=mod", ".")).ok(t)

	const want = "unowned Ingress/shop/cart it has no team label\n"
	field := `{range .findings[?(@.code=="unowned")]}{.code} {.objects[0]} {.message}{end}`
	if got := kicdump(t, "inspect", folder+"/bundle", "findings", "--field", field).ok(t); got != want {
		t.Errorf("the bundle has %q, want %q", got, want)
	}
	if findings := readFile(t, folder+"/bundle/findings.json"); strings.Contains(findings, "redaction-differs") {
		t.Errorf("the rule fares differently on redacted objects:\n%s", findings)
	}
}
