package redact

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"io"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/redact/internal/words"
)

// A Guard searches output for the secrets that were read, plain and encoded. It is a second line of defence.
// It is safe for concurrent use, while its redactor is idle.
type Guard struct {
	redactor *Redactor
	watch    *watch
}

// A watch is what a guard has worked out so far.
type watch struct {
	sync.Mutex
	// size is that of the ledger which the rest holds for.
	size int
	// kept and derived are made at the first hit, since most output has none.
	kept, derived *publicText
}

// Guard returns a guard for all that the redactor has seen by the time of each [Guard.Check].
func (r *Redactor) Guard() *Guard { return &Guard{r, &r.watch} }

// Derive tells the guard how output is made from a redacted pass. write must use nothing but that pass,
// so that a secret in what it writes is there by chance, and no hit.
func (r *Redactor) Derive(write func(w io.Writer, redacted *pipeline.Pass) error) { r.derive = write }

// Check returns an error, which names the place but not the value, if output has a secret in it.
// Text that derives only from what was kept is no secret. With a name map, each name that it has replaced is one.
// The output may come in pieces.
func (g *Guard) Check(name string, output ...[]byte) error {
	for _, n := range g.finder().inPieces(output) {
		if !g.isPublic(n) {
			place, _, _ := strings.Cut(n.place, "#")
			return fmt.Errorf("refusing to write %s: it would reveal the value at %s; "+
				"leave that object out with --without, and please report this", name, g.shown(place))
		}
	}
	if g.redactor.renames.aliases != nil && g.hasRealName(string(bytes.Join(output, nil))) {
		return fmt.Errorf("refusing to write %s: it would reveal a real name; please report this", name)
	}
	return nil
}

func (g *Guard) shown(place string) string {
	g.watch.Lock()
	defer g.watch.Unlock()
	return g.redactor.renames.hide(place)
}

func (g *Guard) finder() *finder {
	g.watch.Lock()
	defer g.watch.Unlock()
	if size := g.redactor.size(); size != g.watch.size {
		g.watch.size, g.watch.kept, g.watch.derived = size, nil, nil
	}
	return g.redactor.findSecrets()
}

// isPublic reports whether a needle comes from kept text, or from what translation makes of that.
func (g *Guard) isPublic(n *needle) bool {
	g.watch.Lock()
	defer g.watch.Unlock()
	if g.isKept(n) {
		return true
	}
	derived := g.derived()
	return derived.has[n] || !n.certain && isMadeOf(n.text, g.kept().words, vocabulary(), derived.words)
}

func (g *Guard) keepsWordsOf(text string) bool {
	g.finder()
	g.watch.Lock()
	defer g.watch.Unlock()
	return isMadeOf(text, g.kept().words, vocabulary())
}

func (g *Guard) isKept(n *needle) bool {
	kept := g.kept()
	if kept.has[n] || isMadeOf(n.text, kept.words) {
		return true
	}
	// The data of a Secret is written in base64.
	decoded, err := base64.StdEncoding.DecodeString(n.text)
	if err == nil && utf8.Valid(decoded) && (HasPlaceholders(decoded) || isMadeOf(string(decoded), kept.words)) {
		return true
	}
	// A password may well be made of Kong's own words, but a header's value that is tells nothing.
	return !n.certain && isMadeOf(n.text, kept.words, vocabulary())
}

// publicText is text that may be shown: its words, and the needles that stand in it.
type publicText struct {
	words words.Set
	has   map[*needle]bool
}

func newPublicText() *publicText { return &publicText{words.Set{}, map[*needle]bool{}} }

func (p *publicText) add(f *finder, text []byte) {
	p.words.Add(string(text))
	for _, n := range f.in(text) {
		p.has[n] = true
	}
}

func (g *Guard) kept() *publicText {
	if g.watch.kept != nil {
		return g.watch.kept
	}
	r, kept := g.redactor, newPublicText()
	for _, n := range r.finder.in([]byte(fixedText())) {
		kept.has[n] = true
	}
	for _, text := range r.allKept() {
		kept.add(r.finder, []byte(r.renames.hide(string(text))))
	}
	if r.redacted != nil {
		for _, o := range r.redacted.Objects.All() {
			kept.add(r.finder, encode([]any{o.GetCreationTimestamp(), o.GetDeletionTimestamp()}))
		}
	}
	g.watch.kept = kept
	return kept
}

func (g *Guard) derived() *publicText {
	if g.watch.derived != nil {
		return g.watch.derived
	}
	r, derived := g.redactor, newPublicText()
	g.watch.derived = derived
	var source, made bytes.Buffer
	if r.derive == nil || r.redacted == nil || pipeline.WriteList(&source, r.redacted.Objects) != nil {
		return derived
	}
	// If a secret or a real name has slipped into the redacted objects, what is made from them proves nothing.
	for _, n := range r.finder.in(source.Bytes()) {
		if !g.isKept(n) {
			return derived
		}
	}
	if r.renames.aliases != nil && hasSlippedName(source.String(), r.redacted.Findings(), r.renames.aliases) {
		return derived
	}
	if r.renames.aliases == nil {
		made.WriteString(r.renames.hide(string(encode(r.replaced))))
	}
	if r.derive(&made, r.redacted.Fork()) == nil {
		derived.add(r.finder, made.Bytes())
	}
	return derived
}

// isMadeOf reports whether a text has words, and each is a small number or is in one of the sets.
func isMadeOf(text string, sets ...words.Set) bool {
	hasWords := false
	for word := range words.In(text) {
		isKnown := words.IsSmallNumber(word)
		for _, set := range sets {
			isKnown = isKnown || set[word]
		}
		if !isKnown {
			return false
		}
		hasWords = true
	}
	return hasWords
}
