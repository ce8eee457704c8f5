package tree

import (
	"bytes"
	"cmp"
	"encoding/json"
	"path"
	"strings"

	"github.com/fluxcd/pkg/sourceignore"
	"github.com/fluxcd/pkg/sourceignore/gitignore"
	"github.com/tidwall/gjson"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/kicdump/kicdump/pipeline/object"
)

const fluxGroup = "kustomize.toolkit.fluxcd.io"

type fluxKustomization struct {
	Spec struct {
		Path, TargetNamespace   string
		NamePrefix, NameSuffix  string
		Patches                 []types.Patch
		Components              []string
		IgnoreMissingComponents bool
		CommonMetadata          struct{ Labels, Annotations map[string]string }
		KubeConfig              json.RawMessage
		PostBuild               *struct {
			Substitute     map[string]string
			SubstituteFrom []struct{ Kind, Name string }
		}
	}
}

func (t *tree) fluxOrders(d Document) ([]order, bool) {
	var flux fluxKustomization
	if json.Unmarshal(d.JSON, &flux) != nil {
		return nil, false
	}
	spec, variables := flux.Spec, &Variables{IsOff: flux.Spec.PostBuild == nil}
	if !variables.IsOff {
		variables.Values = spec.PostBuild.Substitute
		for _, from := range spec.PostBuild.SubstituteFrom {
			if from.Kind == "ConfigMap" {
				ref := object.Ref{Kind: from.Kind, Namespace: d.Ref.Namespace, Name: from.Name}
				variables.ConfigMaps = append(variables.ConfigMaps, ref)
			}
		}
	}
	changes := types.Kustomization{
		Namespace: spec.TargetNamespace, NamePrefix: spec.NamePrefix, NameSuffix: spec.NameSuffix,
		Patches: spec.Patches, Components: spec.Components, CommonAnnotations: spec.CommonMetadata.Annotations,
	}
	if len(spec.CommonMetadata.Labels) > 0 {
		changes.Labels = []types.Label{{Pairs: spec.CommonMetadata.Labels}}
	}
	o := order{
		by: d, path: spec.Path, changes: changes, variables: variables, isAbroad: spec.KubeConfig != nil,
		skipsMissingComponents: spec.IgnoreMissingComponents,
	}
	source := t.fluxSource(d, d.get("spec.sourceRef"))
	if source.Ref.Kind == "GitRepository" {
		o.repository = repositoryName(source.get("spec.url"))
	}
	o.takes = func(folder string, file *File) bool {
		root := strings.TrimSuffix(folder, path.Clean("/"+spec.Path))
		return !t.sourceIgnores(root, source).Match(strings.Split(file.Path, "/"), false)
	}
	return []order{o}, true
}

// fluxSource finds what a reference names, anywhere in the tree. It is zero if there is none.
func (t *tree) fluxSource(by Document, reference string) (found Document) {
	get := func(key string) string { return gjson.Get(reference, key).Str }
	for _, source := range t.fluxSources {
		isMeant := source.Ref.Kind == get("kind") && source.Ref.Name == get("name")
		if isMeant && (found.JSON == nil || source.Ref.Namespace == cmp.Or(get("namespace"), by.Ref.Namespace)) {
			found = source
		}
	}
	return found
}

// sourceIgnores matches what Flux leaves out of its copy of a repository.
func (t *tree) sourceIgnores(root string, source Document) gitignore.Matcher {
	var patterns []gitignore.Pattern
	for _, file := range t.ignoreFiles {
		domain := strings.Split(path.Dir(file.Path), "/")
		patterns = append(patterns, sourceignore.ReadPatterns(bytes.NewReader(file.Data), domain)...)
	}
	own := sourceignore.ReadPatterns(strings.NewReader(source.get("spec.ignore")), strings.Split(root, "/"))
	return sourceignore.NewMatcher(append(patterns, own...))
}
