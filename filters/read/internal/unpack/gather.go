package unpack

import (
	"os"
	"path"
	"slices"

	"sigs.k8s.io/kustomize/api/konfig"

	"github.com/kicdump/kicdump/filters/read/internal/tree"
)

// gather reads what the kustomizations among the files name: bases beside the folder, and the files of generators.
func (u *Unpacker) gather() error {
	if !slices.ContainsFunc(u.files, func(file File) bool { return tree.IsKustomization(file.Name) }) {
		return nil
	}
	limit, isRepository := repositoryOf(resolved(u.root))
	seen, barred := map[string]bool{}, map[string]bool{}
	for _, file := range u.files {
		seen[tree.Absolute(file.Name)] = true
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
				barred[tree.Absolute(name)] = true // A link may have brought it in.
			case !seen[tree.Absolute(name)]:
				seen[tree.Absolute(name)] = true
				if err := u.aside(name); err != nil {
					return err
				}
			}
		}
	}
	u.files = slices.DeleteFunc(u.files, func(file File) bool { return barred[tree.Absolute(file.Name)] })
	return nil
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

func (u *Unpacker) aside(name string) error {
	file, err := os.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	return u.read(File{Name: name, IsFound: true, IsAside: true}, file, 0)
}
