package guard

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/kicdump/kicdump/redact/internal/ledger"
	"github.com/kicdump/kicdump/redact/internal/placeholder"
	"github.com/kicdump/kicdump/redact/internal/rewrite"
	"github.com/kicdump/kicdump/redact/internal/words"
)

// A Screen hides secrets in text that is on its way out, where a [Guard] alone could only refuse it.
// Its zero value knows no secret. It is safe for concurrent use, while the redactors of its guards are idle.
type Screen struct {
	// Spare, if set, holds for text that stays although it is a secret or looks like one.
	Spare func(text string) bool

	mu     sync.Mutex
	guards []*Guard
}

// Add has the screen hide the secrets that a guard knows, also those that it learns later.
func (s *Screen) Add(guard *Guard) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.guards = append(s.guards, guard)
}

// Reset has the screen forget its guards.
func (s *Screen) Reset() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.guards = nil
}

// Hide returns text with each secret in it hidden. JSON stays JSON.
func (s *Screen) Hide(text []byte) []byte {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch hits := s.hitsIn(text); {
	case len(hits) == 0:
		return text
	case !bytes.ContainsAny(text, `"`) || !json.Valid(text):
		return []byte(hide(string(text), hits))
	}
	return jsonString.ReplaceAllFunc(text, func(literal []byte) []byte {
		var value string
		_ = json.Unmarshal(literal, &value) // All of the text is valid.
		if hits := s.hitsIn([]byte(value)); len(hits) > 0 {
			return rewrite.JSON(hide(value, hits))
		}
		return literal
	})
}

// HideKeys is for an error or a warning, which may be about input that no guard has seen.
func (s *Screen) HideKeys(message string) string {
	fields := strings.Split(message, " ")
	for i, field := range fields {
		for _, key := range words.Keys(field) {
			isShortHash := len(key) <= 12 && strings.Trim(key, "0123456789abcdef") == "" // Of a commit or a name map.
			if !isShortHash && !s.spares(field) && !s.spares(key) {
				fields[i] = strings.ReplaceAll(fields[i], key, placeholder.Mask)
			}
		}
	}
	return strings.Join(fields, " ")
}

var jsonString = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)

func (s *Screen) spares(text string) bool { return s.Spare != nil && s.Spare(text) }

// A hit is a secret in some text, and what stands for it.
type hit struct {
	*ledger.Needle
	standIn string
}

// hitsIn is by the encoding that each secret has in the text.
func (s *Screen) hitsIn(text []byte) (hits map[string]hit) {
	for _, g := range s.guards {
		for encoded, n := range g.finder().In(text) {
			if _, isKnown := hits[encoded]; isKnown || s.isPublic(g, n) || s.spares(encoded) {
				continue
			}
			if hits == nil {
				hits = map[string]hit{}
			}
			hits[encoded] = hit{n, cmp.Or(g.ledger.Renames.StandIns[encoded], placeholder.Mask)}
		}
	}
	return hits
}

// isPublic lets one input keep what another replaces only to be safe, such as the value of a header.
func (s *Screen) isPublic(finder *Guard, n *ledger.Needle) bool {
	return finder.isPublic(n) || !n.IsCredential() && slices.ContainsFunc(s.guards, func(g *Guard) bool {
		return g != finder && g.keepsWordsOf(n.Text)
	})
}

// hide replaces all of each secret, although only a piece of a long one was looked for.
func hide(text string, hits map[string]hit) string {
	whole, pieces := map[string]string{}, map[string]string{}
	for encoded, h := range hits {
		value := strings.TrimSpace(h.Value)
		whole[value] = h.standIn
		if encoded != value {
			pieces[encoded] = h.standIn
		}
	}
	text = ledger.LongestFirst(whole).Replace(text)
	// What is left is encoded, or has been cut or wrapped, so it takes the characters next to it along.
	for _, piece := range slices.Sorted(maps.Keys(pieces)) {
		const adjoining = `[\w+/=%-]*`
		text = regexp.MustCompile(adjoining+regexp.QuoteMeta(strings.ToValidUTF8(piece, "\ufffd"))+adjoining).
			ReplaceAllLiteralString(text, pieces[piece])
	}
	return text
}
