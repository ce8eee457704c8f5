package tree

import (
	"bytes"
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	yamlv3 "go.yaml.in/yaml/v3"
	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/kicdump/kicdump/filters/internal/admit"
)

// IsKustomization reports whether a file has one of the names that kustomize looks for.
func IsKustomization(name string) bool {
	return slices.Contains(konfig.RecognizedKustomizationFileNames(), path.Base(name))
}

// References lists the paths that a kustomization names, as it spells them.
func References(text []byte) (names []string) {
	spec, err := parseSpec(text)
	if err != nil {
		return nil
	}
	names = slices.Concat(spec.Resources, spec.Components, spec.Generators, spec.Transformers)
	for _, name := range inputsOf(spec) {
		names = append(names, *name)
	}
	for _, chart := range spec.HelmCharts {
		names = slices.Concat(names, chart.AdditionalValuesFiles, []string{cmp.Or(chart.ValuesFile, absent)})
	}
	for _, generator := range generatorsOf(spec) {
		names = append(names, generator.EnvSources...)
		for _, source := range generator.FileSources {
			_, name := cutFileSource(source)
			names = append(names, name)
		}
	}
	return names
}

// parseSpec also replaces the deprecated fields, of which kustomize would complain on stderr.
//
//nolint:staticcheck // Repositories still use those fields.
func parseSpec(text []byte) (*types.Kustomization, error) {
	spec := &types.Kustomization{}
	if err := spec.Unmarshal(text); err != nil {
		return nil, err
	}
	spec.FixKustomization()
	var first []types.Patch
	for _, patch := range spec.PatchesStrategicMerge {
		if strings.Contains(string(patch), "apiVersion") && strings.Contains(string(patch), ":") {
			first = append(first, types.Patch{Patch: string(patch)})
		} else {
			first = append(first, types.Patch{Path: string(patch)})
		}
	}
	spec.Patches = slices.Concat(first, spec.Patches, spec.PatchesJson6902)
	if len(spec.CommonLabels) > 0 {
		spec.Labels = append(spec.Labels, types.Label{Pairs: spec.CommonLabels, IncludeSelectors: true})
	}
	spec.PatchesStrategicMerge, spec.CommonLabels = nil, nil // See [deferPatches] for the third.
	return spec, nil
}

// refusedLine finds the field for which a kustomization does not parse.
func refusedLine(text []byte) int {
	for _, root := range documentsOf(string(text)) {
		for pair := range slices.Chunk(root.Content, 2) {
			alone, _ := yamlv3.Marshal(&yamlv3.Node{Kind: root.Kind, Content: pair}) // It has just been parsed.
			if _, err := parseSpec(alone); err != nil {
				return pair[0].Line
			}
		}
	}
	return 1
}

// inputsOf points to the names of the files that a build cannot do without.
func inputsOf(spec *types.Kustomization) (names []*string) {
	for i := range spec.Patches {
		names = append(names, &spec.Patches[i].Path)
	}
	for i := range spec.Replacements {
		names = append(names, &spec.Replacements[i].Path)
	}
	for i := range spec.Configurations {
		names = append(names, &spec.Configurations[i])
	}
	return slices.DeleteFunc(names, func(name *string) bool { return *name == "" })
}

func generatorsOf(spec *types.Kustomization) (generators []*types.GeneratorArgs) {
	for i := range spec.ConfigMapGenerator {
		generators = append(generators, &spec.ConfigMapGenerator[i].GeneratorArgs)
	}
	for i := range spec.SecretGenerator {
		generators = append(generators, &spec.SecretGenerator[i].GeneratorArgs)
	}
	return generators
}

func cutFileSource(source string) (key, name string) {
	if key, name, isKeyed := strings.Cut(source, "="); isKeyed {
		return key, name
	}
	return path.Base(source), source
}

// A kustomization is one that names nothing but files of the input, so that kustomize has nothing to fetch or to run.
type kustomization struct {
	file   *File
	folder string
	// editor has the order that edits it, if any.
	editor *File
	// spec is nil if it does not parse.
	spec *types.Kustomization

	// bases are the folders that it includes, resources the files of objects, and inputs all other files.
	bases             []string
	resources, inputs []*File
	omitted           []Omission
	// lacks is the first file that is named and should be there, but is not.
	lacks string
}

// kustomizationIn returns nil for a folder that has none.
func (t *tree) kustomizationIn(folder string) *kustomization {
	if k, isKnown := t.kustomizations[folder]; isKnown {
		return k
	}
	t.kustomizations[folder] = nil
	file := t.kustomizationFile(folder)
	if file == nil {
		return nil
	}
	k := &kustomization{file: file, folder: folder}
	t.kustomizations[folder] = k
	if spec, err := parseSpec(file.Data); err == nil {
		t.confine(k, spec)
	}
	return k
}

func (t *tree) kustomizationFile(folder string) *File {
	isFlux := func(d Document) bool { return d.is(fluxGroup, "Kustomization") }
	for _, name := range konfig.RecognizedKustomizationFileNames() {
		file := t.byPath[path.Join(folder, name)]
		if file != nil && !file.LeadsOut && !slices.ContainsFunc(file.Documents, isFlux) {
			return file
		}
	}
	return nil
}

