package scrub

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/crd"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/object"
	"github.com/kicdump/kicdump/redact/internal/allow"
	"github.com/kicdump/kicdump/redact/internal/ledger"
	"github.com/kicdump/kicdump/redact/internal/rewrite"
)

// A stringField is where a schema takes a string.
type stringField struct {
	path   string
	schema *kong.Field
	// wrap gives a config that has a string there.
	wrap func(string) any
}

func stringFields(f *kong.Field, path string, wrap func(any) any) (fields []stringField) {
	under := func(key string) func(any) any { return func(v any) any { return wrap(map[string]any{key: v}) } }
	switch f.Type {
	case "string", "json":
		return []stringField{{path, f, func(s string) any { return wrap(s) }}}
	case "array", "set":
		return stringFields(f.Elements, path, func(v any) any { return wrap([]any{v}) })
	case "map":
		asKey := func(v any) any { return wrap(map[string]any{v.(string): nil}) }
		keys := stringFields(f.Keys, join(path, allow.AnyKey), asKey)
		return append(keys, stringFields(f.Values, join(path, allow.AnyValue), under("name"))...)
	}
	for _, member := range slices.Concat(f.Fields, f.Shorthands) {
		fields = append(fields, stringFields(member, join(path, member.Name), under(member.Name))...)
	}
	return fields
}

func configFields(plugin string) []stringField {
	return stringFields(kong.Schemas{}.Plugin(plugin).Child("config"), "", func(v any) any { return v })
}

func TestEveryStringOfTheBundledPluginsIsDecided(t *testing.T) {
	if got := len(kong.BundledPlugins()); got != 45 {
		t.Fatalf("there are %d bundled plugins, want 45", got)
	}
	for _, name := range kong.BundledPlugins() {
		rules := allow.Config()["plugins/"+name]
		for _, field := range configFields(name) {
			switch rule := rules[field.path]; {
			case rule == "" && field.schema.OneOf == nil:
				t.Errorf("%s %s has no rule in allow/config.txt", name, field.path)
			case field.schema.Encrypted && rule != allow.Secret && rule != allow.Text && rule != allow.URL:
				t.Errorf("Kong encrypts %s %s, which has the rule %s", name, field.path, rule)
			}
		}
	}
}

func TestTheListsUseKnownRules(t *testing.T) {
	known := []allow.Rule{
		allow.Name, allow.Keep, allow.Structure, allow.Header, allow.HeaderEntry, allow.HeaderValue,
		allow.HeaderMatch, allow.Entry, allow.Host, allow.Pair, allow.PlainPath, allow.RoutePath, allow.Names,
		allow.Hosts, allow.Pairs, allow.Tags, allow.QueryMatch,
		allow.URL, allow.Path, allow.Lua, allow.Expression, allow.Text, allow.Secret,
	}
	for _, list := range []allow.List{allow.Config(), allow.Objects(), allow.Metadata()} {
		for subject, rules := range list {
			if name, isPlugin := strings.CutPrefix(subject, "plugins/"); isPlugin && kong.FirstKnown(name, true) == 0 {
				t.Errorf("%s is no bundled plugin", name)
			}
			for rule := range maps.Values(rules) {
				if !slices.Contains(known, rule) {
					t.Errorf("%s has the rule %q", subject, rule)
				}
			}
		}
	}
}

func TestASecretInEachPluginField(t *testing.T) {
	const planted = "planted"
	for _, name := range kong.BundledPlugins() {
		for _, field := range configFields(name) {
			listed := allow.Config()["plugins/"+name][field.path]
			// Each value may stay only by the rules whose form it has.
			for value, keepers := range map[string][]allow.Rule{
				planted: {
					allow.Name, allow.Host, allow.Pair, allow.PlainPath, allow.Keep, allow.Header,
				},
				"X-Key:" + planted:               {allow.Pair, allow.PlainPath, allow.Keep},
				"/" + planted:                    {allow.Name, allow.PlainPath, allow.Keep},
				"fn?code=" + planted:             nil,
				"/fn?code=" + planted:            nil,
				"cache:6380,password=" + planted: nil,
				"ann:" + planted + "@cache":      nil,
				"Bearer " + planted:              nil,
				strings.ReplaceAll("https://u:%@host.example/%?k=%", "%", planted): nil,
			} {
				config := string(rewrite.JSON(field.wrap(value)))
				written := &crd.KongPlugin{PluginSpec: crd.PluginSpec{Plugin: name, Config: json.RawMessage(config)}}
				mayStay := slices.Contains(keepers, listed)
				if stays := strings.Contains(scrubbed(t, written), planted); stays != mayStay {
					t.Errorf("%s %s has the rule %q, and that it keeps the secret is %v", name, config, listed, stays)
				}
				source := &crd.ConfigSource{SecretKeyRef: crd.SecretKeyRef{Name: "it", Key: "config"}}
				referring := &crd.KongPlugin{PluginSpec: crd.PluginSpec{Plugin: name, ConfigFrom: source}}
				secret := &corev1.Secret{Data: map[string][]byte{"config": []byte(config)}}
				if strings.Contains(scrubbed(t, referring, secret), planted) {
					t.Errorf("%s %s is kept, though it comes from a Secret", name, config)
				}
			}
		}
	}
}

func newScrubber() *Scrubber { return New(ledger.New(allow.Patterns{}, nil, nil)) }

// scrubbed names each object shop/it, and gives what is left of them, with the data of Secrets in clear.
func scrubbed(t *testing.T, objects ...object.Object) string {
	t.Helper()
	for _, o := range objects {
		o.SetNamespace("shop")
		o.SetName("it")
	}
	pass, err := newScrubber().Pass(pipeline.NewPass(objects...))
	if err != nil {
		t.Fatal(err)
	}
	text := string(rewrite.JSON(pass.Objects.All()))
	for _, s := range object.List[*corev1.Secret](pass.Objects) {
		text += fmt.Sprintf("%s", s.Data)
	}
	return text
}
