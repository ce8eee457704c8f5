package tree

import (
	"bytes"
	"cmp"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"
	"helm.sh/helm/v4/pkg/ignore"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/yaml"

	"github.com/kicdump/kicdump/filters/read/internal/helm"
)

func (t *tree) isChart(folder string) bool { return t.byPath[folder+"/Chart.yaml"] != nil }

// chartOf finds the outermost chart that a file is a part of. Manifests may lie beside a chart's parts.
func (t *tree) chartOf(file *File) (chart string) {
	for name := file.Path; name != path.Dir(name); name = path.Dir(name) {
		part := path.Base(name)
		isPart := part == "Chart.yaml" || strings.HasPrefix(part, "values") ||
			part == "requirements.yaml" || part == "templates" ||
			part == "charts" || part == "crds" || part == "ci" || part == "files"
		if (isPart || file.IsPart) && t.isChart(path.Dir(name)) {
			chart = path.Dir(name)
		}
	}
	return chart
}

// A description is what a Chart.yaml says.
type description struct {
	Name, Version, Type string
	Dependencies        []helm.Remote
}

func (t *tree) describe(folder string) *description {
	if t.descriptions[folder] == nil {
		d := &description{}
		for _, name := range []string{"Chart.yaml", "requirements.yaml"} {
			if file := t.byPath[path.Join(folder, name)]; file != nil {
				_ = yaml.Unmarshal(file.Data, d) // Rendering reports one that does not parse.
			}
		}
		t.descriptions[folder] = d
	}
	return t.descriptions[folder]
}

// ChartsNamedBy lists the folders that a Chart.yaml or a kustomization takes charts from, relative to its own.
func ChartsNamedBy(name string, text []byte) (folders []string) {
	var d description
	if path.Base(name) == "Chart.yaml" && yaml.Unmarshal(text, &d) == nil {
		for _, dependency := range d.Dependencies {
			if folder, isLocal := strings.CutPrefix(dependency.Repository, "file://"); isLocal {
				folders = append(folders, folder)
			}
		}
	}
	if IsKustomization(name) && bytes.Contains(text, []byte("helmCharts")) {
		spec, _ := parseSpec(text) // One that does not parse names none.
		for _, chart := range cmp.Or(spec, &types.Kustomization{}).HelmCharts {
			folders = append(folders, path.Join(chartHomeOf(spec), chart.Name))
		}
	}
	return folders
}

func chartHomeOf(spec *types.Kustomization) string {
	return cmp.Or(cmp.Or(spec.HelmGlobals, &types.HelmGlobals{}).ChartHome, "charts")
}

// chartLike finds the one chart of the tree that could be what a repository has.
func (t *tree) chartLike(remote helm.Remote) (folder string) {
	isOther := func(folder string) bool {
		d := t.describe(folder)
		// A chart that wraps another often has its name.
		wraps := slices.ContainsFunc(d.Dependencies, func(other helm.Remote) bool { return other.Name == d.Name })
		return d.Name != remote.Name || !remote.Takes(d.Version) || wraps
	}
	if alike := slices.DeleteFunc(slices.Clone(t.charts), isOther); len(alike) == 1 {
		return alike[0]
	}
	return ""
}

// filesOf gathers a chart, with the dependencies that are elsewhere in the tree or to be had. It also lists the
// folders that have a part in it. above are the charts that depend on it.
func (t *tree) filesOf(folder string, above ...string) (files helm.Files, folders []string) {
	files, folders = helm.Files{}, []string{folder}
	rules := ignore.Empty()
	if file := t.byPath[folder+"/.helmignore"]; file != nil {
		if parsed, err := ignore.Parse(bytes.NewReader(file.Data)); err == nil {
			rules = parsed
		}
	}
	vendored := map[string]bool{}
	for _, file := range t.files {
		name, isInside := strings.CutPrefix(file.Path, folder+"/")
		if isInside && file.Data != nil && !isIgnored(rules, name) {
			files[name] = file.Data
			if path.Base(name) == "Chart.yaml" && path.Dir(path.Dir(name)) == "charts" {
				vendored[t.describe(path.Dir(file.Path)).Name] = true
			} else if match := packageName().FindStringSubmatch(name); match != nil {
				vendored[match[1]] = true
			}
		}
	}
	for _, dependency := range t.describe(folder).Dependencies {
		if vendored[dependency.Name] {
			continue
		}
		vendored[dependency.Name] = true
		home := t.chartLike(dependency)
		if name, isLocal := strings.CutPrefix(dependency.Repository, "file://"); isLocal {
			home = path.Join(folder, name)
		}
		var more helm.Files
		if !t.isChart(home) {
			more = t.Find(dependency)
		} else if len(above) < maxChartNesting && !slices.Contains(append(above, folder), home) {
			var below []string
			more, below = t.filesOf(home, append(above, folder)...)
			folders = append(folders, below...)
		}
		for name, data := range more {
			files[path.Join("charts", path.Base(dependency.Name), name)] = data
		}
	}
	return files, folders
}

var packageName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^charts/([^/]+?)-v?\d+\.\d+\.\d+[^/]*\.tgz$`)
})

func isIgnored(rules *ignore.Rules, name string) bool {
	for isFolder := false; name != "."; name, isFolder = path.Dir(name), true {
		if rules.Ignore(name, entry{isFolder: isFolder}) {
			return true
		}
	}
	return false
}

// An entry is all that Helm's rules ask of a file.
type entry struct {
	fs.FileInfo
	isFolder bool
}

func (e entry) IsDir() bool { return e.isFolder }

// declaring ties an omission to the document that deploys it.
func (d Document) declaring(omission Omission) Omission {
	omission.isStored = d.get("metadata.resourceVersion") != ""
	omission.File, omission.Line = d.Source.File, d.Source.Line
	omission.Basis = fmt.Append(nil, d.Ref, gjson.GetBytes(d.JSON, "spec|@pretty:{\"sortKeys\":true}").Raw)
	return omission
}

func (d Document) is(group, kind string) bool {
	return d.Ref.Kind == kind && strings.HasPrefix(d.APIVersion, group+"/")
}
