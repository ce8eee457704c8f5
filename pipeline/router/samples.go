package router

import (
	"cmp"
	"net/url"
	"regexp/syntax"
	"slices"
	"strings"

	"github.com/kicdump/kicdump/pipeline/internal/handler"
)

const (
	// sampleWord stands where a route takes any text, and sampleHost where it takes any host.
	sampleWord = "sample"
	sampleHost = "any-host.invalid"
	// maxProduct bounds the combinations of values. Past it, each value is still used once.
	maxProduct = 64
)

// A setting gives one field of a sample its value. A draft is the settings of one sample.
type (
	setting struct{ field, value string }
	draft   []setting
)

// Samples draws requests that a route matches, though another may take them: for each host, path, method and header
// value. They hold the values that the route wants of headers and query parameters, which may be secrets.
// A regular expression that refers back, or looks around for text of its own, may give none.
func (r *Router) Samples(route *Route) (samples []Request) {
	for _, candidate := range route.rules {
		for _, d := range drafts(candidate.condition) {
			sample := d.request(route)
			if slices.ContainsFunc(samples[max(0, len(samples)-maxProduct):], sample.equal) {
				continue
			}
			in := receive(sample)
			if in.refusal == 0 && r.try(candidate, in).truth == yes {
				samples = append(samples, sample)
			}
		}
	}
	return samples
}

func (r Request) equal(other Request) bool {
	if r.Path != other.Path || r.Host != other.Host || r.Method != other.Method || r.Scheme != other.Scheme {
		return false
	}
	for name, values := range r.Headers {
		if !slices.Equal(values, other.Headers[name]) {
			return false
		}
	}
	return len(r.Headers) == len(other.Headers)
}

// drafts gives at least one, which need not meet the condition.
func drafts(c *condition) (all []draft) {
	switch {
	case c == nil || c.op == not || c.field == fieldProtocol:
	case c.op == or:
		for _, part := range c.parts {
			if part.field != fieldProtocol { // A route with SNIs is meant for TLS.
				all = append(all, drafts(part)...)
			}
		}
	case c.op == and:
		all = drafts(c.parts[0])
		for _, part := range c.parts[1:] {
			all = product(all, drafts(part))
		}
	default:
		for _, value := range examples(c) {
			all = append(all, draft{{c.field, value}})
		}
	}
	if all == nil {
		return []draft{nil}
	}
	return all
}

func product(left, right []draft) (all []draft) {
	if len(left)*len(right) > maxProduct {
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

func (d draft) request(route *Route) Request {
	request := Request{Method: "GET", Scheme: "http", Path: "/"}
	if len(route.Protocols) > 0 && !route.has("http") && !route.has("grpc") {
		request.Scheme = "https"
	}
	header := func(name, value string) {
		if request.Headers == nil {
			request.Headers = map[string][]string{}
		}
		request.Headers[name] = []string{value}
	}
	if route.isGRPC() {
		request.Method = "POST"
		header("content-type", "application/grpc")
	}
	var sni, port string
	var query []string
	for _, s := range d {
		switch s.field {
		case fieldHost:
			request.Host = s.value
		case fieldPath:
			request.Path = handler.Escape(s.value, "?#")
		case fieldMethod:
			request.Method = s.value
		case fieldSNI:
			request.Scheme, sni = "https", s.value
		case fieldPort:
			port = ":" + s.value
		}
		if name, ok := strings.CutPrefix(s.field, headerPrefix); ok {
			header(route.headerName(name), s.value)
		}
		if name, ok := strings.CutPrefix(s.field, queryPrefix); ok {
			query = append(query, name+"="+url.QueryEscape(s.value))
		}
	}
	request.Host = cmp.Or(request.Host, sni, sampleHost) + port
	if sni != "" && sni != request.Host {
		header("host", request.Host)
		request.Host = sni
	}
	if query != nil {
		request.Path += "?" + strings.Join(query, "&")
	}
	return request
}

// headerName spells a header as the route does, since a field's name has _ for -.
func (r *Route) headerName(field string) string {
	for name := range r.Headers {
		if strings.EqualFold(name, field) {
			return field
		}
	}
	return strings.ReplaceAll(field, "_", "-")
}

// examples gives values that probably pass a test.
func examples(c *condition) []string {
	switch {
	case c.isRegex():
		return regexExamples(c)
	case c.op == startsWith && c.field == fieldPath:
		return []string{c.value, strings.TrimSuffix(c.value, "/") + "/" + sampleWord}
	case c.op == endsWith && c.field == fieldPath:
		return []string{"/" + sampleWord + c.value}
	case c.op == startsWith || c.op == endsWith || c.op == isWildcardHost:
		return []string{strings.Replace(c.String(), "*", sampleWord, 1)}
	}
	return []string{c.value}
}

func regexExamples(c *condition) (values []string) {
	if prefix, rest := c.literalStart(); c.field == fieldPath && rest == "$" {
		return []string{prefix}
	}
	tree, err := syntax.Parse(c.value, syntax.Perl)
	if err != nil {
		// Without its assertions and possessive marks, it matches more, and the sample is tried anyway.
		tree, err = syntax.Parse(dialects().beyondGo.ReplaceAllString(c.value, "$1"), syntax.Perl)
	}
	if err != nil {
		return nil
	}
	for variant := range 3 {
		value := example(tree, variant)
		if c.field == fieldPath && !strings.HasPrefix(value, "/") {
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
