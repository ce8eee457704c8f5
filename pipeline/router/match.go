package router

import (
	"cmp"
	"slices"
	"strings"

	"github.com/kicdump/kicdump/pipeline/internal/condition"
	"github.com/kicdump/kicdump/pipeline/internal/handler"
)

// A match is a rule as it fares with a request.
type match struct {
	*rule
	router *Router
	in     *incoming

	truth condition.Truth
	// unknown says why the truth is maybe.
	unknown string
	// matched is the length of what strip_path takes off the path.
	matched int
	// pathRegex is the test of the path that held last, if that is a regular expression.
	pathRegex *condition.Test
	captures  handler.Captures
}

func (r *Router) try(candidate *rule, in *incoming) match {
	r.tries++
	m := match{rule: candidate, router: r, in: in, matched: len("/")}
	m.truth = m.evaluate(candidate.condition)
	return m
}

// matching tries the rules that could match. It returns those that do, and those that may, the highest priority first.
func (r *Router) matching(x index, in *incoming, without *Route) (sure, unsure []*match) {
	for _, candidate := range x.Candidates(in.hostHeader, in.path, in.Headers) {
		if candidate.route == without {
			continue
		}
		switch m := r.try(candidate, in); m.truth {
		case condition.Yes:
			sure = append(sure, new(m))
		case condition.Maybe:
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

func (m *match) cannotKnow(why string) condition.Truth {
	m.unknown = why
	return condition.Maybe
}

// evaluate stops as early as Kong does, since the last test that holds decides what is stripped and captured.
func (m *match) evaluate(c *condition.Test) condition.Truth {
	switch {
	case c == nil:
		return condition.Yes
	case c.Op == condition.Not:
		return condition.Yes - m.evaluate(c.Parts[0])
	case c.Op == condition.And || c.Op == condition.Or:
		return condition.Fold(c.Op, c.Parts, m.evaluate)
	case c.Op == condition.Unmodelled:
		return m.cannotKnow("it tests " + condition.Describe(c.Field) + " in a way that is not modelled")
	}
	return m.evaluateField(c)
}

func (m *match) evaluateField(c *condition.Test) condition.Truth {
	values, known := m.in.values(c.Field)
	if !known {
		return m.cannotKnow("it tests the " + condition.Describe(c.Field) + ", which the request does not specify")
	}
	if len(values) == 0 {
		return condition.No
	}
	op := condition.And
	if c.AnyValue {
		op = condition.Or
	}
	result := condition.Fold(op, values, func(value string) condition.Truth { return m.compare(c, value) })
	if result == condition.No && condition.IsPrivate(c.Field) &&
		m.router.IsHidden != nil && m.router.IsHidden(c.Value) {
		return m.cannotKnow("the value that it matches for " + condition.Describe(c.Field) + " is redacted")
	}
	return result
}

func (m *match) compare(c *condition.Test, subject string) condition.Truth {
	if c.Lower {
		subject = strings.ToLower(subject)
	}
	holds := false
	switch c.Op {
	case condition.MatchesRust, condition.MatchesPCRE:
		return m.compareRegex(c, subject)
	case condition.Equals:
		holds = subject == c.Value
	case condition.Differs:
		holds = subject != c.Value
	case condition.StartsWith:
		holds = strings.HasPrefix(subject, c.Value)
	case condition.EndsWith:
		holds = strings.HasSuffix(subject, c.Value)
	case condition.Contains:
		return condition.TruthOf(strings.Contains(subject, c.Value))
	case condition.IsHost:
		holds = c.Value == subject || c.Value == m.in.hostHeader
	case condition.IsWildcardHost:
		holds = m.in.hasWildcardHost(c.Value)
	}
	if holds && c.Field == condition.Path && c.Op != condition.Differs {
		m.matched, m.pathRegex = len(c.Value), nil
	}
	return condition.TruthOf(holds)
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

func (m *match) compareRegex(c *condition.Test, subject string) condition.Truth {
	groups, err := m.router.regexes.Find(c, subject)
	if err != nil {
		m.router.undecided[m.route] = m.router.undecided[m.route] || condition.IsOutOfTime(err)
		return m.cannotKnow("its regular expression for the " + condition.Describe(c.Field) + " " + err.Error())
	}
	if groups == nil {
		return condition.No
	}
	if c.Field == condition.Path {
		m.matched, m.pathRegex = len(*groups[0]), c
	}
	if c.Op == condition.MatchesPCRE && c.Field != condition.Path {
		return condition.Yes
	}
	if c.Op == condition.MatchesPCRE {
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
	return condition.Yes
}

func (m *match) capture(c *condition.Test, groups []*string) {
	var names []string
	if strings.Contains(c.Value, "<") {
		names = condition.GroupNames(c.Value)
	}
	if m.captures == nil {
		m.captures = handler.Captures{}
	}
	for i, group := range groups {
		var value any = false
		if group != nil {
			value = *group
		} else if c.Op != condition.MatchesPCRE {
			continue
		}
		m.captures[float64(i)] = value
		if i < len(names) && names[i] != "" {
			m.captures[names[i]] = value
		}
	}
}

type index = condition.Index[*rule]

// ruleIndex is built on first use, when it is known which values are hidden.
func (r *Router) ruleIndex() index {
	if r.index == nil {
		var rules []*rule
		for _, route := range r.routes {
			rules = append(rules, route.rules...)
		}
		r.index = newIndex(rules, r.IsHidden)
	}
	return r.index
}

func newIndex(rules []*rule, isHidden func(string) bool) index {
	return condition.NewIndex(rules, func(r *rule) *condition.Test { return r.condition }, isHidden)
}
