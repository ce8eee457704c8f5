package manifests

import (
	"fmt"
	"slices"
	"sync"

	"github.com/kicdump/kicdump/filters/internal/codes"
	"github.com/kicdump/kicdump/filters/read/internal/contents"
	"github.com/kicdump/kicdump/filters/read/internal/decode"
	"github.com/kicdump/kicdump/filters/read/internal/tree"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/object"
)

// Environments makes a pass for each environment of a tree. They start as copies of an empty one.
func (r Reader) Environments(empty *pipeline.Pass, input *contents.Contents) (passes []*pipeline.Pass, _ error) {
	environments, err := tree.Environments(input.Tree(), r.Charts)
	if err != nil {
		return nil, err
	}
	// Routes that were read, and that a broken kustomization keeps from the cluster, are a finding.
	isParsed := input.IsKubernetes()
	isFatal := func(omission tree.Omission) bool { return omission.IsFatal }
	hasVerdict := func(e tree.Environment) bool {
		return len(e.Documents) > 0 || isParsed && slices.ContainsFunc(e.Omitted, isFatal)
	}
	if !slices.ContainsFunc(environments, hasVerdict) && !input.HasEmptyList() {
		return nil, explainOmissions(input, environments[0].Omitted)
	}
	for _, environment := range environments {
		m := manifestSet{Environment: environment, variables: map[*decode.Object]*tree.Variables{}}
		for _, document := range environment.Documents {
			o := r.objectOf(document)
			m.objects, m.variables[o] = append(m.objects, o), document.Variables
			if document.IsGuessed {
				m.guessed = append(m.guessed, o.Ref)
			}
		}
		pass := empty.Fork()
		if err := r.add(pass, m); err != nil {
			return nil, err
		}
		spareBystanders(pass)
		passes = append(passes, pass)
	}
	return passes, nil
}

func (r Reader) objectOf(document tree.Document) *decode.Object {
	o := identify(document, r.DefaultNamespace)
	if document.Ref.Namespace != "" && o.IsDrifting {
		o.Ref.Namespace, o.IsDrifting = document.Ref.Namespace, false
	}
	return o
}

func explainOmissions(input *contents.Contents, omitted []tree.Omission) error {
	if len(omitted) == 0 {
		return input.ExplainNothing()
	}
	first := omitted[max(0, slices.IndexFunc(omitted, func(o tree.Omission) bool { return o.Problem != "" }))]
	if first.Problem != "" {
		return fmt.Errorf("%s:%d: %s. Besides that, %w", first.File, first.Line, first.Problem, contents.ErrNoObjects)
	}
	advice := "the " + string(first.What) + " " + first.Name + " is left out. " + remedyFor(first.What)
	return contents.NoObjects(input.Root(), advice)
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
