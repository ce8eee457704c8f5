// Package rewrite copies a value with each of its strings changed.
package rewrite

import (
	"bytes"
	"encoding/json"
	"reflect"
	"slices"
	"strings"
)

// Strings returns a copy of a value in which each string, and each key of a map, has been through change.
// Bytes count as a string, unless they are JSON that can hold one, or a [json.RawMessage].
// Unexported fields stay as they are.
// The strings are visited in a fixed order.
func Strings[T any](value T, change func(string) string) T {
	rewriter(change).rewrite(reflect.ValueOf(&value).Elem())
	return value
}

type rewriter func(string) string

// rewrite changes the top level of a value in place, and gives it copies of all that it points to.
func (change rewriter) rewrite(v reflect.Value) {
	switch kind := v.Kind(); {
	case kind == reflect.Struct:
		for i := range v.NumField() {
			if field := v.Field(i); field.CanSet() {
				change.rewrite(field)
			}
		}
	case v.IsZero():
	case kind == reflect.String && v.Type() != reflect.TypeFor[json.Number]():
		v.SetString(change(v.String()))
	case kind == reflect.Pointer:
		v.Set(change.copied(v.Elem()).Addr())
	case kind == reflect.Interface:
		v.Set(change.copied(v.Elem()))
	case kind == reflect.Slice:
		change.rewriteSlice(v)
	case kind == reflect.Map:
		keys, changed := v.MapKeys(), reflect.MakeMap(v.Type())
		slices.SortFunc(keys, func(a, b reflect.Value) int { return strings.Compare(a.String(), b.String()) })
		for _, key := range keys {
			changed.SetMapIndex(change.copied(key), change.copied(v.MapIndex(key)))
		}
		v.Set(changed)
	}
}

func (change rewriter) copied(from reflect.Value) reflect.Value {
	to := reflect.New(from.Type()).Elem()
	to.Set(from)
	change.rewrite(to)
	return to
}

func (change rewriter) rewriteSlice(v reflect.Value) {
	if v.Type().Elem().Kind() == reflect.Uint8 {
		v.SetBytes(change.bytes(v.Bytes(), v.Type() == reflect.TypeFor[json.RawMessage]()))
		return
	}
	changed := reflect.MakeSlice(v.Type(), v.Len(), v.Len())
	reflect.Copy(changed, v)
	for i := range changed.Len() {
		change.rewrite(changed.Index(i))
	}
	v.Set(changed)
}

func (change rewriter) bytes(text []byte, isJSON bool) []byte {
	if !isJSON && !bytes.ContainsAny(text, `{["`) || !json.Valid(text) {
		return []byte(change(string(text)))
	}
	var value any
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	_ = decoder.Decode(&value) // It is valid.
	changed := Strings(value, change)
	if reflect.DeepEqual(value, changed) {
		return text
	}
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(changed) // It was decoded from JSON.
	return bytes.TrimSpace(out.Bytes())
}
