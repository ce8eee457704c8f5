package redact

import (
	"regexp"
	"slices"
	"strings"

	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/redact/internal/allow"
	"github.com/kicdump/kicdump/redact/internal/placeholder"
	"github.com/kicdump/kicdump/redact/internal/scrub"
	"github.com/kicdump/kicdump/redact/internal/words"
)

// Text returns a function that redacts a message of the controller's or of Kong's, which may quote anything.
// A word stays only if it is ordinary in such messages, is in a schema, or is a name that redaction has kept so far.
func (r *Redactor) Text() func(message string) string {
	clean := r.TextWithNames()
	return func(message string) string { return r.scrubber.Renames.Prose(clean(message)) }
}

// TextWithNames is [Redactor.Text] for text that is yet to go through [Rename].
func (r *Redactor) TextWithNames() func(message string) string {
	ordinary := map[string]bool{}
	for _, line := range allow.Lines("messages.txt") {
		for word := range strings.FieldsSeq(line) {
			ordinary[word] = true
		}
	}
	names := r.scrubber.Names()
	isKnown := func(word string) bool {
		isNumberOrSign := len(word) <= 3 && strings.Trim(word, "0123456789_-~`*|=<>#") == ""
		return isNumberOrSign || names[word] || allow.SchemaWords()[word] || ordinary[strings.ToLower(word)] ||
			pipeline.KindNamed(word) != nil
	}
	isUnknown := func(word string) bool { return !isKnown(word) }
	return func(message string) string {
		redacted := messageWord.ReplaceAllStringFunc(message, func(word string) string {
			if isUnknown(word) && slices.ContainsFunc(strings.FieldsFunc(word, isWordJoiner), isUnknown) {
				return placeholder.Mask
			}
			return word
		})
		return maskRun.ReplaceAllString(redacted, placeholder.Mask)
	}
}

func isWordJoiner(r rune) bool { return strings.ContainsRune("./:[]=`", r) }

var (
	messageWord = regexp.MustCompile(`[^\s'"(),;{}]+`)
	maskRun     = regexp.MustCompile(`\[redacted\]([\s'"(),;{}]*\[redacted\])+`)
)

// HasPlaceholders reports whether a text has been through redaction.
func HasPlaceholders(text []byte) bool { return placeholder.Pattern.Match(text) }

// IsReissued reports whether a certificate in PEM is one that redaction has made.
func IsReissued(text string) bool {
	leaf := kong.Leaf(text)
	return leaf != nil && placeholder.IsReissued(leaf)
}

// Placeholders lists those that a text has.
func Placeholders(text string) []string { return placeholder.Pattern.FindAllString(text, -1) }

var numberedMask = regexp.MustCompile(`\[redacted #\d+\]`)

// Unmask takes the numbers off the masks in a text, since they tell which secrets are equal.
func Unmask(text []byte) []byte {
	return numberedMask.ReplaceAllLiteral(text, []byte(placeholder.Mask))
}

// Keys lists what looks like a key in text where no ID belongs, such as a path or a query.
func Keys(text string) []string { return append(words.Keys(text), words.IDs(text)...) }

// MayBeKey is for a word that a bundle hides, but that a command may show. It is false only for a plain name.
func MayBeKey(word string) bool { return words.MayBeKey(word) }

// MaskRoutePath hides what redaction replaces in the path or the regular expression that a route matches on.
func MaskRoutePath(path string) string { return scrub.Mask(allow.RoutePath, path) }

// MaskBackendPath hides what redaction replaces in the path that a Kong service puts before a request's.
func MaskBackendPath(path string) string { return scrub.Mask(allow.PlainPath, path) }
