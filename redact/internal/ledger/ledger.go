// Package ledger records what redaction keeps and replaces. It finds the kept text that has a secret in it after all,
// and says what that becomes.
package ledger

import (
	"bytes"
	"hash/maphash"
	"iter"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/kicdump/kicdump/pipeline/object"
	"github.com/kicdump/kicdump/redact/internal/alias"
	"github.com/kicdump/kicdump/redact/internal/allow"
	"github.com/kicdump/kicdump/redact/internal/placeholder"
	"github.com/kicdump/kicdump/redact/internal/words"
)

// A Ledger is what redaction has seen. It is how the guard knows where a text came from.
type Ledger struct {
	allow.Patterns
	// Key, unless it is empty, makes each placeholder an HMAC of its value.
	Key []byte
	// Input holds the real objects.
	Input *object.Store

	Replaced []Replacement
	Kept     []KeptText
	// Suspects are the pieces of kept text that look like keys, until they have their placeholders.
	Suspects []Suspect
	// ConsumerNames are the usernames and custom IDs that were kept.
	ConsumerNames []KeptText
	// Slips are the misspelt field names and choices that were kept, each whole.
	Slips map[string]bool
	// HiddenRegexes are the places where a route's regular expression was replaced.
	HiddenRegexes []string
	// Wording holds the words of findings and plugins, which are no names.
	Wording words.Set
	Renames Renames

	secrets []Secret
	// names holds the kept strings that are not free text, a line each, in pages so that growing copies nothing.
	// ownNames are those pages as the input left them, before any baseline.
	names, ownNames [][]byte
	// recent holds some of the names by their hashes. Most repeat, and a set of all would cost more than it saves.
	recent [1024]string
	// finder is for the secrets as they were when it was last asked for.
	finder *Finder
	// quoted has the values with no place in the input that a pattern takes out.
	quoted []string
	// searched is the ledger's size when its kept text was last searched for credentials.
	searched int
}

// New returns an empty ledger. With aliases, all names are to be replaced.
func New(patterns allow.Patterns, key []byte, aliases *alias.Map) *Ledger {
	l := &Ledger{Patterns: patterns, Key: key, Slips: map[string]bool{}, Wording: words.Set{}}
	l.Renames = Renames{
		Aliases: aliases, StandIns: map[string]string{}, ConsumerNames: map[string]bool{},
		pieces: map[string]string{}, drawn: map[string]int{},
	}
	return l
}

// Absorb takes in the secrets of another input, and what that keeps, with a prefix before each place.
func (l *Ledger) Absorb(other *Ledger, prefix string) {
	for _, s := range other.secrets {
		l.secrets = append(l.secrets, Secret{s.Value, prefix + s.Place, s.Certain})
	}
	for _, s := range other.Suspects {
		l.Suspects = append(l.Suspects, Suspect{s.Text, prefix + s.Place, s.MayBeID})
	}
	for _, name := range other.ConsumerNames {
		l.ConsumerNames = append(l.ConsumerNames, KeptText{prefix + name.Place, name.Value})
	}
	for _, text := range other.Kept {
		l.KeepElsewhere(text.Value)
	}
	for _, pasted := range slices.Sorted(maps.Keys(other.Renames.StandIns)) {
		if l.Renames.StandIns[pasted] == "" {
			l.Renames.Add(pasted, l.Draw(prefix+"names", pasted))
		}
	}
	l.names = slices.Concat(l.names, other.names)
}

// Names holds the kept strings that are not free text, and are short enough to be a word of a message.
func (l *Ledger) Names() map[string]bool {
	names := map[string]bool{}
	for _, page := range l.names {
		for name := range bytes.Lines(page) {
			if len(name) < 256 {
				names[string(name[:len(name)-1])] = true
			}
		}
	}
	return names
}

// A Secret is a value that was replaced or dropped.
type Secret struct {
	Value, Place string
	// Certain is set for a credential. The rest are replaced as a precaution.
	Certain bool
}

// A Replacement is a place whose value is gone, and the rule that says so.
type Replacement struct {
	Place string `json:"place"`
	Rule  string `json:"rule"`
}

// Object splits a place such as "Secret/shop/key data[key]". A place in no object is all field.
func (r Replacement) Object() (ref object.Ref, field string, isInObject bool) {
	name, field, _ := strings.Cut(r.Place, " ")
	if ref.UnmarshalText([]byte(name)) != nil {
		return object.Ref{}, r.Place, false
	}
	return ref, field, true
}

// KeptText is free text that redaction left as it was.
type KeptText struct {
	Place string `json:"place"`
	Value string `json:"value"`
}

const pageSize = 64 << 10

var nameSeed = maphash.MakeSeed()

// Name keeps a string that is not free text.
func (l *Ledger) Name(value string) string {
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

// KeepOut records a value that no output may hold. A stand-in is none.
func (l *Ledger) KeepOut(s Secret) {
	if !strings.Contains(s.Value, placeholder.Prefix) && !strings.HasPrefix(s.Value, placeholder.UUIDPrefix) {
		l.secrets = append(l.secrets, s)
	}
}

// AllKept yields all that was kept, with its place where that is known.
func (l *Ledger) AllKept() iter.Seq2[string, []byte] {
	return func(yield func(string, []byte) bool) {
		for _, text := range l.Kept {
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
func (l *Ledger) isOfInput(text, place string) bool {
	has := func(page []byte) bool { return bytes.Contains(page, []byte(text)) }
	return l.ownNames == nil || placeInObject.MatchString(place) || slices.ContainsFunc(l.ownNames, has)
}

var placeInObject = regexp.MustCompile(`^\w+/`)

// Size grows whenever a secret or kept text is recorded.
func (l *Ledger) Size() int {
	size := len(l.secrets) + len(l.Kept) + len(l.Suspects) + len(l.quoted)
	for _, page := range l.names {
		size += len(page)
	}
	return size
}

// FindSecrets returns a finder for all secrets so far.
func (l *Ledger) FindSecrets() *Finder {
	if l.finder == nil || l.finder.count != len(l.secrets) {
		l.finder = newFinder(l.secrets)
	}
	return l.finder
}
