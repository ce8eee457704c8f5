package ledger

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/kicdump/kicdump/redact/internal/alias"
	"github.com/kicdump/kicdump/redact/internal/allow"
	"github.com/kicdump/kicdump/redact/internal/placeholder"
	"github.com/kicdump/kicdump/redact/internal/words"
)

// Renames says what becomes of text that the lists keep, but that may not be shown after all. Such text is
// replaced alike wherever it stands, so that what referred to it still does. Mostly there is none.
type Renames struct {
	// StandIns is by the secret that each replaces.
	StandIns  map[string]string
	replacer  *strings.Replacer
	exposures []exposure
	// drawn counts the stand-ins of each place.
	drawn map[string]int
	// wholeWords holds the stand-ins of the credentials that are replaced only where no letter or digit adjoins them,
	// and ConsumerNames those that are replaced only as a username or a custom ID.
	wholeWords    words.Replacer
	ConsumerNames map[string]bool
	// pieces holds the stand-ins of the words and addresses that the options take out.
	pieces map[string]string
	// Aliases replaces all the rest, in an anonymous pass.
	Aliases *alias.Map
}

func (n *Renames) Count() int {
	return len(n.StandIns) + n.wholeWords.Len() + len(n.ConsumerNames) + len(n.pieces)
}

func (n *Renames) IsEmpty() bool { return n.Count() == 0 && n.Aliases == nil }

func (n *Renames) Add(secret, standIn string) {
	n.StandIns[secret] = standIn
	n.replacer = nil
}

// Hide replaces the secrets in a text, and what the options take out.
func (n *Renames) Hide(text string) string {
	if len(n.StandIns) > 0 {
		text = n.secretsReplacer().Replace(text)
	}
	text = n.wholeWords.Replace(text)
	if len(n.pieces) == 0 {
		return text
	}
	return alias.Substitute(text, func(p alias.Piece) string {
		piece, _, _ := strings.Cut(p.Text, "/")
		return cmp.Or(n.pieces[strings.ToLower(piece)], piece) + p.Text[len(piece):]
	})
}

func (n *Renames) secretsReplacer() *strings.Replacer {
	if n.replacer == nil {
		n.replacer = LongestFirst(n.StandIns)
	}
	return n.replacer
}

func LongestFirst(standIns map[string]string) *strings.Replacer {
	byLength := func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) }
	var pairs []string
	for _, secret := range slices.SortedFunc(maps.Keys(standIns), byLength) {
		pairs = append(pairs, secret, standIns[secret])
	}
	return strings.NewReplacer(pairs...)
}

// Draw gives a placeholder for text that is replaced wherever it stands. The place must not have that text in it.
func (r *Ledger) Draw(place, text string) string {
	if r.Renames.Aliases != nil {
		place = "" // It has real names, which a guess could be held against.
	}
	r.Renames.drawn[place]++
	return placeholder.Of(placeholder.Digest(r.Key, fmt.Sprint(place, "#kept", r.Renames.drawn[place]-1), text))
}

// Value renames a real value.
func (n *Renames) Value(value string) string {
	if n.Aliases == nil {
		return n.Hide(value)
	}
	return n.Aliases.Replace(Sealed(n.Hide(value), n.Aliases))
}

// Prose renames what may be a sentence, or may have been renamed in part.
func (n *Renames) Prose(text string) string {
	if n.Aliases == nil {
		return n.Hide(text)
	}
	isSentence := strings.Contains(text, " ")
	isProse := func(word string) bool { return isSentence && allow.ProseWords()[word] }
	return n.Aliases.ReplaceAmong(Sealed(n.Hide(text), n.Aliases), isProse)
}

var anyPlaceholder = regexp.MustCompile(placeholder.Pattern.String() + "|" + placeholder.UUIDPrefix + `[0-9a-f-]{27}`)

// Sealed draws the placeholders of a text anew. Those of a bundle that was not anonymous are hashes of real names.
func Sealed(text string, aliases *alias.Map) string {
	if !strings.Contains(text, placeholder.Prefix) && !strings.Contains(text, placeholder.UUIDPrefix) {
		return text
	}
	return anyPlaceholder.ReplaceAllStringFunc(text, func(word string) string {
		digest := aliases.Seal(word)
		if strings.HasPrefix(word, placeholder.UUIDPrefix) {
			return placeholder.UUIDOf(digest)
		}
		return placeholder.Of(digest[:])
	})
}
