package router

import (
	"cmp"
	"maps"
	"math/bits"
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/kicdump/kicdump/pipeline/internal/condition"
)

// The traditional router sorts rules into categories by the types of condition that they match on, and takes the first
// category that has a match. Within it, a shortlist comes first: the rules that share a host, header, path or method
// with what the router first recognised in the request, in any route at all.
type traditional struct {
	*Router
	survey *survey
}

// The bits of a category.
const (
	bySNI uint = 1 << iota
	byMethod
	byPath
	byHeader
	byHost
)

func categoryOf(route *Route) (category uint) {
	counts := [...]int{len(route.SNIs), len(route.Methods), len(route.Paths), len(route.Headers), len(route.Hosts)}
	for i, count := range counts {
		category |= uint(min(count, 1)) << i
	}
	return category
}

// categoryRank is the first part of a priority. The other two rank rules whatever their category.
func categoryRank(category uint) uint64 {
	return uint64(bits.OnesCount(category))<<8 | uint64(category)
}

// The bits of the second part of a priority, above the count of headers.
const (
	hasRegexPath uint64 = 1 << (32 + iota)
	hasOnlyPlainHosts
	hasWildcardWithPort
)

func (*traditional) rules(route *Route) []*rule {
	hosts := condition.AnyOf(route.Hosts, traditionalHostTest)
	others := condition.All(condition.AnyOf(route.Methods, isMethod),
		overTLS(condition.AnyOf(route.SNIs, sniTest)),
		traditionalHeadersTest(route.Headers))
	shared := priority{categoryRank(categoryOf(route)), uint64(len(route.Headers))}
	if hasPlainHosts(route) {
		shared[1] |= hasOnlyPlainHosts
	}
	for _, host := range route.Hosts {
		if strings.Contains(host, "*") && strings.Contains(host, ":") {
			shared[1] |= hasWildcardWithPort
		}
	}
	if len(route.Paths) == 0 {
		return []*rule{{route: route, part: 1, condition: condition.All(hosts, others), priority: shared}}
	}
	rules := make([]*rule, len(route.Paths))
	for i, path := range route.Paths {
		rules[i] = &rule{route: route, part: i + 1, priority: shared}
		rules[i].condition = condition.All(hosts, traditionalPathTest(path), others)
		rules[i].priority[2] = uint64(len(path))
		if isRegexPath(path) {
			rules[i].priority[1] |= hasRegexPath
			rules[i].priority[2] = uint64(ptr.Deref(route.RegexPriority, 0)) ^ 1<<63 // It is signed.
		}
	}
	return rules
}

func traditionalHostTest(host string) *condition.Test {
	if strings.Contains(host, "*") {
		return condition.On(condition.Host, condition.IsWildcardHost, host)
	}
	return condition.On(condition.Host, condition.IsHost, host)
}

func traditionalPathTest(path string) *condition.Test {
	if isRegexPath(path) {
		return condition.On(condition.Path, condition.MatchesPCRE, path[1:])
	}
	return condition.On(condition.Path, condition.StartsWith, path)
}

func traditionalHeadersTest(headers map[string][]string) *condition.Test {
	if len(headers) == 0 {
		return nil
	}
	var all []*condition.Test
	for _, name := range slices.Sorted(maps.Keys(headers)) {
		all = append(all, condition.AnyOf(headers[name], func(value string) *condition.Test {
			if source, ok := strings.CutPrefix(value, "~*"); ok && len(headers[name]) == 1 {
				return headerTest(name, condition.MatchesPCRE, source)
			}
			return headerTest(name, condition.Equals, strings.ToLower(value))
		}))
	}
	return condition.All(all...)
}

// pathText is a rule's path without the ~ of a regular expression.
func (r *rule) pathText() string {
	if len(r.route.Paths) == 0 {
		return ""
	}
	return strings.TrimPrefix(r.route.Paths[r.part-1], "~")
}

// compareRank orders rules as Kong does before it puts them in categories: the one that is tried first is the least.
func compareRank(a, b *rule) int { return slices.Compare(b.priority[1:], a.priority[1:]) }

func (t *traditional) surveyed() *survey {
	if t.survey == nil {
		t.survey = newSurvey(t.routes)
	}
	return t.survey
}

