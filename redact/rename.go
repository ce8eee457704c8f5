package redact

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/kicdump/kicdump/redact/internal/alias"
	"github.com/kicdump/kicdump/redact/internal/rewrite"
	"github.com/kicdump/kicdump/redact/internal/words"
)

// renames says what becomes of text that the lists keep, but that may not be shown after all. Such text is
// replaced alike wherever it stands, so that what referred to it still does. Mostly there is none.
type renames struct {
	// standIns is by the secret that each replaces.
	standIns  map[string]string
	replacer  *strings.Replacer
	exposures []exposure
	// drawn counts the stand-ins of each place.
	drawn map[string]int
	// wholeWords holds the stand-ins of the credentials that are replaced only where no letter or digit adjoins them,
	// and consumerNames those that are replaced only as a username or a custom ID.
	wholeWords    words.Replacer
	consumerNames map[string]bool
	// pieces holds the stand-ins of the words and addresses that the options take out.
	pieces map[string]string
	// aliases replaces all the rest, in an anonymous pass.
	aliases *alias.Map
}

func newRenames(names *Names) renames {
	n := renames{standIns: map[string]string{}, pieces: map[string]string{}}
	n.drawn, n.consumerNames = map[string]int{}, map[string]bool{}
	if names != nil {
		n.aliases = names.aliases
	}
	return n
}

func (n *renames) count() int {
	return len(n.standIns) + n.wholeWords.Len() + len(n.consumerNames) + len(n.pieces)
}

func (n *renames) isEmpty() bool { return n.count() == 0 && n.aliases == nil }

func (n *renames) add(secret, standIn string) {
	n.standIns[secret] = standIn
	n.replacer = nil
}

// hide replaces the secrets in a text, and what the options take out.
func (n *renames) hide(text string) string {
	if len(n.standIns) > 0 {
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

func (n *renames) secretsReplacer() *strings.Replacer {
	if n.replacer == nil {
		n.replacer = longestFirst(n.standIns)
	}
	return n.replacer
}

func longestFirst(standIns map[string]string) *strings.Replacer {
	byLength := func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) }
	var pairs []string
	for _, secret := range slices.SortedFunc(maps.Keys(standIns), byLength) {
		pairs = append(pairs, secret, standIns[secret])
	}
	return strings.NewReplacer(pairs...)
}

// draw gives a placeholder for text that is replaced wherever it stands. The place must not have that text in it.
func (r *Redactor) draw(place, text string) string {
	if r.renames.aliases != nil {
		place = "" // It has real names, which a guess could be held against.
	}
	r.renames.drawn[place]++
	at := site{Redactor: &Redactor{options: r.options}, place: fmt.Sprint(place, "#kept", r.renames.drawn[place]-1)}
	return placeholderOf(at.digest(text))
}

// text renames a real value.
func (n *renames) text(value string) string {
	if n.aliases == nil {
		return n.hide(value)
	}
	return n.aliases.Replace(sealed(n.hide(value), n.aliases))
}

// prose renames what may be a sentence, or may have been renamed in part.
func (n *renames) prose(text string) string {
	if n.aliases == nil {
		return n.hide(text)
	}
	isSentence := strings.Contains(text, " ")
	isProse := func(word string) bool { return isSentence && proseWords()[word] }
	return n.aliases.ReplaceAmong(sealed(n.hide(text), n.aliases), isProse)
}

var anyPlaceholder = regexp.MustCompile(placeholders.String() + "|" + uuidPrefix + `[0-9a-f-]{27}`)

// sealed draws the placeholders of a text anew. Those of a bundle that was not anonymous are hashes of real names.
func sealed(text string, aliases *alias.Map) string {
	if !strings.Contains(text, placeholderPrefix) && !strings.Contains(text, uuidPrefix) {
		return text
	}
	return anyPlaceholder.ReplaceAllStringFunc(text, func(placeholder string) string {
		digest := aliases.Seal(placeholder)
		if strings.HasPrefix(placeholder, uuidPrefix) {
			return uuidOf(digest)
		}
		return placeholderOf(digest[:])
	})
}

var proseWords = sync.OnceValue(func() words.Set {
	all := words.Set{}
	all.Add(strings.Join(listLines("messages.txt", "prose.txt"), "") + fixedText())
	delete(all, acme)
	return all
})

// Rename returns a value as it may be shown, if it was made from real names or by [Redactor.Entity].
// It changes each string as [Redactor.Pass] has changed the kept text, which is mostly not at all.
// It leaves the value as it is.
func Rename[T any](r *Redactor, value T) T {
	if r.renames.isEmpty() {
		return value
	}
	return renamed(value, r.renames.prose)
}

// renamed changes the strings of a value, but spares the stand-in keys among them.
func renamed[T any](value T, rename func(string) string) T {
	return rewrite.Strings(value, func(text string) string {
		switch {
		case strings.Contains(text, "-----BEGIN "):
			return renameCertificates(text, rename)
		case strings.HasPrefix(text, "{") && isStandIn(standInJWK(), text):
			return placeholders.ReplaceAllStringFunc(text, rename)
		default:
			return rename(text)
		}
	})
}

// Hidden returns a real value with only its secrets replaced, as [Redactor.Pass] has replaced them in the kept text.
// Unlike [Rename], it leaves the names that an anonymous pass would replace.
func Hidden[T any](r *Redactor, value T) T {
	if r.renames.count() == 0 {
		return value
	}
	return renamed(value, r.renames.hide)
}
