package tree

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"path"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/kicdump/kicdump/filters/read/internal/helm"
	"github.com/kicdump/kicdump/pipeline/object"
)

func (d Document) isHelmRelease() bool {
	return d.is("helm.toolkit.fluxcd.io", "HelmRelease") || d.is("helm.cattle.io", "HelmChart")
}

func (d Document) get(path string) string { return gjson.GetBytes(d.JSON, path).String() }

// Opaque lists what a document deploys that it does not hold.
func (d Document) Opaque() []Omission {
	switch {
	case d.isHelmRelease():
		return []Omission{d.declaring(Omission{
			What: HelmRelease, Name: strings.TrimPrefix(d.Ref.Namespace+"/"+d.Ref.Name, "/"),
			Kinds:     append(workloadKinds(), KindsIn([]byte(d.get("spec.values")))...),
			Namespace: cmp.Or(d.get("spec.targetNamespace"), d.Ref.Namespace),
			Chart:     path.Base(d.chartName()), Release: cmp.Or(d.get("spec.releaseName"), d.Ref.Name),
		})}
	case strings.HasPrefix(d.Ref.Kind, "ENC["), strings.HasPrefix(d.Ref.Name, "ENC["):
		return []Omission{{What: Encrypted, Name: d.Source.File, Kinds: []string{"Secret"}}}
	}
	return nil
}

func (d Document) chartName() string {
	return cmp.Or(d.get("spec.chart.spec.chart"), d.get("spec.chartRef.name"), d.get("spec.chart"), "-")
}

// chartFor finds the chart of a HelmRelease.
func (t *tree) chartFor(d Document) (folder string, remote helm.Remote) {
	source := t.fluxSource(d, cmp.Or(d.get("spec.chart.spec.sourceRef"), d.get("spec.chartRef")))
	remote = helm.Remote{
		Repository: cmp.Or(source.get("spec.url"), d.get("spec.repo"), d.get("spec.chart.spec.sourceRef.name")),
		Name:       path.Base(d.chartName()),
		Version:    cmp.Or(d.get("spec.chart.spec.version"), source.get("spec.ref.tag"), d.get("spec.version")),
	}
	if d.get("spec.chartRef.kind") == "OCIRepository" && source.JSON != nil {
		remote.Name = path.Base(remote.Repository)
	}
	if kind := d.get("spec.chart.spec.sourceRef.kind"); kind == "GitRepository" || kind == "Bucket" {
		if folder = t.folderOf(d.chartName(), d); t.isChart(folder) {
			return folder, remote
		}
	}
	return t.chartLike(remote), remote
}

// helmRelease installs one, with the values that it takes from other objects of its environment.
func (t *tree) helmRelease(d Document, others []Document) Deployment {
	r := release{Release: helm.Release{Name: d.Ref.Name}, unread: d.Opaque()[0], home: t.byPath[d.home]}
	r.folder, r.remote = t.chartFor(d)
	r.Namespace = cmp.Or(r.unread.Namespace, t.Namespace)
	if target := d.get("spec.targetNamespace"); target != "" && d.Ref.Kind == "HelmRelease" {
		r.Name = target + "-" + r.Name
	}
	r.Name = cmp.Or(d.get("spec.releaseName"), r.Name)
	for _, name := range gjson.GetBytes(d.JSON, "spec.chart.spec.valuesFiles").Array() {
		if r.folder != "" {
			r.addValues(t.fileAt(name.Str, d))
		}
	}
	for _, from := range gjson.GetBytes(d.JSON, "spec.valuesFrom").Array() {
		want := object.Ref{Kind: from.Get("kind").Str, Namespace: d.Ref.Namespace, Name: from.Get("name").Str}
		text, isKnown := dataOf(others, want, cmp.Or(from.Get("valuesKey").Str, "values.yaml"))
		switch target := from.Get("targetPath").Str; {
		case !isKnown:
			r.isPartial = true
		case target != "":
			r.parameters = append(r.parameters, helm.Parameter{Name: target, Value: text})
		default:
			r.addInline([]byte(text))
		}
	}
	r.addInline([]byte(cmp.Or(d.get("spec.values"), d.get("spec.valuesContent"))))
	r.isPartial = r.isPartial || d.Variables != nil && strings.Contains(d.get("spec.values"), "${")

	deployed := t.install(r)
	for _, renderer := range gjson.GetBytes(d.JSON, "spec.postRenderers.#.kustomize").Array() {
		var changes struct{ Patches []types.Patch }
		if json.Unmarshal([]byte(renderer.Raw), &changes) == nil && len(deployed.Documents) > 0 {
			deployed = t.changed(deployed, order{by: d, changes: types.Kustomization{Patches: changes.Patches}})
		}
	}
	for i := range deployed.Documents {
		document := &deployed.Documents[i]
		document.Ref.Namespace = cmp.Or(document.Ref.Namespace, r.Namespace)
		document.Variables = d.Variables // They stood in its values.
	}
	return deployed
}

// dataOf finds a value of a ConfigMap or a Secret.
func dataOf(documents []Document, want object.Ref, key string) (text string, isKnown bool) {
	i := slices.IndexFunc(documents, func(d Document) bool { return d.Ref == want })
	if i < 0 {
		return "", false
	}
	d, key := documents[i], gjson.Escape(key)
	text = d.get("data." + key)
	if want.Kind == "Secret" {
		decoded, _ := base64.StdEncoding.DecodeString(text) // An encrypted one is unknown.
		text = cmp.Or(d.get("stringData."+key), string(decoded))
	}
	return text, text != "" && !strings.HasPrefix(text, "ENC[")
}

// installAll adds what the HelmReleases of an environment install, and what else it leaves unread.
func (t *tree) installAll(e *Environment) {
	for _, d := range e.Documents {
		if !d.isHelmRelease() {
			e.Omitted = append(e.Omitted, d.Opaque()...)
			continue
		}
		installed := t.helmRelease(d, e.Documents)
		for _, inner := range installed.Documents {
			installed.Omitted = append(installed.Omitted, inner.Opaque()...)
		}
		e.add(installed)
	}
}
