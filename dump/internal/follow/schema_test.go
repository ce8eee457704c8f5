package follow

import (
	"encoding/json"
	"flag"
	"os"
	"regexp"
	"slices"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"sigs.k8s.io/yaml"
)

var updateSchema = flag.Bool("update", false, "rewrite the schema")

const schemaFile = "../../../docs/schemas/requests.json"

func requestsSchema() *jsonschema.Schema {
	value := func(mayBeList bool) *jsonschema.Schema {
		s := &jsonschema.Schema{Types: []string{"string", "number", "boolean", "null"}}
		if mayBeList {
			s = &jsonschema.Schema{Types: append(slices.Clone(s.Types), "array"), Items: s}
		}
		return s
	}
	record := func() *jsonschema.Schema {
		return &jsonschema.Schema{
			Type: "object", Properties: map[string]*jsonschema.Schema{}, MinProperties: new(1),
			AdditionalProperties: &jsonschema.Schema{Not: &jsonschema.Schema{}},
		}
	}
	request, expect := record(), record()
	for key := range aspects(&Answer{}) {
		expect.Properties[key] = value(slices.Contains(listKeys, key))
	}
	for _, key := range requestKeys {
		request.Properties[key] = value(false)
	}
	request.Required, request.Properties["expect"] = []string{"url"}, expect
	request.Properties["headers"] = &jsonschema.Schema{Type: "object", AdditionalProperties: value(true)}
	return &jsonschema.Schema{
		Schema: "https://json-schema.org/draft/2020-12/schema", Title: "kicdump's routing tests",
		Type: "array", Items: request, MinItems: new(1),
	}
}

func TestReferencePages(t *testing.T) {
	want, err := json.MarshalIndent(requestsSchema(), "", "  ")
	want = append(want, '\n')
	if *updateSchema && err == nil {
		err = os.WriteFile(schemaFile, want, 0o644)
	}
	if got, _ := os.ReadFile(schemaFile); err != nil || string(got) != string(want) {
		t.Errorf("%s is out of date; run make docs (%v)", schemaFile, err)
	}
}

func TestTheSchemaAgreesWithTheParser(t *testing.T) {
	schema, err := requestsSchema().Resolve(nil)
	if err != nil {
		t.Fatal(err)
	}
	manual, _ := os.ReadFile("../../../docs/route.md")
	shown := regexp.MustCompile("(?s)```yaml\n(- url:.*?)```").FindSubmatch(manual)
	for text, isValid := range map[string]bool{
		string(shown[1]): true, "[{url: 'http://a/', expect: {auth: []}}]": true,
		"[]": false, "[{method: GET}]": false, "[{url: 'http://a/', body: x}]": false,
		"[{url: 'http://a/', expect: {}}]": false, "[{url: 'http://a/', expect: {path: [/a]}}]": false,
	} {
		var value any
		if err := yaml.Unmarshal([]byte(text), &value); err != nil {
			t.Fatal(err)
		}
		_, parseErr := ParseQuestions("tests.yaml", text)
		if schemaErr := schema.Validate(value); (parseErr == nil) != isValid || (schemaErr == nil) != isValid {
			t.Errorf("%q: the parser says %v, and the schema %v", text, parseErr, schemaErr)
		}
	}
}
