package tree

import (
	"cmp"
	"encoding/json"
	"path"
	"strings"

	"github.com/gobwas/glob"
	"github.com/tidwall/gjson"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/kicdump/kicdump/filters/read/internal/helm"
	"github.com/kicdump/kicdump/filters/read/internal/parse"
)

const argoGroup = "argoproj.io"

type argoApplication struct {
	Metadata struct{ Name string }
	Spec     struct {
		Source      *argoSource
		Sources     []*argoSource
		Destination struct{ Server, Name, Namespace string }
	}
}

type argoSource struct {
	RepoURL, Path, Chart, Ref string
	TargetRevision            json.RawMessage
	Plugin                    json.RawMessage
	Directory                 struct {
		Recurse          bool
		Include, Exclude string
	}
	Kustomize struct {
		Namespace, NamePrefix, NameSuffix string
		Patches                           []types.Patch
		Components                        []string
		IgnoreMissingComponents           bool
		CommonAnnotations                 map[string]string
	}
	Helm struct {
		ReleaseName, Namespace, Values string
		ValuesObject                   json.RawMessage
		ValueFiles                     []string
		IgnoreMissingValueFiles        bool
		Parameters                     []helm.Parameter
		FileParameters                 json.RawMessage
	}
}

// argoOrders reads an Application, which a document is or generates.
func (t *tree) argoOrders(d Document, text []byte) (orders []order, ok bool) {
	var application argoApplication
	if json.Unmarshal(text, &application) != nil {
		return nil, false
	}
	destination := application.Spec.Destination
	cluster := cmp.Or(destination.Server, destination.Name, "in-cluster")
	sources := application.Spec.Sources
	if len(sources) == 0 {
		sources = []*argoSource{application.Spec.Source}
	}
	for _, source := range sources {
		if source == nil || source.Ref != "" && source.Path == "" { // That one only lends its files to a chart.
			continue
		}
		folder := t.folderOf(source.Path, d)
		t.override(source, folder, application.Metadata.Name)
		k := source.Kustomize
		o := order{
			by: d, path: source.Path, takes: source.takes, namespace: destination.Namespace,
			changes: types.Kustomization{
				Namespace: k.Namespace, NamePrefix: k.NamePrefix, NameSuffix: k.NameSuffix,
				Patches: k.Patches, Components: k.Components, CommonAnnotations: k.CommonAnnotations,
			},
			skipsMissingComponents: k.IgnoreMissingComponents, hasPlugin: source.Plugin != nil,
			isAbroad: cluster != "in-cluster" && !strings.Contains(cluster, "kubernetes.default"),
		}
		if source.Chart == "" {
			o.repository = repositoryName(source.RepoURL)
		}
		if source.Chart != "" || t.isChart(folder) && t.kustomizationIn(folder) == nil {
			o.release = t.argoRelease(d, &application, source, folder)
		}
		orders = append(orders, o)
	}
	return orders, true
}

// override applies the files with which a folder changes how Argo CD deploys it.
func (t *tree) override(source *argoSource, folder, application string) {
	for _, name := range []string{".argocd-source.yaml", ".argocd-source-" + application + ".yaml"} {
		if file := t.byPath[path.Join(folder, name)]; file != nil {
			text, _ := parse.Document(file.Name, file.Data) // One that does not parse stays unread.
			t.used[file.Path] = json.Unmarshal(text, source) == nil
		}
	}
}

func (t *tree) argoRelease(d Document, application *argoApplication, source *argoSource, folder string) *release {
	h, name := source.Helm, application.Metadata.Name
	r := &release{
		folder: folder, home: t.byPath[d.home],
		remote:     helm.Remote{Repository: source.RepoURL, Name: path.Base(source.Chart)},
		parameters: h.Parameters, isPartial: h.FileParameters != nil,
		unread: d.declaring(Omission{What: Chart, Name: source.Chart + " of Application " + name}),
	}
	r.Name = cmp.Or(h.ReleaseName, name)
	r.Namespace = cmp.Or(h.Namespace, application.Spec.Destination.Namespace, t.Namespace)
	r.remote.Version = gjson.ParseBytes(source.TargetRevision).String()
	for _, name := range h.ValueFiles {
		file := t.byPath[path.Join(folder, name)]
		if strings.HasPrefix(name, "$") || strings.HasPrefix(name, "/") { // It starts at the root of a repository.
			_, below, _ := strings.Cut(name, "/")
			file = t.fileAt(below, d)
		}
		if file != nil || !h.IgnoreMissingValueFiles {
			r.addValues(file)
		}
	}
	r.addInline([]byte(cmp.Or(string(h.ValuesObject), h.Values)))
	return r
}

func (s *argoSource) takes(folder string, file *File) bool {
	name := strings.TrimPrefix(file.Path, folder+"/")
	matches := func(pattern string) bool {
		compiled, err := glob.Compile(pattern) // With no separator, as in Argo CD, * also stands for slashes.
		return err == nil && pattern != "" && compiled.Match(name)
	}
	isInReach := s.Directory.Recurse || !strings.Contains(name, "/")
	return isInReach && matches(cmp.Or(s.Directory.Include, "*")) && !matches(s.Directory.Exclude)
}
