package tree

import (
	"cmp"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kicdump/kicdump/filters/read/internal/helm"
)

// Options say how to install the charts that nothing in the tree does.
type Options struct {
	Releases []Release
	// Namespace, ReleaseName and Values are for all other charts.
	Namespace, ReleaseName string
	Values                 []*File
	// Find gives a chart that the tree does not hold, or nil.
	Find func(helm.Remote) helm.Files
}

// A Release says how a chart of the input is installed. Chart and Values are paths.
type Release struct {
	Chart, Name, Namespace, Environment string
	Values                              []string
}

// Absolute spells a name as a [File.Path].
func Absolute(name string) string {
	full, _ := filepath.Abs(name) // Without a working folder, no file with a relative name was read.
	return filepath.ToSlash(full)
}

// fileNamed goes by a file's name, which for a baseline is not its path.
func (t *tree) fileNamed(name string) *File {
	name = Absolute(name)
	for _, file := range slices.Backward(t.files) {
		if Absolute(file.Name) == name {
			return file
		}
	}
	return nil
}

// declaredUnit installs a release that the user has described. It is nil if the input lacks that chart.
func (t *tree) declaredUnit(declared Release) *unit {
	home := t.fileNamed(path.Join(declared.Chart, "Chart.yaml"))
	if home == nil {
		return nil
	}
	folder := path.Dir(home.Path)
	r := release{folder: folder, home: home}
	r.Name, r.Namespace = cmp.Or(declared.Name, t.describe(folder).Name), cmp.Or(declared.Namespace, t.Namespace)
	for _, name := range declared.Values {
		r.addValues(t.fileNamed(name))
	}
	return t.releaseUnit(r, declared.Environment)
}

func (t *tree) releaseUnit(r release, environment string) *unit {
	u := newUnit(r.folder, r.home.Root)
	u.named, u.isGuessed = environment, r.isGuessed
	deployed := t.install(r)
	u.add(deployed)
	t.obeyAll(u, deployed.Documents)
	return u
}

// guessedUnits renders the charts that nothing installs: with their defaults, and with each values-NAME.yaml.
func (t *tree) guessedUnits() (units []*unit) {
	for _, folder := range t.charts {
		_, folders := t.filesOf(folder)
		for _, dependency := range folders[1:] {
			t.installed[dependency] = true
		}
	}
	for _, folder := range t.charts {
		home := t.byPath[folder+"/Chart.yaml"]
		if t.installed[folder] || home.IsAside || t.describe(folder).Type == "library" {
			continue
		}
		variants := t.variantsOf(folder)
		for _, environment := range slices.Sorted(maps.Keys(variants)) {
			r := release{folder: folder, home: home, isGuessed: true}
			r.Name, r.Namespace = cmp.Or(t.ReleaseName, strings.ToLower(t.describe(folder).Name)), t.Namespace
			r.values = slices.Concat(variants[environment], t.Values)
			units = append(units, t.releaseUnit(r, environment))
		}
	}
	return units
}

// variantsOf gives the values files beside a chart, by environment.
func (t *tree) variantsOf(chart string) map[string][]*File {
	variants := map[string][]*File{"default": nil}
	for _, file := range t.below(chart) {
		isBeside := path.Dir(file.Path) == chart
		if name := variantOf(file.Path); name != "" && isBeside && t.Values == nil {
			variants[name] = append(variants[name], file)
		}
	}
	if len(variants) == 1 && variants["default"] == nil {
		return map[string][]*File{"": nil}
	}
	return variants
}

// variantOf reads prod in values-prod.yaml.
func variantOf(name string) string {
	base := strings.TrimSuffix(strings.TrimSuffix(path.Base(name), ".yaml"), ".yml")
	rest, isValues := strings.CutPrefix(base, "values")
	if !isValues || base == path.Base(name) {
		return ""
	}
	return strings.TrimLeft(rest, "-._")
}
