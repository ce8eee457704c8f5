// Package guard is the second line of defence: it searches what is about to leave for the secrets that were read.
package guard

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/redact/internal/allow"
	"github.com/kicdump/kicdump/redact/internal/ledger"
	"github.com/kicdump/kicdump/redact/internal/placeholder"
	"github.com/kicdump/kicdump/redact/internal/rewrite"
	"github.com/kicdump/kicdump/redact/internal/words"
)

// A Guard searches output for the secrets that were read, plain and encoded.
// It is safe for concurrent use, while its redactor is idle.
type Guard struct {
	ledger *ledger.Ledger
	// redacted is the last pass as it started, and derive writes what is made from it.
	redacted *pipeline.Pass
	derive   func(io.Writer, *pipeline.Pass) error

	watch struct {
		sync.Mutex
		// size is that of the ledger which the rest holds for.
		size int
		// kept and derived are made at the first hit, since most output has none.
		kept, derived *publicText
	}
}

// New returns a guard for all that a ledger has at the time of each [Guard.Check].
func New(l *ledger.Ledger) *Guard { return &Guard{ledger: l} }

// Derive tells a guard how output is made from a redacted pass.
func Derive(g *Guard, write func(io.Writer, *pipeline.Pass) error) { g.derive = write }

// Watch tells a guard of the redacted pass that output is made from.
func Watch(g *Guard, redacted *pipeline.Pass) { g.redacted = redacted }

// Check returns an error, which names the place but not the value, if output has a secret in it.
// Text that derives only from what was kept is no secret. With a name map, each name that it has replaced is one.
func (g *Guard) Check(name string, output ...[]byte) error {
	return g.CheckPieces(name, slices.Values(output))
}

// CheckPieces is [Guard.Check] for output that is not in memory at once. It may go through the pieces twice.
func (g *Guard) CheckPieces(name string, output iter.Seq[[]byte]) error {
	for _, n := range g.finder().InPieces(output) {
		if !g.isPublic(n) {
			place, _, _ := strings.Cut(n.Place, "#")
			return fmt.Errorf("refusing to write %s: it would reveal the value at %s; "+
				"leave that object out with --without, and please report this", name, g.shown(place))
		}
	}
	if g.ledger.Renames.Aliases != nil && g.hasRealName(output) {
		return fmt.Errorf("refusing to write %s: it would reveal a real name; please report this", name)
	}
	return nil
}

func (g *Guard) shown(place string) string {
	g.watch.Lock()
	defer g.watch.Unlock()
	return g.ledger.Renames.Hide(place)
}

func (g *Guard) finder() *ledger.Finder {
	g.watch.Lock()
	defer g.watch.Unlock()
	if size := g.ledger.Size(); size != g.watch.size {
		g.watch.size, g.watch.kept, g.watch.derived = size, nil, nil
	}
	return g.ledger.FindSecrets()
}

// isPublic reports whether a needle comes from kept text, or from what translation makes of that.
func (g *Guard) isPublic(n *ledger.Needle) bool {
	g.watch.Lock()
	defer g.watch.Unlock()
	if g.isKept(n) {
		return true
	}
	derived := g.derived()
	return derived.has[n] || !n.Certain && words.IsMadeOf(n.Text, g.kept().words, allow.Vocabulary(), derived.words)
}

func (g *Guard) keepsWordsOf(text string) bool {
	g.finder()
	g.watch.Lock()
	defer g.watch.Unlock()
	return words.IsMadeOf(text, g.kept().words, allow.Vocabulary())
}

func (g *Guard) isKept(n *ledger.Needle) bool {
	kept := g.kept()
	if kept.has[n] || words.IsMadeOf(n.Text, kept.words) {
		return true
	}
	// The data of a Secret is written in base64.
	decoded, err := base64.StdEncoding.DecodeString(n.Text)
	if err == nil && utf8.Valid(decoded) &&
		(placeholder.Pattern.Match(decoded) || words.IsMadeOf(string(decoded), kept.words)) {
		return true
	}
	// A password may well be made of Kong's own words, but a header's value that is tells nothing.
	return !n.Certain && words.IsMadeOf(n.Text, kept.words, allow.Vocabulary())
}

// publicText is text that may be shown: its words, and the needles that stand in it.
type publicText struct {
	words words.Set
	has   map[*ledger.Needle]bool
}

func newPublicText() *publicText { return &publicText{words.Set{}, map[*ledger.Needle]bool{}} }

func (p *publicText) add(f *ledger.Finder, text []byte) {
	p.words.Add(string(text))
	for _, n := range f.In(text) {
		p.has[n] = true
	}
}

func (g *Guard) kept() *publicText {
	if g.watch.kept != nil {
		return g.watch.kept
	}
	r, kept := g.ledger, newPublicText()
	for _, n := range r.FindSecrets().In([]byte(allow.FixedText())) {
		kept.has[n] = true
	}
	for _, text := range r.AllKept() {
		kept.add(r.FindSecrets(), []byte(r.Renames.Hide(string(text))))
	}
	if g.redacted != nil {
		for _, o := range g.redacted.Objects.All() {
			kept.add(r.FindSecrets(), rewrite.JSON([]any{o.GetCreationTimestamp(), o.GetDeletionTimestamp()}))
		}
	}
	g.watch.kept = kept
	return kept
}

func (g *Guard) derived() *publicText {
	if g.watch.derived != nil {
		return g.watch.derived
	}
	r, derived := g.ledger, newPublicText()
	g.watch.derived = derived
	var source, made bytes.Buffer
	if g.derive == nil || g.redacted == nil || pipeline.WriteList(&source, g.redacted.Objects) != nil {
		return derived
	}
	// If a secret or a real name has slipped into the redacted objects, what is made from them proves nothing.
	for _, n := range r.FindSecrets().In(source.Bytes()) {
		if !g.isKept(n) {
			return derived
		}
	}
	if r.Renames.Aliases != nil && hasSlippedName(source.Bytes(), g.redacted.Findings(), r.Renames.Aliases) {
		return derived
	}
	if r.Renames.Aliases == nil {
		made.WriteString(r.Renames.Hide(string(rewrite.JSON(r.Replaced))))
	}
	if g.derive(&made, g.redacted.Fork()) == nil {
		derived.add(r.FindSecrets(), made.Bytes())
	}
	return derived
}
