// Package anonymous replaces all names of a redacted pass by aliases, and says where those do not behave alike.
package anonymous

import (
	"regexp"
	"strings"

	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/object"
	"github.com/kicdump/kicdump/redact/internal/alias"
	"github.com/kicdump/kicdump/redact/internal/allow"
	"github.com/kicdump/kicdump/redact/internal/ledger"
	"github.com/kicdump/kicdump/redact/internal/placeholder"
	"github.com/kicdump/kicdump/redact/internal/scrub"
)

var (
	anonymized = pipeline.Define(pipeline.Code{
		Name: "anonymized", Severity: pipeline.Info, Traits: pipeline.AboutRedaction,
		Doc:  "Names, hosts, paths and addresses are aliases.",
		Hint: "Whoever has the name map can put the real ones back into any text, with kicdump reveal.",
	})
	// Inexact is for an object that may behave differently under its aliases.
	Inexact = pipeline.Define(pipeline.Code{
		Name: "anonymous-inexact", Severity: pipeline.Warning, Traits: pipeline.AboutRedaction,
		Doc:  "With aliases for its names, an object may not match or rank quite as the real one does.",
		Hint: "Ask the cluster's owner to confirm your conclusion with kicdump route.",
	})
)

const anonymizedBy = "names, hosts, paths and addresses are replaced, by the name map "

// NameMapOf gives the ID of the name map that a pass with these findings was made anonymous by, or nothing.
func NameMapOf(findings []pipeline.Finding) string {
	for _, f := range findings {
		if f.Is(anonymized) {
			return strings.TrimPrefix(f.Message, anonymizedBy)
		}
	}
	return ""
}

// A Namer renames the kept text of passes as a ledger says.
type Namer struct {
	*scrub.Scrubber
	// terms are the strings of the plugins and annotations in use that are no names, each whole.
	terms       map[string]bool
	usedPlugins map[string]bool
}

// New returns a namer for what a scrubber keeps.
func New(s *scrub.Scrubber) *Namer { return &Namer{s, map[string]bool{}, map[string]bool{}} }

// Rename returns a copy of a redacted pass with its names replaced: all of them, or only those with a secret.
func (r *Namer) Rename(pass *pipeline.Pass) (*pipeline.Pass, error) {
	rename := renamer{text: r.Renames.Value, prose: r.Renames.Prose, id: r.Renames.Hide, terms: r.terms}
	if r.Renames.Aliases == nil {
		return rename.pass(pass)
	}
	r.reportDoubts(pass)
	pass.Sources = nil
	pass, err := rename.pass(pass)
	if err != nil {
		return nil, err
	}
	return r.finish(pass)
}

// Learn tells the name map of all that a redacted pass has, so that it can draw their stand-ins together.
func (r *Namer) Learn(pass *pipeline.Pass) error {
	aliases := r.Renames.Aliases
	r.learnTerms(pass)
	aliases.KeepVersion(pass.Settings.KongVersion)
	for _, text := range r.Kept {
		if isRoutePath(text.Place) {
			aliases.LearnPath(r.Renames.Hide(text.Value))
		}
	}
	r.learnOrders(pass.Objects)
	isLearnt := map[string]bool{}
	learn := func(text string) string {
		if !isLearnt[text] && !r.Slips[text] {
			isLearnt[text] = true
			aliases.Learn(r.Renames.Hide(text))
		}
		return text
	}
	same := func(text string) string { return text }
	_, err := renamer{text: learn, prose: same, id: same, terms: r.terms}.pass(pass)
	for slip := range r.Slips {
		aliases.Keep(slip) // Unless it is a name elsewhere.
	}
	return err
}

// LearnEntity tells the name map of an entity that no object has, so that it takes no name for a word of a sentence.
func (r *Namer) LearnEntity(entityType string, fields map[string]any) {
	if plugin, _ := fields["name"].(string); entityType == "plugins" {
		r.usePlugin(plugin)
	}
	placeholder.Rename(fields, func(text string) string {
		r.Renames.Aliases.LearnAmong(r.Renames.Hide(text))
		return text
	})
}

var routePathField = regexp.MustCompile(
	`^(Ingress|HTTPRoute|GRPCRoute)/\S+ spec\.rules.*\.(path|path\.value|method\.\w+)$`)

func isRoutePath(place string) bool { return routePathField.MatchString(place) }

// reportDoubts says in a redacted pass, whose names are still the real ones, what their stand-ins cannot keep.
func (r *Namer) reportDoubts(pass *pipeline.Pass) {
	pass.Report(anonymized, object.Place{}, "%s", anonymizedBy+r.Renames.Aliases.ID())
	doubt := func(place, why string) {
		if at := ledger.PlaceIn(pass.Objects, place); at.Object.Name != "" {
			pass.Report(Inexact, at, "%s, so it may match other requests", why)
		}
	}
	isUnfaithful := r.Renames.Aliases.Unfaithful()
	for _, text := range r.Kept {
		switch path := r.Renames.Hide(text.Value); {
		case !isRoutePath(text.Place):
		case alias.MayMatchOthers(path):
			doubt(text.Place, "its regular expression looks at letters within a word")
		case isUnfaithful(path):
			doubt(text.Place, "a word of its path is the start of another, and that could not be kept")
		}
	}
	for _, place := range r.HiddenRegexes {
		doubt(place, "its regular expression is replaced whole")
	}
	r.reportOrders(pass)
}

// finish returns the pass that a replay would make of a renamed one: a few rules go by how a word is spelt.
func (r *Namer) finish(pass *pipeline.Pass) (*pipeline.Pass, error) {
	r.EachMatch(func(name, value, word string) {
		r.Renames.Aliases.RememberMatch(name, value, ledger.Sealed(word, r.Renames.Aliases))
	})
	replay := scrub.New(ledger.New(allow.Patterns{}, r.Key, nil))
	replay.IsAnonymous = true
	return replay.Pass(pass)
}
