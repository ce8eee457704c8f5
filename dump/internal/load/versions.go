package load

import (
	"maps"

	"github.com/kicdump/kicdump/filters"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/crd"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/object"
)

// This file is about a cluster or a bundle that is judged by another Kong than its own.

// An ownKong is what a cluster or a bundle says of its own Kong, before the caller's settings have their say.
type ownKong struct {
	settings pipeline.Settings
	schemas  kong.Schemas
}

// isKnown reports whether the version is Kong's own word, or a bundle's.
func (o ownKong) isKnown(setting string) bool { return o.settings.Origins[setting] != "" }

// spareUnreadablePlugins keeps a schema from judging a config that was redacted without one, down to its field names.
// known are the schemas that redaction had.
func spareUnreadablePlugins(pass *pipeline.Pass, known kong.Schemas) {
	if !pass.Redacted {
		return
	}
	schemas := pass.Settings.KongSchemas(pass.Schemas)
	pass.Schemas.Plugins = maps.Clone(pass.Schemas.Plugins)
	for _, o := range pass.Objects.All() {
		k8sPlugin, isPlugin := o.(crd.Plugin)
		if !isPlugin {
			continue
		}
		name := k8sPlugin.Spec().Plugin
		if known.Plugin(name) != nil || schemas.Plugin(name) == nil {
			continue
		}
		pass.Schemas.AddPlugin(name, &kong.Field{Fields: kong.Fields{{Name: "config", Type: "json"}}})
		pass.Report(filters.Unverified, object.At(o, "config"),
			"the config of the %s plugin was redacted whole, because there was no schema for it, so it is unchecked",
			name).
			Suggest("Make a new bundle, with this --kong-version.")
	}
}
