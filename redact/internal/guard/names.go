package guard

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"hash/maphash"
	"iter"
	"net"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/redact/internal/alias"
	"github.com/kicdump/kicdump/redact/internal/allow"
	"github.com/kicdump/kicdump/redact/internal/anonymous"
	"github.com/kicdump/kicdump/redact/internal/placeholder"
	"github.com/kicdump/kicdump/redact/internal/words"
)

// hasRealName reports whether output has a name that the name map has replaced, other than as a word of kicdump's own.
func (g *Guard) hasRealName(output iter.Seq[[]byte]) bool {
	found := realNamesIn(output, g.ledger.Renames.Aliases)
	g.watch.Lock()
	defer g.watch.Unlock()
	for name := range found {
		if !g.derived().words[name] && !g.ledger.Wording[name] {
			return true
		}
	}
	return false
}

// hasSlippedName reports whether a real name is left in the redacted objects, or in the findings that came with them.
func hasSlippedName(objects []byte, findings []pipeline.Finding, aliases *alias.Map) bool {
	var texts []string
	for _, f := range findings {
		if !anonymous.KeepsItsWords(f) {
			texts = append(texts, f.Message, f.Hint, f.Field, fmt.Sprint(f.Objects, f.Missing, f.Awaits, f.More))
		}
	}
	return len(realNamesIn(slices.Values([][]byte{objects, []byte("\n" + strings.Join(texts, "\n"))}), aliases)) > 0
}

// A nameSearch lists the words and addresses of texts that the name map has replaced, also where they are in base64.
// It passes over the keys of JSON, and over what base64, IDs, numbers and times have by chance.
type nameSearch struct {
	aliases *alias.Map
	found   words.Set
	// recent holds runs by their hashes. Most repeat, and a set of all would cost more than it saves.
	recent [1 << 12]string
	seed   maphash.Seed
}

func realNamesIn(pieces iter.Seq[[]byte], aliases *alias.Map) words.Set {
	s := &nameSearch{aliases: aliases, found: words.Set{}, seed: maphash.MakeSeed()}
	var text []byte
	for piece := range pieces {
		end := len(text) + bytes.LastIndexByte(piece, ',') + 1 // No name, key or time goes on past a comma.
		hasComma := end > len(text)
		if text = append(text, piece...); hasComma {
			s.search(blankTimes(text[:end]))
			text = append(text[:0], text[end:]...)
		}
	}
	s.search(blankTimes(text))
	return s.found
}

func (s *nameSearch) search(text []byte) {
	for start, end := 0, 0; start < len(text); start = end + 1 {
		for end = start; end < len(text) && isInRun[text[end]]; {
			end++
		}
		run := text[start:end]
		isKey := bytes.HasPrefix(text[end:], []byte(`":`)) && !bytes.ContainsAny(run, "/.")
		if len(run) < shortestName || isKey {
			continue
		}
		if recent := &s.recent[maphash.Bytes(s.seed, run)%uint64(len(s.recent))]; *recent != string(run) {
			*recent = string(run)
			s.searchRun(*recent)
		}
	}
}

func (s *nameSearch) searchRun(run string) {
	for piece := range strings.SplitSeq(run, "/") {
		isAddress := strings.Count(piece, ".") == 3 && net.ParseIP(piece) != nil && piece != placeholder.Address
		if isAddress && s.aliases.IsReplaced(piece) {
			s.found[piece] = true
		}
	}
	for word := range words.In(run) {
		if s.aliases.IsReplaced(word) && !isChance(word, run) {
			s.found[word] = true
		}
	}
	s.search(decodedText(run))
}

var timestamp = regexp.MustCompile(`^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?Z?`)

// blankTimes overwrites the times in a text with spaces.
func blankTimes(text []byte) []byte {
	const toT = len("2006-01-02")
	for start := 0; start+toT < len(text); start++ {
		if text[start+toT] == 'T' && text[start+len("2006")] == '-' {
			copy(text[start:], bytes.Repeat([]byte(" "), len(timestamp.Find(text[start:]))))
		}
	}
	return text
}

var isInRun = func() (table [256]bool) {
	for c := range table {
		isPlain := c >= 'a' && c <= 'z' || c >= '0' && c <= '9' || c >= 'A' && c <= 'Z' || c > '~'
		table[c] = isPlain || strings.ContainsRune("+/._", rune(c))
	}
	return table
}()

// decodedText is empty unless a run is the base64 of plain text, as a Secret's value is.
func decodedText(run string) []byte {
	const shortest = 6
	if base64.RawStdEncoding.DecodedLen(len(run)) < shortest {
		return nil
	}
	decoded, err := base64.RawStdEncoding.DecodeString(run)
	isOdd := func(c byte) bool { return c < ' ' || c >= utf8.RuneSelf }
	if err != nil || slices.ContainsFunc(decoded, isOdd) {
		return nil
	}
	return decoded
}

const shortestName = 3

func isChance(word, run string) bool {
	isHex := strings.Trim(word, "0123456789abcdef") == ""
	isOurs := allow.ProseWords()[word] || slices.Contains([]string{allow.Acme, "example", "challenge", "solver"}, word)
	isNumber := strings.Trim(word, "0123456789") == ""
	return isOurs || isNumber || len(word) < shortestName ||
		isHex && len(word) <= 12 || len(word) < 8 && words.Keys(run) != nil
}
