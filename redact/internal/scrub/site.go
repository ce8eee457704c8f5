package scrub

import (
	"strconv"
	"strings"

	"github.com/kicdump/kicdump/redact/internal/allow"
	"github.com/kicdump/kicdump/redact/internal/ledger"
	"github.com/kicdump/kicdump/redact/internal/placeholder"
	"github.com/kicdump/kicdump/redact/internal/words"
)

// A site is where a value stands, and what is known of it there.
type site struct {
	*Scrubber
	// place never has a secret in it: placeholders derive from it.
	place string
	rule  allow.Rule
	// class is set where values are compared: within one, equal values get equal placeholders.
	class      string
	fromSecret bool
	// isPath is set where the value is the path of a rewrite, a redirect or a URL.
	isPath bool
}

type likeness struct{ class, value string }

func (s site) at(suffix string) site {
	s.place += suffix
	return s
}

// numbered is the site of one of several parts of a value.
func (s site) numbered(i int) site { return s.at("#" + strconv.Itoa(i)) }

func (s site) as(r allow.Rule) site {
	s.rule = r
	return s
}

func (s site) among(class string) site {
	s.class = class
	return s
}

// show keeps free text, but for what looks like a key in it.
func (s site) show(value string) string {
	s.noteKeys(value)
	return s.showWhole(value)
}

// showWhole keeps a value that the options ask for.
func (s site) showWhole(value string) string {
	if s.HasValuePatterns && s.IsRequestedWhole(value) {
		return s.as(allow.Requested).among("requested").path(value)
	}
	s.list(value)
	return value
}

// list adds kept text to the review.
func (s site) list(value string) {
	if value != "" {
		s.Kept = append(s.Kept, ledger.KeptText{Place: s.place, Value: value})
	}
}

// showSlip keeps a misspelt word of Kong's, which is no name.
func (s site) showSlip(word string) string {
	s.Slips[word] = true
	return s.show(word)
}

// hide gives the placeholder for a value. The empty string tells nothing and stays, since Kong tells it from others.
func (s site) hide(value string) string {
	if value == "" {
		return ""
	}
	s.note(value)
	known, seen := s.alike[likeness{s.class, value}]
	switch {
	case s.masks != nil:
		return s.masks.of(value)
	case placeholder.Is(value):
		return value
	case seen:
		return known
	}
	word := placeholder.Of(s.digest(value))
	if s.class != "" {
		s.alike[likeness{s.class, value}] = word
	}
	return word
}

func (s site) digest(value string) []byte { return placeholder.Digest(s.Key, s.shownPlace(), value) }

// shownPlace is the place as a bundle names it. A guess at a real name could be held against a hash of that.
func (s site) shownPlace() string {
	if !s.isRenaming {
		return s.place
	}
	field, _, _ := strings.Cut(s.place, "#")
	return s.Renames.Prose(field) + s.place[len(field):]
}

// note records that a value is being replaced.
func (s site) note(value string) {
	s.guard(value)
	if s.masks != nil {
		return
	}
	why := s.rule
	if s.fromSecret && why != allow.Secret {
		why = allow.FromSecret
	}
	place, _, _ := strings.Cut(s.place, "#")
	s.Replaced = append(s.Replaced, ledger.Replacement{Place: place, Rule: string(why)})
}

// guard has the guard look for a value. Of a path it looks only for what may be a key, since route shows the rest.
func (s site) guard(value string) {
	if !s.isPath || s.fromSecret || s.rule == allow.Secret {
		s.KeepOut(ledger.Secret{Value: value, Place: s.place, Certain: s.rule == allow.Secret})
		return
	}
	for segment := range strings.SplitSeq(value, "/") {
		if words.MayBeKey(segment) {
			s.KeepOut(ledger.Secret{Value: segment, Place: s.place})
		}
	}
}
