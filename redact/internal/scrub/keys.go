package scrub

import (
	"maps"
	"slices"
	"strings"

	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/object"
	"github.com/kicdump/kicdump/redact/internal/allow"
	"github.com/kicdump/kicdump/redact/internal/ledger"
	"github.com/kicdump/kicdump/redact/internal/rewrite"
	"github.com/kicdump/kicdump/redact/internal/words"
)

// noteKeys has what looks like a key in a kept value replaced. In a path or a header's name, a UUID is one too.
func (s site) noteKeys(value string) {
	s.suspect(words.Keys(value), false)
	if ledger.PathIn(value) != "" ||
		slices.Contains([]allow.Rule{allow.Header, allow.HeaderEntry, allow.Entry, allow.Pair}, s.rule) {
		s.suspect(words.IDs(value), true)
	}
}

func (s site) suspect(keys []string, mayBeID bool) {
	for _, key := range keys {
		keep, _ := s.Asked("text", key)
		switch {
		case keep, s.IsAnonymous, s.Renames.Aliases != nil && s.Renames.Aliases.IsStandIn(key):
		case s.Renames.StandIns[key] == "":
			s.Suspects = append(s.Suspects, ledger.Suspect{Text: key, Place: s.place, MayBeID: mayBeID})
		case s.masks == nil:
			place, _, _ := strings.Cut(s.place, "#")
			s.Replaced = append(s.Replaced, ledger.Replacement{Place: place, Rule: string(allow.KeyLike)})
		}
	}
}

// Quote is [ledger.Ledger.Quote], and has what looks like a key in the name replaced.
func (r *Scrubber) Quote(annotation, name string) {
	site{Scrubber: r, place: "an annotation of the baseline"}.suspect(words.Keys(name), false)
	r.Ledger.Quote(annotation, name)
}

// noteContext covers the settings, and the names of objects that could not be read or are assumed to exist.
func (r *Scrubber) noteContext(real *pipeline.Pass) {
	note := func(text string) string {
		site{Scrubber: r, place: "the settings and findings"}.suspect(words.Keys(text), false)
		return text
	}
	rewrite.Strings(real.Settings, note)
	for _, namespace := range real.Settings.WatchNamespaces {
		r.Name(ledger.NamespaceTag + namespace)
	}
	var absent []object.Ref
	for _, f := range real.Findings() {
		rewrite.Strings([]any{f.Objects, f.Missing, f.Field, f.Message}, note)
		absent = append(absent, f.Objects...)
	}
	if real.Repository != nil {
		absent = append(absent, slices.SortedFunc(maps.Keys(real.Repository.Elsewhere), object.Ref.Compare)...)
	}
	for _, ref := range absent {
		if real.Objects.Find(ref) == nil {
			c := copier{Scrubber: r, ref: ref}
			c.identifier(allow.Name, ref.Namespace)
			c.identifier(allow.Name, ref.Name)
		}
	}
}
