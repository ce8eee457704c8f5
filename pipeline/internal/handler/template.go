package handler

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"github.com/yuin/gopher-lua/ast"
	"github.com/yuin/gopher-lua/parse"
	"github.com/yuin/gopher-lua/pm"
)

// A scope fills in the templates of one request-transformer. It works out the Lua expressions that read the request,
// and runs no code.
type scope struct {
	*Exchange
	// headers is as the first template to read them has found them.
	headers Headers
	// readsSecret is set once an expression has read a header or a credential.
	readsSecret bool
}

// A table is one that a template can index.
type table func(key any) any

var (
	errUnmodelled = errors.New("one of its templates has Lua that is not modelled")
	errRuntime    = errors.New("a template fails, since it indexes or joins something that has no value")
)

func isTemplate(text string) bool { return strings.Contains(text, "$(") }

// render gives the answer 500 where Kong would fail, and a doubt where the value is not known.
func (s *scope) render(template string) (text Text, known bool) {
	if !isTemplate(template) {
		return Plain(template), true
	}
	expressions, _ := pm.Find(`%$%b()`, []byte(template), 0, -1) // The pattern is valid.
	end := 0
	for _, found := range expressions {
		s.readsSecret = false
		value, err := s.evaluateSource(template[found.Capture(0)+1 : found.Capture(1)])
		switch {
		case errors.Is(err, errRuntime):
			s.answer(500, "%v", err)
			return Text{}, false
		case err != nil:
			s.doubt("%v", err)
			return Plain(Mask), false
		}
		before := template[end:found.Capture(0)]
		text.Real += before + value
		if s.readsSecret && value != "" {
			value = Mask
		}
		text.Shown, end = text.Shown+before+value, found.Capture(1)
	}
	return Text{text.Real + template[end:], text.Shown + template[end:]}, true
}

func (s *scope) evaluateSource(source string) (string, error) {
	chunk, err := parse.Parse(strings.NewReader("return "+source), "")
	if err != nil {
		return "", errUnmodelled
	}
	value, err := s.evaluate(chunk[0].(*ast.ReturnStmt).Exprs[0])
	if _, isTable := value.(table); isTable {
		return "", errUnmodelled
	}
	if !isTrue(value) {
		return "", err
	}
	return fmt.Sprint(value), err
}

func isTrue(value any) bool { return value != nil && value != false }

// evaluate gives nil, a bool, a float64, a string or a table.
func (s *scope) evaluate(expression ast.Expr) (any, error) {
	switch e := expression.(type) {
	case *ast.NilExpr:
		return nil, nil
	case *ast.TrueExpr:
		return true, nil
	case *ast.FalseExpr:
		return false, nil
	case *ast.StringExpr:
		return e.Value, nil
	case *ast.NumberExpr:
		if number, err := strconv.ParseFloat(e.Value, 64); err == nil {
			return number, nil
		}
	case *ast.IdentExpr:
		return s.global(e.Value)
	case *ast.UnaryNotOpExpr:
		value, err := s.evaluate(e.Expr)
		return !isTrue(value), err
	case *ast.LogicalOpExpr:
		left, err := s.evaluate(e.Lhs)
		if err != nil || isTrue(left) == (e.Operator == "or") {
			return left, err
		}
		return s.evaluate(e.Rhs)
	case *ast.AttrGetExpr:
		return s.combine(e.Object, e.Key, index)
	case *ast.StringConcatOpExpr:
		return s.combine(e.Lhs, e.Rhs, join)
	case *ast.RelationalOpExpr:
		return s.combine(e.Lhs, e.Rhs, func(left, right any) (any, error) { return compare(e.Operator, left, right) })
	case *ast.FuncCallExpr:
		return s.call(e)
	}
	return nil, errUnmodelled
}

func (s *scope) combine(left, right ast.Expr, operation func(left, right any) (any, error)) (any, error) {
	a, errLeft := s.evaluate(left)
	b, errRight := s.evaluate(right)
	if err := cmp.Or(errLeft, errRight); err != nil {
		return nil, err
	}
	return operation(a, b)
}

func index(object, key any) (any, error) {
	_, isText := object.(string)
	_, isKeyTable := key.(table)
	switch read, isTable := object.(table); {
	case isText, isKeyTable:
		return nil, errUnmodelled
	case isTable:
		return read(key), nil
	}
	return nil, errRuntime
}

func join(left, right any) (any, error) {
	for _, value := range []any{left, right} {
		switch value.(type) {
		case string, float64:
		default:
			return nil, errRuntime
		}
	}
	return fmt.Sprint(left) + fmt.Sprint(right), nil
}

func compare(operator string, left, right any) (any, error) {
	_, isLeftTable := left.(table)
	_, isRightTable := right.(table)
	if operator != "==" && operator != "~=" || isLeftTable && isRightTable {
		return nil, errUnmodelled
	}
	return (left == right) == (operator == "=="), nil
}

// call knows the methods lower and upper, which change only ASCII.
func (s *scope) call(e *ast.FuncCallExpr) (any, error) {
	change := map[string]func(rune) rune{"lower": unicode.ToLower, "upper": unicode.ToUpper}[e.Method]
	value, err := s.evaluate(cmp.Or(e.Receiver, e.Func))
	text, isText := value.(string)
	switch {
	case err != nil:
		return nil, err
	case value == nil:
		return nil, errRuntime
	case !isText || change == nil:
		return nil, errUnmodelled
	}
	changed := []byte(text)
	for i, c := range changed {
		if c <= unicode.MaxASCII {
			changed[i] = byte(change(rune(c)))
		}
	}
	return string(changed), nil
}

// global gives nil for a name that Kong's default sandbox does not have.
func (s *scope) global(name string) (any, error) {
	switch name {
	case "uri_captures":
		return table(func(key any) any { return s.Captures[key] }), nil
	case "headers":
		if s.headers == nil {
			s.headers = s.Headers
		}
		s.readsSecret = true
		return table(func(key any) any { return valueOf(s.headers.All(fmt.Sprint(key))) }), nil
	case "query_params":
		return table(s.parameter), nil
	case "shared", "type", "require":
		return nil, errUnmodelled
	}
	return nil, nil
}

func (s *scope) parameter(key any) any {
	var values []string
	for _, parameter := range s.Query.All(fmt.Sprint(key)) {
		if parameter.IsBare {
			return true
		}
		s.readsSecret, values = s.readsSecret || parameter.IsSecret, append(values, parameter.Value)
	}
	return valueOf(values)
}

// valueOf gives a field that is repeated as a list.
func valueOf(values []string) any {
	switch len(values) {
	case 0:
		return nil
	case 1:
		return values[0]
	}
	return table(func(key any) any {
		if i, _ := key.(float64); i >= 1 && int(i) <= len(values) {
			return values[int(i)-1]
		}
		return nil
	})
}
