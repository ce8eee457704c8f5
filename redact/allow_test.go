package redact

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/kicdump/kicdump/pipeline/kong"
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
		keys := stringFields(f.Keys, join(path, anyKey), asKey)
		return append(keys, stringFields(f.Values, join(path, anyValue), under("name"))...)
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
		rules := allowedConfig()["plugins/"+name]
		for _, field := range configFields(name) {
			switch rule := rules[field.path]; {
			case rule == "" && field.schema.OneOf == nil:
				t.Errorf("%s %s has no rule in allow/config.txt", name, field.path)
			case field.schema.Encrypted && rule != ruleSecret && rule != ruleText && rule != ruleURL:
				t.Errorf("Kong encrypts %s %s, which has the rule %s", name, field.path, rule)
			}
		}
	}
}

func TestTheListsUseKnownRules(t *testing.T) {
	known := []rule{
		ruleName, ruleKeep, ruleStructure, ruleHeader, ruleHeaderEntry, ruleHeaderValue, ruleHeaderMatch, ruleEntry,
		ruleHost, rulePair, rulePlainPath, ruleRoutePath, ruleNames, ruleHosts, rulePairs, ruleTags, ruleQueryMatch,
		ruleURL, rulePath, ruleLua, ruleExpression, ruleText, ruleSecret,
	}
	for _, list := range []allowed{allowedConfig(), allowedObjects(), allowedMetadata()} {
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
			listed := allowedConfig()["plugins/"+name][field.path]
			// Each value may stay only by the rules whose form it has.
			for value, keepers := range map[string][]rule{
				planted:                          {ruleName, ruleHost, rulePair, rulePlainPath, ruleKeep, ruleHeader},
				"X-Key:" + planted:               {rulePair, rulePlainPath, ruleKeep},
				"/" + planted:                    {ruleName, rulePlainPath, ruleKeep},
				"fn?code=" + planted:             nil,
				"/fn?code=" + planted:            nil,
				"cache:6380,password=" + planted: nil,
				"ann:" + planted + "@cache":      nil,
				"Bearer " + planted:              nil,
				strings.ReplaceAll("https://u:%@host.example/%?k=%", "%", planted): nil,
			} {
				config := string(encode(field.wrap(value)))
				_, redacted := redactAll(t, Options{}, plugin(name, config))
				mayStay := slices.Contains(keepers, listed)
				if stays := strings.Contains(textOf(t, redacted), planted); stays != mayStay {
					t.Errorf("%s %s has the rule %q, and that it keeps the secret is %v", name, config, listed, stays)
				}
				_, redacted = redactAll(t, Options{}, pluginFromSecret(name, config)...)
				if strings.Contains(textOf(t, redacted), planted) {
					t.Errorf("%s %s is kept, though it comes from a Secret", name, config)
				}
			}
		}
	}
}
