package router

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/kicdump/kicdump/pipeline/internal/handler"
)

// A truth has three values, so that what cannot be known is not guessed. And takes the least, and Or the greatest.
type truth uint8

const (
	no truth = iota
	maybe
	yes
)

func truthOf(holds bool) truth {
	if holds {
		return yes
	}
	return no
}

// A match is a rule as it fares with a request.
type match struct {
	*rule
	router *Router
	in     *incoming

	truth truth
	// unknown says why the truth is maybe.
	unknown string
	// matched is the length of what strip_path takes off the path.
	matched int
	// pathRegex is the test of the path that held last, if that is a regular expression.
	pathRegex *condition
	captures  handler.Captures
}

func (r *Router) try(candidate *rule, in *incoming) match {
	m := match{rule: candidate, router: r, in: in, matched: len("/")}
	m.truth = m.evaluate(candidate.condition)
	return m
}

// matching tries the rules that could match. It returns those that do, and those that may, the highest priority first.
func (r *Router) matching(x index, in *incoming, without *Route) (sure, unsure []*match) {
	for _, candidate := range x.candidates(in) {
		if candidate.route == without {
			continue
		}
		switch m := r.try(candidate, in); m.truth {
		case yes:
			sure = append(sure, new(m))
		case maybe:
			unsure = append(unsure, new(m))
		}
	}
	slices.SortStableFunc(sure, byPriority)
	slices.SortStableFunc(unsure, byPriority)
	return sure, unsure
}

func byPriority(a, b *match) int { return b.priority.compare(a.priority) }

// doubt says why one of the rules that may match would take the request from the winner, which may be nil.
func doubt(unsure []*match, winner *match) string {
	for _, m := range unsure {
		if winner == nil || m.route != winner.route && m.priority.compare(winner.priority) >= 0 {
			return "route " + m.route.Name + " may match it: " + m.unknown
		}
	}
	return ""
}

func (m *match) cannotKnow(why string) truth {
	m.unknown = why
	return maybe
}

// evaluate stops as early as Kong does, since the last test that holds decides what is stripped and captured.
func (m *match) evaluate(c *condition) truth {
	switch {
	case c == nil:
		return yes
	case c.op == not:
		return yes - m.evaluate(c.parts[0])
	case c.op == and || c.op == or:
		return fold(c.op, c.parts, m.evaluate)
	case c.op == unmodelled:
		return m.cannotKnow("it tests " + describe(c.field) + " in a way that is not modelled")
	}
	return m.evaluateField(c)
}

func fold[T any](op operator, items []T, judge func(T) truth) truth {
	result := truthOf(op == and)
	for _, item := range items {
		switch t := judge(item); t {
		case truthOf(op == or):
			return t
		case maybe:
			result = maybe
		}
	}
	return result
}

func (m *match) evaluateField(c *condition) truth {
	values, known := m.in.values(c.field)
	if !known {
		return m.cannotKnow("it tests the " + describe(c.field) + ", which the request does not specify")
	}
	if len(values) == 0 {
		return no
	}
	op := and
	if c.anyValue {
		op = or
	}
	result := fold(op, values, func(value string) truth { return m.compare(c, value) })
	if result == no && isPrivate(c.field) && m.router.IsHidden != nil && m.router.IsHidden(c.value) {
		return m.cannotKnow("the value that it matches for " + describe(c.field) + " is redacted")
	}
	return result
}

func (m *match) compare(c *condition, subject string) truth {
	if c.lower {
		subject = strings.ToLower(subject)
	}
	holds := false
	switch c.op {
	case matchesRust, matchesPCRE:
		return m.compareRegex(c, subject)
	case equals:
		holds = subject == c.value
	case differs:
		holds = subject != c.value
	case startsWith:
		holds = strings.HasPrefix(subject, c.value)
	case endsWith:
		holds = strings.HasSuffix(subject, c.value)
	case contains:
		return truthOf(strings.Contains(subject, c.value))
	case isHost:
		holds = c.value == subject || c.value == m.in.hostHeader
	case isWildcardHost:
		holds = m.in.hasWildcardHost(c.value)
	}
	if holds && c.field == fieldPath && c.op != differs {
		m.matched, m.pathRegex = len(c.value), nil
	}
	return truthOf(holds)
}

func (in *incoming) hasWildcardHost(pattern string) bool {
	subject := in.host
	if strings.Contains(pattern, ":") {
		subject = in.hostWithPort()
	}
	before, after, _ := strings.Cut(pattern, "*")
	return len(subject) >= len(pattern) && strings.HasPrefix(subject, before) && strings.HasSuffix(subject, after)
}

func (in *incoming) hostWithPort() string {
	return in.host + ":" + cmp.Or(in.port, handler.UsualPort(in.Scheme))
}

func (m *match) compareRegex(c *condition, subject string) truth {
	groups, err := m.router.find(c, subject)
	if err != nil {
		m.router.budget.note(m.route, err)
		return m.cannotKnow("its regular expression for the " + describe(c.field) + " " + err.Error())
	}
	if groups == nil {
		return no
	}
	if c.field == fieldPath {
		m.matched, m.pathRegex = len(*groups[0]), c
	}
	if c.op == matchesPCRE && c.field != fieldPath {
		return yes
	}
	if c.op == matchesPCRE {
		// The last group is the rest of the path. Kong appends it to the source, so only the last alternative has it.
		rest := groups[len(groups)-1]
		groups, m.matched = groups[:len(groups)-1], len("/")
		if rest != nil {
			m.matched = len(*groups[0]) - len(*rest)
		}
	}
	if len(groups) > 1 {
		m.capture(c, groups)
	}
	return yes
}

func (m *match) capture(c *condition, groups []*string) {
	var names []string
	if strings.Contains(c.value, "<") {
		names = groupNames(c.value)
	}
	if m.captures == nil {
		m.captures = handler.Captures{}
	}
	for i, group := range groups {
		var value any = false
		if group != nil {
			value = *group
		} else if c.op != matchesPCRE {
			continue
		}
		m.captures[float64(i)] = value
		if i < len(names) && names[i] != "" {
			m.captures[names[i]] = value
		}
	}
}

func isASCII(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf })
}
