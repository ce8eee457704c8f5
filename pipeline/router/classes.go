package router

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// A Space is all requests, divided by what some routers can tell apart.
//
// It has the streams, and the HTTP requests with a normalised path of printable ASCII that send each header and query
// parameter once, and the same host for TLS as in the Host header.
type Space struct {
	Routers []*Router
	// Boundaries divide it further, for what is not a route of Kong's.
	Boundaries []Boundary
	// Matters tells the routes whose requests are wanted. Those within a boundary always are.
	Matters func(*Route) bool
}

// A Boundary sets apart the requests that meet all of its fields that are not empty.
type Boundary struct {
	// Host and Path are written as in [Conditions].
	Host, Path string
	// Value is a regular expression for a header.
	Header, Value string
}

// Explore visits one request of each class. It says why it may have missed some, or returns "".
func (s Space) Explore(visit func(Request)) (whyNotAll string) {
	e := &explorer{visit: visit, texts: newTextClasses()}
	var all []open
	for _, r := range s.Routers {
		if t, isTraditional := r.flavor.(*traditional); isTraditional {
			e.rivalsMatter, e.allMatter = true, e.allMatter || t.surveyed().hasTwins
		}
		for _, route := range r.routes {
			takesBoth := len(route.Protocols) == 0 || route.has("http") && route.has("https") && !route.isGRPC()
			from := &source{route.Name, s.Matters(route), !takesBoth || len(route.Conditions().SNIs) > 0}
			if from.matters && route.IsStream() {
				visitStreams(route, visit)
			}
			for _, candidate := range route.rules {
				all = append(all, open{from, combine(and, candidate.condition, finerTests(candidate))})
			}
		}
	}
	for _, b := range s.Boundaries {
		all = append(all, open{&source{matters: true, mindsScheme: true}, b.condition()})
	}
	e.steps = 200_000 + 400*len(all)
	e.split(all, nil)
	if e.steps < 0 {
		return "the routes overlap in too many ways to try them all"
	}
	return e.texts.doubt
}

func (b Boundary) condition() *condition {
	var host, path, header *condition
	if b.Host != "" {
		host = nameTest(fieldHost, b.Host)
	}
	if whole, isWhole := strings.CutPrefix(b.Path, "="); isWhole {
		path = test(fieldPath, equals, whole)
	} else if b.Path != "" {
		path = pathTest(b.Path)
	}
	if b.Header != "" {
		header = test(headerPrefix+strings.ToLower(b.Header), matchesRust, b.Value)
	}
	return combine(and, host, path, header)
}

// finerTests set apart the requests that a rule takes alike, and that its route then treats differently.
// They never rule one out.
func finerTests(candidate *rule) *condition {
	var tests []*condition
	route := candidate.route
	candidate.condition.tests(func(c *condition) {
		if c.field != fieldPath || c.op == equals {
			return
		}
		prefix, rest := c.value, ""
		if c.isRegex() {
			prefix, rest = c.literalStart()
		}
		prefix = strings.TrimSuffix(prefix, "/")
		if rest != "$" && IsPlainEnding(rest) && (route.stripsPath() || strings.Contains(rest, "(")) {
			tests = append(tests, test(fieldPath, equals, prefix), test(fieldPath, equals, prefix+"/"),
				test(fieldPath, startsWith, prefix+"/"))
		}
	})
	if route.Service.Path != "/" && route.Service.Path != "" {
		tests = append(tests, test(fieldPath, equals, "/"))
	}
	orNot := func(tests ...*condition) *condition { return combine(or, append(tests, undecided)...) }
	if route.isGRPC() {
		return combine(and, orNot(tests...), orNot(headerTest("content-type", equals, "application/grpc")))
	}
	return orNot(tests...)
}

// A source is a route or a boundary.
type source struct {
	name    string
	matters bool
	// mindsScheme is set unless it treats http and https alike.
	mindsScheme bool
}

// An open rule is one that the fields so far have not ruled out.
type open struct {
	*source
	// rest is what it still asks for, or nil.
	rest *condition
}

type explorer struct {
	visit func(Request)
	texts *textClasses
	// rivalsMatter is set where a change to any route can turn the order of two others, and allMatter where it can
	// make another match.
	rivalsMatter, allMatter bool
	steps                   int
}

