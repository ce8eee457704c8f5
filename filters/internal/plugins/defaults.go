package plugins

import (
	"cmp"
	"fmt"
	"reflect"

	"k8s.io/utils/ptr"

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
	// The originals stay referenced, so that no address is used again.
	filled := map[shared][2]map[string]any{}
	for _, plugin := range pass.Model.AllPlugins() {
		schema := pass.Schemas.Plugin(plugin.Name)
		if schema.Child("config") == nil {
			continue
		}
		key := shared{plugin.Name, reflect.ValueOf(plugin.Config).Pointer()}
		if _, done := filled[key]; !done {
			filled[key] = [2]map[string]any{plugin.Config, schema.Child("config").WithDefaults(plugin.Config)}
		}
		plugin.Config, plugin.RunOn, plugin.Enabled = filled[key][1], "", cmp.Or(plugin.Enabled, new(true))
		if len(plugin.Protocols) == 0 {
			plugin.Protocols = defaultProtocols(schema)
		}
	}
	return nil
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
