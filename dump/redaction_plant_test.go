package dump_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/kicdump/kicdump/dump"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/object"
)

// A planter puts a secret in one string of a value, and makes whatever leads there.
type planter struct {
	secret string
	// skip is how many strings are yet to be passed over.
	skip int
}

// plant returns the path of the string, as the allowlists spell it, or nothing if it has run out of strings.
func (p *planter) plant(v reflect.Value, path string) string {
	options := func(values ...any) string {
		if p.skip -= len(values); p.skip >= 0 {
			return ""
		}
		v.Set(reflect.ValueOf(values[len(values)+p.skip]).Convert(v.Type()))
		return path
	}
	switch v.Interface().(type) {
	case json.RawMessage:
		return options(
			fmt.Appendf(nil, `{"other":[%q]}`, p.secret),
			fmt.Appendf(nil, `{%q:1}`, p.secret),
			fmt.Appendf(nil, "%q", p.secret),
		)
	case []byte:
		return options([]byte(p.secret))
	case intstr.IntOrString:
		return options(intstr.FromString(p.secret))
	}
	switch v.Kind() {
	case reflect.String:
		return options(p.secret)
	case reflect.Pointer:
		if !v.IsNil() {
			return p.plant(v.Elem(), path)
		}
		return p.plantInNew(v.Type().Elem(), path, func(made reflect.Value) { v.Set(made.Addr()) })
	case reflect.Slice:
		if v.Len() > 0 {
			return p.plant(v.Index(0), path)
		}
		return p.plantInNew(v.Type().Elem(), path, func(made reflect.Value) { v.Set(reflect.Append(v, made)) })
	case reflect.Map:
		return p.plantInMap(v, path)
	case reflect.Struct:
		for field, value := range v.Fields() {
			if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); field.IsExported() && name != "-" {
				if at := p.plant(value, strings.Trim(path+"."+name, ".")); at != "" {
					return at
				}
			}
		}
	}
	return ""
}

func (p *planter) plantInNew(t reflect.Type, path string, store func(reflect.Value)) string {
	made := reflect.New(t).Elem()
	at := p.plant(made, path)
	if at != "" {
		store(made)
	}
	return at
}

// plantInMap tries a new key, the value of a new key, and then that of each key that is there.
func (p *planter) plantInMap(m reflect.Value, path string) string {
	if m.IsNil() {
		m.Set(reflect.MakeMap(m.Type()))
	}
	keyType, valueType := m.Type().Key(), m.Type().Elem()
	keys := m.MapKeys()
	slices.SortFunc(keys, func(a, b reflect.Value) int { return strings.Compare(a.String(), b.String()) })
	at := p.plantInNew(keyType, path+".{key}", func(key reflect.Value) { m.SetMapIndex(key, reflect.Zero(valueType)) })
	for _, key := range append(keys, reflect.ValueOf("other").Convert(keyType)) {
		step := "{}"
		if strings.HasPrefix(path, "metadata.") {
			step = key.String()
		}
		if at == "" {
			at = p.plantInNew(valueType, path+"."+step, func(value reflect.Value) { m.SetMapIndex(key, value) })
		}
	}
	return at
}

// documentedAsKept matches "Kind path" for each field that the allowlists keep. It reads them as a reviewer would,
// without package redact.
func documentedAsKept(t *testing.T) *regexp.Regexp {
	t.Helper()
	keeps := regexp.MustCompile(`^(names?|hosts?|pairs?|tags|plain-path|route-path|keep)$`)
	kept := []string{`\w+ metadata\.(name|namespace|uid)`}
	for _, file := range []string{"objects.txt", "metadata.txt"} {
		text, err := os.ReadFile("../redact/internal/allow/" + file)
		if err != nil {
			t.Fatal(err)
		}
		var subject string
		for line := range strings.Lines(strings.NewReplacer(".", `\.`, "{", `\{`).Replace(string(text))) {
			switch words := strings.Fields(line); {
			case len(words) == 0 || line[0] == '#':
			case line[0] != ' ' && file == "metadata.txt":
				subject = `\w+ metadata\.` + words[0] + `\.`
			case line[0] != ' ':
				subject = "(" + strings.Join(words, "|") + ") "
			case keeps.MatchString(words[0]):
				kept = append(kept, subject+"("+strings.Join(words[1:], "|")+")")
			}
		}
	}
	return regexp.MustCompile("^(" + strings.Join(kept, "|") + ")$")
}

