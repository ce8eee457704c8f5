package syntax

import (
	"cmp"
	"regexp"
	"slices"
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
	// sharedNames is set once groups may have one name.
	sharedNames bool
	// looks holds the assertions that are open, innermost last.
	looks []look
	// groups counts capturing groups, and backreference is the highest that is referred to.
	groups, backreference int
}

type look struct {
	depth  int
	behind bool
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
			s.looks = slices.DeleteFunc(s.looks, func(l look) bool { return l.depth == s.depth })
			s.depth--
			reason = unless(s.depth >= 0, "a ) has no (")
		case '|':
			s.canRepeat = false
		case '^', '$':
			s.canRepeat = s.rust
		case '*', '+':
			reason = cmp.Or(s.quantifier(couldRepeat), s.unbounded())
		case '?':
			reason = s.quantifier(couldRepeat)
		case '{':
			reason = s.braces(couldRepeat)
		}
	}
	return cmp.Or(
		reason,
		unless(s.depth == 0, "a ( is never closed"),
		unless(s.backreference <= s.groups, "it refers back to a group that is not there"),
	)
}

func (s *scanner) quantifier(couldRepeat bool) string {
	_ = s.take("?") || s.take("+")
	s.canRepeat = s.rust
	return unless(couldRepeat, "a *, + or ? has nothing to repeat")
}

func (s *scanner) unbounded() string {
	return unless(
		len(s.looks) == 0 || !s.looks[len(s.looks)-1].behind,
		"it looks behind for something of unlimited length",
	)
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
	limit := 65535
	if s.rust {
		limit = 1 << 20 // Its limit is on the compiled size, which this is sure to pass.
	}
	reason := cmp.Or(
		unless(least <= most, "a count runs backwards"),
		unless(most <= limit, "a count is too large"),
		s.quantifier(couldRepeat),
	)
	if m[2] == "" && strings.Contains(m[0], ",") {
		return cmp.Or(reason, s.unbounded())
	}
	return reason
}

var (
	groupName  = regexp.MustCompile(`^\?P?<([^=!>][^>]*|)>`)
	validName  = regexp.MustCompile(`^[\pL_][\pL\d_]*$`)
	rustName   = regexp.MustCompile(`^[\pL_][\pL\d_.\[\]]*$`)
	rustFlags  = regexp.MustCompile(`^\?([imsxuUR]+(?:-[imsxuUR]+)?[:)]|-[imsxuUR]+[:)]|:)`)
	pcreFlags  = regexp.MustCompile(`^\?(\^?[imnsxJUar]*(?:-[imnsxJUar]*)?[:)])`)
	lookaround = regexp.MustCompile(`^\?<?[=!]`)
	// pcreAtom is a comment, a verb, a recursion or a reference; pcreGroup opens any other kind of group.
	pcreAtom  = regexp.MustCompile(`^(\?#[^)]*|\*[A-Z][^)]*|\?(R|[+-]?\d+|&\w+|P[=>]\w+|C\d*))\)`)
	pcreGroup = regexp.MustCompile(`^(\?([>|]|'\w+'|\([^)]*\))|\*[a-z_]+:)`)
)

var (
	// spacing finds what the flag x ignores, after what it does not: an escape, or a class.
	spacing = regexp.MustCompile(`(\\(?s:.)|\[\^?\]?(?:\\.|[^\]\\])*\])|\s+|#.*`)
	// unclear finds what makes it hard to tell where that flag holds.
	unclear = regexp.MustCompile(`\(\?[\w^]*[-^]|\(\?#|\\Q|\[[^\]]*[\[#]`)
)

// skipComments lets the rest pass, unless the flag x holds for all of it.
func (s *scanner) skipComments(flags string) {
	if s.depth == 0 && !strings.Contains(flags, "-") && !unclear.MatchString(s.rest) {
		s.rest = spacing.ReplaceAllString(s.rest, "$1")
	} else {
		s.rest, s.depth, s.backreference = "", 0, 0
	}
}

