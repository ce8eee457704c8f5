package unpack

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"filippo.io/age/armor"

	"github.com/kicdump/kicdump/filters/read/internal/limits"
	"github.com/kicdump/kicdump/filters/read/internal/tree"
)

func (u *Unpacker) folder(root string) error {
	return fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		full := path.Join(filepath.ToSlash(root), name)
		if errors.Is(err, fs.ErrNotExist) { // A running dump has just removed it.
			return nil
		}
		if err != nil {
			return fmt.Errorf("%s: %w", full, err)
		}
		if entry.IsDir() && name != "." && u.isExcluded(full) {
			return fs.SkipDir
		}
		if entry.IsDir() && name != "." && strings.HasPrefix(entry.Name(), ".") {
			return cmp.Or(u.hidden(full), fs.SkipDir)
		}
		if err := u.count(root, 0); err != nil {
			return err
		}
		if entry.IsDir() {
			u.noteChart(full)
			return nil
		}
		isLink := entry.Type()&fs.ModeSymlink != 0
		switch {
		case isLink && (isWanted(name) || isArchive(name)) && leadsOut(full, u.root):
			if !u.isExcluded(full) { // Its target may be anything that this user can read.
				return u.keep(File{Name: full, IsFound: true, LeadsOut: true})
			}
		case isWanted(name):
			return u.file(full)
		case u.isPart(full):
			return u.part(full)
		case isArchive(name) && !u.isExcluded(full):
			return u.keep(File{Name: full, IsFound: true, IsSealed: true})
		default:
			return u.other(full)
		}
		return nil
	})
}

func (u *Unpacker) file(name string) error {
	info, err := os.Stat(name)
	if err != nil || !info.Mode().IsRegular() {
		return nil //nolint:nilerr // A dangling link or a pipe is no manifest.
	}
	u.skipped += info.Size()
	file, err := os.Open(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return Damaged(name, err)
	}
	defer file.Close()
	return u.member(name, file, 0)
}

func isWanted(name string) bool {
	base := path.Base(name)
	isText := slices.Contains([]string{".yaml", ".yml", ".json", ".log"}, strings.ToLower(path.Ext(base)))
	return !strings.HasPrefix(base, ".") && (isText || base == "report.html" || base == "Kustomization")
}

// isArchive goes by the names that dump gives to bundles.
func isArchive(name string) bool {
	return strings.HasSuffix(name, ".tar.gz") || strings.HasSuffix(name, ".age")
}

// member takes a file that was found in a folder or an archive. Of a log it takes only a bundle.
func (u *Unpacker) member(name string, source io.Reader, depth int) error {
	if u.isExcluded(name) {
		return nil
	}
	if path.Ext(name) != ".log" {
		return u.read(File{Name: name, IsFound: true, IsPart: !isWanted(name) && isPackedPart(name)}, source, depth)
	}
	log, err := io.ReadAll(io.LimitReader(source, limits.LogBytes))
	if err != nil {
		return Damaged(name, err)
	}
	armored := findArmor(log)
	switch {
	case armored == nil:
		return nil
	case len(u.Identities) == 0:
		return u.keep(File{Name: name, IsFound: true, IsSealed: true})
	default:
		return u.decrypt(name, armor.NewReader(bytes.NewReader(armored)), depth)
	}
}

func (u *Unpacker) isExcluded(name string) bool { return IsExcluded(u.Exclude, u.root, name) }

// IsExcluded reports whether a pattern matches some steps of a path, of which the last lies below the root.
func IsExcluded(patterns []string, root, name string) bool {
	if len(patterns) == 0 {
		return false
	}
	steps := strings.Split(tree.Absolute(name), "/")
	above := len(strings.Split(strings.TrimSuffix(tree.Absolute(root), "/"), "/"))
	for _, pattern := range patterns {
		pattern = strings.TrimPrefix(strings.TrimSuffix(path.Clean("/" + pattern)[1:], "/**"), "**/")
		length := 1 + strings.Count(pattern, "/")
		for end := max(length, above+1); end <= len(steps); end++ {
			if matched, _ := path.Match(pattern, strings.Join(steps[end-length:end], "/")); matched {
				return true
			}
		}
	}
	return false
}
