package anonymous

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/crd"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/redact/internal/allow"
	"github.com/kicdump/kicdump/redact/internal/rewrite"
	"github.com/kicdump/kicdump/redact/internal/words"
)

// generatedPlugins are those that any controller makes by itself. Each one more would keep its words in every bundle.
var generatedPlugins = []string{"request-transformer", "response-transformer", "request-termination"}

// learnTerms notes the strings that mean something to Kong or to another controller, and so must stay.
// The words of those in use stay everywhere, unless an earlier bundle has had one as a name.
func (r *Namer) learnTerms(pass *pipeline.Pass) {
	for _, name := range generatedPlugins {
		r.usePlugin(name)
	}
	for _, o := range pass.Objects.All() {
		if plugin, ok := o.(crd.Plugin); ok {
			r.usePlugin(plugin.Spec().Plugin)
		}
		for key := range o.GetAnnotations() {
			if allow.IsForeign(key) && words.IsMadeOf(key, allow.Vocabulary()) {
				r.useTerm(key)
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(pass.Schemas.Entities)) {
		for _, term := range termsOf(pass.Schemas.Entities[name], allow.Config()[name] != nil) {
			r.useTerm(term)
		}
	}
	for name, schema := range pass.Schemas.Plugins {
		for _, term := range termsOf(schema, allow.IsKongsPlugin(name)) {
			r.terms[term] = true
		}
	}
}

func (r *Namer) usePlugin(name string) {
	if r.usedPlugins[name] {
		return
	}
	r.usedPlugins[name] = true
	if allow.IsKongsPlugin(name) {
		r.useTerm(name)
	}
	for _, term := range termsOf(r.Schemas.Plugin(name), allow.IsKongsPlugin(name)) {
		r.useTerm(term)
	}
}

func (r *Namer) useTerm(term string) {
	r.terms[term] = true
	for word := range words.In(term) {
		r.Wording[word] = true
		if word != allow.Acme {
			r.Renames.Aliases.Keep(word)
		}
	}
}

// termsOf lists the strings of a schema that are made of Kong's words and, if it is Kong's own, all its field names
// and choices. The rest, such as a default, may be its owner's.
func termsOf(schema *kong.Field, isKongs bool) (terms []string) {
	if schema == nil {
		return nil
	}
	rewrite.Strings(json.RawMessage(rewrite.JSON(schema)), func(text string) string {
		if words.IsMadeOf(text, allow.Vocabulary()) {
			terms = append(terms, text)
		}
		return text
	})
	if isKongs {
		terms = append(terms, namesAndChoices(schema)...)
	}
	return terms
}

func namesAndChoices(f *kong.Field) []string {
	all := []string{f.Name}
	for _, choice := range f.OneOf {
		if text, isText := choice.(string); isText {
			all = append(all, text)
		}
	}
	for _, part := range allow.PartsOf(f) {
		all = append(all, namesAndChoices(part)...)
	}
	return all
}
