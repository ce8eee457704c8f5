package tree

import (
	"maps"
	"path"
	"slices"

	"sigs.k8s.io/kustomize/api/types"
)

// deployedUnits lists the overlays that nothing includes, and the orders that nothing else deploys.
func (t *tree) deployedUnits() []*unit {
	for _, file := range t.files {
		if IsKustomization(file.Path) {
			t.kustomizationIn(path.Dir(file.Path))
		}
	}
	included := t.included()
	var units []*unit
	for _, folder := range slices.Sorted(maps.Keys(t.kustomizations)) {
		k := t.kustomizations[folder]
		isComponent := k != nil && k.spec != nil && k.spec.Kind == types.ComponentKind
		if k != nil && !k.file.IsAside && !isComponent && !included[folder] && t.chartOf(k.file) == "" {
			units = append(units, t.overlayUnit(k))
		}
	}
	for _, file := range t.files {
		if !file.IsAside && !included[file.Path] && t.chartOf(file) == "" {
			units = append(units, t.orderUnits(file)...)
		}
	}
	obeyed := map[string]bool{}
	for i := 0; i < len(units); i++ {
		for _, o := range units[i].abroad {
			if !obeyed[o.key()] {
				obeyed[o.key()] = true
				u := t.orderUnit(o)
				u.start = "" // Its order is deployed here, but its objects are not.
				units = append(units, u)
			}
		}
	}

	// Of two that deploy each other, one stays.
	for i := len(units) - 1; i >= 0; i-- {
		u := units[i]
		deploysIt := func(other *unit) bool { return other.start != u.start && other.reached[u.start] }
		if slices.ContainsFunc(units, deploysIt) {
			units = slices.Delete(units, i, i+1)
		}
	}
	for _, u := range units {
		t.ungather(u, units)
	}
	return units
}

// ungather leaves an overlay only its own objects, if it lists bases that orders deploy just as it would.
// Such a one is for building them all at once, and is no alternative to them.
func (t *tree) ungather(u *unit, units []*unit) {
	if !u.isOverlay || u.environment() != "" {
		return
	}
	var ordered []Document
	for _, base := range t.kustomizations[u.start].bases {
		if !slices.ContainsFunc(units, func(other *unit) bool { return other != u && other.reached[base] }) {
			return
		}
		ordered = append(ordered, t.built(base).Documents...)
	}
	texts := map[string]bool{}
	for _, d := range ordered {
		texts[string(d.JSON)] = true
	}
	own := slices.DeleteFunc(slices.Clone(u.Documents), func(d Document) bool { return texts[string(d.JSON)] })
	if len(own)+len(ordered) == len(u.Documents) {
		u.Documents = own
	}
}

func (t *tree) orderUnits(file *File) (units []*unit) {
	for _, document := range file.Documents {
		orders, unread := t.ordersIn(document)
		switch {
		case document.Ref.Kind == "ApplicationSet" && len(orders) > 0:
			for _, o := range orders {
				units = append(units, t.orderUnit(o))
			}
		case len(orders) > 0:
			units = append(units, t.orderUnit(orders...))
		case len(unread.Omitted) > 0:
			u := newUnit(file.Path, file.Root)
			u.add(unread)
			units = append(units, u)
		}
	}
	return units
}

// included holds the files and folders that some kustomization names. A cycle of folders would hide itself.
func (t *tree) included() map[string]bool {
	included := map[string]bool{}
	for _, k := range t.kustomizations {
		if k == nil {
			continue
		}
		included[k.file.Path] = true
		for _, file := range slices.Concat(k.resources, k.inputs) {
			included[file.Path] = true
		}
		for _, base := range k.bases {
			if !slices.Contains(t.layersOf(t.kustomizations[base]), k) {
				included[base] = true
			}
		}
	}
	return included
}

// loose gives what no kustomization or order accounts for. What lies in the folder of an environment makes a unit.
func (t *tree) loose(units []*unit) (loose Deployment, plain []*unit) {
	taken := t.included()
	for _, u := range units {
		maps.Copy(taken, u.reached)
	}
	for _, file := range t.files {
		chart, overlay := t.chartOf(file), t.outermostKustomization(file, file.Root)
		switch {
		case file.IsAside, taken[file.Path], taken[chart]:
		case chart != "":
			taken[chart] = true
			loose.add(omitting(t.chart(chart)))
		case file.Unread != "":
			loose.add(file.content())
		case overlay != "":
			if holdsRouting(file.Documents) && t.kustomizations[overlay].spec != nil {
				loose.add(omitting(Omission{What: Unlisted, Name: file.Name}))
			}
		case environmentOf(file.Path, file.Root) == "":
			loose.add(file.content())
		default:
			plain = addPlain(plain, file)
		}
	}
	return loose, plain
}

func addPlain(plain []*unit, file *File) []*unit {
	name := environmentOf(file.Path, file.Root)
	i := slices.IndexFunc(plain, func(u *unit) bool { return u.environment() == name })
	if i < 0 {
		i, plain = len(plain), append(plain, newUnit(file.Path, file.Root))
		plain[i].isPlain = true
	}
	plain[i].add(file.content())
	return plain
}

// read names the files whose change would show: in the objects, in what is omitted, or as a file that is broken.
func (t *tree) read() map[string]bool {
	included, read := t.included(), map[string]bool{}
	for _, file := range t.files {
		isManifest := (len(file.Documents) > 0 || file.Problem != "") && t.chartOf(file) == "" &&
			t.outermostKustomization(file, file.Root) == ""
		read[file.Name] = !file.IsTemplate && !file.LeadsOut && (included[file.Path] || isManifest)
	}
	return read
}
