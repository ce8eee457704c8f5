package kong

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// A screen speeds up the schema check of many entities. Most differ only in their names, hosts and tags,
// so once one has passed, the others of its shape need only those checked.
type screen struct {
	plans  map[*Field][]screenedField
	passed map[shape]bool
}

// A shape is all of an entity that a rule across its fields can depend on.
type shape struct {
	schema *Field
	values string
}

type screenedField struct {
	ownField
	// alone is the field's schema if it is text that no rule compares with another field, and otherwise nil.
	alone *Field
}

// problems gives what schema.problems would for the fields of an entity, but those that are left out.
func (s *screen) problems(schema *Field, e *Entity, leftOut ...string) []Problem {
	inFull := func() []Problem { return schema.problems(without(e.Fields(), leftOut...)) }
	if _, isCustom := e.Value.(*CustomEntity); s == nil || isCustom {
		return inFull()
	}
	entity := reflect.ValueOf(e.Value).Elem()
	if s.plans[schema] == nil {
		s.plans[schema] = planScreen(schema, entity.Type(), leftOut)
	}
	values := make([]byte, 0, 128)
	for _, field := range s.plans[schema] {
		value := entity.FieldByIndex(field.index)
		switch values = append(values, ','); {
		case value.IsZero():
		case field.alone == nil:
			values = appendValue(values, reflect.Indirect(value))
		default:
			if text := plain(value); isEmpty(text) || len(field.alone.check(text, "")) > 0 {
				return inFull()
			}
			values = append(values, '*')
		}
	}
	key := shape{schema, string(values)}
	if s.passed[key] {
		return nil
	}
	problems := inFull()
	s.passed[key] = len(problems) == 0
	return problems
}

func appendValue(out []byte, value reflect.Value) []byte {
	switch value.Kind() {
	case reflect.String:
		return strconv.AppendQuote(out, value.String())
	case reflect.Int:
		return strconv.AppendInt(out, value.Int(), 10)
	case reflect.Bool:
		return strconv.AppendBool(out, value.Bool())
	default:
		return fmt.Appendf(out, "%#v", plain(value))
	}
}

func planScreen(schema *Field, entity reflect.Type, leftOut []string) (plan []screenedField) {
	compared := map[string]bool{}
	for _, c := range schema.EntityChecks {
		// These two ask only whether a field is given.
		if c.AtLeastOneOf == nil && c.ConditionalOneOf == nil {
			for _, path := range c.fields() {
				compared[strings.Split(path, ".")[0]] = true
			}
		} else if c.ConditionalOneOf != nil {
			compared[strings.Split(c.ConditionalOneOf.IfField, ".")[0]] = true
		}
	}
	for _, field := range ownFields(entity) {
		if slices.Contains(leftOut, field.name) {
			continue
		}
		screened, member := screenedField{ownField: field}, schema.Fields.Named(field.name)
		switch entity.FieldByIndex(field.index).Type {
		case reflect.TypeFor[string](), reflect.TypeFor[*string](), reflect.TypeFor[[]string]():
			if !compared[field.name] {
				screened.alone = member
			}
		}
		plan = append(plan, screened)
	}
	return plan
}
