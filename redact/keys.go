package redact

import (
	"slices"
	"strings"

	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/redact/internal/rewrite"
	"github.com/kicdump/kicdump/redact/internal/words"
)

// Keys lists what looks like a key in text where no ID belongs, such as a path or a query.
func Keys(text string) []string { return append(words.Keys(text), words.IDs(text)...) }

// MayBeKey is for a word that a bundle hides, but that a command may show. It is false only for a plain name.
func MayBeKey(word string) bool { return strings.Contains(word, "=") || words.MayBeKey(word) }

// A suspect is a piece of kept text that looks like a key.
type suspect struct {
	text, place string
	// mayBeID is set for one that stays if the input has it as an ID too.
	mayBeID bool
}

// noteKeys has what looks like a key in a kept value replaced. In a path or a header's name, a UUID is one too.
func (s site) noteKeys(value string) {
	s.suspect(words.Keys(value), false)
	if pathIn(value) != "" || slices.Contains([]rule{ruleHeader, ruleHeaderEntry, ruleEntry, rulePair}, s.rule) {
		s.suspect(words.IDs(value), true)
	}
}

func (s site) suspect(keys []string, mayBeID bool) {
	for _, key := range keys {
		keep, _ := s.asked("text", key)
		switch {
		case keep, s.isAnonymous, s.renames.aliases != nil && s.renames.aliases.IsStandIn(key):
		case s.renames.standIns[key] == "":
			s.suspects = append(s.suspects, suspect{key, s.place, mayBeID})
		case s.masks == nil:
			place, _, _ := strings.Cut(s.place, "#")
			s.replaced = append(s.replaced, Replacement{place, string(ruleKeyLike)})
		}
	}
}

// noteKeysOfContext covers the settings, and what findings say of objects that could not be read.
func (r *Redactor) noteKeysOfContext(real *pipeline.Pass) {
	note := func(text string) string {
		site{Redactor: r, place: "the settings and findings"}.suspect(words.Keys(text), false)
		return text
	}
	rewrite.Strings(real.Settings, note)
	for _, f := range real.Findings() {
		rewrite.Strings([]any{f.Objects, f.Missing, f.Field}, note)
	}
}

// keyLike settles which suspects are keys.
func (r *Redactor) keyLike() (leaks []leak) {
	ids, seen := r.idsInUse(), map[string]bool{}
	for _, s := range r.suspects {
		if seen[s.text] || s.mayBeID && ids[s.text] {
			continue
		}
		seen[s.text] = true
		// An expression has the name of a header in lower case, and with underscores.
		lower := strings.ToLower(s.text)
		spellings := []string{lower, strings.ReplaceAll(lower, "-", "_")}
		isParameter := strings.Contains(s.place, ".queryParams[") && !strings.Contains(s.text, "-")
		leaks = append(leaks, leak{text: s.text, place: s.place, spellings: spellings, takesNoHyphen: isParameter})
		r.keepOut(secret{s.text, s.place, true})
	}
	r.suspects = nil
	return leaks
}

// idsInUse holds the IDs that stand where IDs belong: in an object's name or UID, a custom ID or a plugin's config.
func (r *Redactor) idsInUse() map[string]bool {
	ids, doubted := map[string]bool{}, map[string]bool{}
	for _, s := range r.suspects {
		if s.mayBeID {
			doubted[s.place] = true
		}
	}
	if len(doubted) == 0 {
		return nil
	}
	add := func(text string) {
		for _, id := range words.IDs(text) {
			ids[id] = true
		}
	}
	for _, text := range r.kept {
		if !doubted[text.Place] && pathIn(text.Value) == "" {
			add(text.Value)
		}
	}
	for _, o := range r.input.All() {
		add(o.GetNamespace() + " " + o.GetName() + " " + string(o.GetUID()))
	}
	return ids
}
