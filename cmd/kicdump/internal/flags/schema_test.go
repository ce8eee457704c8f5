package flags

import (
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"sigs.k8s.io/yaml"

	"github.com/kicdump/kicdump/pipeline"
)

var update = flag.Bool("update", false, "rewrite the schema")

const docs = "../../../../docs/"

type properties = map[string]*jsonschema.Schema

func configSchema() *jsonschema.Schema {
	text := func(doc string) *jsonschema.Schema { return &jsonschema.Schema{Type: "string", Description: doc} }
	record := func(p properties, required ...string) *jsonschema.Schema {
		nothing := &jsonschema.Schema{Not: &jsonschema.Schema{}}
		return &jsonschema.Schema{Type: "object", Properties: p, Required: required, AdditionalProperties: nothing}
	}
	oneOrList := func(doc string, item *jsonschema.Schema) *jsonschema.Schema {
		list := &jsonschema.Schema{Types: []string{"array", "null"}, Items: item.CloneSchemas()}
		return &jsonschema.Schema{Description: doc, AnyOf: []*jsonschema.Schema{list, item}}
	}
	pattern := func() *jsonschema.Schema {
		return &jsonschema.Schema{Type: "string", Description: "KIND/NAMESPACE/NAME", Pattern: "^[^/]+/[^/]*/[^/]+$"}
	}

	settings := properties{}
	for _, option := range pipeline.Options() {
		settings[option.Name] = &jsonschema.Schema{Description: option.Doc}
		if option.Value == "" {
			settings[option.Name].Types = []string{"boolean", "string"}
		}
	}
	code := text("the code of a finding")
	for _, name := range CodeNames() {
		code.Enum = append(code.Enum, name)
	}
	schema := record(properties{
		"settings":  record(settings),
		"namespace": {Type: "string", Description: "for objects that name none", Pattern: "^[a-z0-9-]+$"},
		"exclude":   oneOrList("files and folders to leave out", text("a pattern")),
		"elsewhere": oneOrList("objects that exist, but are not in the manifests", pattern()),
		"releases": oneOrList("charts that a script installs", record(properties{
			"chart": text("its folder"), "name": text("the release's"), "namespace": text("the release's"),
			"environment": text("where it is deployed"), "values": oneOrList("its values files", text("a path")),
		}, "chart")),
		"ignore": oneOrList("findings that do not fail a check", record(properties{
			"code": code, "reason": text("why it is accepted"), "object": pattern(), "file": text("a pattern"),
		}, "code", "reason")),
	})
	schema.Schema, schema.Title = "https://json-schema.org/draft/2020-12/schema", "kicdump's settings file"
	return schema
}

func TestReferencePages(t *testing.T) {
	want, err := json.MarshalIndent(configSchema(), "", "  ")
	want = append(want, '\n')
	if *update && err == nil {
		err = os.WriteFile(docs+"schemas/settings.json", want, 0o644)
	}
	if got, _ := os.ReadFile(docs + "schemas/settings.json"); err != nil || string(got) != string(want) {
		t.Errorf("docs/schemas/settings.json is out of date; run make docs (%v)", err)
	}
}

func TestTheSchemaAgreesWithTheParser(t *testing.T) {
	schema, err := configSchema().Resolve(nil)
	if err != nil {
		t.Fatal(err)
	}
	manual, _ := os.ReadFile(docs + "input.md")
	shown := regexp.MustCompile("(?s)```yaml\n(settings:.*?)```").FindSubmatch(manual)
	for text, isValid := range map[string]bool{
		string(shown[1]): true, "exclude: examples": true, "settings: {kong-version: 3.9}": true,
		"upload: x": false, "settings: {class: x}": false, "namespace: A": false, "elsewhere: [cart]": false,
		"ignore: [{code: duplicate}]": false, "ignore: [{code: none, reason: x}]": false, "releases: [{}]": false,
	} {
		path := filepath.Join(t.TempDir(), configName)
		var value any
		if os.WriteFile(path, []byte(text), 0o600) != nil || yaml.Unmarshal([]byte(text), &value) != nil {
			t.Fatalf("cannot write or decode %q", text)
		}
		_, parseErr := readConfig(path, ".")
		if schemaErr := schema.Validate(value); (parseErr == nil) != isValid || (schemaErr == nil) != isValid {
			t.Errorf("%q: the parser says %v, and the schema %v", text, parseErr, schemaErr)
		}
	}
}
