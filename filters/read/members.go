package read

import (
	"archive/tar"
	"archive/zip"
	"bytes"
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
)

func (u *unpacker) tar(name string, source io.Reader, depth int) error {
	archive := tar.NewReader(source)
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			// The checksums of gzip and age come after the last entry.
			_, err = io.Copy(io.Discard, io.LimitReader(source, 1<<20))
			if err == nil {
				return nil
			}
		}
		if err != nil {
			return damaged(name, err)
		}
		if err := u.count(name, header.Size); err != nil {
			return err
		}
		if header.Typeflag == tar.TypeReg && isWanted(header.Name) {
			if err := u.member(name+path.Clean("/"+header.Name), archive, depth); err != nil {
				return err
			}
		}
	}
}

func (u *unpacker) zip(name string, data []byte, depth int) error {
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return damaged(name, err)
	}
	for _, entry := range archive.File {
		if err := u.count(name, entry.FileInfo().Size()); err != nil {
			return err
		}
		within := path.Clean("/" + strings.ReplaceAll(entry.Name, `\`, "/")) // PowerShell writes backslashes.
		if !entry.Mode().IsRegular() || !isWanted(within) {
			continue
		}
		file, err := entry.Open()
		if err != nil {
			return damaged(name, err)
		}
		if err := errors.Join(u.member(name+within, file, depth+1), file.Close()); err != nil {
			return err
		}
	}
	return nil
}

func (u *unpacker) folder(root string) error {
	return fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		full := path.Join(filepath.ToSlash(root), name)
		if errors.Is(err, fs.ErrNotExist) { // A running dump has just removed it.
			return nil
		}
		if err != nil {
			return fmt.Errorf("%s: %w", full, err)
		}
		if entry.IsDir() && name != "." && (strings.HasPrefix(entry.Name(), ".") || u.isExcluded(full)) {
			return fs.SkipDir
		}
		if err := u.count(root, 0); err != nil {
			return err
		}
		switch {
		case entry.Type()&fs.ModeSymlink != 0 && (isWanted(name) || isArchive(name)) && leadsOut(full, u.root):
			return u.keepOutside(full)
		case isWanted(name):
			return u.file(full)
		case isArchive(name) && !u.isExcluded(full):
			return u.keep(File{Name: full, found: true, isSealed: true})
		}
		return nil
	})
}

// keepOutside notes a link that leads out of the repository, whose target may be anything that this user can read.
func (u *unpacker) keepOutside(link string) error {
	if u.isExcluded(link) {
		return nil
	}
	return u.keep(File{Name: link, found: true, leadsOut: true})
}

func (u *unpacker) file(name string) error {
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
		return damaged(name, err)
	}
	defer file.Close()
	return u.member(name, file, 0)
}

func (u *unpacker) count(name string, size int64) error {
	u.entries++
	u.skipped += size
	if u.entries > maxEntries || u.skipped > maxSkipBytes || size < 0 || size > maxSkipBytes {
		return damaged(name, errTooLarge)
	}
	return nil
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
func (u *unpacker) member(name string, source io.Reader, depth int) error {
	if u.isExcluded(name) {
		return nil
	}
	if path.Ext(name) != ".log" {
		data, err := readAll(name, source, depth)
		if err == nil {
			data, err = asText(name, data)
		}
		if err != nil {
			return err
		}
		return u.keep(File{Name: name, Data: data, found: true})
	}
	log, err := io.ReadAll(io.LimitReader(source, maxLogBytes))
	if err != nil {
		return damaged(name, err)
	}
	armored := findArmor(log)
	switch {
	case armored == nil:
		return nil
	case len(u.identities) == 0:
		return u.keep(File{Name: name, found: true, isSealed: true})
	default:
		return u.decrypt(name, armor.NewReader(bytes.NewReader(armored)), depth)
	}
}

// isExcluded reports whether a pattern matches some steps of a path, of which the last lies below the root.
func (u *unpacker) isExcluded(name string) bool {
	if len(u.exclude) == 0 {
		return false
	}
	steps := strings.Split(absolute(name), "/")
	above := len(strings.Split(strings.TrimSuffix(absolute(u.root), "/"), "/"))
	for _, pattern := range u.exclude {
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
