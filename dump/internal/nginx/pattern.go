package nginx

import (
	"errors"
	"regexp"
	"strings"
	"time"

	"github.com/dlclark/regexp2"

	"github.com/kicdump/kicdump/pipeline/router"
)

// A pattern is the text of a location block, which its server takes for a path or for a regular expression.
type pattern struct {
	text    string
	isExact bool

	compiled *regexp2.Regexp
	// isUnusable is set once it has failed to compile, or has taken too long.
	isUnusable bool
}

var errUnusable = errors.New("a regular expression is not understood, or takes too long")

// find gives the groups of a match of the pattern after an anchor, or nil. A pattern is always used with one anchor.
func (p *pattern) find(anchor, subject string) (groups []string, _ error) {
	if p.compiled == nil && !p.isUnusable {
		compiled, err := regexp2.Compile(anchor+p.text, regexp2.RE2)
		if p.isUnusable = err != nil; !p.isUnusable {
			p.compiled, compiled.MatchTimeout = compiled, 250*time.Millisecond
		}
	}
	if p.isUnusable {
		return nil, errUnusable
	}
	match, err := p.compiled.FindStringMatch(subject)
	if p.isUnusable = err != nil; p.isUnusable {
		return nil, errUnusable
	}
	if match != nil {
		for _, group := range match.Groups() {
			groups = append(groups, group.String())
		}
	}
	return groups, nil
}

// split gives the plain text that a regular expression starts with, and the rest.
func (p *pattern) split() (literal, rest string) {
	end := strings.IndexAny(p.text+"$", `\.+*?()|[]{}^$`)
	return p.text[:end], p.text[end:]
}

// isPlain reports whether the groups of a regular expression take no more than the rest of a path.
func (p *pattern) isPlain() bool {
	_, rest := p.split()
	return router.IsPlainEnding(rest)
}

// boundaries are written as the paths of a [router.Boundary].
func (p *pattern) boundaries(isRegex, rewrites bool) []string {
	literal, _ := p.split()
	bare := strings.TrimSuffix(literal, "/")
	switch {
	case rewrites && p.isPlain():
		return []string{"~(?i)" + p.text, "=" + bare, "=" + bare + "/", "~" + regexp.QuoteMeta(bare+"/")}
	case isRegex:
		return []string{"~(?i)" + p.text}
	case p.isExact:
		return []string{"=" + p.text, "=" + strings.TrimSuffix(p.text, "/")}
	}
	return []string{p.text, "=" + strings.TrimSuffix(p.text, "/")}
}