// split divides the requests that have some fields by the next one that a rule tests.
func (e *explorer) split(rules []open, fixed draft) {
	isWanted := func(r open) bool {
		return r.matters || e.allMatter || e.rivalsMatter && r.name != rules[0].name
	}
	if e.steps -= 1 + len(rules); e.steps < 0 || !slices.ContainsFunc(rules, isWanted) {
		return
	}
	field := nextField(rules, len(fixed))
	if field == "" {
		e.visit(fixed.requestOver("http"))
		if slices.ContainsFunc(rules, func(r open) bool { return r.mindsScheme }) {
			e.visit(fixed.requestOver("https"))
		}
		return
	}
	// Only the rules with a test that holds are looked at for a class, besides those that need none to hold.
	var tests []*condition
	var owners, loose []int
	for i, r := range rules {
		r.rest.each(func(c *condition) {
			if dimension(c.field) == field {
				tests, owners = append(tests, c), append(owners, i)
			}
		})
		if _, t := r.rest.given(field, func(c *condition) truth { return e.texts.truth(c, false) }); t != no {
			loose = append(loose, i)
		}
	}
	for example, holding := range e.texts.of(field, tests) {
		holds, indexes := map[*condition]bool{}, slices.Clone(loose)
		for _, i := range holding {
			holds[tests[i]], indexes = true, append(indexes, owners[i])
		}
		slices.Sort(indexes)
		var left []open
		for _, i := range slices.Compact(indexes) {
			rest, t := rules[i].rest.given(field, func(c *condition) truth { return e.texts.truth(c, holds[c]) })
			if t != no {
				left = append(left, open{rules[i].source, rest})
			}
		}
		e.steps -= len(indexes) - len(left)
		if e.split(left, append(slices.Clip(fixed), setting{field, example})); e.steps < 0 {
			return
		}
	}
}

// nextField gives the host, then the path, then each other field that is tested, and then "".
func nextField(rules []open, fixed int) string {
	if always := []string{fieldHost, fieldPath}; fixed < len(always) {
		return always[fixed]
	}
	fields := map[string]bool{}
	for _, r := range rules {
		r.rest.each(func(c *condition) { fields[dimension(c.field)] = true })
	}
	delete(fields, fieldProtocol) // It is tried last.
	return cmp.Or(slices.Sorted(maps.Keys(fields))...)
}

// dimension gives one name to the fields that a request gives one value.
func dimension(field string) string {
	switch {
	case field == fieldSNI:
		return fieldHost
	case strings.HasPrefix(field, headerPrefix):
		return strings.ReplaceAll(field, "_", "-")
	}
	return field
}

// each calls visit for each test, negated or not.
func (c *condition) each(visit func(*condition)) {
	if c == nil {
		return
	}
	if c.parts == nil {
		visit(c)
	}
	for _, part := range c.parts {
		part.each(visit)
	}
}

// given leaves of a condition what is still open once the tests of one field are judged.
func (c *condition) given(field string, judge func(*condition) truth) (rest *condition, _ truth) {
	switch {
	case c == nil:
		return nil, yes
	case c.parts == nil && dimension(c.field) == field:
		return nil, judge(c)
	case c.parts == nil:
		return c, maybe
	case c.op == not:
		rest, t := c.parts[0].given(field, judge)
		if rest != nil {
			rest = &condition{op: not, parts: []*condition{rest}}
		}
		return rest, yes - t
	}
	var parts []*condition
	t := fold(c.op, c.parts, func(part *condition) truth {
		rest, t := part.given(field, judge)
		if t == maybe && rest == nil {
			rest = undecided
		}
		if rest != nil {
			parts = append(parts, rest)
		}
		return t
	})
	if t != maybe {
		return nil, t
	}
	return combine(c.op, parts...), maybe
}

// undecided stands for a test whose truth is not known. No later field decides it.
var undecided = test(fieldProtocol, unmodelled, "")

// requestOver leaves out a header or a parameter whose value is absent.
func (d draft) requestOver(scheme string) Request {
	request := slices.DeleteFunc(slices.Clone(d), func(s setting) bool { return s.value == absent }).request(noRoute)
	request.Scheme = scheme
	return request
}
