package condition

import (
	"cmp"
	"slices"
	"sort"
	"strings"
)

// An Index finds the few rules that a request could match. Each list is sorted by prefix.
type Index[Rule any] map[indexKey][]entry[Rule]

// An indexKey is what a request must have. An empty part fits all.
type indexKey struct {
	// host may be the end of a wildcard host, from its dot.
	host string
	// header reads NAME:VALUE, in lower case.
	header string
}

// An entry says that a rule could match paths with a prefix.
type entry[Rule any] struct {
	prefix string
	rule   Rule
}

// NewIndex takes a header value that is hidden to fit any. isHidden may be nil.
func NewIndex[Rule any](rules []Rule, testOf func(Rule) *Test, isHidden func(string) bool) Index[Rule] {
	headerKeys := func(c *Test) []string {
		if c.Op != Equals || !strings.HasPrefix(c.Field, HeaderPrefix) || isHidden != nil && isHidden(c.Value) {
			return nil
		}
		return []string{headerKey(c.Field[len(HeaderPrefix):], c.Value)}
	}
	x := make(Index[Rule], len(rules)/2)
	for _, r := range rules {
		// A rule is listed once for any one path.
		prefixes := dropExtensions(sortedKeys(testOf(r), pathKeys))
		headers := sortedKeys(testOf(r), headerKeys)
		for _, host := range sortedKeys(testOf(r), hostKeys) {
			for _, header := range headers {
				for _, prefix := range prefixes {
					x[indexKey{host, header}] = append(x[indexKey{host, header}], entry[Rule]{prefix, r})
				}
			}
		}
	}
	for _, entries := range x {
		slices.SortStableFunc(entries, func(a, b entry[Rule]) int { return cmp.Compare(a.prefix, b.prefix) })
	}
	return x
}

// dropExtensions leaves out of a sorted list whatever starts with another item.
func dropExtensions(sorted []string) []string {
	kept := sorted[:1]
	for _, item := range sorted[1:] {
		if !strings.HasPrefix(item, kept[len(kept)-1]) {
			kept = append(kept, item)
		}
	}
	return kept
}

// sortedKeys gives at least one key, so that each request that meets the condition has one of them. "" fits all.
func sortedKeys(c *Test, keysOfTest func(*Test) []string) []string {
	keys := keysOf(c, keysOfTest)
	if keys == nil {
		return []string{""}
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

// keysOf is nil if a request can meet the condition with any key.
func keysOf(c *Test, keysOfTest func(*Test) []string) (all []string) {
	switch {
	case c == nil || c.Op == Not:
		return nil
	case c.Parts == nil:
		return keysOfTest(c)
	}
	for _, part := range c.Parts {
		keys := keysOf(part, keysOfTest)
		if c.Op == And && keys != nil || c.Op == Or && keys == nil {
			return keys
		}
		all = append(all, keys...)
	}
	return all
}

func hostKeys(c *Test) []string {
	if c.Field != Host || c.Lower {
		return nil
	}
	host, _ := SplitPort(c.Value)
	switch {
	case c.Op == Equals || c.Op == IsHost, c.Op == EndsWith && strings.HasPrefix(host, "."):
		return []string{host}
	case c.Op == IsWildcardHost && strings.HasPrefix(host, "*."):
		return []string{host[1:]}
	}
	return nil
}

func pathKeys(c *Test) []string {
	switch {
	case c.Field != Path || c.Lower:
		return nil
	case c.IsRegex():
		return c.literalStarts()
	case c.Op == Equals || c.Op == StartsWith:
		return []string{c.Value}
	}
	return nil
}

func headerKey(name, value string) string {
	return strings.ToLower(strings.ReplaceAll(name, "_", "-") + ":" + value)
}

// Candidates may list a rule twice, if two of its hosts or header values fit.
func (x Index[Rule]) Candidates(hostHeader, path string, sent map[string][]string) (found []Rule) {
	host, _ := SplitPort(hostHeader)
	headers := []string{"", headerKey("host", hostHeader)}
	for name, values := range sent {
		for _, value := range values {
			headers = append(headers, headerKey(name, value))
		}
	}
	slices.Sort(headers)
	for _, header := range slices.Compact(headers) {
		found = under(found, x[indexKey{"", header}], path)
		for i := range len(host) {
			if i == 0 || host[i] == '.' {
				found = under(found, x[indexKey{host[i:], header}], path)
			}
		}
	}
	return found
}

// under appends the rules of the entries whose prefix the path has.
func under[Rule any](found []Rule, entries []entry[Rule], path string) []Rule {
	for {
		end := sort.Search(len(entries), func(i int) bool { return entries[i].prefix > path })
		for ; end > 0 && strings.HasPrefix(path, entries[end-1].prefix); end-- {
			found = append(found, entries[end-1].rule)
		}
		if end == 0 {
			return found
		}
		// A prefix of the path that sorts before this entry is a prefix of this entry too.
		path, entries = path[:commonLength(path, entries[end-1].prefix)], entries[:end-1]
	}
}

func commonLength(a, b string) int {
	n := 0
	for n < len(a) && n < len(b) && a[n] == b[n] {
		n++
	}
	return n
}
