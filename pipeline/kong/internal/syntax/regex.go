package syntax

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"
)

// PCRE checks that PCRE2 compiles a regular expression.
func PCRE(source string) string {
	if reason := (&scanner{rest: source}).scan(); reason != "" {
		return "is not a valid regular expression: " + reason
	}
	return ""
}

// RustRegex checks that Rust's regex crate, which Kong's router uses, compiles a regular expression.
func RustRegex(source string) string {
	if reason := (&scanner{rest: source, rust: true}).scan(); reason != "" {
		return "is not a regular expression that Kong's router takes: " + reason
	}
	return ""
}

// A scanner looks for syntax errors in one of the two dialects. Go has neither, and its own differs from both.
// What it does not know, it lets pass.
type scanner struct {
	rest  string
	rust  bool
	depth int
	// canRepeat is whether a quantifier may come next.
	canRepeat bool
	names     map[string]bool
	// groups counts capturing groups, and backreference is the highest that is referred to.
	groups, backreference int
}

func (s *scanner) take(prefix string) bool {
	rest, found := strings.CutPrefix(s.rest, prefix)
	s.rest = rest
	return found
}

func (s *scanner) takeMatch(re *regexp.Regexp) []string {
	m := re.FindStringSubmatch(s.rest)
	if m != nil {
		s.rest = s.rest[len(m[0]):]
	}
	return m
}

func (s *scanner) next() rune {
	r, size := utf8.DecodeRuneInString(s.rest)
	s.rest = s.rest[size:]
	return r
}

func (s *scanner) scan() (reason string) {
	for s.rest != "" && reason == "" {
		couldRepeat := s.canRepeat
		s.canRepeat = true
		switch s.next() {
		case '\\':
			_, reason = s.escape(false)
		case '[':
			reason = s.class()
		case '(':
			reason = s.group()
		case ')':
			s.depth--
			reason = unless(s.depth >= 0, "a ) has no (")
		case '|':
			s.canRepeat = false
		case '^', '$':
			s.canRepeat = s.rust
		case '*', '+', '?':
			reason = s.quantifier(couldRepeat)
		case '{':
			reason = s.braces(couldRepeat)
		}
	}
	return cmp.Or(reason, unless(s.depth == 0, "a ( is never closed"), unless(s.backreference <= s.groups, "it refers back to a group that is not there"))
}

func (s *scanner) quantifier(couldRepeat bool) string {
	_ = s.take("?") || s.take("+")
	s.canRepeat = s.rust
	return unless(couldRepeat, "a *, + or ? has nothing to repeat")
}

var counts = regexp.MustCompile(`^ *(\d*) *(?:, *(\d*) *)?\}`)

func (s *scanner) braces(couldRepeat bool) string {
	m := counts.FindStringSubmatch(s.rest)
	if m == nil || m[1] == "" && (s.rust || m[2] == "") {
		return unless(!s.rust, `a { that starts no count must be written \{`)
	}
	s.rest = s.rest[len(m[0]):]
	least, _ := strconv.Atoi(m[1])
	most, _ := strconv.Atoi(cmp.Or(m[2], m[1]))
	return cmp.Or(unless(least <= most, "a count runs backwards"), unless(most <= 65535, "a count is too large"), s.quantifier(couldRepeat))
}

var (
	groupName  = regexp.MustCompile(`^\?P?<([^=!>][^>]*|)>`)
	validName  = regexp.MustCompile(`^[\pL_][\pL\d_]*$`)
	rustFlags  = regexp.MustCompile(`^\?([imsxuUR]+(?:-[imsxuUR]+)?[:)]|-[imsxuUR]+[:)]|:)`)
	pcreFlags  = regexp.MustCompile(`^\?(\^?[imnsxJUar]*(?:-[imnsxJUar]*)?[:)])`)
	lookaround = regexp.MustCompile(`^\?<?[=!]`)
	// pcreAtom is a comment, a verb, a recursion or a reference; pcreGroup opens an atomic, reset, named or conditional group.
	pcreAtom  = regexp.MustCompile(`^(\?#[^)]*|\*[A-Z][^)]*|\?(R|[+-]?\d+|&\w+|P[=>]\w+|C\d*))\)`)
	pcreGroup = regexp.MustCompile(`^\?([>|]|'\w+'|\([^)]*\))`)
)

