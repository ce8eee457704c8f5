package condition

import (
	"regexp"
	"strings"
)

// LiteralStart splits the regular expression for a path into the text that each match starts with, and the rest.
func (c *Test) LiteralStart() (prefix, rest string) {
	source, isAnchored := strings.CutPrefix(c.Value, "^")
	source = strings.TrimLeft(source, "^")
	if !isAnchored && c.Op != MatchesPCRE || hasAlternatives(source) {
		return "", c.Value
	}
	end := strings.IndexAny(source, `\.+*?()|[]{}^$`)
	switch {
	case end < 0:
		return source, ""
	case strings.IndexByte("*?{", source[end]) >= 0:
		// The last character is optional. A slash is a safe place to stop, however long that character is.
		end = max(0, strings.LastIndexByte(source[:max(0, end-1)], '/')+1)
	}
	return source[:end], source[end:]
}

// wordChoice matches a group of plain alternatives that is not optional, such as (v1|v2), and the character after it.
var wordChoice = regexp.MustCompile(`^\((?:\?:)?([\w/|-]+)\)([^*+?{]|$)`)

// literalStarts is like literalStart, but goes on past one group of plain alternatives.
func (c *Test) literalStarts() (prefixes []string) {
	prefix, rest := c.LiteralStart()
	if prefix == "" || !strings.HasPrefix(rest, "(") {
		return []string{prefix}
	}
	choice := wordChoice.FindStringSubmatchIndex(rest)
	if choice == nil {
		return []string{prefix}
	}
	after, _ := On(c.Field, MatchesPCRE, rest[choice[4]:]).LiteralStart()
	for word := range strings.SplitSeq(rest[choice[2]:choice[3]], "|") {
		prefixes = append(prefixes, prefix+word+after)
	}
	return prefixes
}

// hasAlternatives reports whether a | may stand outside all groups.
func hasAlternatives(source string) bool {
	if !strings.Contains(source, "|") {
		return false
	}
	depth, inClass := 0, false
	for i := 0; i < len(source); i++ {
		switch c := source[i]; {
		case c == '\\':
			i++
		case c == '[' || c == ']':
			inClass = c == '['
		case inClass:
		case c == '(':
			depth++
		case c == ')':
			depth--
		case c == '|' && depth <= 0:
			return true
		}
	}
	return false
}

var plainEnding = regexp.MustCompile(`^(\(/\|\$\))?(\(/?\.[*+]\)|\.[*+])?\$?$`)

// IsPlainEnding reports whether what follows the literal start of a regular expression only takes the rest of a path.
func IsPlainEnding(source string) bool {
	return source == "" || source == "$" || plainEnding.MatchString(source)
}
