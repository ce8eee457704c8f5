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
	var changed T
	rewriter(change).copy(reflect.ValueOf(&changed).Elem(), reflect.ValueOf(&value).Elem())
	return changed
}

type rewriter func(string) string

// copy sets to, which is zero or has the top level of from.
func (change rewriter) copy(to, from reflect.Value) {
	if from.IsZero() {
		return
	}
	switch from.Kind() {
	case reflect.String:
		if from.Type() == reflect.TypeFor[json.Number]() {
			to.Set(from)
			return
		}
		to.SetString(change(from.String()))
	case reflect.Pointer:
		to.Set(change.copied(from.Elem()).Addr())
	case reflect.Interface:
		to.Set(change.copied(from.Elem()))
	case reflect.Struct:
		to.Set(from)
		for i := range from.NumField() {
			if to.Field(i).CanSet() {
				change.copy(to.Field(i), from.Field(i))
			}
		}
	case reflect.Slice:
		change.copySlice(to, from)
	case reflect.Map:
		keys := from.MapKeys()
		slices.SortFunc(keys, func(a, b reflect.Value) int { return strings.Compare(a.String(), b.String()) })
		to.Set(reflect.MakeMap(from.Type()))
		for _, key := range keys {
			to.SetMapIndex(change.copied(key), change.copied(from.MapIndex(key)))
		}
	default:
		to.Set(from)
	}
}

func (change rewriter) copied(from reflect.Value) reflect.Value {
	to := reflect.New(from.Type()).Elem()
	change.copy(to, from)
	return to
}

func (change rewriter) copySlice(to, from reflect.Value) {
	if from.Type().Elem().Kind() == reflect.Uint8 {
		to.SetBytes(change.bytes(from.Bytes(), from.Type() == reflect.TypeFor[json.RawMessage]()))
		return
	}
	to.Set(reflect.MakeSlice(from.Type(), from.Len(), from.Len()))
	for i := range from.Len() {
		change.copy(to.Index(i), from.Index(i))
	}
}

func (change rewriter) bytes(text []byte, isJSON bool) []byte {
	if !json.Valid(text) || !isJSON && !bytes.ContainsAny(text, `{["`) {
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
