package report

import (
	"encoding"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var update = flag.Bool("update", false, "rewrite the script's types")

// The script is checked against these types, so it cannot drift from the data unnoticed.
func TestTheScriptsTypesAreThoseOfTheData(t *testing.T) {
	const path = "page/data.d.ts"
	declared := declarations{}
	declared.typeOf(reflect.TypeFor[Objects]())
	declared.typeOf(reflect.TypeFor[data]())
	declared.typeOf(reflect.TypeFor[match]())
	want := "// Drawn from the Go types by make docs.\n"
	for _, name := range slices.Sorted(maps.Keys(declared)) {
		want += "\n" + declared[name]
	}
	if *update {
		if err := os.WriteFile(path, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	got, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if difference := cmp.Diff(want, string(got)); difference != "" {
		t.Errorf("%s is out of date; run make docs\n%s", path, difference)
	}
}

// declarations holds TypeScript interfaces by name.
type declarations map[string]string

func (d declarations) typeOf(t reflect.Type) string {
	switch {
	case t == reflect.TypeFor[json.RawMessage](), t.Kind() == reflect.Interface:
		return "any"
	case t.Implements(reflect.TypeFor[encoding.TextMarshaler]()):
		return "string"
	}
	switch t.Kind() {
	case reflect.Pointer:
		return d.typeOf(t.Elem())
	case reflect.Slice:
		return d.typeOf(t.Elem()) + "[]"
	case reflect.Map:
		return fmt.Sprintf("Record<%s, %s | undefined>", d.typeOf(t.Key()), d.typeOf(t.Elem()))
	case reflect.Struct:
		return d.declare(t)
	case reflect.String:
		return "string"
	case reflect.Bool:
		return "boolean"
	default:
		return "number"
	}
}

func (d declarations) declare(t reflect.Type) string {
	name := strings.ToUpper(t.Name()[:1]) + t.Name()[1:]
	if slices.Contains([]string{"Plugin", "Credential", "Event", "Request"}, name) { // Browsers have such types.
		name = "Kong" + name
	}
	text := "interface " + name + " {\n"
	for _, field := range reflect.VisibleFields(t) {
		key, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		if key == "" || key == "-" {
			continue
		}
		if options != "" {
			key += "?"
		}
		text += fmt.Sprintf("  %s: %s;\n", key, d.typeOf(field.Type))
	}
	d[name] = text + "}\n"
	return name
}
