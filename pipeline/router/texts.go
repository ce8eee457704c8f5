package router

import (
	"cmp"
	"iter"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kicdump/kicdump/pipeline/internal/automaton"
	"github.com/kicdump/kicdump/pipeline/kong"
)

// absent is the example for a header or a parameter that is not sent.
const absent = "\x00"

// noRoute is the route of a request that is drawn from none.
var noRoute = &Route{Route: &kong.Route{}}

// textClasses divides the values of one field by some tests of it.
type textClasses struct {
	// patterns has nil for a source that has no automaton.
	patterns map[patternKey]*automaton.Pattern
	ofTests  map[*condition]*automaton.Pattern
	// doubt says why some class may be missing.
	doubt string
}

type patternKey struct {
	source string
	lowers bool
}

func newTextClasses() *textClasses {
	return &textClasses{patterns: map[patternKey]*automaton.Pattern{}, ofTests: map[*condition]*automaton.Pattern{}}
}

// of gives an example of each class, with the indexes of the tests whose pattern it matches.
func (x *textClasses) of(field string, tests []*condition) iter.Seq2[string, []int] {
	var patterns []*automaton.Pattern
	testsOf := map[*automaton.Pattern][]int{}
	add := func(pattern *automaton.Pattern, tests ...int) {
		if _, isListed := testsOf[pattern]; !isListed {
			patterns = append(patterns, pattern)
		}
		testsOf[pattern] = append(testsOf[pattern], tests...)
	}
	for i, c := range tests {
		pattern := x.patternOf(c)
		if pattern == nil {
			x.doubt = cmp.Or(x.doubt, "a test of the "+kindOfField(field)+" has syntax that cannot be searched")
			continue
		}
		add(pattern, i)
		if suffix, isWildcard := strings.CutPrefix(c.String(), "*"); isWildcard && field == fieldHost {
			// The wildcard of a certificate stands for one label.
			add(x.compile("^"+regexp.QuoteMeta(reversed(suffix))+`[^.]+$`, false))
		}
	}
	if field == fieldPath { // Such a path shows what a rewrite does with the rest.
		add(x.compile("/"+sampleWord+"$", false))
	}
	all := x.compile(universe(field, tests), false)
	classes, isComplete := automaton.Classes(all, patterns, 50_000+1000*len(patterns))
	if !isComplete {
		x.doubt = cmp.Or(x.doubt, "the tests of the "+kindOfField(field)+" overlap in too many ways to try them all")
	}
	if isPrivate(field) {
		classes = slices.Insert(classes, 0, automaton.Class{Example: absent})
	}
	return func(yield func(string, []int) bool) {
		for _, class := range classes {
			var holding []int
			for _, i := range class.Matches {
				holding = append(holding, testsOf[patterns[i]]...)
			}
			switch {
			case field == fieldHost && class.Matches == nil:
				class.Example = sampleHost
			case field == fieldHost:
				class.Example = reversed(class.Example)
			}
			if !yield(class.Example, holding) {
				return
			}
		}
	}
}

// kindOfField leaves out the name of a header or a parameter.
func kindOfField(field string) string {
	if isPrivate(field) {
		return "headers or the query"
	}
	return describe(field)
}

// truth judges a test by whether a class matches its pattern.
func (x *textClasses) truth(c *condition, matches bool) truth {
	// Without TLS there is no server name, and a header that is absent differs from nothing.
	if c.op == differs || matches && c.field == fieldSNI || x.patternOf(c) == nil {
		return maybe
	}
	return truthOf(matches)
}

// universe matches the values that a field can have when it gets to the router.
func universe(field string, tests []*condition) string {
	switch field {
	case fieldHost:
		return `^[a-z0-9_-]+(\.[a-z0-9_-]+)*$`
	case fieldPath:
		return `^(/([^/.]|\.[^/.]|\.\.[^/])[^/]*)+/?$|^/$`
	case fieldPort:
		return `^[1-9][0-9]*$`
	case fieldMethod:
		methods := sets.New[string]()
		for _, c := range tests {
			methods.Insert(regexp.QuoteMeta(c.value))
		}
		// One that is not tested stands for all such.
		usual := []string{"GET", "POST", "PUT", "DELETE", "PATCH", "OPTIONS", "HEAD", "PROPFIND", "OTHER"}
		methods.Insert(cmp.Or(slices.DeleteFunc(usual, methods.Has)...))
		return "^(" + strings.Join(sets.List(methods), "|") + ")$"
	}
	return `^\S(.*\S)?$`
}

// patternOf is nil for a test that has no automaton. Hosts are read backwards, where wildcards share their start.
func (x *textClasses) patternOf(c *condition) *automaton.Pattern {
	pattern, isKnown := x.ofTests[c]
	if !isKnown {
		if source, ok := sourceOf(c); ok {
			pattern = x.compile(source, c.lower)
		}
		x.ofTests[c] = pattern
	}
	return pattern
}

func sourceOf(c *condition) (string, bool) {
	if dimension(c.field) == fieldHost {
		source := "^" + regexp.QuoteMeta(reversed(c.String())) + "$"
		isName := !c.isRegex() && c.op != contains && c.op != unmodelled && !strings.Contains(c.value, ":")
		return strings.Replace(strings.Replace(source, `\*$`, "", 1), `^\*`, "", 1), isName
	}
	switch quoted := regexp.QuoteMeta(c.value); c.op {
	case equals, differs:
		return "^" + quoted + "$", true
	case startsWith:
		return "^" + quoted, true
	case endsWith:
		return quoted + "$", true
	case contains:
		return quoted, true
	case matchesRust:
		return c.value, !dialects().rust.MatchString(c.value)
	case matchesPCRE:
		if c.field == fieldPath {
			return "^(?:" + c.value + ")", !dialects().pcre.MatchString(c.value)
		}
		return c.value, !dialects().pcre.MatchString(c.value)
	}
	return "", false
}

func (x *textClasses) compile(source string, lowers bool) *automaton.Pattern {
	key := patternKey{source, lowers}
	if _, isKnown := x.patterns[key]; !isKnown {
		x.patterns[key], _ = automaton.Compile(source, lowers) // Its callers know what nil means.
	}
	return x.patterns[key]
}

func reversed(text string) string {
	bytes := []byte(text)
	slices.Reverse(bytes)
	return string(bytes)
}
