package router

import (
	"slices"
	"strings"

	"github.com/kicdump/kicdump/pipeline/internal/expression"
)

// A condition is a test of one field of a request, or a combination of such tests. Each router's routes become these.
type condition struct {
	op    operator
	parts []*condition

	field, value string
	// lower tests the field in lower case. anyValue lets one of a field's values do, where all would have to.
	lower, anyValue bool
}

type operator uint8

const (
	and operator = iota
	or
	not
	equals
	differs
	startsWith
	endsWith
	contains
	matchesRust
	// The traditional router has these three.
	matchesPCRE
	isHost
	isWildcardHost
	// unmodelled is an operator that the controller never writes.
	unmodelled
)

// The fields have the names that they have in an expression.
const (
	fieldHost     = "http.host"
	fieldPath     = "http.path"
	fieldMethod   = "http.method"
	fieldProtocol = "net.protocol"
	fieldPort     = "net.dst.port"
	fieldSNI      = "tls.sni"
	headerPrefix  = "http.headers."
	queryPrefix   = "http.queries."
)

func test(field string, op operator, value string) *condition {
	return &condition{op: op, field: field, value: value}
}

// combine joins the parts that are not nil. With none it gives nil.
func combine(op operator, parts ...*condition) *condition {
	parts = slices.DeleteFunc(parts, func(part *condition) bool { return part == nil })
	switch len(parts) {
	case 0:
		return nil
	case 1:
		return parts[0]
	}
	return &condition{op: op, parts: slices.Clone(parts)}
}

// anyOf holds if the test of any value does. With no values it gives nil.
func anyOf(values []string, testOf func(value string) *condition) *condition {
	if len(values) == 1 {
		return testOf(values[0])
	}
	parts := make([]*condition, len(values))
	for i, value := range values {
		parts[i] = testOf(value)
	}
	return combine(or, parts...)
}

func isMethod(method string) *condition { return test(fieldMethod, equals, method) }

// overTLS holds for plain HTTP too, for which Kong does not look at a route's SNIs.
func overTLS(snis *condition) *condition {
	if snis == nil {
		return nil
	}
	return combine(or, snis, test(fieldProtocol, differs, "https"))
}

func headerTest(name string, op operator, value string) *condition {
	return &condition{op: op, field: headerPrefix + strings.ToLower(name), value: value, lower: true, anyValue: true}
}

func (c *condition) isRegex() bool { return c.op == matchesRust || c.op == matchesPCRE }

// tests calls visit for each test of a field that is not negated.
func (c *condition) tests(visit func(*condition)) {
	switch {
	case c == nil || c.op == not:
	case c.op == and || c.op == or:
		for _, part := range c.parts {
			part.tests(visit)
		}
	default:
		visit(c)
	}
}

// describe names a field for people.
func describe(field string) string {
	if name, ok := strings.CutPrefix(field, headerPrefix); ok {
		return "header " + strings.ReplaceAll(name, "_", "-")
	}
	if name, ok := strings.CutPrefix(field, queryPrefix); ok {
		return "query parameter " + name
	}
	switch field {
	case fieldSNI:
		return "SNI"
	case fieldHost, fieldPath, fieldMethod, fieldProtocol, fieldPort:
		return field[strings.LastIndexByte(field, '.')+1:]
	}
	return field
}

// isPrivate reports whether the value that a field is tested for may be a secret.
func isPrivate(field string) bool {
	return strings.HasPrefix(field, headerPrefix) || strings.HasPrefix(field, queryPrefix)
}

// String writes a test's value as in a route's fields: ~ before a regular expression and * for a wildcard,
// and = before a path that must be the whole.
func (c *condition) String() string {
	switch {
	case c.isRegex() && c.field == fieldPath:
		return "~" + strings.TrimPrefix(c.value, "^")
	case c.op == equals && c.field == fieldPath:
		return "=" + c.value
	case c.op == endsWith:
		return "*" + c.value
	case c.op == startsWith && c.field != fieldPath:
		return c.value + "*"
	}
	return c.value
}

// parseExpression gives a condition of unknown truth for what does not parse, and so would not be in Kong at all.
func parseExpression(source string) *condition {
	node, ok := expression.Parse(source)
	if !ok {
		return test("its expression", unmodelled, "")
	}
	return conditionOf(node)
}

var operators = map[string]operator{
	"&&": and, "||": or, "!": not,
	"==": equals, "!=": differs, "^=": startsWith, "=^": endsWith, "~": matchesRust, "contains": contains,
}

func conditionOf(node *expression.Node) *condition {
	op, isModelled := operators[node.Operator]
	if !isModelled {
		op = unmodelled
	}
	c := &condition{op: op, field: node.Field, value: node.Value, lower: node.Lower, anyValue: node.Any}
	if c.field == "net.port" {
		c.field = fieldPort
	}
	for _, part := range node.Parts {
		c.parts = append(c.parts, conditionOf(part))
	}
	return c
}
