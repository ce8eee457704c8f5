package kong

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestParseParagraph(t *testing.T) {
	got, err := parseParagraph(`plugins/x record
	config record "required":true
		hosts array "default":["a b"]
			[] string
		headers map
			{key} string "len_min":2
			{} integer "between":[1,5]
		~host string "translate_backwards":["hosts"]
	after boolean`)
	if err != nil {
		t.Fatal(err)
	}
	const want = `{"type":"record","fields":[{"config":{"type":"record","required":true,"fields":[` +
		`{"hosts":{"type":"array","default":["a b"],"elements":{"type":"string"}}},` +
		`{"headers":{"type":"map","keys":{"type":"string","len_min":2},` +
		`"values":{"type":"integer","between":[1,5]}}}],` +
		`"shorthand_fields":[{"host":{"type":"string","translate_backwards":["hosts"]}}]}},` +
		`{"after":{"type":"boolean"}}]}`
	text, _ := json.Marshal(got)
	if diff := cmp.Diff(want, string(text)); diff != "" {
		t.Error(diff)
	}
}

func TestParseParagraphRefusesMalformedLines(t *testing.T) {
	for _, paragraph := range []string{
		"", "a", "\ta record", "a record\n\t\tb string", "a record\n\t string", "a record\nb record",
		"a record required",
	} {
		if _, err := parseParagraph(paragraph); err == nil {
			t.Errorf("%q parses", paragraph)
		}
	}
}

func TestBuiltInSchemasSurviveJSON(t *testing.T) {
	if n := len(BundledPlugins()); n != 45 {
		t.Errorf("%d plugins are bundled, want 45", n)
	}
	for name := range builtIns() {
		var again Field
		first, _ := json.Marshal(builtIn(name))
		err := json.Unmarshal(first, &again)
		if second, _ := json.Marshal(again); err != nil || string(first) != string(second) {
			t.Errorf("%s changes on its way through JSON: %v", name, err)
		}
	}
}

func TestEachFormatIsOnAStringThatExists(t *testing.T) {
	for name, byFormat := range formatsByField {
		schema := builtIn(name)
		if strings.HasPrefix(name, "plugins/") {
			schema = schema.Child("config")
		}
		for format, paths := range byFormat {
			for path := range strings.FieldsSeq(paths) {
				if f := schema.at(path); f == nil || f.Type != "string" || formats[format] == nil {
					t.Errorf("%s: %s is no string, or %s no format", name, path, format)
				}
			}
		}
	}
}

func FuzzParseParagraph(f *testing.F) {
	f.Add("a record\n\tb set \"required\":true\n\t\t[] string\n\t~c map\n\t\t{key} string\n\t\t{} json")
	f.Fuzz(func(t *testing.T, paragraph string) {
		if schema, err := parseParagraph(paragraph); (schema == nil) == (err == nil) {
			t.Errorf("got %v and %v", schema, err)
		}
	})
}

// A schema from --schemas or a bundle is anyone's JSON, and so is the config that is held against it.
func FuzzSchemaAndConfig(f *testing.F) {
	f.Add(`{"fields":[{"config":{"type":"record","fields":[{"a":{"type":"string","match":"^%d+$"}},`+
		`{"b":{"type":"set","elements":{"type":"record","fields":{}}}}],`+
		`"shorthand_fields":[{"c":{"translate_backwards":["a"]}}]}}],`+
		`"entity_checks":[{"distinct":["config.a","config.b"]},`+
		`{"conditional":{"if_field":"config.a","if_match":{"eq":"1"},`+
		`"then_field":"config.b","then_match":{"required":true}}}]}`,
		`{"c":"1","b":[{}]}`)
	f.Add(`{"fields":[{"config":{"fields":[{"a":{"type":"map","keys":{},"values":{"between":[1,2]}}},`+
		`{"config":{"type":"array"}}]}}]}`,
		`{"a":{"k":3},"config":[1]}`)
	f.Fuzz(func(t *testing.T, schemaText, configText string) {
		var schemas Schemas
		var config map[string]any
		schemaErr := json.Unmarshal([]byte(`{"plugins":{"cors":`+schemaText+`}}`), &schemas)
		if schemaErr != nil || json.Unmarshal([]byte(configText), &config) != nil {
			return
		}
		before, _ := json.Marshal(config)
		if schema := schemas.Plugin("cors").Child("config"); schema != nil {
			schema.AsLoaded(Filling{}.Fill(schema, config))
		}
		Gateway{Schemas: schemas}.Problems(&Entity{Type: "plugins", Value: &Plugin{Name: "cors", Config: config}})
		if after, _ := json.Marshal(config); string(before) != string(after) {
			t.Errorf("checking changed %s to %s", before, after)
		}
	})
}
