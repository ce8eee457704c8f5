package tree

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	yamlv3 "go.yaml.in/yaml/v3"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"

	"github.com/kicdump/kicdump/filters/read/internal/parse"
)

// A patch is one strategic merge patch or one list of JSON operations, and where it is written.
type patch struct {
	file string
	// offset is the number of the line before its first.
	offset int
	root   *yamlv3.Node
	// kind and name are patterns for what it applies to.
	kind, name string
}

func (b *build) textOf(k *kustomization, entry types.Patch) (text string, file *File) {
	if entry.Path == "" {
		return entry.Patch, k.file
	}
	file = b.byPath[path.Join(k.folder, entry.Path)]
	return string(file.Data), file
}

func documentsOf(text string) (roots []*yamlv3.Node) {
	decoder := yamlv3.NewDecoder(strings.NewReader(text))
	for {
		var document yamlv3.Node
		if decoder.Decode(&document) != nil {
			return roots
		}
		roots = append(roots, document.Content...)
	}
}

// subjectOf gives the kind and name that a strategic merge patch has.
func subjectOf(root *yamlv3.Node) (kind, name string) {
	var subject struct {
		Kind     string
		Metadata struct{ Name string }
	}
	_ = root.Decode(&subject) // A list of operations has neither.
	return subject.Kind, subject.Metadata.Name
}

// patchesOf lists the patches of a kustomization, the last one first.
func (b *build) patchesOf(k *kustomization) (patches []patch) {
	searched := 0
	for _, entry := range k.spec.Patches {
		text, file := b.textOf(k, entry)
		offset := 0
		if entry.Path == "" {
			offset = findBlock(file.Data, text, searched)
			searched = offset + 1
			if offset < 0 && k.editor != nil {
				file, offset = k.editor, findBlock(k.editor.Data, text, 0)
			}
		}
		for _, root := range documentsOf(text) {
			kind, name := subjectOf(root)
			name = regexp.QuoteMeta(name)
			if entry.Target != nil {
				kind, name = entry.Target.Kind, entry.Target.Name
			}
			patches = append(patches, patch{file.Name, offset, root, kind, name})
		}
	}
	slices.Reverse(patches)
	return patches
}

// findBlock counts the lines before an indented copy of a block, looking from one line on. It is -1 if there is none.
func findBlock(file []byte, block string, from int) int {
	trimmed := func(text string) (all []string) {
		for line := range strings.Lines(text) {
			all = append(all, strings.TrimSpace(line))
		}
		return all
	}
	have, want := trimmed(string(file)), trimmed(block)
	for i := from; i+len(want) <= len(have); i++ {
		if slices.Equal(have[i:i+len(want)], want) {
			return i
		}
	}
	return -1
}

// targeted gives each patch a target. Without one, a patch for an object that was left unread would fail the build.
func (b *build) targeted(k *kustomization) (patches []types.Patch) {
	for _, entry := range k.spec.Patches {
		if entry.Target != nil {
			patches = append(patches, entry)
			continue
		}
		text, _ := b.textOf(k, entry)
		for _, root := range documentsOf(text) {
			kind, name := subjectOf(root)
			alone, err := yamlv3.Marshal(root)
			if err == nil && kind != "" {
				id := resid.ResId{Gvk: resid.Gvk{Kind: kind}, Name: regexp.QuoteMeta(name)}
				patches = append(patches, types.Patch{Patch: string(alone), Target: &types.Selector{ResId: id}})
			}
		}
	}
	return patches
}

// patchFinder makes the Patched of a document that a build has given a name.
func patchFinder(patches []patch, document Document, builtName string) func(string) (string, int) {
	matches := func(pattern, text string) bool {
		matched, _ := regexp.MatchString("^(?:"+cmp.Or(pattern, ".*")+")$", text) // Kustomize has checked it.
		return matched
	}
	return func(field string) (string, int) {
		for _, p := range patches {
			isNamed := matches(p.name, document.Ref.Name) || matches(p.name, builtName)
			if !matches(p.kind, document.Ref.Kind) || !isNamed || p.offset < 0 {
				continue
			}
			if line := parse.LineInPatch(p.root, field); line > 0 {
				return p.file, p.offset + line
			}
		}
		if document.Source.Patched != nil {
			return document.Source.Patched(field)
		}
		return "", 0
	}
}
