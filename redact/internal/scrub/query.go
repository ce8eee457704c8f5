package scrub

import (
	"regexp"
	"strings"

	"github.com/kicdump/kicdump/redact/internal/allow"
	"github.com/kicdump/kicdump/redact/internal/ledger"
)

// pathPiece takes a route's path apart, which may be a regular expression. Its groups are a sign that starts the value
// of a parameter, one that ends it, and literal text. What is in no group is syntax that has letters or an equals sign.
var pathPiece = regexp.MustCompile(`(\\?=|\[=\]|(?i:%3D))|(&)|` +
	`\(\?P=\w+\)|\(\?<?=|\(\?P?<\w+>|\(\?[a-zA-Z]*[:)]|\[(?:\\.|[^\]\\])*\]|\{\d*,?\d*\}|\\[[:alpha:]](?:\{\w+\})?|` +
	`([\pL\d](?:[\pL\w~/-]|\\?[.+][\pL\d]|%(?:[0-24-9a-fA-F][[:xdigit:]]|3[^dD]))*)`)

// queryValuesIn gives the bounds of the literal text that follows an equals sign in a route's path.
func queryValuesIn(path string) (bounds [][2]int) {
	inValue := false
	for _, m := range pathPiece.FindAllStringSubmatchIndex(path, -1) {
		switch starts, ends, isLiteral := m[2] >= 0, m[4] >= 0, m[6] >= 0; {
		case starts, ends:
			inValue = starts
		case isLiteral && inValue:
			bounds = append(bounds, [2]int{m[0], m[1]})
		}
	}
	return bounds
}

func (s site) withoutQueryValues(path string) string {
	s = s.among("route paths")
	var redacted strings.Builder
	end := 0
	for i, value := range queryValuesIn(path) {
		redacted.WriteString(path[end:value[0]] + s.numbered(i+1).hide(path[value[0]:value[1]]))
		end = value[1]
	}
	return s.show(redacted.String() + path[end:])
}

// Mask hides what a rule that keeps values would replace in one. Nothing that it sees is remembered.
func Mask(r allow.Rule, value string) string {
	return site{Scrubber: &Scrubber{masks: &masks{}, Ledger: &ledger.Ledger{}}}.keepAs(r, value)
}
