package redact

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base32"
	"regexp"
	"strconv"
	"strings"
)

// A site is where a value stands, and what is known of it there.
type site struct {
	*Redactor
	// place never has a secret in it: placeholders derive from it.
	place string
	rule  rule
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

func (s site) as(r rule) site {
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
	if s.hasValuePatterns && s.isRequestedWhole(value) {
		return s.as(ruleRequested).among("requested").path(value)
	}
	s.list(value)
	return value
}

// list adds kept text to the review.
func (s site) list(value string) {
	if value != "" {
		s.kept = append(s.kept, KeptText{s.place, value})
	}
}

// showSlip keeps a misspelt word of Kong's, which is no name.
func (s site) showSlip(word string) string {
	s.slips[word] = true
	return s.show(word)
}

const placeholderPrefix = "redacted-"

var (
	placeholders = regexp.MustCompile(placeholderPrefix + `[a-z2-7]{10}`)
	lowerBase32  = base32.NewEncoding("abcdefghijklmnopqrstuvwxyz234567")
)

func isPlaceholder(value string) bool {
	return len(value) == len(placeholderPrefix)+10 && strings.HasPrefix(value, placeholderPrefix) &&
		placeholders.MatchString(value)
}

func placeholderOf(digest []byte) string {
	return placeholderPrefix + lowerBase32.EncodeToString(digest)[:10]
}

func placeholderAt(place string) string {
	sum := sha256.Sum256([]byte(place))
	return placeholderOf(sum[:])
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
	case isPlaceholder(value):
		return value
	case seen:
		return known
	}
	placeholder := placeholderOf(s.digest(value))
	if s.class != "" {
		s.alike[likeness{s.class, value}] = placeholder
	}
	return placeholder
}

// digest depends on the place alone or, with a key, on the value alone.
func (s site) digest(value string) []byte {
	if len(s.options.Key) == 0 {
		sum := sha256.Sum256([]byte(s.shownPlace()))
		return sum[:]
	}
	mac := hmac.New(sha256.New, s.options.Key)
	mac.Write([]byte(value))
	return mac.Sum(nil)
}

// shownPlace is the place as a bundle names it. A guess at a real name could be held against a hash of that.
func (s site) shownPlace() string {
	if !s.isRenaming {
		return s.place
	}
	field, _, _ := strings.Cut(s.place, "#")
	return s.renames.prose(field) + s.place[len(field):]
}

// note records that a value is being replaced.
func (s site) note(value string) {
	s.guard(value)
	if s.masks != nil {
		return
	}
	why := s.rule
	if s.fromSecret && why != ruleSecret {
		why = ruleFromSecret
	}
	place, _, _ := strings.Cut(s.place, "#")
	s.replaced = append(s.replaced, Replacement{place, string(why)})
}

// guard has the guard look for a value. Of a path it looks only for what may be a key, since route shows the rest.
func (s site) guard(value string) {
	if !s.isPath || s.fromSecret || s.rule == ruleSecret {
		s.keepOut(secret{value, s.place, s.rule == ruleSecret})
		return
	}
	for segment := range strings.SplitSeq(value, "/") {
		if MayBeKey(segment) {
			s.keepOut(secret{value: segment, place: s.place})
		}
	}
}