// A planting makes the objects of every kind with a text in one string, which is always the same one.
type planting func(text string) *pipeline.Pass

// eachString visits each string of each kind, as "Kind path". Each object has a test and a seed of its own.
// With -short it visits every tenth.
func eachString(t *testing.T, visit func(t *testing.T, field string, plant planting, random *rand.Rand)) {
	t.Helper()
	base, encoded := everyKindWith(t, "zq7", kong.Expressions), map[object.Ref][]byte{}
	analyze(t, base, dump.Options{Pipeline: pipeline.Pipeline{To: pipeline.Objects}}) // For the defaults.
	for _, o := range base.Objects.All() {
		encoded[object.RefOf(o)], _ = json.Marshal(o)
	}
	planted := func(t *testing.T, original object.Object, p planter) *pipeline.Pass {
		input := base.Fork()
		input.Complete, input.Done = 0, nil
		for _, o := range input.Objects.All() { // The defaults are applied in place.
			input.Objects.Put(decodedAgain(t, o, encoded))
		}
		o := decodedAgain(t, original, encoded)
		p.plant(reflect.ValueOf(o), "")
		input.Objects.Remove(object.RefOf(original))
		input.Objects.Put(o)
		return input
	}
	for seed, kind := range pipeline.Kinds() {
		originals := base.Objects.OfKind(kind.Name)
		if len(originals) == 0 {
			t.Errorf("everyKind has no %s", kind.Name)
		}
		for _, original := range originals {
			t.Run(object.RefOf(original).String(), func(t *testing.T) {
				t.Parallel()
				random := rand.New(rand.NewPCG(1, uint64(seed)))
				for skip := 0; ; skip++ {
					path := (&planter{"any", skip}).plant(reflect.ValueOf(decodedAgain(t, original, encoded)), "")
					if path == "" {
						t.Logf("%d strings", skip)
						return
					}
					if testing.Short() && skip%10 > 0 {
						continue
					}
					plant := func(text string) *pipeline.Pass { return planted(t, original, planter{text, skip}) }
					visit(t, kind.Name+" "+path, plant, random)
				}
			})
		}
	}
}

func TestAPlantedSecretLeavesOnlyFromAListedField(t *testing.T) {
	t.Parallel()
	kept := documentedAsKept(t)
	eachString(t, func(t *testing.T, field string, plant planting, random *rand.Rand) {
		// It passes for a name or a host, and not for a key, so that it gets as far as it can.
		secret := fmt.Sprintf("planted%09d", random.IntN(1e9))
		checkPlanted(t, plant(secret), secret, field, kept)
	})
}

func TestAPlantedKeyLeavesFromNoField(t *testing.T) {
	t.Parallel()
	nothing := regexp.MustCompile(`^$`)
	eachString(t, func(t *testing.T, field string, plant planting, random *rand.Rand) {
		key := fmt.Sprintf("z7q8w%016x", random.Uint64())
		checkPlanted(t, plant(key), key, field, nothing)
	})
}

func decodedAgain(t *testing.T, o object.Object, encoded map[object.Ref][]byte) object.Object {
	t.Helper()
	ref := object.RefOf(o)
	fresh := pipeline.KindNamed(ref.Kind).New()
	if err := json.Unmarshal(encoded[ref], fresh); err != nil {
		t.Fatal(err)
	}
	return fresh
}

func checkPlanted(t *testing.T, input *pipeline.Pass, secret, field string, kept *regexp.Regexp) {
	t.Helper()
	outputs, err := redactedOutputs(t, input, dump.Extras{})
	if err != nil {
		t.Errorf("%s: %v", field, err)
		return
	}
	if strings.Contains(outputs["findings"], "redaction-differs") {
		t.Errorf("%s: the redacted objects do not reproduce the real ones", field)
	}
	if kept.MatchString(field) {
		if !strings.Contains(field, " metadata.") && !strings.Contains(outputs["objects"], secret) {
			t.Errorf("%s is listed, and not kept", field)
		}
		return
	}
	for name, output := range outputs {
		if strings.Contains(output, secret[1:]) ||
			strings.Contains(output, base64.StdEncoding.EncodeToString([]byte(secret))) {
			t.Errorf("%s is not listed, and %s reaches %s", field, secret, name)
		}
	}
}
