package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const (
	project = "../../.."
	manual  = project + "/docs/pull-requests.md"
)

// shownInManual returns the block of YAML that starts with a text.
func shownInManual(t *testing.T, start string) string {
	t.Helper()
	block := regexp.MustCompile("(?s)```yaml\n(" + start + ".*?)```").FindStringSubmatch(readFile(t, manual))
	if block == nil {
		t.Fatalf("the manual has no block that starts with %q", start)
	}
	return block[1]
}

// A repository is one of Git's.
type repository struct {
	t      *testing.T
	folder string
	env    []string
}

// emptyRepository's commands can build Go programs from the modules that this machine has already.
func emptyRepository(t *testing.T) *repository {
	t.Helper()
	r := &repository{t, t.TempDir(), []string{"GOPROXY=off"}}
	for _, name := range []string{"GOCACHE", "GOMODCACHE", "GOFLAGS", "CGO_ENABLED"} {
		value := run(t, exec.Command("go", "env", name)).ok(t)
		r.env = append(r.env, name+"="+strings.TrimSpace(value))
	}
	r.git("init", "--initial-branch=main")
	r.git("config", "user.name", "test")
	r.git("config", "user.email", "test@example.com")
	return r
}

// newRepository holds the example, with its fault, and has no commit yet.
func newRepository(t *testing.T) *repository {
	t.Helper()
	r := emptyRepository(t)
	r.copy(".", example+"/manifests")
	return r
}

func (r *repository) command(program string, args ...string) *exec.Cmd {
	cmd := command(program, args...)
	cmd.Dir, cmd.Env = r.folder, append(cmd.Env, r.env...)
	return cmd
}

func (r *repository) run(program string, args ...string) result {
	return run(r.t, r.command(program, args...))
}

func (r *repository) git(args ...string) string {
	r.t.Helper()
	return strings.TrimSpace(r.run("git", args...).ok(r.t))
}

func (r *repository) commit() result {
	r.git("add", "--all")
	return r.run("git", "commit", "--message=change")
}

func (r *repository) write(name, content string) {
	r.t.Helper()
	path := filepath.Join(r.folder, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		r.t.Fatal(err)
	}
	writeFile(r.t, path, content)
}

func (r *repository) copy(name, from string) {
	r.t.Helper()
	if err := os.CopyFS(filepath.Join(r.folder, name), os.DirFS(from)); err != nil {
		r.t.Fatal(err)
	}
}

func (r *repository) deleteAuthPlugin() {
	documents := strings.Split(readFile(r.t, filepath.Join(r.folder, "shop.yaml")), "---\n")
	isPlugin := func(document string) bool { return strings.Contains(document, "plugin: key-auth") }
	r.write("shop.yaml", strings.Join(slices.DeleteFunc(documents, isPlugin), "---\n"))
}

// TestPreCommit has pre-commit build the hook from a copy of this project, and run it on commits.
func TestPreCommit(t *testing.T) {
	source := copyOfProject(t)
	r := newRepository(t)
	pin := strings.NewReplacer(
		"https://github.com/kicdump/kicdump", source.folder, "rev: main", "rev: "+source.git("rev-parse", "HEAD"))
	r.write(".pre-commit-config.yaml", pin.Replace(shownInManual(t, "repos:")))
	r.write("plugin.yaml", "{apiVersion: configuration.konghq.com/v1, kind: KongPlugin, plugin: cors, "+
		"metadata: {name: browsers, namespace: shop}}\n")
	r.commit().ok(t)
	r.run("pre-commit", "install").ok(t)

	// The fault that was there stops no commit.
	shop := readFile(t, filepath.Join(r.folder, "shop.yaml"))
	r.write("shop.yaml", strings.Replace(shop, "api-key, rate-limit", "api-key, rate-limit, browsers", 1))
	r.commit().ok(t)

	r.git("rm", "plugin.yaml")
	wantOutput(t, r.commit(), 1, "new: dropped[plugin-missing] Ingress/shop/cart")
}
