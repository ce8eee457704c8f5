package tree

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/sjson"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/kicdump/kicdump/filters/read/internal/kustomize"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/object"
)

// tag is the annotation that leads from a built object back to its document. Patches leave one of this prefix alone.
const tag = "internal.config.kubernetes.io/kicdump"

// A build is one run of kustomize.
type build struct {
	*tree
	top *kustomization
	// layers are the kustomizations that take part, each before those that it includes.
	layers []*kustomization
	files  kustomize.Disk
	// tagged are the documents that go in, by the number in their tag.
	tagged  []Document
	patches []patch
	// aside is what goes around kustomize.
	aside Deployment
}

// built gives what the kustomization in a folder deploys.
func (t *tree) built(folder string) Deployment {
	if _, isBuilt := t.builds[folder]; !isBuilt {
		t.builds[folder] = t.build(t.kustomizationIn(folder))
	}
	return t.builds[folder]
}

// layersOf lists a kustomization and all that it includes.
func (t *tree) layersOf(top *kustomization) []*kustomization {
	layers, isListed := []*kustomization{top}, map[*kustomization]bool{top: true}
	for i := 0; i < len(layers); i++ {
		for _, base := range layers[i].bases {
			if k := t.kustomizationIn(base); !isListed[k] {
				layers, isListed[k] = append(layers, k), true
			}
		}
	}
	return layers
}

func (t *tree) build(top *kustomization) Deployment {
	b := &build{tree: t, top: top, layers: t.layersOf(top), files: kustomize.NewDisk()}
	for _, k := range b.layers {
		b.addFiles(k)
	}
	if t.pastLimit == nil {
		t.pastLimit = b.checkLimits()
	}
	if t.pastLimit != nil {
		return Deployment{}
	}
	for _, k := range b.layers {
		if k.lacks != "" {
			problem := "it references " + k.lacks + ", which is neither a file nor a folder with a kustomization"
			// An overlay that has lost its only base would have had the tree's routes.
			isBare := len(b.tagged) == 0 &&
				slices.ContainsFunc(t.files, func(f *File) bool { return holdsRouting(f.Documents) })
			b.omit(k.file.broken(k.file.lineOf(k.lacks), problem, nil), isBare || holdsRouting(b.tagged))
		}
	}
	for _, k := range b.layers {
		b.addKustomization(k)
	}

	if documents, ok := b.runApart(); ok {
		b.aside.Documents = append(b.aside.Documents, documents...)
		return b.aside
	}
	documents, err := b.run()
	if err != nil {
		problem, isCertain := explain(err)
		isWhole := len(b.aside.Omitted) == 0
		b.omit(top.file.broken(1, problem, kindsOf(b.tagged)), isCertain && isWhole && holdsRouting(b.tagged))
	}
	b.aside.Documents = append(b.aside.Documents, documents...)
	return b.aside
}

func (b *build) omit(omission Omission, isFatal bool) {
	omission.IsFatal = isFatal
	b.aside.Omitted = append(b.aside.Omitted, omission)
}

func (b *build) addFiles(k *kustomization) {
	b.aside.Omitted = append(b.aside.Omitted, k.omitted...)
	if k.spec == nil {
		b.aside.Omitted = append(b.aside.Omitted, b.unparsed(k))
	}
	for _, file := range k.inputs {
		b.files.Put(file.Path, file.Data)
	}
	for _, file := range k.resources {
		content := file.content()
		b.aside.Omitted = append(b.aside.Omitted, content.Omitted...)
		b.files.Put(file.Path, b.tag(content.Documents))
	}
}

// unparsed describes a kustomization that does not parse, by the objects that lie in its folder.
func (t *tree) unparsed(k *kustomization) Omission {
	var kinds []string
	for _, file := range t.below(k.folder) {
		kinds = append(kinds, kindsOf(file.Documents)...)
	}
	if k.file.IsTemplate {
		return Omission{What: Template, Name: k.file.Name, Kinds: kinds}
	}
	if k.file.Problem != "" {
		return k.file.broken(max(1, k.file.Line), k.file.Problem, kinds)
	}
	const problem = "it has a field that kustomize 5 does not know, or not in that shape"
	return k.file.broken(refusedLine(k.file.Data), problem, kinds)
}

// tag writes documents as one file. Those that kustomize would choke on go around it, for the reader to report.
func (b *build) tag(documents []Document) []byte {
	var texts [][]byte
	for _, document := range documents {
		field := "metadata.annotations." + strings.ReplaceAll(tag, ".", `\.`)
		text, err := sjson.SetBytes(document.JSON, field, strconv.Itoa(len(b.tagged)))
		if err != nil || document.Ref.Name == "" || document.Ref.Kind == "" {
			b.aside.Documents = append(b.aside.Documents, document)
			continue
		}
		texts, b.tagged = append(texts, text), append(b.tagged, document)
	}
	return bytes.Join(texts, []byte("\n---\n"))
}

