package tree

import (
	"cmp"
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/kicdump/kicdump/filters/read/internal/helm"
)

// An order is what Flux or Argo CD is told to deploy.
type order struct {
	by Document
	// path is within a repository, which is empty if it is not known. release is set for a chart.
	repository, path string
	release          *release
	// takes picks the files of a plain folder.
	takes func(folder string, file *File) bool
	// changes are made to all objects, while namespace is only for those that name none.
	changes   types.Kustomization
	namespace string
	variables *Variables
	// isAbroad is set if it goes to another cluster than the one that holds the order.
	isAbroad                          bool
	hasPlugin, skipsMissingComponents bool
}

// ordersIn gives the orders in a document, or else says that they could not be worked out.
func (t *tree) ordersIn(d Document) (orders []order, unread Deployment) {
	omission := Omission{What: Remote, Name: d.Ref.Kind + " " + d.Ref.Name, Kinds: remoteKinds()}
	ok := true
	switch {
	case d.is(fluxGroup, "Kustomization"):
		orders, ok = t.fluxOrders(d)
	case d.is(argoGroup, "Application"):
		orders, ok = t.argoOrders(d, d.JSON)
	case d.is(argoGroup, "ApplicationSet"):
		orders, ok = t.setOrders(d)
		omission.What, omission.Name = ApplicationSet, d.Ref.Name
	}
	if !ok {
		return nil, omitting(d.declaring(omission))
	}
	return orders, Deployment{}
}

// repositoryName is the same for all of a repository's addresses, and for its forks.
func repositoryName(address string) string {
	if address == "" || strings.ContainsAny(address, "${<") {
		return ""
	}
	return strings.ToLower(strings.TrimSuffix(path.Base(address), ".git"))
}

// findOwnRepository works out which of those that orders name is the tree: the one that deploys an order itself, or
// else the one whose paths it has most of.
func (t *tree) findOwnRepository() {
	const deploysItself = 1 << 20
	evidence, most := map[string]int{}, 0
	for _, file := range t.files {
		for _, d := range file.Documents {
			orders, _ := t.ordersIn(d)
			for _, o := range orders {
				folder := t.folderOf(o.path, d)
				switch {
				case folder == "" || o.repository == "":
					continue
				case isWithin(d.home, folder):
					evidence[o.repository] += deploysItself
				default:
					evidence[o.repository]++
				}
				most = max(most, evidence[o.repository])
			}
		}
	}
	for repository, count := range evidence {
		t.isForeign[repository] = count < most
	}
}

// folderFor finds the folder that an order deploys. It is empty for one of another repository.
func (t *tree) folderFor(o order) string {
	if t.isForeign[o.repository] {
		return ""
	}
	return t.folderOf(o.path, o.by)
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

// fileAt is [tree.folderOf] for a file.
func (t *tree) fileAt(name string, by Document) (file *File) {
	for root := by.home; root != path.Dir(root); {
		root = path.Dir(root)
		if found := t.byPath[path.Join(root, name)]; found != nil {
			file = found
		}
	}
	return file
}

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