// confine takes out of a kustomization all that is not in the input, and notes it.
func (t *tree) confine(k *kustomization, spec *types.Kustomization) {
	k.spec = spec
	spec.Resources = t.confineResources(k, spec.Resources)
	spec.Components = t.confineResources(k, spec.Components)
	spec.Generators = t.confinePlugins(k, spec.Generators)
	spec.Transformers = t.confinePlugins(k, spec.Transformers)
	for i, chart := range spec.HelmCharts {
		k.include(fmt.Sprint(".chart-", i, ".yaml"), t.inflate(k, chart))
	}
	for _, generator := range generatorsOf(spec) {
		t.confineGenerator(k, generator)
	}

	for _, name := range inputsOf(spec) {
		if !t.use(k, *name) {
			k.lack(*name)
			*name = absent
		}
		*name = local(*name)
	}
	spec.Patches = slices.DeleteFunc(spec.Patches, func(p types.Patch) bool { return p.Path == local(absent) })
	spec.Configurations = slices.DeleteFunc(spec.Configurations, func(c string) bool { return c == local(absent) })

	// These do not bear on the objects that Kong reads. Schemas would stay set for every later build in the process.
	spec.HelmCharts, spec.Validators, spec.Crds, spec.OpenAPI, spec.BuildMetadata = nil, nil, nil, nil, nil
	spec.SortOptions = &types.SortOptions{Order: types.FIFOSortOrder} // Also, kustomize refuses one that is empty.
}

const absent = "-"

// local spells a path so that kustomize cannot take it for a URL.
func local(name string) string { return "./" + name }

func (k *kustomization) omit(omission Omission) {
	omission.Namespace, omission.File = k.spec.Namespace, k.file.Name
	k.omitted = append(k.omitted, omission)
}

// use reports whether a file is in the input, and notes that it is no manifest of its own.
func (t *tree) use(k *kustomization, name string) bool {
	file := t.byPath[path.Join(k.folder, name)]
	if file != nil {
		k.inputs = append(k.inputs, file)
	}
	return file != nil
}

func (t *tree) confineResources(k *kustomization, names []string) (kept []string) {
	for _, name := range names {
		full := path.Join(k.folder, name)
		switch {
		case t.byPath[full] != nil:
			k.resources = append(k.resources, t.byPath[full])
		case t.kustomizationIn(full) != nil:
			k.bases = append(k.bases, full)
		default:
			k.lack(name)
			continue
		}
		kept = append(kept, local(name))
	}
	return kept
}

// lack notes a path that leads to nothing in the input. A URL is not repeated, since it may hold a token.
func (k *kustomization) lack(name string) {
	matches := func(pattern, text string) bool { return regexp.MustCompile(pattern).MatchString(text) }
	switch {
	case matches(`(?i)[:@?]|^[\w.-]+\.(com|org|io|net|dev)/`, name), !isWithin(path.Join(k.folder, name), k.file.Root):
		k.omit(Omission{What: Remote, Name: "one in " + k.file.Name, Kinds: remoteKinds(), Basis: []byte(name)})
	case matches(`(?i)secret|credential|\.env`, name):
		k.omitUncommitted(name)
	case k.lacks == "":
		k.lacks = name
	}
}

func (k *kustomization) omitUncommitted(name string) {
	if strings.ContainsAny(name, ":@?") {
		name = path.Base(k.file.Name)
	}
	name = path.Join(path.Dir(k.file.Name), name)
	k.omit(Omission{What: Ungenerated, Name: name, Kinds: []string{"Secret", "ConfigMap"}})
}

// confinePlugins keeps the configs of kustomize's own transformers and generators, unless they name more files.
func (t *tree) confinePlugins(k *kustomization, names []string) (kept []string) {
	for _, name := range names {
		if t.use(k, name) && isBuiltIn(k.inputs[len(k.inputs)-1]) {
			kept = append(kept, local(name))
		} else {
			config := cmp.Or(t.byPath[path.Join(k.folder, name)], &File{})
			k.omit(Omission{
				What: Plugin, Name: "one in " + k.file.Name, Kinds: workloadKinds(),
				Basis: append([]byte(name), config.Data...),
			})
		}
	}
	return kept
}

func isBuiltIn(file *File) bool {
	mayFetch := func(d Document) bool {
		isForeign := d.APIVersion != konfig.BuiltinPluginApiVersion || strings.HasPrefix(d.Ref.Kind, "Helm")
		return isForeign || bytes.Contains(d.JSON, []byte("://")) || bytes.Contains(d.JSON, []byte(`\u`)) ||
			bytes.Contains(d.JSON, []byte(`\/`))
	}
	return len(file.Documents) > 0 && !slices.ContainsFunc(file.Documents, mayFetch)
}

// confineGenerator lets a generator go on without its files, which are seldom committed if they hold secrets.
func (t *tree) confineGenerator(k *kustomization, generator *types.GeneratorArgs) {
	var files, envs []string
	isPartial := false
	for _, source := range generator.FileSources {
		if key, name := cutFileSource(source); t.use(k, name) {
			files = append(files, key+"="+local(name))
		} else {
			isPartial = true
		}
	}
	for _, name := range generator.EnvSources {
		if t.use(k, name) {
			envs = append(envs, local(name))
		} else {
			isPartial = true
		}
	}
	generator.FileSources, generator.EnvSources, generator.EnvSource = files, envs, ""
	if isPartial {
		generator.LiteralSources = append(generator.LiteralSources, admit.UnknownKey+"=")
	}
}
