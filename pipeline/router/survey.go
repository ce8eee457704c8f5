package router

import (
	"cmp"
	"slices"
	"strings"

	"github.com/kicdump/kicdump/pipeline/internal/condition"
)

// A survey is what the traditional router knows of all rules together.
type survey struct {
	// position is a rule's place in the order in which Kong tries them.
	position   map[*rule]int
	categories [2 * byHost]bool
	// sizes counts the rules of each shortlist.
	sizes map[shortlist]int
	// first has, of each host, header name, path and method, the first rule with it. A path keeps its ~.
	first map[trait]*rule
	// paths and wildcards index a copy of that rule, with that one test.
	paths, wildcards index
	// hasTwins is set if a prefix has the same text as a regular expression.
	hasTwins bool
}

// A trait is one host, header name, path, method or SNI of a rule. Its kind is a bit of a category.
type trait struct {
	kind  uint
	value string
}

// A shortlist is the rules of a category that have a trait.
type shortlist struct {
	category uint
	trait
}

func (r *rule) traits(visit func(trait)) {
	for _, host := range r.route.Hosts {
		visit(trait{byHost, host})
	}
	for name := range r.route.Headers {
		visit(trait{byHeader, strings.ToLower(name)})
	}
	if len(r.route.Paths) > 0 {
		visit(trait{byPath, r.pathText()})
	}
	for _, method := range r.route.Methods {
		visit(trait{byMethod, method})
	}
	for _, sni := range r.route.SNIs {
		visit(trait{bySNI, strings.TrimSuffix(sni, ".")})
	}
}

func (r *rule) has(wanted trait) (found bool) {
	r.traits(func(t trait) { found = found || t == wanted })
	return found
}

func newSurvey(routes []*Route) *survey {
	// Kong reads routes in the order of their IDs, and its sort is not stable.
	var rules []*rule
	byID := func(a, b *Route) int { return cmp.Compare(a.ID, b.ID) }
	for _, route := range slices.SortedStableFunc(slices.Values(routes), byID) {
		rules = append(rules, route.rules...)
	}
	sortAsLua(rules, func(a, b *rule) bool { return compareRank(a, b) < 0 })

	s := &survey{position: make(map[*rule]int, len(rules)), sizes: map[shortlist]int{}, first: map[trait]*rule{}}
	var paths, wildcards []*rule
	for i, r := range rules {
		category := categoryOf(r.route)
		s.position[r], s.categories[category] = i, true
		r.traits(func(t trait) {
			s.sizes[shortlist{category, t}]++
			if t.kind == byPath {
				t.value = r.route.Paths[r.part-1]
			}
			if s.first[t] != nil {
				return
			}
			s.first[t] = r
			switch {
			case t.kind == byPath:
				paths = append(paths, r.reducedTo(traditionalPathTest(t.value)))
			case t.kind == byHost && strings.Contains(t.value, "*"):
				wildcards = append(wildcards, r.reducedTo(traditionalHostTest(t.value)))
			}
		})
	}
	s.paths, s.wildcards = newIndex(paths, nil), newIndex(wildcards, nil)
	s.hasTwins = slices.ContainsFunc(paths, func(r *rule) bool {
		return r.condition.IsRegex() && s.first[trait{byPath, r.condition.Value}] != nil
	})
	return s
}

func (r *rule) reducedTo(c *condition.Test) *rule {
	return &rule{route: r.route, part: r.part, condition: c, priority: priority{0, r.priority[1], r.priority[2]}}
}

// A guess is what the router first recognizes in a request.
type guess struct{ host, header, path, method, sni string }

// shortlist picks the trait by which Kong narrows a category: the header, or else the one that leaves fewest rules.
func (s *survey) shortlist(category uint, g guess) (best trait) {
	if header := (trait{byHeader, g.header}); s.sizes[shortlist{category, header}] > 0 {
		return header
	}
	fewest := 0
	for _, t := range []trait{{byHost, g.host}, {byPath, g.path}, {byMethod, g.method}, {bySNI, g.sni}} {
		size := s.sizes[shortlist{category, t}]
		if size > 0 && (fewest == 0 || size < fewest) {
			best, fewest = t, size
		}
	}
	return best
}

// guesses gives Kong's guess at a request, and then those that it could make with other IDs.
func (t *traditional) guesses(in *incoming) (all []guess, unknown string) {
	orElse := func(values []string, fallback string) []string {
		if len(values) == 0 {
			return []string{fallback}
		}
		return values
	}
	paths, unknown := t.recognisedPaths(in)
	for _, host := range orElse(t.recognisedWildcards(in), in.hostHeader) {
		for _, header := range orElse(t.recognisedHeaders(in), "") {
			for _, path := range orElse(paths, "") {
				all = append(all, guess{host, header, path, in.Method, in.sni})
			}
		}
	}
	return all, unknown
}

