// Package revision gets the files of a commit from git. It changes no file and no ref of the repository.
// In a partial clone, git itself fetches the files that it lacks.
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
	// commit is empty for the index, and before the first commit.
	commit string
}

// Index is the revision of what is staged.
const Index = ""

// CheckOut writes out a revision of the repository that a path is in. Before the first commit, HEAD has no files.
func CheckOut(ctx context.Context, path, revision string) (*Checkout, error) {
	root, err := git(ctx, folderOf(path), nil, "rev-parse", "--show-toplevel")
	if err != nil {
		return nil, err
	}
	commit, err := git(ctx, root, nil, "rev-parse", "--verify", "--quiet", "--end-of-options", revision+"^{commit}")
	if err != nil && revision != "HEAD" && revision != Index {
		return nil, errors.New("the repository has no such commit; fetch it, as a shallow clone may lack it")
	}
	folder, err := os.MkdirTemp("", "kicdump")
	if err != nil {
		return nil, err
	}
	c := &Checkout{root, folder, commit}
	if err := c.write(ctx, revision == Index); err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

func (c *Checkout) write(ctx context.Context, isIndex bool) error {
	// The folder also marks how far a kustomization may reach, as the real one does.
	own := filepath.Join(c.folder, ".git")
	if err := os.Mkdir(own, 0o700); err != nil || c.commit == "" && !isIndex {
		return err
	}
	if isIndex {
		return c.writeIndex(ctx, "", nil)
	}
	return c.writeCommit(ctx, "", c.commit)
}

// writeCommit writes one of the repository's, or of the submodule at a path in it.
func (c *Checkout) writeCommit(ctx context.Context, within, commit string) error {
	env := []string{"GIT_INDEX_FILE=" + filepath.Join(c.folder, ".git", "index-"+commit)}
	if _, err := git(ctx, filepath.Join(c.root, within), env, "read-tree", commit); err != nil {
		return err
	}
	return c.writeIndex(ctx, within, env)
}

func (c *Checkout) writeIndex(ctx context.Context, within string, env []string) error {
	from, to := filepath.Join(c.root, within), filepath.ToSlash(filepath.Join(c.folder, within))+"/"
	if _, err := git(ctx, from, env, "checkout-index", "--all", "--force", "--prefix="+to); err != nil {
		return err
	}
	entries, err := git(ctx, from, env, "ls-files", "--stage", "-z")
	for entry := range strings.SplitSeq(entries, "\x00") {
		link, name, _ := strings.Cut(entry, "\t")
		_, absent := os.Stat(filepath.Join(from, name, ".git")) // Then the input lacks it too.
		if commit, isSubmodule := strings.CutPrefix(link, "160000 "); isSubmodule && absent == nil {
			if c.writeCommit(ctx, filepath.Join(within, name), strings.Fields(commit)[0]) != nil {
				return fmt.Errorf("the submodule %s lacks its earlier commit; run git fetch --unshallow in it", name)
			}
		}
	}
	return err
}

// Changed lists the files below a folder that differ from the checkout: those that are staged, or else all that Git
// does not ignore.
func (c *Checkout) Changed(ctx context.Context, folder string, staged bool) (names []string, _ error) {
	commands := [][]string{{"ls-files", "-z"}}
	if c.commit != "" {
		commands[0] = []string{"diff", "--name-only", "--no-renames", "--relative", "-z", c.commit}
	}
	if !staged {
		commands = append(commands, []string{"ls-files", "-z", "--others", "--exclude-standard"})
	} else if c.commit != "" {
		commands[0] = append(commands[0], "--cached")
	}
	for _, command := range commands {
		out, err := git(ctx, folder, []string{"GIT_OPTIONAL_LOCKS=0"}, append(command, "--")...)
		if err != nil {
			return nil, err
		}
		names = append(names, strings.FieldsFunc(out, func(r rune) bool { return r == 0 })...)
	}
	return names, nil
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
	cmd.Dir, cmd.Env = folder, slices.Concat(inherited, env, []string{"GIT_LFS_SKIP_SMUDGE=1", "GIT_TERMINAL_PROMPT=0"})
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
