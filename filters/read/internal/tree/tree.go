// Package tree works out what a tree of manifests deploys. It builds kustomizations, follows Flux and Argo CD to the
// paths that they name, and keeps apart what is meant for different clusters. It sees only the files that it is given.
package tree

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/kicdump/kicdump/filters/read/internal/helm"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/object"
)

// A File is one file of the input.
type File struct {
	// Name is what a person calls it. Path and Root, the folder that was asked for, are absolute.
	Name, Path, Root string
	Data             []byte
	// IsAside is set if it counts only where a kustomization names it.
	IsAside bool
	// LeadsOut is set for a link that leads out of the repository, and was not read.
	LeadsOut bool
	// IsPart is set if it is no manifest, and only a chart, Flux or Argo CD reads it.
	IsPart bool
	// IsNamed is set if it was asked for by itself.
	// Unread says what it is, if it has Kong's objects and is no manifest.
	IsNamed bool
	Unread  What

	Documents []Document
	// Problem says why it does not parse, at which Line.
	Problem    string
	Line       int
	IsTemplate bool
}

// A Document is a Kubernetes object of any kind.
type Document struct {
	APIVersion string
	// Ref has the namespace that the document names or, failing that, the one that Argo CD gives it.
	Ref    object.Ref
	JSON   []byte
	Source object.Source
	// Variables is set if Flux fills it in.
	Variables *Variables
	// IsGuessed is set if it is from a chart whose release name is not known.
	IsGuessed bool

	// home is the path of the file that it stands in.
	home string
	// writtenName is the name that kustomize was given, if that has built it and not generated it.
	writtenName string
	isRendered  bool
}

// Variables are what a Flux Kustomization substitutes. Values win over those of the ConfigMaps.
type Variables struct {
	Values     map[string]string
	ConfigMaps []object.Ref
	// IsOff is set if it substitutes nothing.
	IsOff bool
}

// An Omission is something that deploys objects, and was not read.
type Omission struct {
	What What
	Name string
	// Kinds are those that it may make, in Namespace or, if that is empty, in any.
	Kinds     []string
	Namespace string

	// Basis is all that the input says of it, in File at Line. Folder and Text are those of a chart in the input.
	Basis, Text []byte
	// isStored is set if a cluster has what deploys it, and so has its objects too.
	isStored       bool
	IsKongs        bool
	Folder         string
	Chart, Release string
	// Problem is set if it is broken, in File at Line. IsFatal says that it keeps routing objects from the cluster.
	Problem string
	File    string
	Line    int
	IsFatal bool
}

// What is a sort of [Omission], as a noun that can be counted.
type What string

// The sorts of omission.
const (
	Chart          What = "chart"
	HelmRelease    What = "HelmRelease"
	Template       What = "template"
	Remote         What = "remote source"
	Plugin         What = "kustomize plugin"
	Ungenerated    What = "uncommitted file"
	Unlisted       What = "unlisted file"
	Encrypted      What = "encrypted file"
	ApplicationSet What = "ApplicationSet"
	Link           What = "outside link"
	Broken         What = "broken file"
	Values         What = "values file"
	ArgoPlugin     What = "Argo CD plugin"
	Skipped        What = "undeployed file"
	Hidden         What = "hidden file"
	Program        What = "Pulumi or other program"
)

// A Deployment is objects that go to one cluster, and what goes with them unread.
type Deployment struct {
	Documents []Document
	Omitted   []Omission
}

func (d *Deployment) add(other Deployment) {
	d.Documents = append(d.Documents, other.Documents...)
	d.Omitted = append(d.Omitted, other.Omitted...)
}

type tree struct {
	Options
	files  []*File
	byPath map[string]*File
	byData map[*byte]*File
	// folders holds those that were asked for, and all below them.
	folders        map[string]bool
	kustomizations map[string]*kustomization
	builds         map[string]Deployment

	// charts are the folders of those that are no part of another.
	charts       []string
	descriptions map[string]*description
	renderings   map[string][]helm.Output
	// outputs are the files with Helm's own output, by the name of the chart.
	outputs     map[string][]*File
	fluxSources []Document
	ignoreFiles []*File
	isForeign   map[string]bool

	// These hold the folders of charts that something installs, that render, and that fail to.
	installed, rendered, unrendered map[string]bool
	// These hold the files that give values, that an order passes over, and that a plugin reads.
	used, skipped, plugged map[string]bool
	// pastLimit is set once a limit is passed. From then on nothing is built.
	pastLimit error
}

