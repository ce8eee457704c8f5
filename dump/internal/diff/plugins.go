package diff

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/kicdump/kicdump/dump/internal/flat"
	"github.com/kicdump/kicdump/dump/internal/follow"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/router"
)

// A ConfigChange says how the config of a plugin differs from that of the one which it replaces.
type ConfigChange struct {
	Plugin string      `json:"plugin"`
	Patch  []Operation `json:"patch"`
}

// A pluginVerdict says how the plugins of two routes differ.
type pluginVerdict struct {
	differ  bool
	configs []ConfigChange
}

// compared lists the plugins whose effect is more than the path: those for anyone, then those that a route or its
// service has for some consumers.
func (s flatSide) compared(r *router.Router, route *router.Route, facts router.Facts) []router.Plugin {
	const most = 100
	forSome, _ := r.ConsumerPlugins(route, most)
	forSome = slices.DeleteFunc(forSome, func(p router.Plugin) bool { return p.Scope == "global" })
	return append(slices.DeleteFunc(follow.TellingPlugins(facts), s.onlyRewrites), forSome...)
}

// onlyRewrites holds if the path of a sample shows all that a plugin does. No sample has what else a template may read.
func (s flatSide) onlyRewrites(plugin router.Plugin) bool {
	config, _ := s.plugins[plugin.Entity].Fields["config"].(map[string]any)
	replace, _ := config["replace"].(map[string]any)
	uri, _ := replace["uri"].(string)
	return plugin.Name == "request-transformer" && len(config) == 1 && len(replace) == 1 && uri != "" &&
		!readsMore.MatchString(uri)
}

var readsMore = regexp.MustCompile(`\$\(.*\b(headers|query_params|shared)\b`)

// besidesAnswer leaves out the plugins that are only one of several ways to give a status and a location.
func besidesAnswer(plugins []router.Plugin) []router.Plugin {
	return slices.DeleteFunc(slices.Clone(plugins), func(p router.Plugin) bool {
		return p.Generated || p.Name == "redirect"
	})
}

// comparePlugins leaves a new config of one and the same entity to the changes.
func (t *trafficDiffer) comparePlugins(was, is []router.Plugin) (v pluginVerdict) {
	isAlike := func(a, b router.Plugin) bool {
		return a.Name == b.Name && a.Consumer == b.Consumer && a.ConsumerGroup == b.ConsumerGroup
	}
	if !slices.EqualFunc(was, is, isAlike) {
		return pluginVerdict{differ: true}
	}
	for i := range is {
		t.noteUnreadConfigs(was[i], is[i])
		t.noteCounters(was[i], is[i])
		pair := t.pairOf(was[i], is[i])
		if t.partners[pair.After] == pair.Before || t.isSameConfig(was[i], is[i]) {
			continue
		}
		if change := t.configChange(pair); len(change.Patch) > 0 {
			v.differ, v.configs = true, append(v.configs, change)
		}
	}
	return v
}

func (t *trafficDiffer) pairOf(was, is router.Plugin) flat.Pair {
	return flat.Pair{Before: t.flatBefore.plugins[was.Entity], After: t.flatAfter.plugins[is.Entity]}
}

func (t *trafficDiffer) isSameConfig(was, is router.Plugin) bool {
	return was.Name == is.Name && reflect.DeepEqual(t.configsOf(t.pairOf(was, is)))
}

// configsOf gives those of a plugin, without the fields that only a newer Kong has and that nobody has set.
func (d *differ) configsOf(pair flat.Pair) (before, after map[string]any) {
	before, _ = d.forgive(pair)["config"].(map[string]any)
	after, _ = pair.After.Fields["config"].(map[string]any)
	if !d.isSameKong() {
		name := pair.After.Text("name")
		older := d.baseline.Schemas(d.current()).Plugin(name)
		after = withoutNewDefaults(after, older.Child("config"), d.schemas().Plugin(name).Child("config"))
	}
	if plugin := (kong.Plugin{Name: pair.After.Text("name")}); plugin.Name == "acl" || plugin.LimitsAddresses() {
		return withSortedLists(before), withSortedLists(after)
	}
	return before, after
}

// withSortedLists is for the lists to allow and to deny, whose order decides nothing.
func withSortedLists(config map[string]any) map[string]any {
	config = maps.Clone(config)
	for _, field := range []string{"allow", "deny"} {
		if list, isList := config[field].([]any); isList {
			config[field] = slices.SortedFunc(slices.Values(list), func(a, b any) int {
				one, _ := a.(string)
				other, _ := b.(string)
				return cmp.Compare(one, other)
			})
		}
	}
	return config
}

func withoutNewDefaults(record map[string]any, older, newer *kong.Field) (rest map[string]any) {
	for name, value := range record {
		inner, isRecord := value.(map[string]any)
		switch {
		case older.Child(name) == nil && len(newer.WithoutDefaults(map[string]any{name: value})) == 0:
			continue
		case isRecord:
			value = withoutNewDefaults(inner, older.Child(name), newer.Child(name))
		}
		if rest == nil {
			rest = map[string]any{}
		}
		rest[name] = value
	}
	return rest
}

// configChange has no patch if the configs differ only in secrets that cannot be compared.
func (t *trafficDiffer) configChange(pair flat.Pair) ConfigChange {
	place := fmt.Sprint("plugin ", t.configsMasked, " of the requests")
	t.configsMasked++
	mask := func(config map[string]any) map[string]any {
		fields := map[string]any{"name": pair.After.Text("name"), "config": map[string]any{}}
		maps.Copy(fields["config"].(map[string]any), config)
		return t.masker.Entity("plugins", place, fields, t.secretFields(pair))
	}
	was, is := t.configsOf(pair)
	before, after := mask(was), mask(is)
	patch, _ := patchOf(before, after) // Both were decoded from JSON.
	return ConfigChange{fmt.Sprint(after["name"]), patch}
}

// tell gives the fields that differ, as one side has them.
func (c ConfigChange) tell(isNow bool) string {
	const most, longest = 3, 60 // The JSON has all.
	var fields []string
	for _, o := range c.Patch[:min(len(c.Patch), most)] {
		value, untold := string(o.Old), "one value"
		if isNow {
			value, untold = string(o.Value), "another value"
		}
		if value != "" && (bytes.Equal(o.Old, o.Value) || len(value) > longest) {
			value = untold
		}
		fields = append(fields, strings.TrimPrefix(o.Field(), "config.")+": "+cmp.Or(value, "not set"))
	}
	if len(c.Patch) > most {
		fields = append(fields, fmt.Sprint("and ", len(c.Patch)-most, " more"))
	}
	return c.Plugin + " (" + strings.Join(fields, ", ") + ")"
}
