// Package alias replaces names by stand-ins that compare as the names do.
//
// It works word by word, and a word has the same stand-in wherever it stands. So what is equal stays equal, a wildcard
// still covers its hosts, and a name that is made from others is made from their stand-ins. A stand-in has the length
// and the capitals of its word. Where one word starts with another, so do their stand-ins. The signs between words
// stay, and with them what makes a name valid or not.
//
// Stand-ins are drawn with a secret key, so that none confirms a guess at its word. A place in the alphabetical order
// tells roughly how a word starts, so only the words that decide an order keep theirs.
package alias

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"
)

// A Map holds the stand-ins so far. It is not safe for concurrent use.
type Map struct {
	key []byte
	// isCommon holds for the words that stay in every map, and kept for those that stay in this one.
	isCommon func(word string) bool
	kept     map[string]bool

	// UUIDs have a table of their own, since only their order among themselves matters.
	words, ids table
	// addresses is by the real one, and realAddresses by the stand-in.
	addresses, realAddresses map[string]string
	// matches holds the placeholders of the values that routes match on, each by an HMAC of its value.
	matches map[string]string
	// replaced remembers the results of Replace, since most texts come many times.
	replaced map[string]string
}

// New returns an empty map with a new key. The words for which isCommon holds stay as they are.
func New(isCommon func(word string) bool) *Map {
	m := &Map{
		key: []byte(rand.Text()), isCommon: isCommon, kept: map[string]bool{},
		addresses: map[string]string{}, realAddresses: map[string]string{}, matches: map[string]string{},
		replaced: map[string]string{},
	}
	m.words, m.ids = newTable(m), newTable(m)
	return m
}

func (m *Map) digest(purpose, text string) [sha256.Size]byte {
	mac := hmac.New(sha256.New, m.key)
	mac.Write([]byte(purpose + "\x00" + text))
	return [sha256.Size]byte(mac.Sum(nil))
}

// ID tells this map from others. It gives nothing of the key away.
func (m *Map) ID() string {
	digest := m.digest("id", "")
	return hex.EncodeToString(digest[:4])
}

// Seal gives a hash of a text that no guess can be held against without the map.
func (m *Map) Seal(text string) [sha256.Size]byte { return m.digest("seal", text) }

func (m *Map) tableOf(word string) *table {
	if strings.Contains(word, "-") {
		return &m.ids
	}
	return &m.words
}

func (m *Map) stays(word string) bool { return m.kept[word] || m.isCommon(word) || IsTrivial(word) }

// eachWord visits the words of a text in lower case, each with the text after it.
func eachWord(text string, visit func(word, after string)) {
	Substitute(text, func(p Piece) string {
		if !p.IsAddress {
			visit(strings.ToLower(p.Text), p.After)
		}
		return ""
	})
}

// Keep lets the words of a text stay, unless they are in use already.
func (m *Map) Keep(text string) {
	eachWord(text, func(word, _ string) {
		if t := m.tableOf(word); !m.stays(word) && t.byReal[word] == nil && t.byStandIn[word] == nil {
			m.kept[word] = true
		}
	})
}

// Learn notes the words of a text. Stand-ins compare best if all words are known before the first is drawn.
func (m *Map) Learn(text string) {
	eachWord(text, func(word, _ string) {
		if !m.stays(word) {
			m.tableOf(word).add(word)
		}
	})
}

// LearnAmong is Learn for a text that may hold stand-ins already.
func (m *Map) LearnAmong(text string) {
	eachWord(text, func(word, _ string) {
		if t := m.tableOf(word); !m.stays(word) && t.byStandIn[word] == nil {
			t.add(word)
		}
	})
}

// LearnOrder notes names whose order can break a tie. Of two neighbours, the first words that differ decide it.
func (m *Map) LearnOrder(names []string) {
	var before []string
	for _, name := range slices.Sorted(slices.Values(names)) {
		var words []string
		eachWord(name, func(word, _ string) { words = append(words, word) })
		for i := range min(len(before), len(words)) {
			if before[i] != words[i] {
				m.tableOf(before[i]).rank(before[i])
				m.tableOf(words[i]).rank(words[i])
				break
			}
		}
		before = words
	}
}

// LearnPath notes a path or a regular expression that a route matches on.
func (m *Map) LearnPath(path string) {
	eachWord(path, func(word, after string) {
		t := m.tableOf(word)
		e := t.add(word)
		e.inPath, e.isOpen = true, e.isOpen || leavesOpen(after)
		if letters := []rune(word); len(letters) > 1 && startsWithOneOf(after, "?*{") {
			shorter := t.add(string(letters[:len(letters)-1])) // As in items?, which matches item too.
			shorter.inPath, shorter.isOpen = true, true
		}
	})
}

// leavesOpen reports whether a request could have more letters after a word of a path.
func leavesOpen(after string) bool {
	return !startsWithOneOf(after, "/-_$") && !strings.HasPrefix(after, `\.`)
}

// Replace gives each word and address of a real text its stand-in.
func (m *Map) Replace(text string) string {
	standIn, isKnown := m.replaced[text]
	if !isKnown {
		standIn = m.replaceWords(text, (*table).standIn)
		m.replaced[text] = standIn
	}
	return standIn
}

func (m *Map) replaceWords(text string, standInOf func(*table, string) string) string {
	return Substitute(text, func(p Piece) string {
		if p.IsAddress {
			return m.address(p.Text)
		}
		word := strings.ToLower(p.Text)
		if standIn := standInOf(m.tableOf(word), word); standIn != word {
			return inCaseOf(p.Text, standIn)
		}
		return p.Text
	})
}

// ReplaceAmong is Replace for a text that may hold stand-ins already, and words of a sentence.
// A word for which isProse holds stays, unless it is known to be a name.
func (m *Map) ReplaceAmong(text string, isProse func(word string) bool) string {
	return Substitute(text, func(p Piece) string {
		word := strings.ToLower(p.Text)
		t := m.tableOf(word)
		isKnown := t.byReal[word] != nil || m.addresses[p.Text] != ""
		isStandIn := t.byStandIn[word] != nil || m.realAddresses[p.Text] != ""
		if !isKnown && (isStandIn || !p.IsAddress && isProse(word)) {
			return p.Text
		}
		return m.Replace(p.Text)
	})
}

// Reveal puts the real words and addresses back into a text.
func (m *Map) Reveal(text string) string {
	// An earlier release took an address that touches a word for a part of that word.
	isKnown := func(address string) bool { return m.realAddresses[address] != "" }
	return substitute(text, func(p Piece) string {
		if p.IsAddress {
			return m.realAddress(p.Text)
		}
		word := strings.ToLower(p.Text)
		if e := m.tableOf(word).byStandIn[word]; e != nil && e.isReplaced() {
			return inCaseOf(p.Text, e.real)
		}
		return p.Text
	}, isKnown)
}

// IsReplaced reports whether a word or an address is a real one that no anonymous text has.
func (m *Map) IsReplaced(word string) bool {
	t := m.tableOf(word)
	if e := t.byReal[word]; e != nil {
		return e.isReplaced() && t.byStandIn[word] == nil
	}
	return m.addresses[word] != "" && m.realAddresses[word] == ""
}

// IsStandIn reports whether each word of a text is one that this map has drawn, or one that stays.
func (m *Map) IsStandIn(text string) bool {
	is := true
	eachWord(text, func(word, _ string) { is = is && (m.stays(word) || m.tableOf(word).byStandIn[word] != nil) })
	return is
}
