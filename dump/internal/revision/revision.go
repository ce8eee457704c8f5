// Package revision gets the files of a commit from git. It changes nothing in the repository, and fetches nothing.
package revision

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A Checkout is a commit in a temporary folder that only this user can read. The caller must close it.
type Checkout struct {
	// root is that of the work tree.
	root, folder string
}

// CheckOut writes out a revision of the repository that a path is in. Before the first commit, HEAD has no files.
func CheckOut(ctx context.Context, path, revision string) (*Checkout, error) {
	root, err := git(ctx, folderOf(path), nil, "rev-parse", "--show-toplevel")
	if err != nil {
		return nil, err
	}
	commit, err := git(ctx, root, nil, "rev-parse", "--verify", "--quiet", "--end-of-options", revision+"^{commit}")
	if err != nil && revision != "HEAD" {
		return nil, errors.New("the repository has no such commit; fetch it, as a shallow clone may lack it")
	}
	folder, err := os.MkdirTemp("", "kicdump")
	if err != nil {
		return nil, err
	}
	c := &Checkout{root, folder}
	if err := c.write(ctx, commit); err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

func (c *Checkout) write(ctx context.Context, commit string) error {
	// The folder also marks how far a kustomization may reach, as the real one does.
	own := filepath.Join(c.folder, ".git")
	if err := os.Mkdir(own, 0o700); err != nil || commit == "" {
		return err
	}
	env := []string{"GIT_INDEX_FILE=" + filepath.Join(own, "index")}
	if _, err := git(ctx, c.root, env, "read-tree", commit); err != nil {
		return err
	}
	_, err := git(ctx, c.root, env, "checkout-index", "--all", "--prefix="+filepath.ToSlash(c.folder)+"/")
	return err
}

// Twin gives the place in the checkout of a path of the work tree. It is not ok for a path outside that.
func (c *Checkout) Twin(path string) (twin string, ok bool) {
	full, _ := filepath.Abs(path)         // What leads nowhere, such as "-", comes out empty,
	full, _ = filepath.EvalSymlinks(full) // and is then outside.
	within, err := filepath.Rel(c.root, full)
	return filepath.Join(c.folder, within), err == nil && filepath.IsLocal(within)
}

// Close removes the files.
func (c *Checkout) Close() error { return os.RemoveAll(c.folder) }

func git(ctx context.Context, folder string, env []string, args ...string) (string, error) {
	// In a hook, these would make git take the folder for the root.
	inherited := slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return strings.HasPrefix(variable, "GIT_DIR=") || strings.HasPrefix(variable, "GIT_WORK_TREE=")
	})
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Dir, cmd.Env = folder, slices.Concat(inherited, env, []string{"GIT_LFS_SKIP_SMUDGE=1", "GIT_NO_LAZY_FETCH=1"})
	out, err := cmd.Output()
	if exit, hasRun := errors.AsType[*exec.ExitError](err); hasRun {
		cause, _, _ := bytes.Cut(exit.Stderr, []byte("\n"))
		return "", fmt.Errorf("git %s failed: %s", args[0], bytes.TrimPrefix(cause, []byte("fatal: ")))
	}
	return strings.TrimSpace(string(out)), err
}

// A Commit is one that has changed a manifest.
type Commit struct {
	ID, Author string
	Time       time.Time
}

// Log lists the newest commits of the current branch that change YAML or JSON. A base of the manifests in a path may
// be anywhere in their repository.
func Log(ctx context.Context, path string, most int) (commits []Commit, _ error) {
	out, err := git(ctx, folderOf(path), nil, "log", "--first-parent", "--no-show-signature", "--format=%H %ct %an",
		"--max-count="+strconv.Itoa(most), "--", ":(top)*.yaml", ":(top)*.yml", ":(top)*.json", ":(top)*.env")
	for line := range strings.Lines(out) {
		if fields := strings.SplitN(strings.TrimSuffix(line, "\n")+" ", " ", 3); len(fields) == 3 {
			seconds, _ := strconv.ParseInt(fields[1], 10, 64) // Git has written it.
			commits = append(commits, Commit{fields[0], strings.TrimSpace(fields[2]), time.Unix(seconds, 0).UTC()})
		}
	}
	return commits, err
}

func folderOf(path string) string {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return filepath.Dir(path)
	}
	return path
}
