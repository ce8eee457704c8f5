package read

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"slices"

	"github.com/tidwall/gjson"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kicdump/kicdump/filters/read/internal/parse"
	"github.com/kicdump/kicdump/filters/read/internal/supply"
	"github.com/kicdump/kicdump/filters/read/internal/tree"
	"github.com/kicdump/kicdump/filters/read/internal/variables"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/object"
)

// A manifestSet is what is deployed to one cluster.
type manifestSet struct {
	environment string
	objects     []*pending
	omitted     []tree.Omission
	beside      []object.Ref
	// isDeployed is set if kustomize, Flux or Argo CD takes them, so they are manifests even if they were exported.
	isDeployed bool
}

// isExport reports whether all that translation reads has been through an API server.
func (m manifestSet) isExport() bool {
	isWritten := func(o *pending) bool {
		return o.isDecodable && !o.isStored && gjson.GetBytes(o.json, "metadata.uid").Str == ""
	}
	return !m.isDeployed && slices.ContainsFunc(m.objects, func(o *pending) bool { return o.isDecodable }) &&
		!slices.ContainsFunc(m.objects, isWritten)
}

// addManifests decodes manifests into a pass, with what they leave open.
func (r Reader) addManifests(pass *pipeline.Pass, m manifestSet) error {
	isExport := m.isExport()
	if isExport && len(m.omitted) == 0 && m.environment == "" {
		return addObjects(pass, m.objects, &collection{})
	}
	repository := &pipeline.Repository{Environment: m.environment, Variables: map[object.Ref][]string{}}
	facts := supply.Facts{Declared: r.Elsewhere, Omitted: slices.Clone(m.omitted), Beside: m.beside}
	isOpen := !isExport && !r.Strict
	values := m.variableValues()
	for _, o := range m.objects {
		if isOpen {
			r.fill(o, values, repository, &facts)
		}
		if !o.isDecodable {
			facts.Omitted = append(facts.Omitted, o.asDocument().Opaque()...)
			repository.Pods = append(repository.Pods, r.podsOf(o)...)
		}
	}

	pass.Repository = repository
	if err := addObjects(pass, m.objects, &collection{}); err != nil {
		return err
	}
	repository.Unread = reportOmissions(pass, facts.Omitted)
	if !isOpen {
		return nil
	}
	facts.Objects = pass.Objects.Clone()
	for _, o := range m.objects {
		switch {
		case o.object != nil || o.faults == nil:
		case len(repository.Variables[o.ref]) > 0:
			facts.Promises = append(facts.Promises, supply.FromVariable(o.ref))
		default:
			facts.Unreadable = append(facts.Unreadable, o.ref)
		}
	}
	repository.Supplier = facts.Supplier()
	return nil
}

// asDocument is the object with the namespace that it gets.
func (p *pending) asDocument() tree.Document {
	return tree.Document{APIVersion: p.apiVersion, Ref: p.ref, JSON: p.json, Source: p.source}
}

// fill substitutes an object's variables, and notes what it promises and what it leaves open.
func (r Reader) fill(o *pending, values valuesOf, repository *pipeline.Repository, facts *supply.Facts) {
	document := o.asDocument()
	var unset []variables.Unset
	if (o.isDecodable || o.faults == nil && supply.IsMaker(o.ref.Kind)) && variables.MayBeIn(o.json) {
		var filled []byte
		filled, unset = variables.Fill(o.json, o.ref, values(o.variables))
		implied := metav1.TypeMeta{APIVersion: o.apiVersion, Kind: o.ref.Kind}
		again := identify(parse.Item{JSON: filled, Source: o.source, Implied: implied}, o.ref.Namespace)
		again.ref.Namespace = cmp.Or(again.ref.Namespace, o.ref.Namespace) // It may be one that Argo CD gave.
		again.isDrifting = o.isDrifting
		*o = again
		document.Ref = o.ref
		if o.ref.Kind != "Secret" { // That one's promise is that it was encrypted.
			document.JSON = filled
		}
	}
	document.Ref.Namespace = cmp.Or(document.Ref.Namespace, r.namespace())
	promises := supply.Promises(document)

	for _, variable := range unset {
		switch variable.Field {
		case "metadata.name":
			facts.Unnamed = append(facts.Unnamed, o.ref)
		case "metadata.namespace":
			facts.Drifting = append(facts.Drifting, o.ref)
		case "data":
			facts.Promises = append(facts.Promises, supply.FromVariable(o.ref))
		}
		if variable.Name != "" {
			repository.Variables[o.ref] = append(repository.Variables[o.ref], variable.Name)
		}
		repository.Unset = append(repository.Unset, object.Place{Object: o.ref, Field: variable.Field})
	}
	facts.Promises = append(facts.Promises, promises...)
	if o.isDrifting && r.Namespace == "" {
		facts.Drifting = append(facts.Drifting, document.Ref)
		for _, promise := range promises {
			facts.Drifting = append(facts.Drifting, promise.Ref)
		}
	}
}

type valuesOf func(*tree.Variables) map[string]string

// variableValues finds what Flux substitutes, as far as the manifests hold it.
func (m manifestSet) variableValues() valuesOf {
	known := map[*tree.Variables]map[string]string{nil: nil}
	return func(source *tree.Variables) map[string]string {
		if values, isKnown := known[source]; isKnown {
			return values
		}
		values := map[string]string{}
		for _, ref := range source.ConfigMaps {
			for _, o := range m.objects {
				if o.ref != ref {
					continue
				}
				for key, value := range gjson.GetBytes(o.json, "data").ForEach {
					values[key.Str] = value.String()
				}
			}
		}
		maps.Copy(values, source.Values)
		maps.DeleteFunc(values, func(_, value string) bool { return variables.MayBeIn([]byte(value)) })
		known[source] = values
		return values
	}
}

// podsOf gives the pod of a workload that may be the controller or Kong.
func (r Reader) podsOf(o *pending) []*corev1.Pod {
	if o.ref.Kind != "Deployment" && o.ref.Kind != "DaemonSet" || !bytes.Contains(o.json, []byte("kong")) {
		return nil
	}
	pod := &corev1.Pod{}
	if json.Unmarshal([]byte(gjson.GetBytes(o.json, "spec.template").Raw), pod) != nil {
		return nil
	}
	pod.Name, pod.Namespace = o.ref.Name, cmp.Or(o.ref.Namespace, r.namespace())
	return []*corev1.Pod{pod}
}
