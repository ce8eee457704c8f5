package tree

import (
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"

	yamlv3 "go.yaml.in/yaml/v3"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/kicdump/kicdump/filters/read/internal/kustomize"
)

// Kustomize has no limits of its own and cannot be stopped, so how far a build would grow is worked out before it runs.
// docs/input.md lists these limits.
const (
	maxRepeatedBases   = 2_000   // in one build, beyond ten for each kustomization that takes part
	maxRepeatedObjects = 10_000  // that those bring
	maxAliasValues     = 100_000 // that aliases add to the patches of one kustomization
	maxPatchNesting    = 200
	maxChartNesting    = 5      // of dependencies that are elsewhere in the tree
	maxApplications    = 10_000 // of one matrix, beyond which it is not read
	maxCopies          = 2_000  // that one build makes, where a copy of a copy counts again
)

func pastLimit(file *File, line int, format string, args ...any) error {
	return fmt.Errorf("%s:%d: %s, which is past a limit in docs/input.md; simplify it, or leave it out with --exclude",
		file.Name, line, fmt.Sprintf(format, args...))
}

// A rehearsal goes through a build in kustomize's order, and only counts.
type rehearsal struct {
	*build
	active         map[*kustomization]bool
	copiesIn       map[*kustomization][]fieldCopy
	bases, objects int
	copies         kustomize.CopyCounter
}

type fieldCopy struct {
	kustomize.Copy
	file *File
}

func (b *build) checkLimits() error {
	r := &rehearsal{build: b, active: map[*kustomization]bool{}, copiesIn: map[*kustomization][]fieldCopy{}}
	return r.visit(b.top)
}

func (r *rehearsal) visit(k *kustomization) error {
	if k.spec == nil || r.active[k] { // Kustomize refuses a cycle.
		return nil
	}
	r.active[k] = true
	defer delete(r.active, k)

	_, isRepeat := r.copiesIn[k]
	count := r.readPatches
	if isRepeat {
		count = r.countRepeat
	}
	if err := count(k); err != nil {
		return err
	}
	for _, base := range k.bases {
		if err := r.visit(r.kustomizationIn(base)); err != nil {
			return err
		}
	}
	// A base that is included again brings fresh objects, but a component works on those that are there.
	if isRepeat && k.spec.Kind != types.ComponentKind {
		return nil
	}
	for _, c := range r.copiesIn[k] {
		if r.copies.Add(c.Copy) > maxCopies {
			return pastLimit(c.file, c.file.lineOf(c.Text), "its copies multiply to more than %d", maxCopies)
		}
	}
	return nil
}

func (r *rehearsal) countRepeat(k *kustomization) error {
	r.bases++
	r.objects += len(generatorsOf(k.spec))
	for _, file := range k.resources {
		r.objects += len(file.Documents)
	}
	if r.bases > maxRepeatedBases+10*len(r.layers) || r.objects > maxRepeatedObjects {
		return pastLimit(r.top.file, 1, "it includes the same bases over and over")
	}
	return nil
}

func (r *rehearsal) readPatches(k *kustomization) error {
	spec, _ := json.Marshal(k.spec) // It was decoded from JSON.
	w := &patchWalker{build: r.build, folder: k.folder, seen: map[*yamlv3.Node]bool{}}
	w.parsed = map[string][]*yamlv3.Node{}
	err := w.text(k.file, string(spec), 0)
	r.copiesIn[k] = w.copies
	return err
}

// A patchWalker goes through all YAML that a kustomization has kustomize parse, inline or in files.
type patchWalker struct {
	*build
	folder string
	// repeated counts the values that it has come to through aliases, or in a file that it has seen.
	repeated int
	seen     map[*yamlv3.Node]bool
	parsed   map[string][]*yamlv3.Node
	copies   []fieldCopy
}

func (w *patchWalker) text(file *File, text string, depth int) error {
	if w.parsed[text] == nil {
		w.parsed[text] = documentsOf(text)
	}
	for _, root := range w.parsed[text] {
		if err := w.walk(file, "", root, depth+1); err != nil {
			return err
		}
	}
	return nil
}

// yamlFields are those of a kustomization or a transformer whose text is YAML, or the path of a file of it.
var yamlFields = []string{"patch", "patches", "jsonOp", "path", "paths", "transformers", "generators", "configurations"}

func (w *patchWalker) walk(file *File, field string, node *yamlv3.Node, depth int) error {
	if w.seen[node] {
		w.repeated++
	}
	w.seen[node] = true
	switch {
	case w.repeated > maxAliasValues:
		return pastLimit(file, file.lineOf("*"), "the aliases of a patch expand to over %d values", maxAliasValues)
	case depth > maxPatchNesting:
		return pastLimit(file, file.lineOf("patch"), "a patch is nested deeper than %d", maxPatchNesting)
	case node.Kind == yamlv3.AliasNode:
		return w.walk(file, field, node.Alias, depth+1)
	case node.Kind == yamlv3.ScalarNode && slices.Contains(yamlFields, field):
		named := w.byPath[path.Join(w.folder, node.Value)]
		if named != nil && w.files.Exists(named.Path) {
			return w.text(named, string(named.Data), depth)
		}
		if strings.ContainsAny(node.Value, ":[") { // Any other would parse as itself.
			return w.text(file, node.Value, depth)
		}
	}
	for i, child := range node.Content {
		name := field
		if node.Kind == yamlv3.MappingNode {
			name = ""
			if i%2 == 1 {
				name = node.Content[i-1].Value
			}
		}
		if err := w.walk(file, name, child, depth+1); err != nil {
			return err
		}
	}
	if node.Kind == yamlv3.MappingNode {
		for _, c := range kustomize.CopiesBy(node) {
			w.copies = append(w.copies, fieldCopy{c, file})
		}
	}
	return nil
}