func newTree(files []*File, options Options) *tree {
	t := &tree{
		Options: options, files: files,
		byPath: map[string]*File{}, byData: map[*byte]*File{},
		kustomizations: map[string]*kustomization{}, builds: map[string]Deployment{},
		descriptions: map[string]*description{}, renderings: map[string][]helm.Output{}, outputs: outputsAmong(files),
	}
	for _, set := range []*map[string]bool{
		&t.folders, &t.isForeign, &t.installed, &t.rendered, &t.unrendered, &t.used, &t.skipped, &t.plugged,
	} {
		*set = map[string]bool{}
	}
	for _, file := range files {
		t.byPath[file.Path] = file
		if len(file.Data) > 0 {
			t.byData[&file.Data[0]] = file
		}
		if path.Base(file.Path) == ".sourceignore" {
			t.ignoreFiles = append(t.ignoreFiles, file)
		}
		for i := range file.Documents {
			d := &file.Documents[i]
			if d.home = file.Path; strings.HasPrefix(d.APIVersion, "source.toolkit.fluxcd.io/") {
				t.fluxSources = append(t.fluxSources, *d)
			}
		}
		for folder := path.Dir(file.Path); !file.IsAside && !t.folders[folder]; folder = path.Dir(folder) {
			if !isWithin(folder, file.Root) {
				break
			}
			t.folders[folder] = true
		}
	}
	for _, file := range files {
		if folder := path.Dir(file.Path); path.Base(file.Path) == "Chart.yaml" && t.chartOf(file) == folder {
			t.charts = append(t.charts, folder)
		}
	}
	t.findOwnRepository()
	return t
}

func isWithin(name, folder string) bool {
	return name == folder || strings.HasPrefix(name, strings.TrimSuffix(folder, "/")+"/")
}

// below lists the files in a folder, at any depth.
func (t *tree) below(folder string) []*File {
	isOutside := func(file *File) bool { return file.IsAside || !isWithin(file.Path, folder) }
	return slices.DeleteFunc(slices.Clone(t.files), isOutside)
}

// content gives what a file deploys when it is applied as it is.
func (f *File) content() Deployment {
	switch {
	case f.LeadsOut:
		return omitting(Omission{What: Link, Name: f.Name, Kinds: remoteKinds()})
	case f.Unread != "":
		return omitting(Omission{What: f.Unread, Name: f.Name})
	case f.IsTemplate:
		return omitting(Omission{What: Template, Name: f.Name, Kinds: KindsIn(f.Data)})
	case f.Problem != "":
		return omitting(f.broken(f.Line, f.Problem, KindsIn(f.Data)))
	}
	return Deployment{Documents: f.Documents}
}

func omitting(omission Omission) Deployment { return Deployment{Omitted: []Omission{omission}} }

// broken says that a file keeps objects of some kinds from being deployed.
func (f *File) broken(line int, problem string, kinds []string) Omission {
	return Omission{
		What: Broken, Name: f.Name, Kinds: kinds,
		Problem: problem, File: f.Name, Line: line, IsFatal: slices.ContainsFunc(kinds, IsRouting),
	}
}

func kindsOf(documents []Document) (kinds []string) {
	for _, document := range documents {
		kinds = append(kinds, document.Ref.Kind)
	}
	return kinds
}

// lineOf finds the first line that has a text.
func (f *File) lineOf(text string) int {
	before, _, found := bytes.Cut(f.Data, []byte(text))
	if !found {
		return 1
	}
	return 1 + bytes.Count(before, []byte("\n"))
}

var kindDeclaration = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)(?:^[kK]ind|"kind")\s*:\s*["']?(\w+)`)
})

// KindsIn lists the kinds that a text seems to declare, whether or not it parses.
func KindsIn(text []byte) (kinds []string) {
	for _, match := range kindDeclaration().FindAllSubmatch(text, -1) {
		kinds = append(kinds, string(match[1]))
	}
	return kinds
}

// IsRouting reports whether a kind exists to configure a gateway.
func IsRouting(kind string) bool {
	known := pipeline.KindNamed(kind)
	return known != nil && known.Name == kind && known.Group != "" && kind != "EndpointSlice"
}

func holdsRouting(documents []Document) bool {
	return slices.ContainsFunc(documents, func(d Document) bool { return IsRouting(d.Ref.Kind) })
}

// workloadKinds are what any application may bring.
func workloadKinds() []string { return []string{"Service", "Secret", "ConfigMap"} }

// remoteKinds are what a source that cannot be seen is taken to bring. Were plugins among them, one remote base would
// excuse every plugin that is missing.
func remoteKinds() []string { return append(workloadKinds(), "Gateway", "GatewayClass") }
