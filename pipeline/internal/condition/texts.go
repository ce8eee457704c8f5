package condition

import (
	"cmp"
	"iter"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kicdump/kicdump/pipeline/internal/automaton"
)

// absent is the example for a header or a parameter that is not sent.
const absent = "\x00"

// textClasses divides the values of one field by some tests of it.
type textClasses struct {
	// patterns has nil for a source that has no automaton.
	patterns map[patternKey]*automaton.Pattern
	ofTests  map[*Test]*automaton.Pattern
	// doubt says why some class may be missing.
	doubt string
}

type patternKey struct {
	source string
	lowers bool
}

func newTextClasses() *textClasses {
	return &textClasses{patterns: map[patternKey]*automaton.Pattern{}, ofTests: map[*Test]*automaton.Pattern{}}
}

// of gives an example of each class, with the indexes of the tests whose pattern it matches.
func (x *textClasses) of(field string, tests []*Test) iter.Seq2[string, []int] {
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
		if suffix, isWildcard := strings.CutPrefix(c.String(), "*"); isWildcard && field == Host {
			// The wildcard of a certificate stands for one label.
			add(x.compile("^"+regexp.QuoteMeta(reversed(suffix))+`[^.]+$`, false))
		}
	}
	if field == Path { // Such a path shows what a rewrite does with the rest.
		add(x.compile("/"+SampleWord+"$", false))
	}
	all := x.compile(universe(field, tests), false)
	classes, isComplete := automaton.Classes(all, patterns, 50_000+1000*len(patterns))
	if !isComplete {
		x.doubt = cmp.Or(x.doubt, "the tests of the "+kindOfField(field)+" overlap in too many ways to try them all")
	}
	if IsPrivate(field) {
		classes = slices.Insert(classes, 0, automaton.Class{Example: absent})
	}
	return func(yield func(string, []int) bool) {
		for _, class := range classes {
			var holding []int
			for _, i := range class.Matches {
				holding = append(holding, testsOf[patterns[i]]...)
			}
			switch {
			case field == Host && class.Matches == nil:
				class.Example = SampleHost
			case field == Host:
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
	if IsPrivate(field) {
		return "headers or the query"
	}
	return Describe(field)
}

// Truth judges a test by whether a class matches its pattern.
func (x *textClasses) truth(c *Test, matches bool) Truth {
	// Without TLS there is no server name, and a header that is absent differs from nothing.
	if c.Op == Differs || matches && c.Field == SNI || x.patternOf(c) == nil {
		return Maybe
	}
	return TruthOf(matches)
}

// universe matches the values that a field can have when it gets to the router.
func universe(field string, tests []*Test) string {
	switch field {
	case Host:
		return `^[a-z0-9_-]+(\.[a-z0-9_-]+)*$`
	case Path:
		return `^(/([^/.]|\.[^/.]|\.\.[^/])[^/]*)+/?$|^/$`
	case Port:
		return `^[1-9][0-9]*$`
	case Method:
		methods := sets.New[string]()
		for _, c := range tests {
			methods.Insert(regexp.QuoteMeta(c.Value))
		}
		// One that is not tested stands for all such.
		usual := []string{"GET", "POST", "PUT", "DELETE", "PATCH", "OPTIONS", "HEAD", "PROPFIND", "OTHER"}
		methods.Insert(cmp.Or(slices.DeleteFunc(usual, methods.Has)...))
		return "^(" + strings.Join(sets.List(methods), "|") + ")$"
	}
	return `^\S(.*\S)?$`
}

// patternOf is nil for a test that has no automaton. Hosts are read backwards, where wildcards share their start.
func (x *textClasses) patternOf(c *Test) *automaton.Pattern {
	pattern, isKnown := x.ofTests[c]
	if !isKnown {
		if source, ok := sourceOf(c); ok {
			pattern = x.compile(source, c.Lower)
		}
		x.ofTests[c] = pattern
	}
	return pattern
}

func sourceOf(c *Test) (string, bool) {
	if dimension(c.Field) == Host {
		source := "^" + regexp.QuoteMeta(reversed(c.String())) + "$"
		isName := !c.IsRegex() && c.Op != Contains && c.Op != Unmodelled && !strings.Contains(c.Value, ":")
		return strings.Replace(strings.Replace(source, `\*$`, "", 1), `^\*`, "", 1), isName
	}
	switch quoted := regexp.QuoteMeta(c.Value); c.Op {
	case Equals, Differs:
		return "^" + quoted + "$", true
	case StartsWith:
		return "^" + quoted, true
	case EndsWith:
		return quoted + "$", true
	case Contains:
		return quoted, true
	case MatchesRust:
		return c.Value, !dialects().rust.MatchString(c.Value)
	case MatchesPCRE:
		if c.Field == Path {
			return "^(?:" + c.Value + ")", !dialects().pcre.MatchString(c.Value)
		}
		return c.Value, !dialects().pcre.MatchString(c.Value)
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
