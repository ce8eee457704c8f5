package router

import (
	"errors"
	"regexp"
	"strings"
	"sync"

	"github.com/dlclark/regexp2"
	"golang.org/x/text/encoding/charmap"
)

// Kong has two dialects: PCRE2 on bytes in the traditional router, and Rust's on Unicode in the others.
// Go's own engine agrees with both wherever it takes the source, but for the syntax in dialects.
// For the rest of PCRE2, such as lookaround, there is a backtracking engine with a bound on its time.

var (
	errSyntax  = errors.New("has syntax that is not modelled")
	errSubject = errors.New("may treat the unusual characters of this request in a way that is not modelled")
)

type dialectSyntax struct {
	// rust and pcre find what compiles here with another meaning than in Kong.
	rust, pcre *regexp.Regexp
	// unicode finds the classes that are wider in Rust than in Go.
	unicode *regexp.Regexp
	// groupName and possessive find what the backtracking engine needs in another form.
	groupName, possessive *regexp.Regexp
	// beyondGo finds lookaround, and possessive quantifiers with their plain form as the first group.
	beyondGo *regexp.Regexp
}

var dialects = sync.OnceValue(func() dialectSyntax {
	const unescaped = `(?:^|[^\\])(?:\\\\)*`
	return dialectSyntax{
		rust:       regexp.MustCompile(unescaped + `(?:\\[<>]|\\b\{|\[(?:\\.|[^]\\])*(?:&&|--|~~|\[[^:])|\{\d*,? )`),
		pcre:       regexp.MustCompile(unescaped + `(?:\\[vVhHRKXNGCg]|\{,\d|\{\d*,? )`),
		unicode:    regexp.MustCompile(`\\[wWsSbB]`),
		groupName:  regexp.MustCompile(`\(\?P?<\w+>`),
		possessive: regexp.MustCompile(`((?:\[(?:\\.|[^]\\])+\]|\\.|[^\\()|])[*+?])\+`),
		beyondGo:   regexp.MustCompile(`\(\?<?[=!](?:[^()]|\([^()]*\))*\)|([*+?])\+`),
	}
})

type regexKey struct {
	source string
	isPCRE bool
}

// A regex has one engine, or none if its syntax is not modelled.
type regex struct {
	linear       *regexp.Regexp
	backtracking *regexp2.Regexp
}

func compile(key regexKey) *regex {
	source, foreign := key.source, dialects().rust
	if key.isPCRE {
		source, foreign = widen(source), dialects().pcre
	}
	if foreign.MatchString(source) {
		return &regex{}
	}
	linear, err := regexp.Compile(source)
	if err == nil || !key.isPCRE {
		return &regex{linear: linear}
	}
	// This engine numbers named groups after the others.
	source = dialects().groupName.ReplaceAllString(source, "(")
	source = dialects().possessive.ReplaceAllString(source, "(?>$1)")
	backtracking, err := regexp2.Compile(source, regexp2.RE2)
	if err != nil || strings.Contains(source, `\Q`) {
		return &regex{}
	}
	backtracking.MatchTimeout = regexTimeout
	return &regex{backtracking: backtracking}
}

// widen makes a character of each byte, and narrow undoes that.
func widen(text string) string {
	wide, _ := charmap.ISO8859_1.NewDecoder().String(text) // Each byte is a character there.
	return wide
}

func narrow(wide string) string {
	text, _ := charmap.ISO8859_1.NewEncoder().String(wide) // It came from widen.
	return text
}

// find gives the groups of a match, with nil for those that took no part. With no match it gives nil.
func (r *Router) find(c *condition, subject string) ([]*string, error) {
	key := regexKey{c.value, c.op == matchesPCRE}
	isTraditionalPath := key.isPCRE && c.field == fieldPath
	if c.field == fieldPath && !strings.Contains(subject, "\n") {
		// Most are what the controller makes of a Prefix or Exact path, which needs no engine.
		prefix, rest := c.literalStart()
		switch {
		case !strings.HasPrefix(subject, prefix), prefix != "" && rest == "$" && subject != prefix:
			return nil, nil
		case prefix != "" && rest == "$" && isTraditionalPath:
			return []*string{new(subject), new("")}, nil
		case prefix != "" && rest == "$":
			return []*string{new(subject)}, nil
		}
	}
	if isTraditionalPath {
		key.source = `^(?:` + key.source + `(.*))`
	}
	if !key.isPCRE && !isASCII(subject) {
		key.source = strings.NewReplacer(`\\`, `\\`, `\d`, `\p{Nd}`, `\D`, `\P{Nd}`).Replace(key.source)
	}
	if r.regexes[key] == nil {
		r.regexes[key] = compile(key)
	}
	switch {
	case key.isPCRE && strings.HasSuffix(subject, "\n") && strings.Contains(key.source, "$"):
		return nil, errSubject
	case !key.isPCRE && !isASCII(subject) && dialects().unicode.MatchString(key.source):
		return nil, errSubject
	case !key.isPCRE || isASCII(subject):
		return r.regexes[key].find(subject, &r.budget)
	}
	groups, err := r.regexes[key].find(widen(subject), &r.budget)
	for _, group := range groups {
		if group != nil {
			*group = narrow(*group)
		}
	}
	return groups, err
}

func (re *regex) find(subject string, budget *budget) (groups []*string, _ error) {
	if re.linear != nil {
		bounds := re.linear.FindStringSubmatchIndex(subject)
		for i := 0; i < len(bounds); i += 2 {
			groups = append(groups, nil)
			if bounds[i] >= 0 {
				groups[i/2] = new(subject[bounds[i]:bounds[i+1]])
			}
		}
		return groups, nil
	}
	if re.backtracking == nil {
		return nil, errSyntax
	}
	found, err := budget.match(re.backtracking, subject)
	if found == nil {
		return nil, err
	}
	for i, group := range found.Groups() {
		groups = append(groups, nil)
		if len(group.Captures) > 0 {
			groups[i] = new(group.String())
		}
	}
	return groups, nil
}

// groupStart matches an escape, a class, or the start of a group with any name.
var groupStart = regexp.MustCompile(`\\.|\[(?:\\.|[^]\\])+\]|\((?:\?P?<(\w+)>|\?)?`)

// groupNames lists the names of the groups that capture, by their numbers.
func groupNames(source string) []string {
	names := []string{""}
	for _, start := range groupStart.FindAllStringSubmatch(source, -1) {
		if start[0] == "(" || start[1] != "" {
			names = append(names, start[1])
		}
	}
	return names
}

// literalStart splits the regular expression for a path into the text that each match starts with, and the rest.
func (c *condition) literalStart() (prefix, rest string) {
	source, isAnchored := strings.CutPrefix(c.value, "^")
	source = strings.TrimLeft(source, "^")
	if !isAnchored && c.op != matchesPCRE || hasAlternatives(source) {
		return "", c.value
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
func (c *condition) literalStarts() (prefixes []string) {
	prefix, rest := c.literalStart()
	if prefix == "" || !strings.HasPrefix(rest, "(") {
		return []string{prefix}
	}
	choice := wordChoice.FindStringSubmatchIndex(rest)
	if choice == nil {
		return []string{prefix}
	}
	after, _ := test(c.field, matchesPCRE, rest[choice[4]:]).literalStart()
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
