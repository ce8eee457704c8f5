package plugins

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/kicdump/kicdump/filters/internal/codes"
	"github.com/kicdump/kicdump/filters/internal/versions"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/kong"
)

// Defaults fills in what the controller does before it posts.
var Defaults = &pipeline.Filter{
	Name:  "plugin-defaults",
	Doc:   "fill each plugin's config and protocols from its schema",
	Stage: pipeline.Model,
	Run:   fillDefaults,
}

func fillDefaults(pass *pipeline.Pass) error {
	type shared struct {
		name   string
		config uintptr
	}
	type filling struct {
		given  map[string]any // It stays referenced, so that no address is used again.
		filled map[string]any
	}
	fillings := map[shared]filling{}
	release := versions.Of(&pass.Settings)
	schemas := pass.Settings.KongSchemas(pass.Schemas)
	how := kong.Filling{
		NullsAuto: release.Has(versions.AutoFieldsNull),
		LosesJSON: release.Has(versions.JSONObjectsLost),
		Unset:     map[*kong.Field]map[string]any{},
	}
	for _, plugin := range pass.Model.AllPlugins() {
		schema := schemas.Plugin(plugin.Name)
		if schema.Child("config") == nil {
			continue
		}
		key := shared{plugin.Name, reflect.ValueOf(plugin.Config).Pointer()}
		if _, done := fillings[key]; !done {
			filled := how.Fill(schema.Child("config"), plugin.Config)
			fillings[key] = filling{plugin.Config, filled}
			reportReplaced(pass, plugin, "config", plugin.Config, filled)
		}
		plugin.Config = fillings[key].filled
		plugin.RunOn = ""
		plugin.Enabled = cmp.Or(plugin.Enabled, new(true))
		if len(plugin.Protocols) == 0 {
			plugin.Protocols = defaultProtocols(schema)
		}
	}
	if release.Has(versions.NullsDropped) {
		dropNulls(pass.Model)
	}
	return nil
}

// dropNulls follows the controller, which overlooks the plugins that are nested in routes.
func dropNulls(model *kong.Config) {
	plugins := slices.Clone(model.Plugins)
	for _, service := range model.Services {
		plugins = append(plugins, service.Plugins...)
	}
	for _, plugin := range plugins {
		plugin.Config = maps.Clone(plugin.Config)
		maps.DeleteFunc(plugin.Config, func(_ string, value any) bool { return value == nil })
	}
}

// reportReplaced warns of each value that gave way to a default: an object where none belongs,
// or an empty list of records.
func reportReplaced(pass *pipeline.Pass, plugin *kong.Plugin, field string, given, filled any) {
	replaced := false
	switch given := given.(type) {
	case map[string]any:
		record, kept := filled.(map[string]any)
		replaced = !kept
		if kept {
			for name, value := range given {
				reportReplaced(pass, plugin, field+"."+name, value, record[name])
			}
		}
	case []any:
		list, _ := filled.([]any)
		replaced = len(list) != len(given)
		if !replaced {
			for i, item := range given {
				reportReplaced(pass, plugin, fmt.Sprintf("%s[%d]", field, i), item, list[i])
			}
		}
	}
	if replaced {
		pass.Report(codes.FieldIgnored, plugin.Origin.Owner().Dot(field),
			"the controller puts the schema's default in the place of %s", field).
			Suggest("Check its type. A list of records cannot be made empty.")
	}
}

func defaultProtocols(schema *kong.Field) (protocols []string) {
	defaults, _ := ptr.Deref(schema.Child("protocols"), kong.Field{}).Default.([]any)
	for _, protocol := range defaults {
		protocols = append(protocols, fmt.Sprint(protocol))
	}
	if protocols == nil {
		return []string{"http", "https"}
	}
	return protocols
}
