package syntax

import (
	"cmp"
	"regexp"

	"github.com/kicdump/kicdump/pipeline/internal/expression"
)

var (
	streamField = regexp.MustCompile(`^(net\.protocol|tls\.sni|net\.(src|dst)\.(ip|port)|net\.port)$`)
	httpField   = regexp.MustCompile(
		`^http\.(method|host|path|path\.segments\.(len|\d+(_\d+)?)|(headers|queries)\.\w*)$`,
	)
)

// Expression checks a route's expression: its grammar, its fields and its regular expressions.
func Expression(source string, stream bool) string {
	node, ok := expression.Parse(source)
	return cmp.Or(checkTests(node, stream), unless(ok, "is empty, or is not an expression that the router can parse"))
}

func checkTests(node *expression.Node, stream bool) string {
	for _, part := range node.Parts {
		if message := checkTests(part, stream); message != "" {
			return message
		}
	}
	switch field := node.Field; {
	case node.Parts != nil, node.Operator == "":
		return ""
	case streamField.MatchString(field):
	case !httpField.MatchString(field):
		return "matches on " + field + ", which the router has no field for; " +
			"the name of a header or query parameter may have only letters, digits and _"
	case stream:
		return "matches on " + field + ", which its protocols do not have"
	}
	if node.Operator != "~" {
		return ""
	}
	if message := RustRegex(node.Value); message != "" {
		return "matches " + node.Field + " against something that " + message
	}
	return ""
}
