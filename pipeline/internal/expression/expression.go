// Package expression parses the language of Kong's expressions router.
package expression

import "strings"

// A Node is a test of one field, or a combination of nodes.
type Node struct {
	// Operator is &&, || or ! for a combination of Parts, and otherwise that of the test, such as == or ~.
	Operator string
	Parts    []*Node

	// Field may be any word, so that a caller can say what is wrong with it.
	Field, Value string
	// Lower and Any are set if the field stands in the function of that name.
	Lower, Any bool
}

// Parse reports false for text that the router could not parse.
func Parse(source string) (_ *Node, ok bool) {
	p := &parser{rest: source}
	node := p.conjunction()
	return node, !p.failed && strings.TrimSpace(p.rest) == ""
}

type parser struct {
	rest   string
	failed bool
}

const space = " \t\r\n"

func (p *parser) take(token string) bool {
	var found bool
	p.rest, found = strings.CutPrefix(strings.TrimLeft(p.rest, space), token)
	return found
}

func (p *parser) expect(token string) {
	if !p.take(token) {
		p.fail()
	}
}

func (p *parser) fail() { p.rest, p.failed = "", true }

// conjunction is the outermost, since in this language || binds more tightly than &&.
func (p *parser) conjunction() *Node { return p.list("&&", p.disjunction) }

func (p *parser) disjunction() *Node { return p.list("||", p.term) }

func (p *parser) list(operator string, part func() *Node) *Node {
	parts := []*Node{part()}
	for p.take(operator) {
		parts = append(parts, part())
	}
	if len(parts) == 1 {
		return parts[0]
	}
	return &Node{Operator: operator, Parts: parts}
}

func (p *parser) term() *Node {
	if p.take("!") {
		return &Node{Operator: "!", Parts: []*Node{p.term()}}
	}
	if p.take("(") {
		inner := p.conjunction()
		p.expect(")")
		return inner
	}
	test := &Node{}
	p.field(test)
	test.Operator = operatorAt(p.rest)
	p.failed = p.failed || test.Operator == ""
	p.take(test.Operator)
	test.Value = p.literal()
	return test
}

func (p *parser) field(test *Node) {
	switch {
	case p.take("lower("):
		test.Lower = true
	case p.take("any("):
		test.Any = true
	default:
		ends := space + `()"`
		if after := p.rest[indexOrEnd(p.rest, ends):]; operatorAt(strings.TrimLeft(after, ")")) == "" {
			ends += "=!^~<>" // No space stands before the operator.
		}
		test.Field = p.upTo(ends)
		return
	}
	p.field(test)
	p.expect(")")
}

func indexOrEnd(text, signs string) int {
	if i := strings.IndexAny(text, signs); i >= 0 {
		return i
	}
	return len(text)
}

// upTo takes a word, which must not be empty.
func (p *parser) upTo(signs string) string {
	word := p.rest[:indexOrEnd(p.rest, signs)]
	p.rest, p.failed = p.rest[len(word):], p.failed || word == ""
	return word
}

var operators = []string{"==", "^=", "=^", "~", "!=", "contains", ">=", "<=", ">", "<", "in", "not in"}

func operatorAt(text string) string {
	for _, operator := range operators {
		if strings.HasPrefix(strings.TrimLeft(text, space), operator) {
			return operator
		}
	}
	return ""
}

func (p *parser) literal() string {
	if p.take(`r#"`) {
		text, rest, closed := strings.Cut(p.rest, `"#`)
		p.rest, p.failed = rest, p.failed || !closed
		return text
	}
	if !p.take(`"`) {
		return p.upTo(space + `()"&|`) // A number, an address or a range.
	}
	var text strings.Builder
	for {
		end := indexOrEnd(p.rest, `"\`)
		text.WriteString(p.rest[:end])
		if p.rest = p.rest[end:]; p.take(`"`) {
			return text.String()
		}
		escaped := strings.IndexAny(`"\nrt`, p.rest[min(1, len(p.rest)):min(2, len(p.rest))])
		if escaped < 0 {
			p.fail()
			return ""
		}
		text.WriteByte("\"\\\n\r\t"[escaped])
		p.rest = p.rest[2:]
	}
}
