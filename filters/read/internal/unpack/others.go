package unpack

import (
	"bytes"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/kicdump/kicdump/filters/read/internal/tree"
)

const (
	// mostOtherBytes bounds what is searched of a file that is no manifest, and mostHidden the hidden files.
	mostOtherBytes = 1 << 20
	mostHidden     = 20_000
)

// isCache holds for the folders that tools fill with other people's files.
func isCache(name string) bool {
	return slices.Contains(strings.Fields(
		".git .terraform .terragrunt-cache .cache .venv .tox .idea .vscode .tools node_modules vendor venv"), name)
}

// other notes a file that is not read, if it has Kong's objects.
func (u *Unpacker) other(name string) error {
	sort := tree.SortOf(name)
	if sort == "" || u.isExcluded(name) || slices.ContainsFunc(strings.Split(u.within(name), "/"), isCache) {
		return nil
	}
	text := Head(name)
	if !tree.MentionsKong(text) || sort == tree.Hidden && !bytes.Contains(text, []byte("apiVersion")) {
		return nil
	}
	return u.keep(File{Name: name, IsFound: true, Unread: sort})
}

func (u *Unpacker) within(name string) string {
	return strings.TrimPrefix(tree.Absolute(name), tree.Absolute(u.root))
}

// hidden looks for such files in a hidden folder. What cannot be listed there is passed over.
func (u *Unpacker) hidden(folder string) error {
	return fs.WalkDir(os.DirFS(folder), ".", func(name string, entry fs.DirEntry, err error) error {
		switch u.hiddenEntries++; {
		case u.hiddenEntries > mostHidden:
			return fs.SkipAll
		case err != nil, entry.IsDir() && isCache(path.Base(path.Join(folder, name))):
			return fs.SkipDir
		}
		return u.other(path.Join(folder, name))
	})
}

// Head gives the start of a regular file. It follows no link, and is nil for what cannot be read.
func Head(name string) []byte {
	if info, err := os.Lstat(name); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	file, err := os.Open(name)
	if err != nil {
		return nil
	}
	defer file.Close()
	text, _ := io.ReadAll(io.LimitReader(file, mostOtherBytes)) // What was read is enough to search.
	return text
}
