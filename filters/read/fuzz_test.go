package read

import (
	"strings"
	"testing"

	"filippo.io/age"
)

// FuzzRead covers the unpacker, the armor finder, the splitters, the converters and the search for lines.
func FuzzRead(f *testing.F) {
	for _, text := range []string{
		manifestText, laughs(2), listOf("v1", "Service", bare(service)) + consumer,
		yamlOf(listOf("v1", "", secret, ingress)), "\xff\xfea\x00:\x00",
		troubleshootCustom.tarGz(), mixedFolder.zip(), podLog("[pod/a/b] "),
		secretHead + "<<: [{type: 1}]\ndata: {a: '***HIDDEN***'}\nbogus: 1\n",
		`{"_format_version":"3.0","services":[{"name":"a","routes":[{"tags":["k8s-name:a"]}]}],"other":[{}]}`,
		`{"kicdumpStage":"model","objects":[` + service + `],"model":{"services":[{}]}}`,
		`{"kicdumpStage":"state","objects":[null,1]}`,
	} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		pass, err := Reader{Stdin: strings.NewReader(text), Identities: []age.Identity{identity}}.Read("-")
		if err != nil {
			if !strings.HasPrefix(err.Error(), "stdin") {
				t.Fatalf("the error names no file: %v", err)
			}
			return
		}
		for ref, source := range pass.Sources {
			if source.LineOf != nil && source.LineOf("spec.rules[0].host") < 1 {
				t.Fatalf("%s has no line", ref)
			}
		}
	})
}
