package decode

import (
	"errors"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"

	kjson "sigs.k8s.io/json"

	"github.com/kicdump/kicdump/filters/internal/codes"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/crd"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/object"
)

// strayField words the complaint about an unknown or repeated field. A slip in a manifest can turn a secret into
// a key, so it names the field only if that is like one of the kind's, or is made of the words of known fields.
func strayField(o object.Object, err error) fault {
	var path string
	if fieldErr, ok := errors.AsType[kjson.FieldError](err); ok {
		path = fieldErr.FieldPath()
	}
	isRepeated := strings.HasPrefix(err.Error(), "duplicate")
	names := fieldNames(reflect.TypeOf(o), map[reflect.Type]bool{})
	hint := "Check its indentation: it belongs elsewhere."
	steps := strings.Split(path, ".")
	for i, step := range steps {
		name, index, _ := strings.Cut(step, "[")
		isPlain := strings.Trim(index, "0123456789[]") == ""
		near := pipeline.NearMiss(name, names)
		switch {
		case isPlain && slices.Contains(names, name):
		case isPlain && isMadeOfFieldWords(name):
			hint = hintForStray(o, name, near)
		case isPlain && near != "":
			hint = "Did you mean " + near + "?"
		default:
			const message = "a field here is unknown, or given twice; its name is withheld, since it could be a secret"
			return fault{codes.FieldUnknown, strings.Join(steps[:i], "."), message, codes.FieldUnknown.Hint}
		}
	}
	if isRepeated {
		return fault{codes.FieldUnknown, path, path + " is given twice", "Keep one."}
	}
	return fault{codes.FieldUnknown, path, "there is no field " + path, hint}
}

func hintForStray(o object.Object, name, near string) string {
	plugin, isPlugin := o.(crd.Plugin)
	switch {
	case isPlugin && slices.Contains([]string{"consumer", "consumers", "route", "routes", "service", "services"}, name):
		hint := "A plugin does not say where it runs. Reference it in konghq.com/plugins on the KongConsumer, " +
			"the Ingress, the route or the Service."
		if o.GetLabels()["global"] == "true" {
			hint += " Then drop its label global, which makes it run for everyone."
		}
		return hint
	case isPlugin && name == "enabled":
		return "A plugin runs unless it has disabled: true."
	case isPlugin && name == "spec":
		return "A plugin has no spec: plugin and config are fields at the top, beside metadata."
	case isPlugin && kong.Schemas{}.Plugin(plugin.Spec().Plugin).Child("config").Child(name) != nil:
		return "It belongs under config."
	case near != "":
		return "Did you mean " + near + "?"
	default:
		return codes.FieldUnknown.Hint
	}
}

func fieldNames(t reflect.Type, seen map[reflect.Type]bool) (names []string) {
	for t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice {
		t = t.Elem()
	}
	if t.Kind() != reflect.Struct || seen[t] {
		return nil
	}
	seen[t] = true
	for field := range t.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name != "" {
			names = append(names, name)
		}
		names = append(names, fieldNames(field.Type, seen)...)
	}
	return names
}

// isMadeOfFieldWords allows three words at most, which is too few to hold a passphrase.
func isMadeOfFieldWords(name string) bool {
	words := wordsOf(name)
	isUnknown := func(word string) bool { return !fieldWords()[word] && !fieldWords()[word+"s"] }
	return len(words) > 0 && len(words) <= 3 && !slices.ContainsFunc(words, isUnknown)
}

var humps = regexp.MustCompile(`([a-z])([A-Z])`)

// wordsOf splits a name in camelCase, snake_case or kebab-case.
func wordsOf(name string) []string {
	snake := strings.ToLower(humps.ReplaceAllString(name, "${1}_$2"))
	return strings.FieldsFunc(snake, func(r rune) bool { return r == '_' || r == '-' })
}

// fieldWords holds the words in the field names of all kinds, of Kong's main entities and of its plugins.
var fieldWords = sync.OnceValue(func() map[string]bool {
	var names []string
	for _, kind := range pipeline.Kinds() {
		names = append(names, fieldNames(reflect.TypeOf(kind.New()), map[reflect.Type]bool{})...)
	}
	var schemas kong.Fields
	for _, entity := range []string{"services", "routes", "upstreams", "plugins", "consumers"} {
		names = append(names, entity)
		schemas = append(schemas, kong.Schemas{}.Entity(entity))
	}
	for _, plugin := range kong.BundledPlugins() {
		schemas = append(schemas, kong.Schemas{}.Plugin(plugin))
	}
	for ; len(schemas) > 0; schemas = schemas[1:] {
		names = append(names, schemas[0].Fields.Names()...)
		schemas = append(schemas, schemas[0].Fields...)
	}
	words := map[string]bool{}
	for _, name := range names {
		for _, word := range wordsOf(name) {
			words[word] = true
		}
	}
	return words
})
