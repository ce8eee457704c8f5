package read

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"

	"github.com/kicdump/kicdump/filters/read/internal/tree"
)

// gather reads what the kustomizations among the files name: bases beside the folder, and the files of generators.
func (u *unpacker) gather() error {
	if !slices.ContainsFunc(u.files, func(file File) bool { return tree.IsKustomization(file.Name) }) {
		return nil
	}
	limit, isRepository := repositoryOf(resolved(u.root))
	seen, barred := map[string]bool{}, map[string]bool{}
	for _, file := range u.files {
		seen[absolute(file.Name)] = true
	}
	for i := 0; i < len(u.files); i++ {
		if !tree.IsKustomization(u.files[i].Name) {
			continue
		}
		folder := path.Dir(u.files[i].Name)
		for _, reference := range tree.References(u.files[i].Data) {
			name := fileAt(path.Join(folder, reference))
			// With no repository to keep to, the rule is kubectl's: any base, and the files below a kustomization.
			isKubectls := tree.IsKustomization(name) || isBelow(resolved(name), resolved(folder))
			switch {
			case name == "":
			case !isBelow(resolved(name), limit) && (isRepository || !isKubectls):
				barred[absolute(name)] = true // A link may have brought it in.
			case !seen[absolute(name)]:
				seen[absolute(name)] = true
				if err := u.aside(name); err != nil {
					return err
				}
			}
		}
	}
	u.files = slices.DeleteFunc(u.files, func(file File) bool { return barred[absolute(file.Name)] })
	return nil
}

// leadsOut reports whether a link leads out of the repository that a folder is in or, with none, out of that folder.
func leadsOut(link, folder string) bool {
	limit, _ := repositoryOf(resolved(folder))
	return resolved(link) != "" && !isBelow(resolved(link), limit)
}

// CheckLink returns an error if a file that was found, and not named, is a link that leads out of its repository.
func CheckLink(path string) error {
	if leadsOut(path, filepath.Dir(path)) {
		return fmt.Errorf("%s: it is a link that leads out of the repository; name what it leads to instead", path)
	}
	return nil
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
	real, _ := filepath.EvalSymlinks(absolute(name)) // What leads nowhere is below nothing.
	return real
}

// isBelow never holds for Git's own files, which may have its credentials.
func isBelow(name, folder string) bool {
	within, err := filepath.Rel(folder, name)
	return err == nil && filepath.IsLocal(within) &&
		!slices.Contains(strings.Split(filepath.ToSlash(within), "/"), ".git")
}

// fileAt gives the file at a path or, for a folder, its kustomization. It is empty if there is none.
func fileAt(name string) string {
	candidates := []string{name}
	for _, base := range konfig.RecognizedKustomizationFileNames() {
		candidates = append(candidates, path.Join(name, base))
	}
	for _, candidate := range candidates {
		if info, err := os.Stat(candidate); err == nil && info.Mode().IsRegular() {
			return candidate
		}
	}
	return ""
}

func (u *unpacker) aside(name string) error {
	file, err := os.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	data, err := readAll(name, file, 0)
	if err == nil && isWanted(name) {
		data, err = asText(name, data)
	}
	if err != nil {
		return err
	}
	return u.keep(File{Name: name, Data: data, found: true, isAside: true})
}
