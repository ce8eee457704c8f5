package ledger

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/object"
	"github.com/kicdump/kicdump/redact/internal/allow"
	"github.com/kicdump/kicdump/redact/internal/words"
)

// SecretExposed is reported for each credential that is replaced in kept text.
var SecretExposed = pipeline.Define(pipeline.Code{
	Name: "secret-exposed", Severity: pipeline.Warning, Traits: pipeline.AboutRedaction,
	Doc:  "A credential also appears in text that is not secret, such as a username, a tag or a path.",
	Hint: "Whoever may read that object has the credential, so change it. kicdump shows a placeholder in both places.",
})

// An exposure is a credential that also stands in kept text.
type exposure struct {
	// secretAt is the credential's place. keptAt is that of the text, or empty for a name.
	secretAt, keptAt string
}

// SearchKept finds the kept text that may not be shown after all.
func (r *Ledger) SearchKept() {
	if r.searched == r.Size() {
		return
	}
	r.replaceEverywhere(slices.Concat(r.exposed(), r.exposedWeak(), r.keyLike()))
	r.hideRequested()
	r.searched = r.Size()
	if r.ownNames == nil {
		r.ownNames = slices.Clone(r.names)
	}
}

// A leak is text that the lists keep, and that must be replaced wherever it stands.
type leak struct {
	text, place string
	// spellings are other texts that get the same stand-in.
	spellings []string
	// isWeak is set for one that is too short or too plain to be replaced within a longer word.
	isWeak bool
	// takesNoHyphen is set for one in the name of a query parameter, which an expression spells as a field.
	takesNoHyphen bool
}

func (r *Ledger) replaceEverywhere(leaks []leak) {
	blanks := map[string]string{}
	for _, l := range leaks {
		blanks[l.text] = ""
	}
	// Stand-ins derive from places, which may have any of the leaks in them.
	blank := LongestFirst(blanks)
	for i := range leaks {
		leaks[i].place = blank.Replace(r.Renames.Hide(leaks[i].place))
	}
	for _, l := range leaks {
		switch {
		case r.Renames.StandIns[l.text] != "":
		case l.isWeak:
			r.Renames.wholeWords.Add(l.text, r.Draw(l.place, l.text))
		default:
			standIn := r.Draw(l.place, l.text)
			if l.takesNoHyphen {
				standIn = strings.ReplaceAll(standIn, "-", "_")
			}
			for _, text := range append(l.spellings, l.text) {
				r.Renames.Add(text, cmp.Or(r.Renames.StandIns[text], standIn))
			}
		}
	}
}

// exposed searches the kept text for credentials.
func (r *Ledger) exposed() (leaks []leak) {
	credentials, seen := r.FindSecrets(), map[string]bool{}
	for keptAt, text := range r.AllKept() {
		for encoded, n := range credentials.In(text) {
			isKnown := seen[encoded] || r.Renames.StandIns[encoded] != ""
			if isKnown || !n.IsCredential() || strings.Contains(allow.FixedText(), encoded) {
				continue
			}
			seen[encoded] = true
			// Of a long one, only a piece was looked for.
			leaks = append(leaks, leak{text: encoded, place: n.Place, spellings: []string{strings.TrimSpace(n.Value)}})
			r.expose(encoded, n.Place, keptAt)
		}
	}
	return leaks
}

// exposedWeak finds the short and the plain credentials that are also the name of a consumer, and those of letters
// and digits that are also a word of any kept text.
func (r *Ledger) exposedWeak() (leaks []leak) {
	weak := maps.Clone(r.FindSecrets().weak)
	maps.DeleteFunc(weak, func(value string, _ *Secret) bool {
		return value == "" || r.Renames.wholeWords.Has(value) || r.Renames.ConsumerNames[value]
	})
	found := func(value, keptAt string) {
		if weak[value] == nil {
			return
		}
		r.expose(value, weak[value].Place, keptAt)
		hasName := slices.ContainsFunc(slices.Collect(words.In(value)), allow.IsName)
		if !hasName || words.IsMadeOf(value, allow.Vocabulary(), allow.ProseWords()) {
			r.Renames.ConsumerNames[value] = true // Elsewhere, such a word means something.
		} else {
			leaks = append(leaks, leak{text: value, place: weak[value].Place, isWeak: true})
		}
		delete(weak, value)
	}
	for _, name := range r.ConsumerNames {
		found(name.Value, name.Place)
	}

	var distinct words.Replacer
	for value := range weak {
		if lettersAndDigits.MatchString(value) && len(value) >= 5 && allow.IsName(strings.ToLower(value)) {
			distinct.Add(value, value)
		}
	}
	for keptAt, text := range r.AllKept() {
		for _, value := range distinct.Find(text) {
			found(value, keptAt)
		}
	}
	return leaks
}

var lettersAndDigits = regexp.MustCompile(`\pL.*\d|\d.*\pL`)

// expose notes a credential for a finding, unless it stands only in a baseline, where nobody can change it.
func (r *Ledger) expose(text, secretAt, keptAt string) {
	if r.isOfInput(text, keptAt) {
		r.Renames.exposures = append(r.Renames.exposures, exposure{secretAt, keptAt})
	}
}

// ReportExposures says in a redacted pass, whose names are still the real ones, what was replaced and why.
func (r *Ledger) ReportExposures(pass *pipeline.Pass) {
	for _, e := range r.Renames.exposures {
		secretAt, keptAt := PlaceIn(pass.Objects, e.secretAt), PlaceIn(pass.Objects, e.keptAt)
		what := "the secret at " + secretAt.String()
		switch {
		case secretAt.Object.Name != "":
		case strings.HasPrefix(e.secretAt, "Secret/"):
			what = "a value of a Secret that Kong does not use"
		default:
			what = "a secret of the baseline"
		}
		if keptAt.Object.Name == "" {
			pass.Report(SecretExposed, secretAt, "%s is also a name, or a part of one, so that is replaced too", what)
			continue
		}
		pass.Report(SecretExposed, keptAt, "it contains %s, so that is replaced here too",
			what).Involve(secretAt.Object)
	}
}

// PlaceIn reads a place of the ledger. It is zero unless that is in one of the objects.
func PlaceIn(objects *object.Store, text string) (place object.Place) {
	text, _, _ = strings.Cut(text, "#")
	ref, field, _ := strings.Cut(text, " ")
	if place.Object.UnmarshalText([]byte(ref)) != nil || objects.Find(place.Object) == nil {
		return object.Place{}
	}
	place.Field = field
	return place
}
