package tree

import (
	"path"
	"strings"

	"sigs.k8s.io/kustomize/api/types"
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
