package scrub

import (
	"cmp"
	"reflect"
	"strings"
	"sync"

	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/redact/internal/allow"
)

// A plan says what to copy of a value.
type plan struct {
	name  string
	index []int
	rule  allow.Rule
	// fields is for a struct, and key and value for a map.
	fields     []*plan
	key, value *plan
}

var plans sync.Map

func planOf(kind *pipeline.Kind) *plan {
	known, ok := plans.Load(kind)
	if !ok {
		made := newPlan(reflect.TypeOf(kind.New()), "", allow.Objects()[kind.Name])
		known, _ = plans.LoadOrStore(kind, cmp.Or(made, &plan{}))
	}
	return known.(*plan)
}

// newPlan is nil for a value in which no field is listed.
func newPlan(t reflect.Type, path string, rules map[string]allow.Rule) *plan {
	for t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice {
		t = t.Elem()
	}
	p := &plan{rule: rules[path]}
	switch {
	case p.rule != "":
	case path != "" && !(node{rules: rules}).lists(path):
		return nil
	case t.Kind() == reflect.Map:
		p.key = newPlan(t.Key(), join(path, allow.AnyKey), rules)
		p.value = newPlan(t.Elem(), join(path, allow.AnyValue), rules)
		if p.key == nil || p.value == nil {
			return nil
		}
	default:
		for _, field := range reflect.VisibleFields(t) {
			if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" {
				if child := newPlan(field.Type, join(path, name), rules); child != nil {
					child.name, child.index = name, field.Index
					p.fields = append(p.fields, child)
				}
			}
		}
	}
	return p
}
