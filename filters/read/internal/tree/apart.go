package tree

import (
	"bytes"
	"cmp"
	"reflect"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"

	"github.com/kicdump/kicdump/pipeline/object"
)

// longList is the number of resources from which each is built apart. Kustomize compares each object of a build with
// all others, so its time grows with the square of their number.
const longList = 64

// runApart builds each resource of a long list alone. It declines where one run could give another result.
func (b *build) runApart() (_ []Document, ok bool) {
	isLocal := func(d Document) bool { return bytes.Contains(d.JSON, []byte("config.kubernetes.io/local-config")) }
	if !b.top.treatsEachAlone() || len(b.top.spec.Resources) < longList ||
		slices.ContainsFunc(b.layers, reachesBeside) || slices.ContainsFunc(b.tagged, isLocal) {
		return nil, false
	}
	defer b.putKustomization(b.top, *b.top.spec)
	var parts [][]Document
	for resources := range slices.Chunk(b.top.spec.Resources, 1) {
		spec := *b.top.spec
		spec.Resources = resources
		b.putKustomization(b.top, spec)
		documents, err := b.run()
		if err != nil {
			return nil, false
		}
		parts = append(parts, documents)
	}
	return slices.Concat(parts...), !haveNamesakes(parts) && !b.referAcross(parts)
}

// treatsEachAlone reports whether what a kustomization does to one object depends on no other.
func (k *kustomization) treatsEachAlone() bool {
	if k.spec == nil {
		return false
	}
	rest := *k.spec
	rest.TypeMeta, rest.MetaData, rest.SortOptions, rest.Resources = types.TypeMeta{}, nil, nil, nil
	rest.Namespace, rest.Labels, rest.CommonAnnotations, rest.Images = "", nil, nil, nil
	return reflect.DeepEqual(rest, types.Kustomization{})
}

// reachesBeside reports whether a kustomization has settings that also apply to the objects that are listed beside it.
func reachesBeside(k *kustomization) bool {
	return k.spec != nil && len(k.spec.Vars)+len(k.spec.Configurations) > 0 //nolint:staticcheck // Repositories use it.
}

// haveNamesakes finds what one run may refuse as the same object twice.
func haveNamesakes(parts [][]Document) bool {
	partOf := map[object.Ref]int{}
	for i, part := range parts {
		for _, document := range part {
			ref := document.Ref
			group, version := resid.ParseGroupVersion(document.APIVersion)
			ref.Namespace = resid.NewResIdWithNamespace(resid.NewGvk(group, version, ref.Kind), "", ref.Namespace).
				EffectiveNamespace()
			if first, isKnown := partOf[ref]; isKnown && first != i {
				return true
			}
			partOf[ref] = i
		}
	}
	return false
}

// referAcross reports whether one part may refer to an object of another by a name that this has lost.
// One run would update that reference, as it would the namespace in one from a binding or a webhook.
func (b *build) referAcross(parts [][]Document) bool {
	lostIn, presentIn := map[string][]int{}, map[string][]int{}
	generators := b.generatorNames()
	for i, part := range parts {
		for _, document := range part {
			name, firstNames := document.Ref.Name, []string{document.writtenName}
			if document.writtenName == "" {
				firstNames = generators
			}
			names := namesOnTheWay(firstNames, name)
			if names == nil { // A patch has renamed it.
				return true
			}
			for _, earlier := range slices.DeleteFunc(names, func(n string) bool { return n == name }) {
				lostIn[earlier] = append(lostIn[earlier], i)
			}
			if kind := document.Ref.Kind; kind == "Service" || kind == "ServiceAccount" {
				presentIn[name] = append(presentIn[name], i)
			}
		}
	}
	for i, part := range parts {
		isOther := func(j int) bool { return j != i }
		for _, document := range part {
			kind := document.Ref.Kind
			hasNamespaces := strings.HasSuffix(kind, "RoleBinding") || strings.HasSuffix(kind, "WebhookConfiguration")
			for text := range strings.SplitSeq(string(document.JSON), `"`) {
				if slices.ContainsFunc(lostIn[text], isOther) ||
					hasNamespaces && slices.ContainsFunc(presentIn[text], isOther) {
					return true
				}
			}
		}
	}
	return false
}

func (b *build) generatorNames() (names []string) {
	for _, k := range b.layers {
		for _, generator := range generatorsOf(cmp.Or(k.spec, &types.Kustomization{})) {
			names = append(names, generator.Name)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

// namesOnTheWay lists the names that an object may have had while one of some first names gained prefixes and suffixes.
func namesOnTheWay(firstNames []string, last string) (names []string) {
	for _, first := range firstNames {
		for start := range strings.LastIndex(last, first) + 1 {
			for end := start + strings.Index(last[start:], first) + len(first); end <= len(last); end++ {
				names = append(names, last[start:end])
			}
		}
	}
	return names
}
