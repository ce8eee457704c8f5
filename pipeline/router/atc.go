package router

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/google/uuid"
	"k8s.io/utils/ptr"

	"github.com/kicdump/kicdump/pipeline/internal/condition"
)

// atc is the engine behind both traditional_compatible and expressions: the matching rule with the highest priority
// wins, and of equals the one with the highest ID.
type atc struct {
	*Router
	// checksProtocol is set for expressions. Under the other routers, a route for http takes https too.
	checksProtocol bool
}

func (a atc) choose(in *incoming, without *Route) choice {
	if !utf8.ValidString(in.path) {
		return choice{} // The engine takes only text.
	}
	sure, unsure := a.matching(a.ruleIndex(), in, without)
	c := choice{matches: sure}
	for _, m := range sure {
		if m.priority != sure[0].priority {
			break
		}
		c.ties = append(c.ties, m.rule)
		if c.winner == nil || m.id() > c.winner.id() {
			c.winner = m
		}
	}
	c.unknown = cmp.Or(doubt(unsure, c.winner), overflowDoubt(c))
	return c
}

// overflowDoubt says why the order of two rules whose priorities overflow is not known.
func overflowDoubt(c choice) string {
	for _, m := range c.matches {
		if m.route.Expression != nil || m.priority[0]>>overflowBit == 0 {
			break
		}
		if m.route != c.winner.route {
			return "route " + m.route.Name +
				" may match it: both match on four or more types of condition, or have a " +
				"negative regex-priority, and Kong ranks such routes differently from one reload to the next"
		}
		if m.route.stripsPath() && m.matched != c.winner.matched || !maps.Equal(m.captures, c.winner.captures) {
			return "the backend may get another path: two paths of the route match, and as it matches on four or " +
				"more types of condition, or has a negative regex-priority, Kong ranks them differently " +
				"from one reload to the next"
		}
	}
	return ""
}

// id is the route's ID, or the one that Kong derives for a part of a route.
func (r *rule) id() string {
	if len(r.route.rules) == 1 {
		return r.route.ID
	}
	space := uuid.MustParse("7f145bf9-0dce-4f91-98eb-debbce4b9f6b")
	return uuid.NewSHA1(space, []byte(r.route.ID+"#"+strconv.Itoa(r.part))).String()
}

func (a atc) rules(route *Route) []*rule {
	protocol := a.protocolTest(route)
	if route.Expression != nil {
		return []*rule{{
			route:     route,
			part:      1,
			condition: condition.All(condition.Parse(*route.Expression), protocol),
			priority:  priority{expressionRank | uint64(ptr.Deref(route.Priority, 0))},
		}}
	}
	snis := overTLS(condition.AnyOf(route.SNIs, sniTest))
	methods := condition.AnyOf(route.Methods, isMethod)
	hosts := condition.AnyOf(route.Hosts, hostTest)
	headers := headersTest(route.Headers)
	var rules []*rule
	for i, paths := range groupPaths(route.Paths) {
		rules = append(rules, &rule{
			route:     route,
			part:      i + 1,
			condition: condition.All(snis, methods, hosts, condition.AnyOf(paths, pathTest), headers, protocol),
			priority:  priority{compatiblePriority(route, paths)},
		})
	}
	return rules
}

func (a atc) protocolTest(route *Route) *condition.Test {
	// A route for https alone takes http too, to answer it with a 426 or a redirect.
	if !a.checksProtocol || slices.Equal(route.Protocols, []string{"https"}) {
		return nil
	}
	return condition.AnyOf(route.Protocols, func(protocol string) *condition.Test {
		return condition.Is(condition.Protocol, strings.Replace(protocol, "grpc", "http", 1))
	})
}

// groupPaths puts together the regular expressions, and the prefixes of each length. There is at least one group.
func groupPaths(paths []string) (groups [][]string) {
	if len(paths) < 2 {
		return [][]string{paths}
	}
	for _, path := range paths {
		i := slices.IndexFunc(groups, func(group []string) bool { return prefixLength(group[0]) == prefixLength(path) })
		if i < 0 {
			groups = append(groups, []string{path})
		} else {
			groups[i] = append(groups[i], path)
		}
	}
	return groups
}

func isRegexPath(path string) bool { return strings.HasPrefix(path, "~") }

// prefixLength is 0 for a regular expression, whose length never counts.
func prefixLength(path string) int {
	if isRegexPath(path) {
		return 0
	}
	return len(path)
}

func pathTest(path string) *condition.Test {
	if isRegexPath(path) {
		return condition.On(condition.Path, condition.MatchesRust, "^"+path[1:])
	}
	return condition.On(condition.Path, condition.StartsWith, path)
}

func nameTest(field, name string) *condition.Test {
	if end, ok := strings.CutPrefix(name, "*"); ok {
		return condition.On(field, condition.EndsWith, end)
	}
	if start, ok := strings.CutSuffix(name, "*"); ok {
		return condition.On(field, condition.StartsWith, start)
	}
	return condition.Is(field, name)
}

func sniTest(name string) *condition.Test {
	return nameTest(condition.SNI, strings.TrimSuffix(name, "."))
}

func hostTest(address string) *condition.Test {
	host, port := condition.SplitPort(address)
	if port == "" {
		return nameTest(condition.Host, host)
	}
	return condition.All(nameTest(condition.Host, host), condition.Is(condition.Port, port))
}

func headersTest(headers map[string][]string) *condition.Test {
	if len(headers) == 0 {
		return nil
	}
	var all []*condition.Test
	for _, name := range slices.Sorted(maps.Keys(headers)) {
		all = append(all, condition.AnyOf(headers[name], func(value string) *condition.Test {
			field := strings.ReplaceAll(name, "-", "_")
			if source, ok := strings.CutPrefix(strings.ToLower(value), "~*"); ok {
				return headerTest(field, condition.MatchesRust, source)
			}
			return headerTest(field, condition.Equals, strings.ToLower(value))
		}))
	}
	return condition.All(all...)
}

func isMethod(method string) *condition.Test {
	return condition.Is(condition.Method, method)
}

// overTLS holds for plain HTTP too, for which Kong does not look at a route's SNIs.
func overTLS(snis *condition.Test) *condition.Test {
	if snis == nil {
		return nil
	}
	return condition.Any(snis, condition.On(condition.Protocol, condition.Differs, "https"))
}

func headerTest(name string, op condition.Operator, value string) *condition.Test {
	field := condition.HeaderPrefix + strings.ToLower(name)
	return &condition.Test{Op: op, Field: field, Value: value, Lower: true, AnyValue: true}
}
