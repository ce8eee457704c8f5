package tree

import (
	"cmp"
	"encoding/json"
	"path"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/kicdump/kicdump/pipeline/object"
)

const (
	fluxGroup = "kustomize.toolkit.fluxcd.io"
	argoGroup = "argoproj.io"
)

// An order is what Flux or Argo CD is told to deploy.
type order struct {
	by Document
	// path is within a repository, which may be another. chart is set instead for a chart from a registry.
	path, chart string
	// takes picks the files of a plain folder, by their paths in it.
	takes func(name string) bool
	// changes are made to all objects, while namespace is only for those that name none.
	changes   types.Kustomization
	namespace string
	variables *Variables
	// isAbroad is set if it goes to another cluster than the one that holds the order.
	isAbroad bool
}

// ordersIn gives the orders in a document, or else says that they could not be worked out.
func (t *tree) ordersIn(d Document) (orders []order, unread Deployment) {
	omission := Omission{What: Remote, Name: d.Ref.Kind + " " + d.Ref.Name, Kinds: remoteKinds()}
	ok := true
	switch {
	case d.is(fluxGroup, "Kustomization"):
		orders, ok = fluxOrders(d)
	case d.is(argoGroup, "Application"):
		orders, ok = argoOrders(d, d.JSON)
	case d.is(argoGroup, "ApplicationSet"):
		orders, ok = t.setOrders(d)
		omission.What, omission.Name = ApplicationSet, d.Ref.Name
	}
	if !ok {
		return nil, omitting(d.declaring(omission))
	}
	return orders, Deployment{}
}

type fluxKustomization struct {
	Spec struct {
		Path, TargetNamespace  string
		NamePrefix, NameSuffix string
		Patches                []types.Patch
		Components             []string
		CommonMetadata         struct{ Labels, Annotations map[string]string }
		KubeConfig             json.RawMessage
		PostBuild              struct {
			Substitute     map[string]string
			SubstituteFrom []struct{ Kind, Name string }
		}
	}
}

func fluxOrders(d Document) ([]order, bool) {
	var flux fluxKustomization
	if json.Unmarshal(d.JSON, &flux) != nil {
		return nil, false
	}
	spec := flux.Spec
	variables := &Variables{Values: spec.PostBuild.Substitute}
	for _, from := range spec.PostBuild.SubstituteFrom {
		if from.Kind == "ConfigMap" {
			ref := object.Ref{Kind: from.Kind, Namespace: d.Ref.Namespace, Name: from.Name}
			variables.ConfigMaps = append(variables.ConfigMaps, ref)
		}
	}
	changes := types.Kustomization{
		Namespace: spec.TargetNamespace, NamePrefix: spec.NamePrefix, NameSuffix: spec.NameSuffix,
		Patches: spec.Patches, Components: spec.Components, CommonAnnotations: spec.CommonMetadata.Annotations,
	}
	if len(spec.CommonMetadata.Labels) > 0 {
		changes.Labels = []types.Label{{Pairs: spec.CommonMetadata.Labels}}
	}
	return []order{{
		by: d, path: spec.Path, takes: func(string) bool { return true },
		changes: changes, variables: variables, isAbroad: spec.KubeConfig != nil,
	}}, true
}

type argoApplication struct {
	Spec struct {
		Source      *argoSource
		Sources     []*argoSource
		Destination struct{ Server, Name, Namespace string }
	}
}

type argoSource struct {
	Path, Chart, Ref string
	Directory        struct {
		Recurse          bool
		Include, Exclude string
	}
	Kustomize struct {
		Namespace, NamePrefix, NameSuffix string
		Patches                           []types.Patch
		Components                        []string
		CommonAnnotations                 map[string]string
	}
}

func argoOrders(d Document, text []byte) (orders []order, ok bool) {
	var application argoApplication
	if json.Unmarshal(text, &application) != nil {
		return nil, false
	}
	destination := application.Spec.Destination
	cluster := cmp.Or(destination.Server, destination.Name, "in-cluster")
	for _, source := range append(application.Spec.Sources, application.Spec.Source) {
		if source == nil || source.Ref != "" && source.Path == "" { // That one only lends its files to a chart.
			continue
		}
		k := source.Kustomize
		orders = append(orders, order{
			by: d, path: source.Path, chart: source.Chart, takes: source.takes, namespace: destination.Namespace,
			changes: types.Kustomization{
				Namespace: k.Namespace, NamePrefix: k.NamePrefix, NameSuffix: k.NameSuffix,
				Patches: k.Patches, Components: k.Components, CommonAnnotations: k.CommonAnnotations,
			},
			isAbroad: cluster != "in-cluster" && !strings.Contains(cluster, "kubernetes.default"),
		})
	}
	return orders, true
}

func (s *argoSource) takes(name string) bool {
	matches := func(patterns string) bool {
		return slices.ContainsFunc(strings.Split(strings.Trim(patterns, "{}"), ","), func(pattern string) bool {
			// To Argo CD, * also stands for slashes.
			matched, _ := path.Match(strings.ReplaceAll(pattern, "/", "|"), strings.ReplaceAll(name, "/", "|"))
			return matched
		})
	}
	isInReach := s.Directory.Recurse || !strings.Contains(name, "/")
	return isInReach && matches(cmp.Or(s.Directory.Include, "*")) && !matches(s.Directory.Exclude)
}

// folderOf finds a path of a repository in the input. The repository's root is a folder above the document.
// The root itself is taken for another repository's, since any would fit.
func (t *tree) folderOf(name string, by Document) (folder string) {
	name = path.Clean("/" + name)
	for root := by.home; root != path.Dir(root) && name != "/"; {
		root = path.Dir(root)
		if t.folders[path.Join(root, name)] {
			folder = path.Join(root, name)
		}
	}
	return folder
}
