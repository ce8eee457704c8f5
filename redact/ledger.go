package redact

import (
	"bytes"
	"hash/maphash"
	"iter"
	"regexp"
	"slices"
	"strings"

	"github.com/kicdump/kicdump/redact/internal/words"
)

// A ledger is what redaction has seen. It is how the guard knows where a text came from.
type ledger struct {
	secrets  []secret
	replaced []Replacement
	kept     []KeptText
	// names holds the kept strings that are not free text, a line each, in pages so that growing copies nothing.
	names [][]byte
	// recent holds some of the names by their hashes. Most repeat, and a set of all would cost more than it saves.
	recent [1024]string

	// suspects are the pieces of kept text that look like keys, until they have their stand-ins.
	suspects []suspect
	// consumerNames are the usernames and custom IDs that were kept.
	consumerNames []KeptText
	// ownNames are the pages of names as the input left them, before any baseline.
	ownNames [][]byte

	// slips are the misspelt field names and choices that were kept, each whole.
	slips map[string]bool
	// terms are the strings of the plugins and annotations in use that are no names, each whole.
	terms       map[string]bool
	usedPlugins map[string]bool
	// hiddenRegexes are the places where a route's regular expression was replaced.
	hiddenRegexes []string

	// wording holds the words of a program's own findings.
	wording words.Set

	// finder is for the secrets as they were when it was last asked for.
	finder *finder
	// searched is the ledger's size when its kept text was last searched for credentials.
	searched int
	renames  renames
	watch    watch
}

// A secret is a value that was replaced or dropped.
type secret struct {
	value, place string
	// certain is set for a credential. The rest are replaced as a precaution.
	certain bool
}

// A Replacement is a place whose value is gone, and the rule that says so.
type Replacement struct {
	Place string `json:"place"`
	Rule  string `json:"rule"`
}

// KeptText is free text that redaction left as it was.
type KeptText struct {
	Place string `json:"place"`
	Value string `json:"value"`
}

// Tokens lists what looks like a key in a path. Redaction leaves none of those, unless it is told to.
func (t KeptText) Tokens() []string { return Keys(pathIn(t.Value)) }

// Replaced lists the places whose values are gone.
func (r *Redactor) Replaced() []Replacement { return listed(r, r.replaced) }

// Kept lists the free text that is still there.
func (r *Redactor) Kept() []KeptText { return listed(r, r.kept) }

func listed[T comparable](r *Redactor, entries []T) []T {
	if r.renames.isEmpty() {
		return slices.Compact(slices.Clone(entries))
	}
	seen := map[T]bool{} // The objects have been redacted more than once.
	return slices.DeleteFunc(Rename(r, entries), func(entry T) bool {
		isRepeat := seen[entry]
		seen[entry] = true
		return isRepeat
	})
}

const pageSize = 64 << 10

var nameSeed = maphash.MakeSeed()

// name keeps a string that is not free text.
func (l *ledger) name(value string) string {
	slot := &l.recent[maphash.String(nameSeed, value)%uint64(len(l.recent))]
	if *slot == value {
		return value
	}
	*slot = value
	if len(l.names) == 0 || len(l.names[len(l.names)-1])+len(value) >= pageSize {
		l.names = append(l.names, make([]byte, 0, pageSize))
	}
	page := &l.names[len(l.names)-1]
	*page = append(*page, value...)
	*page = append(*page, '\n')
	return value
}

// keepOut records a value that no output may hold. A stand-in is none.
func (l *ledger) keepOut(s secret) {
	if !strings.Contains(s.value, placeholderPrefix) && !strings.HasPrefix(s.value, uuidPrefix) {
		l.secrets = append(l.secrets, s)
	}
}

// allKept yields all that was kept, with its place where that is known.
func (l *ledger) allKept() iter.Seq2[string, []byte] {
	return func(yield func(string, []byte) bool) {
		for _, text := range l.kept {
			if !yield(text.Place, []byte(text.Value)) {
				return
			}
		}
		for _, page := range l.names {
			if !yield("", page) {
				return
			}
		}
	}
}

// isOfInput reports whether some kept text is the input's, and not only a baseline's. A name has no place.
func (l *ledger) isOfInput(text, place string) bool {
	has := func(page []byte) bool { return bytes.Contains(page, []byte(text)) }
	return l.ownNames == nil || placeInObject.MatchString(place) || slices.ContainsFunc(l.ownNames, has)
}

var placeInObject = regexp.MustCompile(`^\w+/`)

// size grows whenever a secret or kept text is recorded.
func (l *ledger) size() int {
	size := len(l.secrets) + len(l.kept) + len(l.suspects)
	for _, page := range l.names {
		size += len(page)
	}
	return size
}

// findSecrets returns a finder for all secrets so far.
func (l *ledger) findSecrets() *finder {
	if l.finder == nil || l.finder.count != len(l.secrets) {
		l.finder = newFinder(l.secrets)
	}
	return l.finder
}