func (t *traditional) choose(in *incoming, without *Route) choice {
	hasTwins := t.surveyed().hasTwins
	sure, unsure := t.matching(t.ruleIndex(), in, without)
	hasSNIs := slices.ContainsFunc(sure, func(m *match) bool { return len(m.route.SNIs) > 0 })
	sure = append(sure, t.mistaken(in, without)...)
	sure = slices.DeleteFunc(sure, func(m *match) bool { return t.skips(m.rule, in) })
	slices.SortStableFunc(sure, func(a, b *match) int {
		return cmp.Or(byPriority(a, b), t.survey.position[a.rule]-t.survey.position[b.rule])
	})
	c := choice{matches: sure, isSwayed: hasTwins || hasSNIs && in.sni == ""}
	if len(sure) > 0 {
		t.decide(&c, in)
	}
	c.unknown = cmp.Or(doubt(unsure, c.winner), c.unknown)
	return c
}

// decide picks among the matches of the best category.
func (t *traditional) decide(c *choice, in *incoming) {
	best := leading(c.matches, func(m *match) bool { return m.priority[0] == c.matches[0].priority[0] })
	c.winner = best[0]
	if len(best) == 1 {
		return
	}
	// A shortlist by path keeps the order of rules that differ only in their paths.
	c.isSwayed = c.isSwayed || slices.ContainsFunc(best[1:], func(m *match) bool {
		differing := (m.priority[1] ^ best[0].priority[1]) &^ hasRegexPath
		isByPath := differing == 0 && m.priority != best[0].priority && len(m.route.Headers) == 0
		return m.route != best[0].route && !isByPath
	})
	var guesses []guess
	guesses, c.unknown = t.guesses(in)
	for i, g := range guesses {
		key := t.survey.shortlist(categoryOf(best[0].route), g)
		listed := slices.DeleteFunc(slices.Clone(best), func(m *match) bool { return !m.has(key) })
		if len(listed) == 0 {
			listed = best
		}
		if i == 0 {
			c.winner = listed[0]
		}
		for _, m := range leading(listed, func(m *match) bool { return m.priority == listed[0].priority }) {
			c.ties = append(c.ties, m.rule)
		}
	}
}

// leading is the start of a list, as far as its items belong.
func leading[T any](items []T, belongs func(T) bool) []T {
	for i, item := range items {
		if !belongs(item) {
			return items[:i]
		}
	}
	return items
}

// mistaken finds the rules that match only because Kong looks paths up by their text, without the ~. A prefix matches
// whenever a regular expression with the same text is what the router first recognised.
func (t *traditional) mistaken(in *incoming, without *Route) (found []*match) {
	if !t.survey.hasTwins {
		return nil
	}
	paths, _ := t.recognisedPaths(in)
	if len(paths) == 0 || strings.HasPrefix(in.path, paths[0]) {
		return nil
	}
	asText := *in
	asText.path = paths[0]
	sure, _ := t.matching(t.ruleIndex(), &asText, without)
	for _, m := range sure {
		if m.pathText() == paths[0] && m.priority[1]&hasRegexPath == 0 {
			m.in = in
			found = append(found, m)
		}
	}
	return found
}

// skips reports whether Kong never tries a rule. It starts at the category of all that it recognises in the request,
// if there is such a category. That passes over a match only where plain HTTP meets a route with SNIs.
func (t *traditional) skips(r *rule, in *incoming) bool {
	if len(r.route.SNIs) == 0 || in.sni != "" {
		return false
	}
	category := t.recognisedCategory(in)
	return category == 0 || t.survey.categories[category] && r.priority[0] > categoryRank(category)
}

func (*traditional) reason(winner, loser *rule) string {
	won, lost := winner.priority, loser.priority
	switch differing := won[1] ^ lost[1]; {
	case won[0]>>8 != lost[0]>>8:
		return moreMatchers
	case won[0] != lost[0]:
		return "they match on as many types of condition, and those rank as host, header, path, method, SNI"
	case won.compare(lost) <= 0:
		return "this router first tries the routes that share the host, header or path that it first recognizes " +
			"in the request, even in a route that does not match"
	case differing&hasWildcardWithPort != 0:
		return "its wildcard host has a port"
	case differing&hasOnlyPlainHosts != 0:
		return plainHosts
	case differing&hasRegexPath != 0:
		return regexFirst
	case differing != 0:
		return moreHeaders
	case won[1]&hasRegexPath != 0:
		return regexPriority
	}
	return longerPath
}
