package condition

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// An Open rule is one that the fields so far have not ruled out.
type Open[Rule any] struct {
	Rule Rule
	// Rest is what it still asks for, or nil.
	Rest *Test
}

// Explore visits a draft of each class of requests that some rules can tell apart, with the rules that may match it.
// It passes over those whose rules are not wanted. It says why it may have missed some, or returns "".
func Explore[Rule any](
	rules []Open[Rule], areWanted func([]Open[Rule]) bool, visit func(Draft, []Open[Rule]),
) (whyNotAll string) {
	e := &explorer[Rule]{areWanted, visit, newTextClasses(), 200_000 + 1000*len(rules)}
	if e.split(rules, nil); e.steps < 0 {
		return "the routes overlap in too many ways to try them all"
	}
	return e.texts.doubt
}

type explorer[Rule any] struct {
	areWanted func([]Open[Rule]) bool
	visit     func(Draft, []Open[Rule])
	texts     *textClasses
	steps     int
}

// split divides the requests that have some fields by the next one that a rule tests.
func (e *explorer[Rule]) split(rules []Open[Rule], fixed Draft) {
	if e.steps -= 1 + len(rules); e.steps < 0 || !e.areWanted(rules) {
		return
	}
	field := nextField(rules, len(fixed))
	if field == "" {
		e.visit(slices.DeleteFunc(slices.Clone(fixed), func(s Setting) bool { return s.Value == absent }), rules)
		return
	}
	// Only the rules with a test that holds are looked at for a class, besides those that need none to hold.
	var tests []*Test
	var owners, loose []int
	for i, r := range rules {
		r.Rest.Each(func(c *Test) {
			if dimension(c.Field) == field {
				tests, owners = append(tests, c), append(owners, i)
			}
		})
		if _, t := r.Rest.given(field, func(c *Test) Truth { return e.texts.truth(c, false) }); t != No {
			loose = append(loose, i)
		}
	}
	for example, holding := range e.texts.of(field, tests) {
		holds, indexes := map[*Test]bool{}, slices.Clone(loose)
		for _, i := range holding {
			holds[tests[i]], indexes = true, append(indexes, owners[i])
		}
		slices.Sort(indexes)
		var left []Open[Rule]
		for _, i := range slices.Compact(indexes) {
			rest, t := rules[i].Rest.given(field, func(c *Test) Truth { return e.texts.truth(c, holds[c]) })
			if t != No {
				left = append(left, Open[Rule]{rules[i].Rule, rest})
			}
		}
		e.steps -= len(indexes) - len(left)
		if e.split(left, append(slices.Clip(fixed), Setting{field, example})); e.steps < 0 {
			return
		}
	}
}

// nextField gives the host, then the path, then each other field that is tested, and then "".
func nextField[Rule any](rules []Open[Rule], fixed int) string {
	if always := []string{Host, Path}; fixed < len(always) {
		return always[fixed]
	}
	fields := map[string]bool{}
	for _, r := range rules {
		r.Rest.Each(func(c *Test) { fields[dimension(c.Field)] = true })
	}
	delete(fields, Protocol) // The caller knows which schemes matter.
	return cmp.Or(slices.Sorted(maps.Keys(fields))...)
}

// dimension gives one name to the fields that a request gives one value.
func dimension(field string) string {
	switch {
	case field == SNI:
		return Host
	case strings.HasPrefix(field, HeaderPrefix):
		return strings.ReplaceAll(field, "_", "-")
	}
	return field
}

// Each calls visit for each test, negated or not.
func (c *Test) Each(visit func(*Test)) {
	if c == nil {
		return
	}
	if c.Parts == nil {
		visit(c)
	}
	for _, part := range c.Parts {
		part.Each(visit)
	}
}

// given leaves of a condition what is still open once the tests of one field are judged.
func (c *Test) given(field string, judge func(*Test) Truth) (rest *Test, _ Truth) {
	switch {
	case c == nil:
		return nil, Yes
	case c.Parts == nil && dimension(c.Field) == field:
		return nil, judge(c)
	case c.Parts == nil:
		return c, Maybe
	case c.Op == Not:
		rest, t := c.Parts[0].given(field, judge)
		if rest != nil {
			rest = &Test{Op: Not, Parts: []*Test{rest}}
		}
		return rest, Yes - t
	}
	var parts []*Test
	t := Fold(c.Op, c.Parts, func(part *Test) Truth {
		rest, t := part.given(field, judge)
		if t == Maybe && rest == nil {
			rest = undecided
		}
		if rest != nil {
			parts = append(parts, rest)
		}
		return t
	})
	if t != Maybe {
		return nil, t
	}
	return join(c.Op, parts...), Maybe
}

// undecided stands for a test whose truth is not known. No later field decides it.
var undecided = On(Protocol, Unmodelled, "")

// Optional sets apart the requests that pass any of some tests, and rules none out.
func Optional(tests ...*Test) *Test { return Any(append(tests, undecided)...) }
