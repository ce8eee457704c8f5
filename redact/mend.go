package redact

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/object"
	"github.com/kicdump/kicdump/redact/internal/words"
)

var secretExposed = &pipeline.Code{
	Name: "secret-exposed", Severity: pipeline.Warning,
	Doc:  "A credential also stands in text that is no secret, such as a username, a tag or a path.",
	Hint: "Whoever may read that object has the credential, so change it. kicdump shows a placeholder in both places.",
}

// Codes returns the codes of the findings that redaction reports. Do not edit them.
func Codes() []*pipeline.Code { return []*pipeline.Code{secretExposed, anonymized, anonymousInexact} }

// An exposure is a credential that also stands in kept text.
type exposure struct {
	// secretAt is the credential's place. keptAt is that of the text, or empty for a name.
	secretAt, keptAt string
}

// Stale reports whether something that was read since [Redactor.Pass], such as a credential of a baseline,
// must be replaced in text that was kept. If so, call that again.
func (r *Redactor) Stale() bool {
	known := r.renames.count()
	r.searchKept()
	return r.renames.count() > known
}

// searchKept finds the kept text that may not be shown after all.
func (r *Redactor) searchKept() {
	if r.searched == r.size() {
		return
	}
	r.replaceEverywhere(slices.Concat(r.exposed(), r.exposedWeak(), r.keyLike()))
	r.hideRequested()
	r.searched = r.size()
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

func (r *Redactor) replaceEverywhere(leaks []leak) {
	blanks := map[string]string{}
	for _, l := range leaks {
		blanks[l.text] = ""
	}
	// Stand-ins derive from places, which may have any of the leaks in them.
	blank := longestFirst(blanks)
	for i := range leaks {
		leaks[i].place = blank.Replace(r.renames.hide(leaks[i].place))
	}
	for _, l := range leaks {
		switch {
		case r.renames.standIns[l.text] != "":
		case l.isWeak:
			r.renames.wholeWords.Add(l.text, r.draw(l.place, l.text))
		default:
			standIn := r.draw(l.place, l.text)
			if l.takesNoHyphen {
				standIn = strings.ReplaceAll(standIn, "-", "_")
			}
			for _, text := range append(l.spellings, l.text) {
				r.renames.add(text, cmp.Or(r.renames.standIns[text], standIn))
			}
		}
	}
}

// exposed searches the kept text for credentials.
func (r *Redactor) exposed() (leaks []leak) {
	credentials, seen := r.findSecrets(), map[string]bool{}
	for keptAt, text := range r.allKept() {
		for encoded, n := range credentials.in(text) {
			isKnown := seen[encoded] || r.renames.standIns[encoded] != ""
			if isKnown || !n.isCredential() || strings.Contains(fixedText(), encoded) {
				continue
			}
			seen[encoded] = true
			// Of a long one, only a piece was looked for.
			leaks = append(leaks, leak{text: encoded, place: n.place, spellings: []string{strings.TrimSpace(n.value)}})
			r.expose(encoded, n.place, keptAt)
		}
	}
	return leaks
}

// exposedWeak finds the short and the plain credentials that are also the name of a consumer, and those of letters
// and digits that are also a word of any kept text.
func (r *Redactor) exposedWeak() (leaks []leak) {
	weak := maps.Clone(r.findSecrets().weak)
	maps.DeleteFunc(weak, func(value string, _ *secret) bool {
		return value == "" || r.renames.wholeWords.Has(value) || r.renames.consumerNames[value]
	})
	found := func(value, keptAt string) {
		if weak[value] == nil {
			return
		}
		r.expose(value, weak[value].place, keptAt)
		hasName := slices.ContainsFunc(slices.Collect(words.In(value)), isName)
		if !hasName || isMadeOf(value, vocabulary(), proseWords()) {
			r.renames.consumerNames[value] = true // Elsewhere, such a word means something.
		} else {
			leaks = append(leaks, leak{text: value, place: weak[value].place, isWeak: true})
		}
		delete(weak, value)
	}
	for _, name := range r.consumerNames {
		found(name.Value, name.Place)
	}

	var distinct words.Replacer
	for value := range weak {
		if lettersAndDigits.MatchString(value) && len(value) >= 5 && isName(strings.ToLower(value)) {
			distinct.Add(value, value)
		}
	}
	for keptAt, text := range r.allKept() {
		for _, value := range distinct.Find(text) {
			found(value, keptAt)
		}
	}
	return leaks
}

var lettersAndDigits = regexp.MustCompile(`\pL.*\d|\d.*\pL`)

// expose notes a credential for a finding, unless it stands only in a baseline, where nobody can change it.
func (r *Redactor) expose(text, secretAt, keptAt string) {
	if r.isOfInput(text, keptAt) {
		r.renames.exposures = append(r.renames.exposures, exposure{secretAt, keptAt})
	}
}

// reportExposures says in a redacted pass, whose names are still the real ones, what was replaced and why.
func (r *Redactor) reportExposures(pass *pipeline.Pass) {
	for _, e := range r.renames.exposures {
		secretAt, keptAt := placeIn(pass.Objects, e.secretAt), placeIn(pass.Objects, e.keptAt)
		what := "the secret at " + secretAt.String()
		switch {
		case secretAt.Object.Name != "":
		case strings.HasPrefix(e.secretAt, "Secret/"):
			what = "a value of a Secret that Kong does not use"
		default:
			what = "a secret of the baseline"
		}
		if keptAt.Object.Name == "" {
			pass.Report(secretExposed, secretAt, "%s is also a name, or a part of one, so that is replaced too", what)
			continue
		}
		pass.Report(secretExposed, keptAt, "it holds %s, so that is replaced here too", what).Involve(secretAt.Object)
	}
}

// placeIn reads a place of the ledger. It is zero unless that is in one of the objects.
func placeIn(objects *object.Store, text string) (place object.Place) {
	text, _, _ = strings.Cut(text, "#")
	ref, field, _ := strings.Cut(text, " ")
	if place.Object.UnmarshalText([]byte(ref)) != nil || objects.Find(place.Object) == nil {
		return object.Place{}
	}
	place.Field = field
	return place
}
