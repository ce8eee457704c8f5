package condition

import (
	"errors"
	"regexp"
	"strings"
	"sync"
	"unicode/utf8"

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

// An Engine runs regular expressions as Kong does. Its zero value is ready, and it is not for concurrent use.
type Engine struct {
	regexes map[regexKey]*regex
	budget  budget
}

// Find gives the groups of a match, with nil for those that took no part. With no match it gives nil.
func (e *Engine) Find(c *Test, subject string) ([]*string, error) {
	key := regexKey{c.Value, c.Op == MatchesPCRE}
	isTraditionalPath := key.isPCRE && c.Field == Path
	if c.Field == Path && !strings.Contains(subject, "\n") {
		// Most are what the controller makes of a Prefix or Exact path, which needs no engine.
		prefix, rest := c.LiteralStart()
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
	if e.regexes == nil {
		e.regexes = map[regexKey]*regex{}
	}
	if e.regexes[key] == nil {
		e.regexes[key] = compile(key)
	}
	switch {
	case key.isPCRE && strings.HasSuffix(subject, "\n") && strings.Contains(key.source, "$"):
		return nil, errSubject
	case !key.isPCRE && !isASCII(subject) && dialects().unicode.MatchString(key.source):
		return nil, errSubject
	case !key.isPCRE || isASCII(subject):
		return e.regexes[key].find(subject, &e.budget)
	}
	groups, err := e.regexes[key].find(widen(subject), &e.budget)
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

// GroupNames lists the names of the groups that capture, by their numbers.
func GroupNames(source string) []string {
	names := []string{""}
	for _, start := range groupStart.FindAllStringSubmatch(source, -1) {
		if start[0] == "(" || start[1] != "" {
			names = append(names, start[1])
		}
	}
	return names
}

func isASCII(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf })
}
