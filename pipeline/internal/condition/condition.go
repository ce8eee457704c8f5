// Package condition holds what a route asks of a request, under any of Kong's routers: the tests of its fields, an
// index of them, and ways to make requests from them.
package condition

import (
	"net"
	"slices"
	"strings"

	"github.com/kicdump/kicdump/pipeline/internal/expression"
)

// A Test is of one field of a request, or a combination of such tests. Each router's routes become these.
type Test struct {
	Op    Operator
	Parts []*Test

	Field, Value string
	// Lower tests the field in lower case. AnyValue lets one of a field's values do, where all would have to.
	Lower, AnyValue bool
}

// An Operator is how a [Test] compares, or combines its parts.
type Operator uint8

const (
	And Operator = iota
	Or
	Not
	Equals
	Differs
	StartsWith
	EndsWith
	Contains
	MatchesRust
	// The traditional router has these three.
	MatchesPCRE
	IsHost
	IsWildcardHost
	// Unmodelled is an operator that the controller never writes.
	Unmodelled
)

// The fields have the names that they have in an expression.
const (
	Host         = "http.host"
	Path         = "http.path"
	Method       = "http.method"
	Protocol     = "net.protocol"
	Port         = "net.dst.port"
	SNI          = "tls.sni"
	HeaderPrefix = "http.headers."
	QueryPrefix  = "http.queries."
)

// Is tests a field for one value.
func Is(field, value string) *Test { return On(field, Equals, value) }

// All holds if each part that is not nil does. With none it gives nil.
func All(parts ...*Test) *Test { return join(And, parts...) }

// Any holds if a part that is not nil does. With none it gives nil.
func Any(parts ...*Test) *Test { return join(Or, parts...) }

// On tests one field.
func On(field string, op Operator, value string) *Test {
	return &Test{Op: op, Field: field, Value: value}
}

func join(op Operator, parts ...*Test) *Test {
	parts = slices.DeleteFunc(parts, func(part *Test) bool { return part == nil })
	switch len(parts) {
	case 0:
		return nil
	case 1:
		return parts[0]
	}
	return &Test{Op: op, Parts: slices.Clone(parts)}
}

// AnyOf holds if the test of any value does. With no values it gives nil.
func AnyOf(values []string, testOf func(value string) *Test) *Test {
	if len(values) == 1 {
		return testOf(values[0])
	}
	parts := make([]*Test, len(values))
	for i, value := range values {
		parts[i] = testOf(value)
	}
	return Any(parts...)
}

func (c *Test) IsRegex() bool { return c.Op == MatchesRust || c.Op == MatchesPCRE }

// Tests calls visit for each test of a field that is not negated.
func (c *Test) Tests(visit func(*Test)) {
	switch {
	case c == nil || c.Op == Not:
	case c.Op == And || c.Op == Or:
		for _, part := range c.Parts {
			part.Tests(visit)
		}
	default:
		visit(c)
	}
}

// Describe names a field for people.
func Describe(field string) string {
	if name, ok := strings.CutPrefix(field, HeaderPrefix); ok {
		return "header " + strings.ReplaceAll(name, "_", "-")
	}
	if name, ok := strings.CutPrefix(field, QueryPrefix); ok {
		return "query parameter " + name
	}
	switch field {
	case SNI:
		return "SNI"
	case Host, Path, Method, Protocol, Port:
		return field[strings.LastIndexByte(field, '.')+1:]
	}
	return field
}

// IsPrivate reports whether the value that a field is tested for may be a secret.
func IsPrivate(field string) bool {
	return strings.HasPrefix(field, HeaderPrefix) || strings.HasPrefix(field, QueryPrefix)
}

// String writes a test's value as in a route's fields: ~ before a regular expression and * for a wildcard,
// and = before a path that must be the whole.
func (c *Test) String() string {
	switch {
	case c.IsRegex() && c.Field == Path:
		return "~" + strings.TrimPrefix(c.Value, "^")
	case c.Op == Equals && c.Field == Path:
		return "=" + c.Value
	case c.Op == EndsWith:
		return "*" + c.Value
	case c.Op == StartsWith && c.Field != Path:
		return c.Value + "*"
	}
	return c.Value
}

// Parse gives a condition of unknown truth for what does not parse, and so would not be in Kong at all.
func Parse(source string) *Test {
	node, ok := expression.Parse(source)
	if !ok {
		return On("its expression", Unmodelled, "")
	}
	return conditionOf(node)
}

var operators = map[string]Operator{
	"&&": And, "||": Or, "!": Not,
	"==": Equals, "!=": Differs, "^=": StartsWith, "=^": EndsWith, "~": MatchesRust, "contains": Contains,
}

func conditionOf(node *expression.Node) *Test {
	op, isModelled := operators[node.Operator]
	if !isModelled {
		op = Unmodelled
	}
	c := &Test{Op: op, Field: node.Field, Value: node.Value, Lower: node.Lower, AnyValue: node.Any}
	if c.Field == "net.port" {
		c.Field = Port
	}
	for _, part := range node.Parts {
		c.Parts = append(c.Parts, conditionOf(part))
	}
	return c
}

// SplitPort gives an empty port for an address that has none.
func SplitPort(address string) (host, port string) {
	if strings.Contains(address, ":") {
		if host, port, err := net.SplitHostPort(address); err == nil {
			return host, port
		}
	}
	return address, ""
}
