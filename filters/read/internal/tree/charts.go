package tree

import (
	"bytes"
	"cmp"
	"fmt"
	"path"
	"strings"

	"github.com/tidwall/gjson"
	"sigs.k8s.io/yaml"
)

func (t *tree) isChart(folder string) bool { return t.byPath[folder+"/Chart.yaml"] != nil }

// chartOf finds the outermost chart that a file is a part of. Manifests may lie beside a chart's parts.
func (t *tree) chartOf(file *File) (chart string) {
	for name := file.Path; name != path.Dir(name); name = path.Dir(name) {
		part := path.Base(name)
		isPart := part == "Chart.yaml" || strings.HasPrefix(part, "values") ||
			part == "templates" || part == "charts" || part == "crds" || part == "ci" || part == "files"
		if isPart && t.isChart(path.Dir(name)) {
			chart = path.Dir(name)
		}
	}
	return chart
}

// chart describes a chart by the kinds that its templates declare.
func (t *tree) chart(folder string) Omission {
	description := t.byPath[folder+"/Chart.yaml"]
	omission := Omission{What: Chart, Name: path.Dir(description.Name), Folder: path.Dir(description.Name)}
	var declared struct{ Name string }
	_ = yaml.Unmarshal(description.Data, &declared) // Without a name, no output is taken for its own.
	omission.Chart = declared.Name
	for _, file := range t.below(folder) {
		if t.chartOf(file) != "" {
			omission.Kinds = append(omission.Kinds, KindsIn(file.Data)...)
			omission.Basis = append(omission.Basis, file.Data...)
		}
	}
	if bytes.Contains(description.Data, []byte("dependencies:")) {
		omission.Kinds = append(omission.Kinds, workloadKinds()...)
	}
	return omission
}

// Opaque lists what a document deploys that cannot be read.
func (d Document) Opaque() []Omission {
	get := func(field string) string { return gjson.GetBytes(d.JSON, field).Str }
	switch {
	case d.is("helm.toolkit.fluxcd.io", "HelmRelease"), d.is("helm.cattle.io", "HelmChart"):
		return []Omission{d.declaring(Omission{
			What: HelmRelease, Name: strings.TrimPrefix(d.Ref.Namespace+"/"+d.Ref.Name, "/"),
			Kinds:     append(workloadKinds(), KindsIn([]byte(gjson.GetBytes(d.JSON, "spec.values").Raw))...),
			Namespace: cmp.Or(get("spec.targetNamespace"), d.Ref.Namespace),
			Chart: path.Base(cmp.Or(get("spec.chart.spec.chart"),
				get("spec.chartRef.name"), get("spec.chart"), "-")),
			Release: cmp.Or(get("spec.releaseName"), d.Ref.Name),
		})}
	case strings.HasPrefix(d.Ref.Kind, "ENC["), strings.HasPrefix(d.Ref.Name, "ENC["):
		return []Omission{{What: Encrypted, Name: d.Source.File, Kinds: []string{"Secret"}}}
	}
	return nil
}

// declaring ties an omission to the document that deploys it.
func (d Document) declaring(omission Omission) Omission {
	omission.File, omission.Line = d.Source.File, d.Source.Line
	omission.Basis = fmt.Append(nil, d.Ref, gjson.GetBytes(d.JSON, "spec|@pretty:{\"sortKeys\":true}").Raw)
	return omission
}

func (d Document) is(group, kind string) bool {
	return d.Ref.Kind == kind && strings.HasPrefix(d.APIVersion, group+"/")
}
