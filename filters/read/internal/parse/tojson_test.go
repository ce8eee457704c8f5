package parse

import (
	"encoding/json"
	"errors"
	"io"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	yamlv2 "go.yaml.in/yaml/v2"
	"sigs.k8s.io/yaml"
)

// documents gives the manifests of one application.
func documents() []string {
	text, err := os.ReadFile("../../testdata/application.yaml")
	if err != nil {
		panic(err)
	}
	return strings.Split(string(text), "---\n")
}

func wholeOf(text string) (Item, error) { return Chunk{file: &file{}, text: []byte(text)}.Whole() }

var blockSeeds = []string{
	"---\n# note\n\na: b\nc:\n- 1\n-   d: e\n    f:\n    - g\n- 'h'\ni:\nj: {}\n",
	"a: |\n  one\n\n   two # kept \n\n # note\nb: |-\n  x\r\nc:\n- |\n z\n",
	"a: yes\nb: 010\nc: 0x1F\nd: 1e3\ne: ~\nf: Null\ng: 1.2.3\nh: 2026-01-02T03:04:05Z\ni: 1_000\nj: +1\nk: .5\n",
	"f:metadata:\n  .: {}\n  k:{\"uid\":\"1\"}: []\nurl: http://a/b#c\nq: \"a: b\"\nr: 'a\\b'\n",
	"on: a\nN: b\n010: c\n1.50: d\n1.2.3: e\nnote: f\nl: 99999999999999999999\n",
	"  - a: b\r\n    c: d\r\n  - e",
}

// oddSeeds are at the edge of what the short cut takes, or past it.
var oddSeeds = []string{
	"a: b\n  c\n", "a: b\n c: d\n", "a:\n  b\n", "a: &x 1\nb: *x\n", "a: 1\n...\n", "- a\nb: c\n", "a: |\nb: c\n",
	"a: |\n", "a: |\n  b", "a: |\n\n  b\n", "a: |\n  \n  b\n", "<<: {}\n", "a: .inf\n", "a: b # c\n", "- - a\n",
	"a:\n  - b\n - c\n", "{<<: {on: a}, yes: b}", "{a: &key on, b: {<<: {y: c}, *key : d}}",
	"{a: 1, <<: {a: 2, b: 3}, b: 4}", "{<<: {a: 1}, <<: [{a: 2}, {a: 3}]}", "a: !!str 1\nb: !!float 1\n",
	"a: !!binary YQ==\n", "a: !!bool yes\n", "a: !own 1\n", "a: !!null x\n", "a: !!timestamp x\n",
	"{}:",
}

func yamlSeeds() []string {
	seeds := append(documents(), blockSeeds...)
	seeds = append(seeds, oddSeeds...)
	const scalars = `y Y n N on ON off yes No true False tRue "on" 'n' note name ~ null Null 80 010 0o17 0x1F 1_000 +1
		-1 1.0 1.50 1e3 .5 3.14159265358979 1.2.3 2026-01-02 1:30 .inf -.inf .nan 1e99 1e20 -0 -0.0 0b11 -0b11 08
		18446744073709551615 <<`
	for word := range strings.FieldsSeq(scalars) {
		seeds = append(seeds, word+": a\n", "a: {"+word+": a}", "a: "+word+"\n", "{a: "+word+"}")
	}
	return seeds
}

func TestBlockTakesCommonYAML(t *testing.T) {
	for _, text := range append(documents(), blockSeeds...) {
		if _, _, ok := blockToJSON(nil, text); !ok {
			t.Errorf("the short cut declines:\n%s", text)
		}
	}
}

func FuzzBlockAgreesWithParser(f *testing.F) {
	for _, text := range yamlSeeds() {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		got, line, ok := blockToJSON(nil, text)
		if !ok {
			return
		}
		want, err := wholeOf(text)
		if err != nil || string(got) != string(want.JSON) {
			t.Fatalf("got %s, but the parser gives %s, %v", got, want.JSON, err)
		}
		if line != want.Source.Line {
			t.Fatalf("got line %d, want %d", line, want.Source.Line)
		}
	})
}

// kubectl reads manifests with sigs.k8s.io/yaml. Both converters must give what it gives, and refuse what it refuses.
func FuzzYAMLMeansWhatItDoesToKubectl(f *testing.F) {
	for _, text := range yamlSeeds() {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		want, wantErr := yaml.YAMLToJSON([]byte(text))
		agree := func(converter string, got []byte, err error) {
			if (err == nil) != (wantErr == nil) || !cmp.Equal(valueOf(got), valueOf(want)) {
				t.Fatalf("%s gives %s, %v; kubectl gives %s, %v", converter, got, err, want, wantErr)
			}
		}
		if hasRivalKeys(text) || bareTag.MatchString(text) {
			return
		}
		if got, _, ok := blockToJSON(nil, text); ok {
			agree("the short cut", got, nil)
		}
		// The syntax is for the parsers to judge, and kubectl's stops short of some mistakes.
		if _, err := parseYAML([]byte(text)); err != nil || !parsesForKubectl(text) {
			return
		}
		got, err := wholeOf(text)
		if _, isPastLimit := errors.AsType[pastLimit](err); !isPastLimit {
			agree("the tree", got.JSON, err)
		}
	})
}

// bareTag makes a string of a number for kubectl. The parser of trees does not tell that it was there.
var bareTag = regexp.MustCompile(`!([^\w!]|$)`)

func parsesForKubectl(text string) bool {
	decoder := yamlv2.NewDecoder(strings.NewReader(text))
	return decoder.Decode(new(unread)) == nil && errors.Is(decoder.Decode(new(unread)), io.EOF)
}

// unread takes any value that parses.
type unread struct{}

func (*unread) UnmarshalYAML(func(any) error) error { return nil }

// hasRivalKeys reports whether keys differ in YAML and not in JSON, as 1 and "1" do. kubectl keeps either, at random.
func hasRivalKeys(text string) bool {
	var value any
	if yamlv2.Unmarshal([]byte(text), &value) != nil {
		return false
	}
	encoded, err := yaml.YAMLToJSON([]byte(text))
	return err == nil && countKeys(value) != countKeys(valueOf(encoded))
}

func countKeys(value any) (keys int) {
	switch value := value.(type) {
	case []any:
		for _, member := range value {
			keys += countKeys(member)
		}
	case map[any]any:
		for _, member := range value {
			keys += 1 + countKeys(member)
		}
	case map[string]any:
		for _, member := range value {
			keys += 1 + countKeys(member)
		}
	}
	return keys
}

func valueOf(encoded []byte) (value any) {
	if len(encoded) > 0 {
		decoder := json.NewDecoder(strings.NewReader(string(encoded)))
		decoder.UseNumber()
		if err := decoder.Decode(&value); err != nil {
			panic(err)
		}
	}
	return value
}

// BenchmarkToJSON is the case for the short cut.
func BenchmarkToJSON(b *testing.B) {
	texts := documents()
	for name, convert := range map[string]func(string){
		"short-cut": func(text string) { blockToJSON(nil, text) },
		"tree":      func(text string) { _, _ = wholeOf(text) },
		"kubectl":   func(text string) { _, _ = yaml.YAMLToJSON([]byte(text)) },
	} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				for _, text := range texts {
					convert(text)
				}
			}
		})
	}
}