// firstValues gives the value that the first of some rules tests for, and then those of the rules that rank the same.
func (s *survey) firstValues(matches []*match) (values []string) {
	position := func(m *match) int { return s.position[m.route.rules[m.part-1]] }
	slices.SortStableFunc(matches, func(a, b *match) int {
		// Of one route's hosts, the first counts.
		order := func(m *match) int { return slices.Index(m.route.Hosts, m.condition.Value) }
		return cmp.Or(position(a)-position(b), order(a)-order(b))
	})
	for i, m := range leading(matches, func(m *match) bool { return m.priority == matches[0].priority }) {
		if i == 0 || position(m) != position(matches[i-1]) {
			values = append(values, m.condition.Value)
		}
	}
	return values
}

// recognisedPaths gives the first regular expression that matches, or else the longest prefix.
func (t *traditional) recognisedPaths(in *incoming) (paths []string, unknown string) {
	sure, unsure := t.matching(t.survey.paths, in, nil)
	if len(unsure) > 0 {
		m := unsure[0]
		unknown = "route " + m.route.Name + " may change the order in which Kong tries routes: " + m.unknown
	}
	longest := ""
	regexes := slices.DeleteFunc(sure, func(m *match) bool {
		if !m.condition.IsRegex() && len(m.condition.Value) > len(longest) {
			longest = m.condition.Value
		}
		return !m.condition.IsRegex()
	})
	if len(regexes) == 0 && longest != "" {
		return []string{longest}, unknown
	}
	return t.survey.firstValues(regexes), unknown
}

func (t *traditional) knowsPlainHost(in *incoming) bool {
	return t.survey.first[trait{byHost, in.host}] != nil || t.survey.first[trait{byHost, in.hostWithPort()}] != nil
}

func (t *traditional) recognisedWildcards(in *incoming) []string {
	if t.knowsPlainHost(in) {
		return nil
	}
	sure, _ := t.matching(t.survey.wildcards, in, nil)
	return t.survey.firstValues(sure)
}

func (t *traditional) recognisedHeaders(in *incoming) []string {
	firstWith := func(name string) *rule { return t.survey.first[trait{byHeader, name}] }
	var names []string
	for sent := range in.Headers {
		for _, name := range []string{sent, strings.ReplaceAll(sent, "-", "_")} {
			if firstWith(name) != nil && !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	slices.SortFunc(names, func(a, b string) int {
		return cmp.Or(t.survey.position[firstWith(a)]-t.survey.position[firstWith(b)], cmp.Compare(a, b))
	})
	return leading(names, func(name string) bool { return compareRank(firstWith(name), firstWith(names[0])) == 0 })
}

// recognisedCategory has the bit of each kind of thing for which some route has what the request has.
func (t *traditional) recognisedCategory(in *incoming) (category uint) {
	if t.knowsPlainHost(in) || len(t.recognisedWildcards(in)) > 0 {
		category |= byHost
	}
	if len(t.recognisedHeaders(in)) > 0 {
		category |= byHeader
	}
	if paths, _ := t.recognisedPaths(in); len(paths) > 0 {
		category |= byPath
	}
	if t.survey.first[trait{byMethod, in.Method}] != nil {
		category |= byMethod
	}
	return category
}

// sortAsLua leaves equal items in the order in which Lua's table.sort does: a quicksort on the median of three.
func sortAsLua[T any](items []T, less func(a, b T) bool) {
	swap := func(i, j int) { items[i], items[j] = items[j], items[i] }
	order := func(i, j int) (swapped bool) {
		if swapped = less(items[j], items[i]); swapped {
			swap(i, j)
		}
		return swapped
	}
	if len(items) < 2 {
		return
	}
	last := len(items) - 1
	middle := last / 2
	order(0, last)
	if len(items) > 2 && !order(0, middle) {
		order(middle, last)
	}
	if len(items) <= 3 {
		return
	}
	pivot := items[middle]
	swap(middle, last-1)
	low, high := 1, last-2
	for {
		for less(items[low], pivot) {
			low++
		}
		for less(pivot, items[high]) {
			high--
		}
		if high < low {
			break
		}
		swap(low, high)
		low, high = low+1, high-1
	}
	swap(last-1, low)
	sortAsLua(items[:low], less)
	sortAsLua(items[low+1:], less)
}