func (b *build) addKustomization(k *kustomization) {
	spec := types.Kustomization{SortOptions: &types.SortOptions{Order: types.FIFOSortOrder}}
	if k.spec != nil {
		spec = *k.spec
		b.patches = append(b.patches, b.patchesOf(k)...)
	}
	if k.spec != nil && len(b.aside.Omitted) > 0 {
		spec.Patches = b.targeted(k)
	}
	b.putKustomization(k, spec)
}

func (b *build) putKustomization(k *kustomization, spec types.Kustomization) {
	deferPatches(&spec)
	text, _ := json.Marshal(spec) // It was decoded from JSON.
	b.files.Put(path.Join(k.folder, "kustomization.yaml"), text)
}

// deferPatches has the patches that were patchesJson6902 run after names, namespaces and labels are set, as those do.
//
//nolint:staticcheck // Repositories still use that field.
func deferPatches(spec *types.Kustomization) {
	var early []types.Patch
	var late []string
	for _, patch := range spec.Patches {
		isSame := func(other types.Patch) bool { return other.Target != nil && other.Target == patch.Target }
		if !slices.ContainsFunc(spec.PatchesJson6902, isSame) {
			early = append(early, patch)
			continue
		}
		fields, _ := json.Marshal(patch) // It was decoded from JSON.
		const header = `{"apiVersion":"builtin","kind":"PatchTransformer","metadata":{"name":"late-%d"},%s`
		late = append(late, fmt.Sprintf(header, len(late), fields[1:]))
	}
	spec.Patches, spec.PatchesJson6902, spec.Transformers = early, nil, append(late, spec.Transformers...)
}

func (b *build) run() (documents []Document, err error) {
	defer pipeline.Recover(&err)
	options := krusty.MakeDefaultOptions()                // Plugins and Helm are off.
	options.LoadRestrictions = types.LoadRestrictionsNone // As in Flux. The files in memory are the limit.
	options.Reorder = krusty.ReorderOptionUnspecified
	result, err := krusty.MakeKustomizer(options).Run(b.files, b.top.folder)
	if err != nil {
		return nil, err
	}
	for _, built := range result.Resources() {
		document, err := b.documentOf(built)
		if err != nil {
			return nil, err
		}
		documents = append(documents, document)
	}
	return documents, nil
}

func (b *build) documentOf(built *resource.Resource) (Document, error) {
	annotations := built.GetAnnotations()
	number, err := strconv.Atoi(annotations[tag])
	var document Document
	if err == nil && number >= 0 && number < len(b.tagged) {
		document = b.tagged[number]
		document.writtenName = document.Ref.Name
		document.Source.Patched = patchFinder(b.patches, document, built.GetName())
	} else {
		document = b.generated(built.GetName())
	}
	document.APIVersion = built.GetApiVersion()
	document.Ref = object.Ref{Kind: built.GetKind(), Namespace: built.GetNamespace(), Name: built.GetName()}
	delete(annotations, tag)
	if err := built.SetAnnotations(annotations); err != nil {
		return document, err
	}
	document.JSON, err = built.MarshalJSON()
	return document, err
}

// generated finds the generator of an object, whose name may have gained a prefix and a hash.
func (b *build) generated(name string) Document {
	for _, k := range b.layers {
		for _, generator := range generatorsOf(cmp.Or(k.spec, &types.Kustomization{})) {
			if strings.Contains(name, generator.Name) {
				source := object.Source{File: k.file.Name, Line: k.file.lineOf("name: " + generator.Name)}
				return Document{Source: source, home: k.file.Path}
			}
		}
	}
	return Document{Source: object.Source{File: b.top.file.Name, Line: 1}, home: b.top.file.Path}
}

// explain words a failure of kustomize's without its message, which quotes patches and literals.
// It is not certain of one that the confinement may have caused.
func explain(err error) (problem string, isCertain bool) {
	for _, known := range [][2]string{
		{"no resource matches strategic merge patch", "a patch matches none of its objects"},
		{"already registered id", "it includes one object twice"},
		{"produces ID conflict", "its namespace makes two objects one"},
		{"cycle detected", "it includes itself, or a folder above it"},
		{"unable to parse SM or JSON patch", "a patch does not parse"},
		{"cannot merge or replace", "a generator merges into an object that its bases do not generate"},
		{"kind should be", "its kind must be Kustomization or Component"},
		{"apiVersion for", "its apiVersion is not that of its kind"},
		{"operation does not apply", "a JSON patch has a path that its object does not"},
	} {
		if strings.Contains(err.Error(), known[0]) {
			return fmt.Sprintf("kustomize cannot build it: %s", known[1]), true
		}
	}
	return "kustomize cannot build it from the files that are here", false
}
