package router

import "github.com/kicdump/kicdump/pipeline/internal/expression"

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
