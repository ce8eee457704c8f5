package tree

import (
	"cmp"
	"encoding/json"
	"maps"
	"path"
	"slices"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/kicdump/kicdump/filters/read/internal/helm"
)

// edited builds a kustomization with an order's changes written into it, as Flux and Argo CD do.
func (t *tree) edited(own *kustomization, o order) Deployment {
	k := &kustomization{file: own.file, folder: own.folder, editor: t.byPath[o.by.home]}
	spec, _ := parseSpec(own.file.Data) // It has parsed before.
	spec.Namespace = cmp.Or(o.changes.Namespace, spec.Namespace)
	spec.NamePrefix = cmp.Or(o.changes.NamePrefix, spec.NamePrefix)
	spec.NameSuffix = cmp.Or(o.changes.NameSuffix, spec.NameSuffix)
	spec.Patches = slices.Concat(spec.Patches, o.changes.Patches)
	spec.Labels = slices.Concat(spec.Labels, o.changes.Labels)
	spec.Components = slices.Concat(spec.Components, t.componentsOf(o, own.folder))
	if spec.CommonAnnotations == nil {
		spec.CommonAnnotations = map[string]string{}
	}
	maps.Copy(spec.CommonAnnotations, o.changes.CommonAnnotations)
	t.confine(k, spec)
	return t.build(k)
}

// changed makes an order's changes to objects that have no kustomization, with one in a folder that is not there.
func (t *tree) changed(deployed Deployment, o order) Deployment {
	folder := cmp.Or(t.folderFor(o), path.Dir(o.by.home))
	k := &kustomization{file: t.byPath[o.by.home], folder: path.Join(folder, ".deployed")}
	spec := o.changes
	spec.Patches, spec.Components = slices.Clone(spec.Patches), nil
	for _, component := range t.componentsOf(o, folder) {
		spec.Components = append(spec.Components, path.Join("..", component))
	}
	t.confine(k, &spec)
	k.include("objects.yaml", deployed)
	return t.build(k)
}

func (t *tree) componentsOf(o order, folder string) []string {
	return slices.DeleteFunc(slices.Clone(o.changes.Components), func(name string) bool {
		return o.skipsMissingComponents && t.kustomizationIn(path.Join(folder, name)) == nil
	})
}

// include adds objects that are in no file to a kustomization's resources.
func (k *kustomization) include(name string, deployed Deployment) {
	k.spec.Resources = append(k.spec.Resources, name)
	k.resources = append(k.resources, &File{Path: path.Join(k.folder, name), Documents: deployed.Documents})
	k.omitted = append(k.omitted, deployed.Omitted...)
}

// inflate installs one of a kustomization's helmCharts.
func (t *tree) inflate(k *kustomization, chart types.HelmChart) Deployment {
	basis, _ := json.Marshal(chart) // It was decoded from JSON.
	r := release{
		Release: helm.Release{
			Name: cmp.Or(chart.ReleaseName, "release-name"), IsOffline: true, APIVersions: chart.ApiVersions,
			Namespace: cmp.Or(chart.Namespace, k.spec.Namespace, t.Namespace),
		},
		home:   k.file,
		remote: helm.Remote{Repository: chart.Repo, Name: chart.Name, Version: chart.Version},
		unread: Omission{What: Chart, Name: chart.Name + " in " + k.file.Name, Basis: basis, File: k.file.Name},
	}
	home := path.Join(k.folder, chartHomeOf(k.spec))
	for _, name := range []string{chart.Name, chart.Name + "-" + chart.Version + "/" + chart.Name} {
		if t.isChart(path.Join(home, name)) {
			r.folder = path.Join(home, name)
		}
	}
	if chart.ValuesFile != "" {
		r.addValues(t.byPath[path.Join(k.folder, chart.ValuesFile)])
	}
	inline, _ := json.Marshal(chart.ValuesInline) // It was decoded from JSON.
	switch r.addInline(inline); chart.ValuesMerge {
	case "merge":
		slices.Reverse(r.values)
	case "replace":
		r.values = r.values[len(r.values)-1:]
	}
	for _, name := range chart.AdditionalValuesFiles {
		r.addValues(t.byPath[path.Join(k.folder, name)])
	}
	return t.install(r)
}
