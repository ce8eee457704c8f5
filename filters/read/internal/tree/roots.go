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
		if isHelmfile(file.Path) && file.Data != nil {
			units = append(units, t.helmfileUnit(file))
		}
	}
	for _, declared := range t.Releases {
		if u := t.declaredUnit(declared); u != nil {
			units = append(units, u)
		}
	}
	units = t.withAbroad(units, 0)
	t.markHelmReleases(units)
	units = t.withAbroad(append(units, t.guessedUnits()...), len(units))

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

// withAbroad adds a unit for each order that goes to another cluster, from one unit on.
func (t *tree) withAbroad(units []*unit, from int) []*unit {
	obeyed := map[string]bool{}
	for i := from; i < len(units); i++ {
		for _, o := range units[i].abroad {
			if !obeyed[o.key()] {
				obeyed[o.key()] = true
				u := t.orderUnit(o)
				u.start = "" // Its order is deployed here, but its objects are not.
				units = append(units, u)
			}
		}
	}
	return units
}

// markHelmReleases notes their charts. They are installed later, when it is known what else their clusters have.
func (t *tree) markHelmReleases(units []*unit) {
	mark := func(documents []Document) {
		for _, d := range documents {
			if d.isHelmRelease() {
				folder, _ := t.chartFor(d)
				t.installed[folder] = true
			}
		}
	}
	for _, u := range units {
		mark(u.Documents)
	}
	for _, file := range t.files {
		mark(file.Documents)
	}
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
		case file.IsAside, taken[file.Path], chart != "", t.used[file.Path],
			isHelmfile(file.Path) && file.Data != nil:
		case file.Unread != "":
			loose.add(file.content())
		case file.Documents == nil && file.Problem == "" && isYAML(file.Path) &&
			MentionsKong(file.Data) && kongValues().Match(file.Data):
			loose.add(omitting(Omission{What: Values, Name: file.Name}))
		case overlay != "":
			if holdsRouting(file.Documents) && t.kustomizations[overlay].spec != nil {
				loose.add(omitting(Omission{What: Unlisted, Name: file.Name}))
			}
		case t.skipped[file.Path]:
			if holdsRouting(file.Documents) {
				loose.add(omitting(Omission{What: Skipped, Name: file.Name}))
			}
		case environmentOf(file.Path, file.Root) == "":
			loose.add(file.content())
		default:
			plain = addPlain(plain, file)
		}
	}
	return loose, plain
}

func isYAML(name string) bool { return path.Ext(name) == ".yaml" || path.Ext(name) == ".yml" }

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
		switch chart := t.chartOf(file); {
		case t.used[file.Path]:
			read[file.Name] = true
		case chart == "":
			isManifest := (len(file.Documents) > 0 || file.Problem != "") &&
				t.outermostKustomization(file, file.Root) == ""
			read[file.Name] = !file.IsTemplate && !file.LeadsOut && !t.plugged[file.Path] &&
				(included[file.Path] || isManifest)
		default:
			isValues := variantOf(file.Path) != "" && path.Dir(file.Path) == chart
			read[file.Name] = t.rendered[chart] && !t.unrendered[chart] && !isValues && file.Data != nil
		}
	}
	return read
}