func (s *scanner) group() string {
	s.depth++
	s.canRepeat = false
	flags, name := pcreFlags, validName
	if s.rust {
		flags, name = rustFlags, rustName
	}
	s.sharedNames = s.sharedNames || strings.HasPrefix(s.rest, "?|")
	if m := s.takeMatch(flags); m != nil {
		if strings.HasSuffix(m[1], ")") {
			s.depth--
		}
		s.sharedNames = s.sharedNames || strings.Contains(m[1], "J")
		if strings.Contains(m[1], "x") {
			s.skipComments(m[1])
		}
		return ""
	}
	behind := strings.HasPrefix(s.rest, "?<")
	if s.takeMatch(lookaround) != nil || s.rust && (s.take("?P<=") || s.take("?P<!")) {
		s.looks = append(s.looks, look{s.depth, behind})
		return unless(!s.rust, "it looks ahead or behind, which only the traditional router can")
	}
	if m := s.takeMatch(groupName); m != nil {
		if s.names == nil {
			s.names = map[string]bool{}
		}
		repeated := s.names[m[1]] && !s.sharedNames
		s.names[m[1]] = true
		s.groups++
		return cmp.Or(
			unless(name.MatchString(m[1]), "a group's name may have only letters, digits and _"),
			unless(!repeated, "two groups have one name"),
		)
	}
	if !s.rust && s.takeMatch(pcreAtom) != nil {
		s.depth, s.canRepeat = s.depth-1, true
		return ""
	}
	s.groups++
	return unless(
		!s.rust && s.takeMatch(pcreGroup) != nil || !strings.HasPrefix(s.rest, "?"),
		"a (? starts no kind of group that is known",
	)
}

var (
	property   = regexp.MustCompile(`^(\{[^}]+\}|[CLMNPSZclmnpsz])`)
	rustHex    = regexp.MustCompile(`^(\{[[:xdigit:]]+\}|[[:xdigit:]]{2})`)
	boundary   = regexp.MustCompile(`^\{(start|end)(-half)?\}`)
	shortPoint = regexp.MustCompile(`^(\{[[:xdigit:]]+\}|[[:xdigit:]]{4})`)
	longPoint  = regexp.MustCompile(`^(\{[[:xdigit:]]+\}|[[:xdigit:]]{8})`)
	hexDigit   = regexp.MustCompile(`^[[:xdigit:]]`)
	argument   = regexp.MustCompile(`^(\{[^}]*\}|<\w+>|'\w+'|-?\d+)`)
)

// escape reads what follows a backslash. It returns the character, -1 for a class, or 0 where it cannot tell.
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
	case in("afnrt"):
		return rune("\a\f\n\r\t"[strings.IndexRune("afnrt", c)]), ""
	case c == 'v':
		return 0, ""
	case in("pP"):
		return -1, s.property()
	case in("bBAz"):
		if s.rust && c == 'b' {
			s.takeMatch(boundary)
		}
		s.canRepeat = s.rust || inClass
		return 0, unless(!inClass || !s.rust && c == 'b', unknown)
	case s.rust && in(digits+"k"):
		return -1, "it refers back to a group, which only the traditional router can"
	case c == 'x' && rustHex.MatchString(s.rest):
		code, _ := strconv.ParseInt(strings.Trim(s.takeMatch(rustHex)[0], "{}"), 16, 32)
		return rune(code), ""
	case s.rust:
		return 0, unless(
			c == 'u' && s.takeMatch(shortPoint) != nil || c == 'U' && s.takeMatch(longPoint) != nil,
			unknown,
		)
	case in("1234567") && !inClass && strings.TrimLeft(s.rest, digits) == s.rest, in("89") && !inClass:
		s.backreference = max(s.backreference, int(c-'0'))
	case c == 'Q':
		_, s.rest, _ = strings.Cut(s.rest, `\E`)
	case in("gko"):
		return 0, unless(s.takeMatch(argument) != nil || inClass && c == 'g', unknown)
	case c == 'x':
		s.takeMatch(hexDigit)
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

// property reads what follows \p.
func (s *scanner) property() (reason string) {
	m := s.takeMatch(property)
	if m == nil {
		return `a \p names no property`
	}
	isKnown := isPCREProperty
	if s.rust {
		isKnown = isRustProperty
	}
	return unless(isKnown(strings.Trim(m[0], "{}")), `a \p names a property that is not known`)
}

var (
	posixClass = regexp.MustCompile(
		`^:\^?(alnum|alpha|ascii|blank|cntrl|digit|graph|lower|print|punct|space|upper|word|xdigit):\]`,
	)
	// posixLike is what PCRE2 takes for a named class, a collating element or an equivalence class.
	posixLike = regexp.MustCompile(`^(:[^\[\]\\]*:|\.[^\[\]\\]*\.|=[^\[\]\\]*=)\]`)
)

// class reads up to the end of a character class.
func (s *scanner) class() string {
	if !s.rust && (s.take("[:<:]]") || s.take("[:>:]]")) { // The ends of a word.
		return ""
	}
	if !s.rust && posixLike.MatchString(s.rest) {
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
		case c == '[' && !s.rust && posixLike.MatchString(s.rest):
			reason = "a [:name:] is not one that is known"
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