func (s *scanner) group() string {
	s.depth++
	s.canRepeat = false
	flags := pcreFlags
	if s.rust {
		flags = rustFlags
	}
	if m := s.takeMatch(flags); m != nil {
		if strings.HasSuffix(m[1], ")") {
			s.depth--
		}
		if strings.Contains(m[1], "x") {
			s.rest, s.depth = "", 0 // From here on it may have comments.
		}
		return ""
	}
	if s.takeMatch(lookaround) != nil || s.rust && (s.take("?P<=") || s.take("?P<!")) {
		return unless(!s.rust, "it looks ahead or behind, which only the traditional router can")
	}
	if m := s.takeMatch(groupName); m != nil {
		if s.names == nil {
			s.names = map[string]bool{}
		}
		repeated := s.names[m[1]]
		s.names[m[1]] = true
		s.groups++
		return cmp.Or(unless(validName.MatchString(m[1]), "a group's name may have only letters, digits and _"), unless(!repeated, "two groups have one name"))
	}
	if !s.rust && s.takeMatch(pcreAtom) != nil {
		s.depth, s.canRepeat = s.depth-1, true
		return ""
	}
	s.groups++
	return unless(!strings.HasPrefix(s.rest, "?") || !s.rust && s.takeMatch(pcreGroup) != nil, "a (? starts no kind of group that is known")
}

var (
	property = regexp.MustCompile(`^(\{[^}]+\}|[CLMNPSZclmnpsz])`)
	rustHex  = regexp.MustCompile(`^(\{[[:xdigit:]]+\}|[[:xdigit:]]{2})`)
	argument = regexp.MustCompile(`^(\{[^}]*\}|<\w+>|'\w+'|-?\d+)`)
)

// escape reads what follows a backslash. It returns the character, or -1 for a class or for one that it cannot tell.
func (s *scanner) escape(inClass bool) (char rune, reason string) {
	const unknown = `a \ is followed by something that cannot be escaped`
	if s.rest == "" {
		return -1, `it ends in a \`
	}
	c := s.next()
	switch in := func(set string) bool { return strings.ContainsRune(set, c) }; {
	case !in(alphanumeric):
		return c, unless(!s.rust || c < utf8.RuneSelf && !(inClass && in("<>")), unknown)
	case in("dDsSwW"):
		return -1, ""
	case in("afnrtv"):
		return 0, ""
	case in("pP"):
		return -1, unless(s.takeMatch(property) != nil, `a \p names no property`)
	case in("bBAz"):
		s.canRepeat = s.rust || inClass
		return 0, unless(!inClass || !s.rust && c == 'b', unknown)
	case s.rust && in(digits+"k"):
		return -1, "it refers back to a group, which only the traditional router can"
	case s.rust:
		return 0, unless(in("xuU") && s.takeMatch(rustHex) != nil, unknown)
	case in("1234567") && !inClass && strings.TrimLeft(s.rest, digits) == s.rest, in("89") && !inClass:
		s.backreference = max(s.backreference, int(c-'0'))
	case c == 'Q':
		_, s.rest, _ = strings.Cut(s.rest, `\E`)
	case in("gko"):
		return 0, unless(s.takeMatch(argument) != nil || inClass && c == 'g', unknown)
	case c == 'x':
		s.takeMatch(rustHex)
	case c == 'c':
		return 0, unless(s.rest != "" && s.next() < utf8.RuneSelf, unknown)
	case in("GKZ"):
		s.canRepeat = false
		return 0, unless(!inClass, unknown)
	default:
		return 0, unless(in(digits+"eEhHV") || in("CNRX") && !inClass, unknown)
	}
	return 0, ""
}

var posixClass = regexp.MustCompile(`^:\^?(\w+):\]`)

// class reads up to the end of a character class.
func (s *scanner) class() string {
	if !s.rust && posixClass.MatchString(s.rest) {
		return "a [:name:] must stand inside brackets of its own"
	}
	s.take("^")
	var previous rune
	for first, inRange, canStart := true, false, false; s.rest != ""; first = false {
		c, reason := s.next(), ""
		switch {
		case c == ']' && !first:
			s.canRepeat = true
			return ""
		case c == '-' && s.rust && !inRange && s.take("-"):
			canStart = false
			continue
		case c == '-' && canStart && !inRange && !strings.HasPrefix(s.rest, "]"):
			inRange = true
			continue
		case c == '\\':
			c, reason = s.escape(true)
		case c == '[' && s.takeMatch(posixClass) != nil:
			c = -1
		case c == '[' && s.rust && !inRange:
			if reason := s.class(); reason != "" {
				return reason
			}
			canStart = false
			continue
		}
		if reason == "" && inRange && (previous < 0 || c < 0 || c > 0 && c < previous) {
			reason = "a range in [...] runs backwards, or has a class at one end"
		}
		if reason != "" {
			return reason
		}
		previous, canStart, inRange = c, !inRange, false
	}
	return "a [ is never closed"
}
