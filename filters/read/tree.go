package read

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kicdump/kicdump/filters/internal/codes"
	"github.com/kicdump/kicdump/filters/read/internal/parse"
	"github.com/kicdump/kicdump/filters/read/internal/tree"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/object"
)

// decodeTree makes a pass for each environment of a tree. They start as copies of an empty one.
func (r Reader) decodeTree(empty *pipeline.Pass, files []File, parts []*part) (passes []*pipeline.Pass, _ error) {
	environments, err := tree.Environments(treeFiles(files, parts))
	if err != nil {
		return nil, err
	}
	// Routes that were read, and that a broken kustomization keeps from the cluster, are a finding.
	isParsed := slices.ContainsFunc(parts, (*part).isKubernetes)
	isFatal := func(omission tree.Omission) bool { return omission.IsFatal }
	hasVerdict := func(e tree.Environment) bool {
		return len(e.Documents) > 0 || isParsed && slices.ContainsFunc(e.Omitted, isFatal)
	}
	if !slices.ContainsFunc(environments, hasVerdict) && !slices.ContainsFunc(parts, (*part).isEmptyList) {
		return nil, explainOmissions(files, environments[0].Omitted)
	}
	for _, environment := range environments {
		m := manifestSet{
			environment: environment.Name, omitted: environment.Omitted, beside: environment.Beside,
			isDeployed: environment.IsDeployed(),
		}
		for _, document := range environment.Documents {
			m.objects = append(m.objects, r.pendingOf(document))
		}
		pass := empty.Fork()
		if err := r.addManifests(pass, m); err != nil {
			return nil, err
		}
		spareBystanders(pass)
		passes = append(passes, pass)
	}
	return passes, nil
}

// spareBystanders lowers the findings on Secrets, Services and the like that no route, plugin or consumer refers to.
// A tree holds those of all else that runs in a cluster.
func spareBystanders(pass *pipeline.Pass) {
	if pass.Repository == nil || pass.Repository.Supplier == nil {
		return
	}
	lowered := map[string]pipeline.Severity{
		codes.ObjectUnreadable.Name: pipeline.Warning,
		codes.ObjectRepeated.Name:   pipeline.Info,
	}
	used := sync.OnceValue(func() map[object.Ref]bool {
		used := map[object.Ref]bool{}
		for _, o := range pass.Objects.All() {
			for _, ref := range pipeline.References(o) {
				used[ref] = true
			}
		}
		return used
	})
	findings := pass.Findings()
	for i, f := range findings {
		ref := f.Subject()
		isCore := slices.Contains([]string{"Secret", "ConfigMap", "Service", "Namespace"}, ref.Kind)
		if lowered[f.Code] > 0 && isCore && ref.Name != "" && !used()[ref] {
			findings[i].Severity = lowered[f.Code]
		}
	}
	pass.SetFindings(findings)
}

func explainOmissions(files []File, omitted []tree.Omission) error {
	if len(omitted) == 0 {
		return explainNothing(files)
	}
	first := omitted[0]
	if first.Problem != "" {
		return fmt.Errorf("%s:%d: %s. Besides that, %w", first.File, first.Line, first.Problem, ErrNoObjects)
	}
	return nothingRead(files[0].Root, "the "+string(first.What)+" "+first.Name+" is left out. "+remedies[first.What])
}

func treeFiles(files []File, parts []*part) (all []*tree.File) {
	byPath := map[string]*tree.File{}
	for _, file := range files {
		if known := byPath[file.Path]; known != nil {
			known.IsAside = known.IsAside && file.IsAside
			continue
		}
		byPath[file.Path] = &tree.File{
			Name: file.Name, Path: file.Path, Root: file.RootPath, Data: file.Data, IsAside: file.IsAside,
			LeadsOut: file.LeadsOut,
		}
		all = append(all, byPath[file.Path])
	}
	read := map[string]*File{}
	for _, p := range parts {
		if read[p.file.Path] == nil {
			read[p.file.Path] = p.file
		}
		if read[p.file.Path] == p.file { // One that two paths lead to is read once.
			p.addTo(byPath[p.file.Path])
		}
	}
	return all
}

func (p *part) addTo(file *tree.File) {
	syntax, isBroken := errors.AsType[*parse.Error](p.err)
	if isBroken && file.Problem == "" && (mayDeclareKinds(p.file) || tree.IsKustomization(file.Name)) {
		file.Problem, file.Line = syntax.Problem, syntax.Line
		file.IsTemplate = syntax.IsTemplate() || hasDirectives(file.Data)
	}
	for _, o := range p.objects {
		if o.isObject() {
			file.Documents = append(file.Documents, o.document())
			file.IsTemplate = file.IsTemplate || p.file.IsFound && strings.Contains(o.ref.Name+o.ref.Namespace, "{{")
		}
	}
}

// hasDirectives finds those of Jinja and of Terraform's templates.
func hasDirectives(text []byte) bool {
	return bytes.Contains(text, []byte("{%")) || bytes.Contains(text, []byte("%{ "))
}

// document is the object as it is written, before it gets a namespace.
func (p pending) document() tree.Document {
	ref := object.Ref{Kind: p.ref.Kind, Namespace: gjson.GetBytes(p.json, "metadata.namespace").Str, Name: p.ref.Name}
	return tree.Document{APIVersion: p.apiVersion, Ref: ref, JSON: p.json, Source: p.source}
}

func (r Reader) pendingOf(document tree.Document) *pending {
	implied := metav1.TypeMeta{APIVersion: document.APIVersion, Kind: document.Ref.Kind}
	p := identify(parse.Item{JSON: document.JSON, Source: document.Source, Implied: implied}, r.namespace())
	if document.Ref.Namespace != "" && p.isDrifting {
		p.ref.Namespace, p.isDrifting = document.Ref.Namespace, false
	}
	p.variables = document.Variables
	return &p
}
