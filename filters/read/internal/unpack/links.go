package unpack

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kicdump/kicdump/filters/read/internal/tree"
)

// CheckLink returns an error if a file that was found, and not named, is a link that leads out of its repository.
func CheckLink(path string) error {
	if leadsOut(path, filepath.Dir(path)) {
		return fmt.Errorf("%s: it is a link that leads out of the repository; give its target instead", path)
	}
	return nil
}

// leadsOut reports whether a link leads out of the repository that a folder is in or, with none, out of that folder.
func leadsOut(link, folder string) bool {
	limit, _ := repositoryOf(resolved(folder))
	target := resolved(link)
	return target != "" && !isBelow(target, limit)
}

// repositoryOf finds the Git repository that a folder is in, or else gives that folder.
func repositoryOf(folder string) (_ string, found bool) {
	for above := folder; above != filepath.Dir(above); above = filepath.Dir(above) {
		if _, err := os.Lstat(filepath.Join(above, ".git")); err == nil {
			return above, true
		}
	}
	return folder, false
}

func resolved(name string) string {
	real, _ := filepath.EvalSymlinks(tree.Absolute(name)) // What leads nowhere is below nothing.
	return real
}

// isBelow never holds for Git's own files, which may have its credentials.
func isBelow(name, folder string) bool {
	within, err := filepath.Rel(folder, name)
	return err == nil && filepath.IsLocal(within) &&
		!slices.Contains(strings.Split(filepath.ToSlash(within), "/"), ".git")
}
