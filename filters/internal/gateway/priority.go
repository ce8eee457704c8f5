package gateway

import (
	"cmp"
	"slices"
	"sort"

	"github.com/kicdump/kicdump/filters/internal/annotation"
	"github.com/kicdump/kicdump/filters/internal/atc"
	"github.com/kicdump/kicdump/filters/internal/build"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/object"
)

// A split is one match of a rule for one hostname: what becomes a route under the expressions router.
type split struct {
	rule
	hostname string
	match    int
	priority int64
}

// splitRules splits a route's rules. matches gives the priority of each match in a rule, which has at least one.
func splitRules(route object.Route, hosts []string, matches func(rule) []int64) (splits []*split) {
	if len(hosts) == 0 {
		hosts = []string{""}
	}
	for _, host := range hosts {
		hostRank := atc.Bit(host != "" && host[0] != '*', 43) + int64(len(host))<<35
		for _, r := range rulesOf(route) {
			for i, priority := range matches(r) {
				splits = append(splits, &split{r, host, i, hostRank + priority})
			}
		}
	}
	return splits
}

// breakTies fills the low bits of each priority, which rank equal ones by age, name and position.
func breakTies(splits []*split, bits int) {
	for _, equal := range groupBy(splits, func(s *split) int64 { return s.priority }) {
		// The controller's comparison holds both ways for two hostnames of one match. With this very
		// algorithm that puts the later hostname first.
		sort.SliceStable(equal, func(i, j int) bool {
			a, b := equal[i], equal[j]
			if age := object.CompareAge(a.route.Object, b.route.Object); age != 0 {
				return age < 0
			}
			byName := object.RefOf(a.route.Object).Compare(object.RefOf(b.route.Object))
			return cmp.Or(byName, a.index-b.index, a.match-b.match) <= 0
		})
		for i, s := range equal {
			s.priority += 1<<bits - 1 - int64(i)
		}
	}
}

type matchKey struct {
	ruleKey
	match int
}

// rankMatches numbers the distinct priorities of all matches. Equal ones of one HTTPRoute go by their position.
func rankMatches(routes []object.Route) map[matchKey]int {
	var splits []*split
	for _, route := range routes {
		splits = append(splits, splitRules(route, nil, httpPriorities)...)
	}
	splits = slices.DeleteFunc(splits, func(s *split) bool { return len(s.http().Matches) == 0 })
	slices.SortStableFunc(splits, func(a, b *split) int { return cmp.Compare(a.priority, b.priority) })
	ranks := map[matchKey]int{}
	for rank, equal := range groupBy(splits, func(s *split) int64 { return s.priority }) {
		for _, ofRoute := range groupBy(equal, func(s *split) object.Object { return s.route.Object }) {
			for i, s := range ofRoute {
				ranks[matchKey{s.key(), s.match}] = rank<<10 + len(ofRoute) - 1 - i
			}
		}
	}
	return ranks
}

func (s *split) hostInName() string { return cmp.Or(build.Plain(s.hostname), "_") }

// kongRoute starts the route for a split.
func (s *split) kongRoute(expression string, tags []string) *kong.Route {
	name := s.name(s.hostInName(), s.index, s.match)
	route := build.Route(name, s.route.Object, s.at().Item("matches", s.match), tags...)
	route.PreserveHost = new(true)
	route.Expression = new(cmp.Or(expression, atc.AnyHTTP))
	route.Priority = new(s.priority)
	return route
}

func (t *translator) snis(s *split) string {
	return atc.SNIs(t.release, annotation.List(s.route.Object.GetAnnotations()[annotation.SNIs])...)
}

// A valueMatch is a match on a header or a query parameter.
type valueMatch struct {
	name, value string
	isRegex     bool
}

// allOf matches all values, in the order of their names.
func allOf(matches []valueMatch, field func(name string) string) string {
	var parts []string
	byName := func(a, b valueMatch) int { return cmp.Compare(a.name, b.name) }
	for _, m := range slices.SortedStableFunc(slices.Values(matches), byName) {
		parts = append(parts, atc.Value(field(m.name), m.value, m.isRegex))
	}
	return atc.And(parts...)
}
