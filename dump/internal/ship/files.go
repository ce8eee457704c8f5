package ship

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/rogpeppe/go-internal/lockedfile"

	"github.com/kicdump/kicdump/dump/internal/bundle"
	"github.com/kicdump/kicdump/filters/read"
)

// hidden names a file that helps to write another. It is always the same, so that even killed runs pile nothing up.
func hidden(path, purpose string) string {
	return filepath.Join(filepath.Dir(path), "."+filepath.Base(path)+"."+purpose)
}

// lock waits until no other run holds a lock file. Where the file system has no locks, the run goes on.
func lock(name string) (unlock func()) {
	for {
		file, err := lockedfile.OpenFile(name, os.O_RDWR|os.O_CREATE, 0o600)
		if err != nil {
			return func() {}
		}
		// The run before removes its file, and a lock on a removed file keeps nobody out.
		held, heldErr := file.Stat()
		current, _ := os.Stat(name)
		if heldErr != nil || os.SameFile(held, current) {
			return func() { release(file) }
		}
		file.Close()
	}
}

func release(file *lockedfile.File) {
	err := os.Remove(file.Name())
	file.Close()
	if err != nil { // Windows removes no open file.
		os.Remove(file.Name())
	}
}

// writeFile writes a file with mode 0600, whole or not at all. Runs that write one path take turns.
func writeFile(ctx context.Context, path string, content []byte) error {
	switch info, err := os.Stat(path); {
	case err != nil:
	case info.IsDir():
		return fmt.Errorf("%s is a folder; end the path in / to write the bundle's files into it, or name a file", path)
	case !info.Mode().IsRegular(): // A device or a pipe cannot be replaced.
		return cannotWrite(path, os.WriteFile(path, content, 0o600))
	}
	target := path
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		target = resolved // A rename would replace the link, which may be /dev/stdout.
	}
	defer lock(hidden(target, "lock"))()

	partial := hidden(target, "partial")
	defer os.Remove(partial)
	write := func(w io.Writer) error {
		_, err := w.Write(content)
		return err
	}
	if err := cmp.Or(writeNew(partial, write), ctx.Err()); err != nil {
		return cannotWrite(path, err)
	}
	return cannotWrite(path, os.Rename(partial, target))
}

func writeNew(path string, content func(io.Writer) error) error {
	_ = os.Remove(path) // It may be left from a run that was killed.
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	return cmp.Or(content(file), file.Sync(), file.Close())
}

func cannotWrite(path string, err error) error {
	if err == nil || errors.Is(err, context.Canceled) {
		return err
	}
	cause := cmp.Or(errors.Unwrap(err), err)
	return fmt.Errorf("cannot write %s: %w; check that its folder exists, is writable and has room", path, cause)
}

// writeFolder writes a bundle's files into a folder, in place of those of an earlier bundle.
// Runs that write one folder take turns.
func writeFolder(ctx context.Context, b *bundle.Bundle, folder string) error {
	switch err := os.Mkdir(folder, 0o700); {
	case err == nil:
		defer os.Remove(folder) // This fails, as it should, once there are files in it.
	case !errors.Is(err, fs.ErrExist):
		return cannotWrite(folder, err)
	}
	defer lock(hidden(filepath.Join(folder, bundle.ManifestFile), "lock"))()

	if err := checkReplaceable(folder); err != nil {
		return err
	}
	return cannotWrite(folder, replaceFiles(ctx, bundle.Files(b), folder))
}

// checkReplaceable refuses a folder that has a file of the same name as a bundle's, but no bundle.
func checkReplaceable(folder string) error {
	earlier, _ := os.ReadFile(filepath.Join(folder, bundle.ManifestFile))
	if read.FindBundle([]read.File{{Name: bundle.ManifestFile, Data: earlier}}) != nil {
		return nil
	}
	for _, path := range FilesIn(folder) {
		if _, err := os.Lstat(path); err == nil {
			return fmt.Errorf("%s is there already, and is not part of a bundle; choose another folder", path)
		}
	}
	return nil
}

// replaceFiles moves the files in one by one, since the folder may be a mount point.
// The manifest, which makes them a bundle, comes last.
func replaceFiles(ctx context.Context, files map[string]func(io.Writer) error, folder string) error {
	for name, content := range files {
		partial := hidden(filepath.Join(folder, name), "partial")
		defer os.Remove(partial)
		if err := cmp.Or(writeNew(partial, content), ctx.Err()); err != nil {
			return err
		}
	}
	paths := FilesIn(folder)
	for _, path := range paths {
		if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	for _, path := range slices.Backward(paths) {
		if files[filepath.Base(path)] == nil {
			continue
		}
		if err := os.Rename(hidden(path, "partial"), path); err != nil {
			return err
		}
	}
	return nil
}
