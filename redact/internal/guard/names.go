package guard

import (
	"encoding/base64"
	"fmt"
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
func (g *Guard) hasRealName(output string) bool {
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
func hasSlippedName(objects string, findings []pipeline.Finding, aliases *alias.Map) bool {
	texts := []string{objects}
	for _, f := range findings {
		if !anonymous.KeepsItsWords(f) {
			texts = append(texts, f.Message, f.Hint, f.Field, fmt.Sprint(f.Objects, f.Missing, f.Awaits, f.More))
		}
	}
	return slices.ContainsFunc(texts, func(text string) bool { return len(realNamesIn(text, aliases)) > 0 })
}

// realNamesIn lists the words and addresses of a text that the name map has replaced, also where it is in base64.
// It passes over the keys of JSON, and over what base64, IDs, numbers and times have by chance.
func realNamesIn(text string, aliases *alias.Map) words.Set {
	found, seen := words.Set{}, map[string]bool{}
	var search func(text string)
	search = func(text string) {
		for text != "" {
			text = strings.TrimLeftFunc(text, isBetweenRuns)
			rest := strings.TrimLeftFunc(text, func(r rune) bool { return !isBetweenRuns(r) })
			run := text[:len(text)-len(rest)]
			text = rest
			isKey := strings.HasPrefix(rest, `":`) && !strings.ContainsAny(run, "/.")
			if isKey || seen[run] {
				continue
			}
			seen[run] = true
			for _, name := range namesIn(run) {
				if aliases.IsReplaced(name) {
					found[name] = true
				}
			}
			search(decodedText(run))
		}
	}
	search(timestamp.ReplaceAllString(text, " "))
	return found
}

var timestamp = regexp.MustCompile(`\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?Z?`)

func isBetweenRuns(r rune) bool {
	isPlain := r >= 'a' && r <= 'z' || r >= '0' && r <= '9' || r >= 'A' && r <= 'Z' || r > '~'
	return !isPlain && !strings.ContainsRune("+/._", r)
}

func namesIn(run string) (names []string) {
	for piece := range strings.SplitSeq(run, "/") {
		if strings.Count(piece, ".") == 3 && net.ParseIP(piece) != nil && piece != placeholder.Address {
			names = append(names, piece)
		}
	}
	for word := range words.In(run) {
		if !isChance(word, run) {
			names = append(names, word)
		}
	}
	return names
}

// decodedText is empty unless a run is the base64 of plain text, as a Secret's value is.
func decodedText(run string) string {
	decoded, err := base64.RawStdEncoding.DecodeString(run)
	isOdd := func(c byte) bool { return c < ' ' || c >= utf8.RuneSelf }
	if err != nil || len(decoded) < 6 || slices.ContainsFunc(decoded, isOdd) {
		return ""
	}
	return string(decoded)
}

func isChance(word, run string) bool {
	isHex := strings.Trim(word, "0123456789abcdef") == ""
	isOurs := allow.ProseWords()[word] || slices.Contains([]string{allow.Acme, "example", "challenge", "solver"}, word)
	isNumber := strings.Trim(word, "0123456789") == ""
	return isOurs || isNumber || len(word) < 3 || isHex && len(word) <= 12 || len(word) < 8 && words.Keys(run) != nil
}
