package tree

import (
	"cmp"
	"fmt"
	"path"
	"reflect"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"
)

// A unit is what follows from applying one thing: a kustomization, an order to Flux or Argo CD, or a plain folder.
type unit struct {
	Deployment
	// start is the path of that thing, and root that of the folder that was asked for.
	start, root string
	// place is the path that it is named for.
	place     string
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
		u.place = cmp.Or(t.folderOf(first.path, first.by), u.start)
	}
	for _, o := range orders {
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
	return fmt.Sprint(o.by.Ref, o.path, o.chart, o.namespace, o.changes.Namespace)
}

func (t *tree) obey(u *unit, o order) {
	if u.obeyed[o.key()] {
		return
	}
	u.obeyed[o.key()] = true
	deployed := t.source(u, o)
	if !reflect.DeepEqual(o.changes, types.Kustomization{}) && len(deployed.Documents) > 0 {
		deployed = t.changed(deployed, o)
	}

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
		} else if omission.Namespace == "" && omission.What == Chart {
			omission.Namespace = o.namespace
		}
	}
	u.add(deployed)
	t.obeyAll(u, deployed.Documents)
}

// source gives what lies at an order's path.
func (t *tree) source(u *unit, o order) Deployment {
	name := o.by.Ref.Kind + " " + o.by.Ref.Name
	folder := t.folderOf(o.path, o.by)
	switch {
	case o.chart != "":
		return omitting(o.by.declaring(Omission{
			What: Chart, Name: o.chart + " of " + name, Kinds: workloadKinds(), Chart: o.chart, Release: o.by.Ref.Name,
		}))
	case folder == "":
		return omitting(o.by.declaring(
			Omission{What: Remote, Name: name, Kinds: remoteKinds(), Namespace: o.namespace}))
	case t.isChart(folder) && t.kustomizationIn(folder) == nil:
		u.reached[folder] = true
		chart := t.chart(folder)
		chart.Release = o.by.Ref.Name
		values := o.by.declaring(Omission{What: Values, Name: name, Chart: chart.Chart, Release: chart.Release})
		return Deployment{Omitted: []Omission{chart, values}}
	}

	var deployed Deployment
	var built []string
	for _, file := range t.below(folder) {
		base := t.outermostKustomization(file, folder)
		switch {
		case base != folder && !o.takes(strings.TrimPrefix(file.Path, folder+"/")), t.chartOf(file) != "",
			file.Unread != "":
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

// changed has kustomize make an order's changes, in a folder that is not there, inside the one that it deploys.
func (t *tree) changed(deployed Deployment, o order) Deployment {
	k := &kustomization{file: t.byPath[o.by.home], folder: path.Join(t.folderOf(o.path, o.by), ".deployed")}
	spec := o.changes
	spec.Patches, spec.Components = slices.Clone(spec.Patches), nil
	for _, component := range o.changes.Components {
		spec.Components = append(spec.Components, path.Join("..", component))
	}
	t.confine(k, &spec)
	objects := &File{Path: path.Join(k.folder, "objects.yaml"), Documents: deployed.Documents}
	spec.Resources, k.resources = []string{path.Base(objects.Path)}, []*File{objects}
	k.omitted = append(k.omitted, deployed.Omitted...)
	return t.build(k)
}
