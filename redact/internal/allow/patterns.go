package allow

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Patterns add to and take from what the lists keep.
type Patterns struct {
	Keep, Redact []string
	// HasValuePatterns is set if Redact matches kept values.
	HasValuePatterns bool

	keep, redact *regexp.Regexp
}

// NewPatterns returns an error for a pattern that is not one. It does not quote that.
func NewPatterns(keep, redact []string) (Patterns, error) {
	p := Patterns{Keep: keep, Redact: redact, HasValuePatterns: slices.ContainsFunc(redact, matchesValues)}
	isIdle := func(pattern string) bool { return matchesValues(pattern) && !strings.HasPrefix(pattern, "text:") }
	if i := slices.IndexFunc(keep, isIdle); i >= 0 {
		return p, fmt.Errorf("pattern %d is for a value that is kept anyway; it can only take that out", i+1)
	}
	var keepErr, redactErr error
	p.keep, keepErr = compilePatterns(keep)
	p.redact, redactErr = compilePatterns(redact)
	return p, cmp.Or(keepErr, redactErr)
}

var patternSyntax = regexp.MustCompile(
	`^((plugin|header|annotation|label|path|host|namespace|address):\S+|text:.+|consumer:(username|custom_id|\*))$`)

func compilePatterns(patterns []string) (*regexp.Regexp, error) {
	var alternatives []string
	for i, pattern := range patterns {
		if !patternSyntax.MatchString(pattern) {
			return nil, fmt.Errorf("pattern %d is none of plugin:NAME.FIELD, header:NAME, annotation:KEY, label:KEY, "+
				"consumer:username, consumer:custom_id, path:PATH, host:HOST, namespace:NAME, "+
				"address:RANGE and text:TEXT", i+1)
		}
		quoted := strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*")
		switch kind, _, _ := strings.Cut(pattern, ":"); kind {
		case "header":
			quoted = strings.ReplaceAll(quoted, "-", "[-_]") // As an expression spells it.
		case "plugin":
			quoted += `(\..*)?` // A field stands for all below it.
		}
		alternatives = append(alternatives, quoted)
	}
	if alternatives == nil {
		return nil, nil
	}
	return regexp.Compile(`(?is)^(` + strings.Join(alternatives, "|") + `)$`)
}

// Asked says whether the patterns keep a subject such as header:X-Tenant, or take it away.
func (p Patterns) Asked(kind, name string) (keep, redact bool) {
	if name == "" {
		return false, false
	}
	redact = p.redact != nil && p.redact.MatchString(kind+":"+name)
	return !redact && p.keep != nil && p.keep.MatchString(kind+":"+name), redact
}

// valueKinds are the kinds of pattern that match a kept value, wherever it stands.
var valueKinds = []string{"text", "path", "host", "namespace", "address"}

func matchesValues(pattern string) bool {
	kind, _, _ := strings.Cut(pattern, ":")
	return slices.Contains(valueKinds, kind)
}
