package redact

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"github.com/kicdump/kicdump/pipeline"
)

// Text returns a function that redacts a message of the controller's or of Kong's, which may quote anything.
// A word stays only if it is ordinary in such messages, is in a schema, or is a name that redaction has kept so far.
func (r *Redactor) Text() func(message string) string {
	names := map[string]bool{}
	for _, page := range r.names {
		for name := range bytes.Lines(page) {
			if len(name) < 256 {
				names[string(name[:len(name)-1])] = true
			}
		}
	}
	isKnown := func(word string) bool {
		return names[word] || schemaWords()[word] || messageWords[strings.ToLower(word)] || pipeline.KindNamed(word) != nil ||
			len(word) <= 3 && strings.Trim(word, "0123456789") == ""
	}
	return func(message string) string {
		redacted := words.ReplaceAllStringFunc(message, func(word string) string {
			if isKnown(word) || !slices.ContainsFunc(strings.FieldsFunc(word, isWordJoiner), func(part string) bool { return !isKnown(part) }) {
				return word
			}
			return mask
		})
		return maskRun.ReplaceAllString(redacted, mask)
	}
}

func isWordJoiner(r rune) bool { return strings.ContainsRune("./:[]", r) }

var (
	words   = regexp.MustCompile(`[^\s'"(),;{}]+`)
	maskRun = regexp.MustCompile(`\[redacted\]([\s'"(),;{}]*\[redacted\])+`)
)

var messageWords = func() map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(`
		a across add all already an and annotation another any are array as at attached backend backendref backendrefs bad be been
		between bind boolean both but by ca can cannot certificate character characters client com condition configuration conflict
		conflicting consumer contain could credential credentials data declarative declared default detected disabled does duplicate
		empty enabled entity entry error exist exists expected expired failed failure fetch fetching field fields for found from gate
		get given grant greater has have header if in inconsistent incompatible index installed integer invalid is it json key konghq kong
		kubernetes label lacks least length load map match missing more multiple must name neither no non-empty none nonexistent nor
		not null number of on one only or parse parsing path plugin port primary protocol provided provision record reference referenced
		regex remote requested required resolve resource route routed rules same schema secret service set should specified start string
		suitable supported t target than that the these this to type uniqueness unknown unsupported url used valid value violation was
		when with without yaml`) {
		set[word] = true
	}
	return set
}()
