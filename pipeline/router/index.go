package router

import (
	"cmp"
	"slices"
	"sort"
	"strings"
)

// An index finds the few rules that a request could match. Each list is sorted by prefix.
type index map[indexKey][]entry

// An indexKey is what a request must have. An empty part fits all.
type indexKey struct {
	// host may be the end of a wildcard host, from its dot.
	host string
	// header reads NAME:VALUE, in lower case.
	header string
}

// An entry says that a rule could match paths with a prefix.
type entry struct {
	prefix string
	rule   *rule
}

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

// newIndex takes a header value that is hidden to fit any. isHidden may be nil.
func newIndex(rules []*rule, isHidden func(string) bool) index {
	headerKeys := func(c *condition) []string {
		if c.op != equals || !strings.HasPrefix(c.field, headerPrefix) || isHidden != nil && isHidden(c.value) {
			return nil
		}
		return []string{headerKey(c.field[len(headerPrefix):], c.value)}
	}
	x := make(index, len(rules)/2)
	for _, r := range rules {
		// A rule is listed once for any one path.
		prefixes := dropExtensions(sortedKeys(r.condition, pathKeys))
		headers := sortedKeys(r.condition, headerKeys)
		for _, host := range sortedKeys(r.condition, hostKeys) {
			for _, header := range headers {
				for _, prefix := range prefixes {
					x[indexKey{host, header}] = append(x[indexKey{host, header}], entry{prefix, r})
				}
			}
		}
	}
	for _, entries := range x {
		slices.SortStableFunc(entries, func(a, b entry) int { return cmp.Compare(a.prefix, b.prefix) })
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
func sortedKeys(c *condition, keysOfTest func(*condition) []string) []string {
	keys := keysOf(c, keysOfTest)
	if keys == nil {
		return []string{""}
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

// keysOf is nil if a request can meet the condition with any key.
func keysOf(c *condition, keysOfTest func(*condition) []string) (all []string) {
	switch {
	case c == nil || c.op == not:
		return nil
	case c.parts == nil:
		return keysOfTest(c)
	}
	for _, part := range c.parts {
		keys := keysOf(part, keysOfTest)
		if c.op == and && keys != nil || c.op == or && keys == nil {
			return keys
		}
		all = append(all, keys...)
	}
	return all
}

func hostKeys(c *condition) []string {
	if c.field != fieldHost || c.lower {
		return nil
	}
	host, _ := splitPort(c.value)
	switch {
	case c.op == equals || c.op == isHost, c.op == endsWith && strings.HasPrefix(host, "."):
		return []string{host}
	case c.op == isWildcardHost && strings.HasPrefix(host, "*."):
		return []string{host[1:]}
	}
	return nil
}

func pathKeys(c *condition) []string {
	switch {
	case c.field != fieldPath || c.lower:
		return nil
	case c.isRegex():
		return c.literalStarts()
	case c.op == equals || c.op == startsWith:
		return []string{c.value}
	}
	return nil
}

func headerKey(name, value string) string {
	return strings.ToLower(strings.ReplaceAll(name, "_", "-") + ":" + value)
}

// candidates may list a rule twice, if two of its hosts or header values fit.
func (x index) candidates(in *incoming) (found []*rule) {
	headers := []string{"", headerKey("host", in.hostHeader)}
	for name, values := range in.Headers {
		for _, value := range values {
			headers = append(headers, headerKey(name, value))
		}
	}
	slices.Sort(headers)
	for _, header := range slices.Compact(headers) {
		found = under(found, x[indexKey{"", header}], in.path)
		for i := range len(in.host) {
			if i == 0 || in.host[i] == '.' {
				found = under(found, x[indexKey{in.host[i:], header}], in.path)
			}
		}
	}
	return found
}

// under appends the rules of the entries whose prefix the path has.
func under(found []*rule, entries []entry, path string) []*rule {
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
