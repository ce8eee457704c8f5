package manifests

import (
	"cmp"
	"maps"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/kicdump/kicdump/filters/read/internal/decode"
	"github.com/kicdump/kicdump/filters/read/internal/supply"
	"github.com/kicdump/kicdump/filters/read/internal/tree"
	"github.com/kicdump/kicdump/filters/read/internal/variables"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/object"
)

// fill substitutes an object's variables, and notes what it promises and what it leaves open.
func (r Reader) fill(o *decode.Object, values valuesOf, repository *pipeline.Repository, facts *supply.Facts) {
	document := documentOf(o)
	var unset []variables.Unset
	if (o.IsDecodable || !o.HasFaults() && supply.IsMaker(o.Ref.Kind)) && variables.MayBeIn(o.JSON) {
		filled := document
		filled.JSON, unset = variables.Fill(o.JSON, o.Ref, values(o))
		again := identify(filled, o.Ref.Namespace)
		again.Ref.Namespace = cmp.Or(again.Ref.Namespace, o.Ref.Namespace) // It may be one that Argo CD gave.
		again.IsDrifting = o.IsDrifting
		*o = *again
		document.Ref = o.Ref
		if o.Ref.Kind != "Secret" { // That one's promise is that it was encrypted.
			document.JSON = filled.JSON
		}
	}
	document.Ref.Namespace = cmp.Or(document.Ref.Namespace, r.DefaultNamespace)
	promises := supply.Promises(document)
	if supply.IsMaker(document.Ref.Kind) {
		repository.Makers = append(repository.Makers, document.Ref)
	}

	for _, variable := range unset {
		switch variable.Field {
		case "metadata.name":
			facts.Unnamed = append(facts.Unnamed, o.Ref)
		case "metadata.namespace":
			facts.Drifting = append(facts.Drifting, o.Ref)
		case "data":
			facts.Promises = append(facts.Promises, supply.FromVariable(o.Ref))
		}
		if variable.Name != "" {
			repository.Variables[o.Ref] = append(repository.Variables[o.Ref], variable.Name)
		}
		repository.Unset = append(repository.Unset, object.Place{Object: o.Ref, Field: variable.Field})
	}
	facts.Promises = append(facts.Promises, promises...)
	if o.IsDrifting && r.Namespace == "" {
		facts.Drifting = append(facts.Drifting, document.Ref)
		for _, promise := range promises {
			facts.Drifting = append(facts.Drifting, promise.Ref)
		}
	}
}

type valuesOf func(*decode.Object) variables.Source

// variableValues finds what Flux substitutes, as far as the manifests hold it.
func (m manifestSet) variableValues(isComplete bool) valuesOf {
	known := map[*tree.Variables]map[string]string{}
	valuesIn := func(source *tree.Variables) map[string]string {
		if values, isKnown := known[source]; isKnown {
			return values
		}
		values := map[string]string{}
		for _, ref := range source.ConfigMaps {
			for _, o := range m.objects {
				if o.Ref != ref {
					continue
				}
				for key, value := range gjson.GetBytes(o.JSON, "data").ForEach {
					values[key.Str] = value.String()
				}
			}
		}
		maps.Copy(values, source.Values)
		maps.DeleteFunc(values, func(_, value string) bool { return variables.MayBeIn([]byte(value)) })
		known[source] = values
		return values
	}
	return func(user *decode.Object) variables.Source {
		source := m.variables[user]
		if source == nil {
			return variables.Source{}
		}
		const switches = `[metadata.labels,metadata.annotations].#.kustomize\.toolkit\.fluxcd\.io/substitute`
		isOff := source.IsOff || strings.Contains(gjson.GetBytes(user.JSON, switches).Raw, "disabled")
		return variables.Source{IsFlux: true, IsOff: isOff, IsComplete: isComplete, Values: valuesIn(source)}
	}
}
