package tree

import (
	"cmp"
	"fmt"
	"path"
	"reflect"
	"slices"

	"sigs.k8s.io/kustomize/api/types"
)

// A unit is what follows from applying one thing: a kustomization, an order to Flux or Argo CD, or a plain folder.
type unit struct {
	Deployment
	// start is the path of that thing, and root that of the folder that was asked for.
	start, root string
	// place is the path that it is named for.
	place string
	// named is its environment, if something other than its place tells.
	named     string
	isGuessed bool
	isOverlay bool
	isPlain   bool
	// reached holds the files and folders that orders have led to, and abroad the orders for other clusters.
	reached map[string]bool
	abroad  []order
	obeyed  map[string]bool
}

func newUnit(start, root string) *unit {
	return &unit{start: start, place: start, root: root, reached: map[string]bool{}, obeyed: map[string]bool{}}
}

// overlayUnit applies a kustomization.
func (t *tree) overlayUnit(k *kustomization) *unit {
	u := newUnit(k.folder, k.file.Root)
	u.isOverlay = true
	own := t.built(k.folder)
	t.obeyAll(u, own.Documents)
	if !u.reached[k.folder] { // Flux is often told to deploy the folder that tells it so.
		u.add(own)
	}
	return u
}

// orderUnit obeys the orders of one Kustomization or Application.
func (t *tree) orderUnit(orders ...order) *unit {
	first := orders[0]
	u := newUnit(first.by.home, t.byPath[first.by.home].Root)
	if u.environment() == "" || first.isAbroad {
		u.place = cmp.Or(t.folderFor(first), u.start)
	}
	for _, o := range orders {
		if o.release != nil && environmentOf(u.start, u.root) == "" {
			u.named = cmp.Or(u.named, o.release.environment())
		}
		t.obey(u, o)
	}
	return u
}

func (t *tree) obeyAll(u *unit, documents []Document) {
	for _, document := range documents {
		orders, unread := t.ordersIn(document)
		u.add(unread)
		for _, o := range orders {
			if o.isAbroad {
				u.abroad = append(u.abroad, o)
			} else {
				t.obey(u, o)
			}
		}
	}
}

func (o order) key() string {
	r := cmp.Or(o.release, &release{})
	return fmt.Sprint(o.by.Ref, o.path, r.Name, r.remote, o.namespace, o.changes.Namespace)
}

func (t *tree) obey(u *unit, o order) {
	if u.obeyed[o.key()] {
		return
	}
	u.obeyed[o.key()] = true
	deployed := t.source(u, o)
	deployed.Documents, deployed.Omitted = slices.Clone(deployed.Documents), slices.Clone(deployed.Omitted)
	for i := range deployed.Documents {
		document := &deployed.Documents[i]
		document.Variables = o.variables
		if document.Ref.Namespace == "" {
			document.Ref.Namespace = o.namespace
		}
	}
	for i := range deployed.Omitted {
		omission := &deployed.Omitted[i]
		if o.changes.Namespace != "" {
			omission.Namespace = o.changes.Namespace
		}
	}
	u.add(deployed)
	t.obeyAll(u, deployed.Documents)
}

// source gives what an order deploys.
func (t *tree) source(u *unit, o order) Deployment {
	name, folder := o.by.Ref.Kind+" "+o.by.Ref.Name, t.folderFor(o)
	isChanged := !reflect.DeepEqual(o.changes, types.Kustomization{})
	switch {
	case o.release != nil && o.path == "", o.release != nil && folder != "" && !o.hasPlugin:
		return t.install(*o.release)
	case folder == "":
		return omitting(o.by.declaring(
			Omission{What: Remote, Name: name, Kinds: remoteKinds(), Namespace: o.namespace}))
	case o.hasPlugin:
		omission := o.by.declaring(Omission{What: ArgoPlugin, Name: "that of " + name, Kinds: workloadKinds()})
		for _, file := range t.below(folder) {
			u.reached[file.Path], u.reached[path.Dir(file.Path)], t.plugged[file.Path] = true, true, true
			omission.Kinds = append(omission.Kinds, KindsIn(file.Data)...)
		}
		t.installed[folder] = true
		return omitting(omission)
	case t.kustomizationIn(folder) != nil:
		if u.reached[folder] = true; isChanged && t.kustomizationIn(folder).spec != nil {
			return t.edited(t.kustomizationIn(folder), o)
		}
		return t.built(folder)
	}
	deployed := t.plainFolder(u, o, folder)
	if isChanged && len(deployed.Documents) > 0 {
		return t.changed(deployed, o)
	}
	return deployed
}

func (t *tree) plainFolder(u *unit, o order, folder string) (deployed Deployment) {
	var built []string
	for _, file := range t.below(folder) {
		base := t.outermostKustomization(file, folder)
		switch {
		case t.chartOf(file) != "", file.Unread != "", file.IsPart:
		case !o.takes(folder, file):
			t.skipped[file.Path] = true
		case base == "":
			u.reached[file.Path] = true
			deployed.add(file.content())
		case !slices.Contains(built, base):
			built, u.reached[base] = append(built, base), true
			deployed.add(t.built(base))
		}
	}
	return deployed
}

// outermostKustomization finds the folder, at or below another, whose kustomization a file lies under.
func (t *tree) outermostKustomization(file *File, within string) (found string) {
	for folder := path.Dir(file.Path); isWithin(folder, within); folder = path.Dir(folder) {
		if t.kustomizationIn(folder) != nil {
			found = folder
		}
		if folder == path.Dir(folder) {
			break
		}
	}
	return found
}
