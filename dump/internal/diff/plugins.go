package diff

import (
	"bytes"
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/kicdump/kicdump/dump/internal/flat"
	"github.com/kicdump/kicdump/dump/internal/follow"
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
func (t *trafficDiffer) compared(r *router.Router, route *router.Route, facts router.Facts) []router.Plugin {
	const most = 100
	forSome, _ := r.ConsumerPlugins(route, most)
	forSome = slices.DeleteFunc(forSome, func(p router.Plugin) bool { return p.Scope == "global" })
	return append(slices.DeleteFunc(follow.TellingPlugins(facts), t.onlyRewrites), forSome...)
}

func (t *trafficDiffer) onlyRewrites(plugin router.Plugin) bool {
	config, _ := t.flatOf[plugin.Entity].Fields["config"].(map[string]any)
	replace, _ := config["replace"].(map[string]any)
	return plugin.Name == "request-transformer" && len(config) == 1 && len(replace) == 1 && replace["uri"] != nil
}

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
	return flat.Pair{Before: t.flatOf[was.Entity], After: t.flatOf[is.Entity]}
}

func (t *trafficDiffer) isSameConfig(was, is router.Plugin) bool {
	if was.Name != is.Name {
		return false
	}
	pair := t.pairOf(was, is)
	return reflect.DeepEqual(t.forgive(pair)["config"], pair.After.Fields["config"])
}

// configChange has no patch if the configs differ only in secrets that cannot be compared.
func (t *trafficDiffer) configChange(pair flat.Pair) ConfigChange {
	place := fmt.Sprint("plugin ", t.configsMasked, " of the requests")
	t.configsMasked++
	mask := func(fields map[string]any) map[string]any {
		bare := map[string]any{"name": fields["name"], "config": fields["config"]}
		if fields["config"] == nil {
			bare["config"] = map[string]any{}
		}
		return t.masker.Entity("plugins", place, bare, t.secretFields(pair))
	}
	before, after := mask(t.forgive(pair)), mask(pair.After.Fields)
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
