// Package unpack reads paths into memory as text files. It walks folders, opens archives and decrypts, and it follows
// no link or kustomization out of a repository.
package unpack

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"

	"filippo.io/age"

	"github.com/kicdump/kicdump/filters/read/internal/limits"
	"github.com/kicdump/kicdump/filters/read/internal/tree"
)

// An Unpacker reads the paths of one input. Its limits apply to all of them together.
type Unpacker struct {
	Identities []age.Identity
	Exclude    []string
	// Stdin is what the path "-" reads.
	Stdin io.Reader

	// root is the folder, the archive or the file that is being read.
	root                   string
	files                  []File
	entries, kept, skipped int64
	hiddenEntries          int
	// charts holds the folders that have a Chart.yaml.
	charts map[string]bool
}

// Unpack reads a file, a folder or an archive into memory.
func (u *Unpacker) Unpack(name string) ([]File, error) {
	u.root, u.files, u.charts = name, nil, map[string]bool{}
	if err := u.path(name); err != nil {
		return nil, err
	}
	if name == "-" {
		name = "stdin"
	}
	for i := range u.files {
		file := &u.files[i]
		file.Root, file.RootPath, file.Path = name, tree.Absolute(u.root), tree.Absolute(file.Name)
	}
	return u.files, nil
}

func (u *Unpacker) path(name string) error {
	if name == "-" && u.Stdin != nil {
		return u.stream("stdin", u.Stdin, 0)
	}
	info, err := os.Stat(name)
	if err != nil {
		return fmt.Errorf("%s: %w; check the path", name, errors.Unwrap(err))
	}
	if info.IsDir() {
		return cmp.Or(u.folder(name), u.gather(), u.gatherCharts())
	}
	if tree.IsKustomization(name) {
		u.root = filepath.Dir(name)
		if err := CheckLink(name); err != nil {
			return err
		}
		return cmp.Or(u.file(path.Clean(filepath.ToSlash(name))), u.gather(), u.gatherCharts())
	}
	file, err := os.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	return u.stream(name, file, 0)
}

// read keeps a file that was found. That of a generator may be binary, and then stays as it is.
func (u *Unpacker) read(file File, source io.Reader, depth int) (err error) {
	file.Data, err = readAll(file.Name, source, depth)
	if err == nil && (!file.IsAside && !file.IsPart || isWanted(file.Name) || path.Ext(file.Name) == ".tpl") {
		file.Data, err = asText(file.Name, file.Data)
	}
	if err != nil {
		return err
	}
	return u.keep(file)
}

func (u *Unpacker) keep(file File) error {
	u.kept += int64(len(file.Data))
	if u.kept > limits.KeptBytes {
		return limits.Exceeded(file.Name)
	}
	u.files = append(u.files, file)
	return nil
}

func (u *Unpacker) count(name string, size int64) error {
	u.entries++
	u.skipped += size
	if u.entries > limits.Entries || u.skipped > limits.SkipBytes || size < 0 || size > limits.SkipBytes {
		return limits.Exceeded(name)
	}
	return nil
}
