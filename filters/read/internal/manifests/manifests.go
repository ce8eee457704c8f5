// Package manifests reads objects that are yet to be deployed. It fills in their variables, and records what other
// tools will supply and what could not be read.
package manifests

import (
	"cmp"
	"slices"

	"github.com/tidwall/gjson"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kicdump/kicdump/filters/read/internal/decode"
	"github.com/kicdump/kicdump/filters/read/internal/parse"
	"github.com/kicdump/kicdump/filters/read/internal/supply"
	"github.com/kicdump/kicdump/filters/read/internal/support"
	"github.com/kicdump/kicdump/filters/read/internal/tree"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/object"
)

// A Reader reads manifests, with the options of the same names in package read.
type Reader struct {
	// Namespace is the one that the user gave, if any, and DefaultNamespace the one for objects that name none.
	Namespace, DefaultNamespace string
	Strict                      bool
	Elsewhere                   []pipeline.Pattern
	Charts                      tree.Options
}

// A manifestSet is what is deployed to one cluster.
type manifestSet struct {
	// Environment is zero for files that were named.
	tree.Environment
	objects []*decode.Object
	// variables holds what Flux substitutes in an object.
	variables map[*decode.Object]*tree.Variables
	guessed   []object.Ref
}

// Add decodes the objects of files that were named into a pass.
func (r Reader) Add(pass *pipeline.Pass, objects []*decode.Object) error {
	return r.add(pass, manifestSet{objects: objects})
}

// isExport reports whether all that translation reads has been through an API server. What kustomize, Flux or
// Argo CD deploys is manifests, even if it was exported.
func (m manifestSet) isExport() bool {
	isDecodable := func(o *decode.Object) bool { return o.IsDecodable }
	isWritten := func(o *decode.Object) bool {
		return o.IsDecodable && !o.IsStored && gjson.GetBytes(o.JSON, "metadata.uid").Str == ""
	}
	return !m.IsDeployed() && slices.ContainsFunc(m.objects, isDecodable) && !slices.ContainsFunc(m.objects, isWritten)
}

// add decodes manifests into a pass, with what they leave open.
func (r Reader) add(pass *pipeline.Pass, m manifestSet) error {
	isExport := m.isExport()
	if isExport && len(m.Omitted) == 0 && m.Name == "" {
		return decode.AddAll(pass, m.objects, &support.Collection{})
	}
	repository := &pipeline.Repository{Environment: m.Name, Variables: map[object.Ref][]string{}}
	facts := supply.Facts{Declared: r.Elsewhere, Omitted: slices.Clone(m.Omitted), Beside: m.Beside}
	facts.Guessed = sets.New(m.guessed...)
	isOpen := !isExport && !r.Strict
	values := m.variableValues(!isOpen)
	for _, o := range m.objects {
		if isOpen || m.variables[o] != nil {
			r.fill(o, values, repository, &facts)
		}
		if !o.IsDecodable && m.Read == nil { // A tree has done this.
			facts.Omitted = append(facts.Omitted, documentOf(o).Opaque()...)
		}
	}

	var rendered []tree.Omission
	facts.Omitted, rendered = m.WithoutRendered(facts.Omitted)
	repository.Sources, repository.Rendered = sourcesOf(facts.Omitted), sourcesOf(rendered)
	repository.Read = m.filesRead(rendered)
	pass.Repository = repository
	if err := decode.AddAll(pass, m.objects, &support.Collection{}); err != nil {
		return err
	}
	repository.Unread = reportOmissions(pass, facts.Omitted)
	if !isOpen {
		return nil
	}
	facts.Objects, facts.Pods = pass.Objects.Clone(), pass.Others.Pods
	for _, o := range m.objects {
		switch {
		case o.Typed != nil || !o.HasFaults():
		case len(repository.Variables[o.Ref]) > 0:
			facts.Promises = append(facts.Promises, supply.FromVariable(o.Ref))
		default:
			facts.Unreadable = append(facts.Unreadable, o.Ref)
		}
	}
	repository.Supplier = facts.Supplier()
	return nil
}

// documentOf gives an object with the namespace that it gets.
func documentOf(o *decode.Object) tree.Document {
	return tree.Document{APIVersion: o.APIVersion, Ref: o.Ref, JSON: o.JSON, Source: o.Source}
}

// identify names a document again, after it was changed. It gives an empty object if it no longer is one.
func identify(document tree.Document, namespace string) *decode.Object {
	implied := metav1.TypeMeta{APIVersion: document.APIVersion, Kind: document.Ref.Kind}
	item := parse.Item{JSON: document.JSON, Source: document.Source, Implied: implied}
	return cmp.Or(decode.Identify(item, namespace), &decode.Object{})
}
