package baseline

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/kicdump/kicdump/dump/internal/analysis"
	"github.com/kicdump/kicdump/dump/internal/flat"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/router"
)

// Settings gives those of the Kong that had the baseline, where that is known, or else the other side's.
func (b *Opened) Settings(other pipeline.Settings) pipeline.Settings {
	if b.Pass != nil {
		return b.Pass.Settings
	}
	other.KongVersion = cmp.Or(b.KongVersion, other.KongVersion)
	return other
}

// Schemas gives those by which the baseline's Kong loads a config.
func (b *Opened) Schemas(other *pipeline.Pass) kong.Schemas {
	settings := b.Settings(other.Settings)
	switch {
	case SameKong(settings, other.Settings):
		return other.Settings.KongSchemas(other.Schemas)
	case b.Pass != nil:
		return settings.KongSchemas(b.Pass.Schemas)
	}
	return settings.KongSchemas(SchemasFor(other.Schemas, other.Settings, settings))
}

// IsUpgrade reports whether the baseline's objects are translated or judged otherwise than the other side's.
func (b *Opened) IsUpgrade(other pipeline.Settings) bool {
	if b.Pass == nil || b.Pass.Model != nil {
		return false
	}
	own := b.Pass.Settings
	return own.ControllerVersion != other.ControllerVersion || own.KongVersion != other.KongVersion ||
		own.RouterFlavor != other.RouterFlavor
}

// Router builds the baseline's own router. entities are its flat form, and are needed only if it is not of objects.
// Where nothing tells its router or its Kong, they are those of like. Targets come and go, so they decide nothing.
func (b *Opened) Router(
	a *analysis.Analysis, entities []*flat.Entity, like pipeline.Settings,
) (r *router.Router, flavor string) {
	config, settings := b.Model, like
	if b.Pass != nil {
		settings = b.Pass.Settings
	}
	if config == nil {
		config = flat.Config(entities)
		settings.RouterFlavor = flavorOf(config, like.RouterFlavor)
	}
	settings.RouterFlavor = cmp.Or(b.RouterFlavor, settings.RouterFlavor)
	settings.KongVersion = cmp.Or(b.KongVersion, settings.KongVersion)
	settings.Now = like.Now
	r = a.NewRouter(config, settings, b.Redacted)
	r.ConsumersUnknown = r.ConsumersUnknown || b.Pass != nil && b.Pass.LacksConsumers()
	if b.Translated != nil {
		r.IsUnread = b.Translated.Unknown
	}
	r.TargetsUnknown = func(*kong.Service) bool { return true }
	return r, settings.RouterFlavor
}

// flavorOf tells a config's router by its routes: the controller writes expressions for that router, and only for it.
func flavorOf(config *kong.Config, likely string) string {
	flavor := likely
	for _, route := range config.Routes() {
		if route.Expression != nil {
			return kong.Expressions
		}
		if likely == kong.Expressions {
			flavor = kong.TraditionalCompatible
		}
	}
	return flavor
}

// SameKong reports whether two settings name one edition and minor version, which have the same schemas.
func SameKong(a, b pipeline.Settings) bool {
	minor := func(s pipeline.Settings) []string { return strings.SplitN(s.KongVersion+"..", ".", 3)[:2] }
	return a.Enterprise() == b.Enterprise() && slices.Equal(minor(a), minor(b))
}

// SchemasFor leaves of one Kong's schemas those that hold for another: those of plugins that it does not come with.
func SchemasFor(schemas kong.Schemas, from, to pipeline.Settings) kong.Schemas {
	if SameKong(from, to) {
		return schemas
	}
	builtIn := to.KongSchemas(kong.Schemas{})
	schemas.Plugins = maps.Clone(schemas.Plugins)
	maps.DeleteFunc(schemas.Plugins, func(name string, schema *kong.Field) bool {
		return builtIn.Plugin(name) != nil && !takesAnyConfig(schema)
	})
	return schemas
}

// takesAnyConfig holds for the schemas that stand in for a plugin that was redacted whole.
func takesAnyConfig(schema *kong.Field) bool {
	config := schema.Child("config")
	return config != nil && config.Type == "json"
}
