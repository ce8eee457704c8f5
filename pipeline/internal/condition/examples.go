package condition

import (
	"regexp/syntax"
	"slices"
	"strings"
)

const (
	// SampleWord stands where a route takes any text, and sampleHost where it takes any host.
	SampleWord = "sample"
	SampleHost = "any-host.invalid"
	// MaxProduct bounds the combinations of values. Past it, each value is still used once.
	MaxProduct = 64
)

// A Setting gives one field of a sample its value. A draft is the settings of one sample.
type (
	Setting struct{ Field, Value string }
	Draft   []Setting
)

// Drafts gives at least one, which need not meet the condition.
func Drafts(c *Test) (all []Draft) {
	switch {
	case c == nil || c.Op == Not || c.Field == Protocol:
	case c.Op == Or:
		for _, part := range c.Parts {
			if part.Field != Protocol { // A route with SNIs is meant for TLS.
				all = append(all, Drafts(part)...)
			}
		}
	case c.Op == And:
		all = Drafts(c.Parts[0])
		for _, part := range c.Parts[1:] {
			all = product(all, Drafts(part))
		}
	default:
		for _, value := range examples(c) {
			all = append(all, Draft{{c.Field, value}})
		}
	}
	if all == nil {
		return []Draft{nil}
	}
	return all
}

func product(left, right []Draft) (all []Draft) {
	if len(left)*len(right) > MaxProduct {
		for i := range max(len(left), len(right)) {
			all = append(all, slices.Concat(left[i%len(left)], right[i%len(right)]))
		}
		return all
	}
	for _, a := range left {
		for _, b := range right {
			all = append(all, slices.Concat(a, b))
		}
	}
	return all
}

// examples gives values that probably pass a test.
func examples(c *Test) []string {
	switch {
	case c.IsRegex():
		return regexExamples(c)
	case c.Op == StartsWith && c.Field == Path:
		return []string{c.Value, strings.TrimSuffix(c.Value, "/") + "/" + SampleWord}
	case c.Op == EndsWith && c.Field == Path:
		return []string{"/" + SampleWord + c.Value}
	case c.Op == StartsWith || c.Op == EndsWith || c.Op == IsWildcardHost:
		return []string{strings.Replace(c.String(), "*", SampleWord, 1)}
	}
	return []string{c.Value}
}

func regexExamples(c *Test) (values []string) {
	if prefix, rest := c.LiteralStart(); c.Field == Path && rest == "$" {
		return []string{prefix}
	}
	tree, err := syntax.Parse(c.Value, syntax.Perl)
	if err != nil {
		// Without its assertions and possessive marks, it matches more, and the sample is tried anyway.
		tree, err = syntax.Parse(dialects().beyondGo.ReplaceAllString(c.Value, "$1"), syntax.Perl)
	}
	if err != nil {
		return nil
	}
	for variant := range 3 {
		value := example(tree, variant)
		if c.Field == Path && !strings.HasPrefix(value, "/") {
			value = "/" + value
		}
		if !slices.Contains(values, value) {
			values = append(values, value)
		}
	}
	return values
}

// example writes text that a regular expression matches. Variant 0 leaves out all that is optional, and the others
// take it, each with another of any alternatives.
func example(re *syntax.Regexp, variant int) string {
	switch re.Op {
	case syntax.OpLiteral:
		if re.Flags&syntax.FoldCase != 0 {
			return strings.ToLower(string(re.Rune))
		}
		return string(re.Rune)
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		return "x"
	case syntax.OpCharClass:
		return exampleIn(re.Rune)
	case syntax.OpAlternate:
		return example(re.Sub[variant%len(re.Sub)], variant)
	case syntax.OpStar, syntax.OpQuest:
		return strings.Repeat(example(re.Sub[0], variant), min(variant, 1))
	case syntax.OpRepeat:
		return strings.Repeat(example(re.Sub[0], variant), max(re.Min, min(variant, 1)))
	}
	var text strings.Builder
	for _, sub := range re.Sub {
		text.WriteString(example(sub, variant))
	}
	return text.String()
}

// exampleIn picks a plain character from ranges, which come as pairs of their ends.
func exampleIn(ranges []rune) string {
	if len(ranges) == 0 {
		return ""
	}
	for _, plain := range "xa1X-" {
		for ends := range slices.Chunk(ranges, 2) {
			if ends[0] <= plain && plain <= ends[1] {
				return string(plain)
			}
		}
	}
	return string(ranges[0])
}
