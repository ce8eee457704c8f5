package read

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"
)

// kubectl reads manifests with sigs.k8s.io/yaml.
func TestYAMLMeansWhatItDoesToKubectl(t *testing.T) {
	texts := []string{"{<<: {on: a}, yes: b}", "{a: &key on, b: {<<: {y: c}, *key : d}}", "{a: 1, <<: {a: 2, b: 3}, b: 4}", "{<<: {a: 1}, <<: [{a: 2}, {a: 3}]}"}
	for word := range strings.FieldsSeq(`y Y n N on ON off yes No true False tRue "on" 'n' note name ~ null Null
		80 010 0o17 0x1F 1_000 +1 -1 1.0 1.50 1e3 .5 3.14159265358979 1.2.3 2026-01-02 1:30`) {
		texts = append(texts, word+": a\n", "a: {"+word+": a}", "a: "+word+"\n", "{a: "+word+"}")
	}
	for _, text := range texts {
		var got, want any
		wantErr := yaml.Unmarshal([]byte(text), &want)
		encoded, err := File{Data: []byte(text)}.JSON()
		if err == nil {
			check(json.Unmarshal(encoded, &got))
		}
		if !cmp.Equal(got, want) || (err == nil) != (wantErr == nil) {
			t.Errorf("%q gives %v, %v; want %v, %v", text, got, err, want, wantErr)
		}
	}
}
