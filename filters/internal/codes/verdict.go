package codes

// What Kong says.
var (
	Invalid = define(rejected, "invalid",
		"A value breaks Kong's schema.",
		"Correct the value.")
	Duplicate = define(rejected, "duplicate",
		"Entities share a name, ID or key that Kong needs to be unique.",
		"Rename or remove all but one.")
	Dangling = define(rejected, "dangling",
		"An entity refers to one that Kong cannot find.",
		"Remove the reference, or supply what it refers to.")
	EnterpriseOnly = define(rejected, "enterprise-only",
		"The config has something that only Kong Enterprise accepts.",
		"If Kong is Enterprise, pass its four-part version with --kong-version. If not, replace it.")
	PluginNotEnabled = define(rejected, "plugin-not-enabled",
		"A plugin is not among those that the gateway has enabled.",
		"Correct its name, or add it to KONG_PLUGINS.")
	Unverified = doubting("whether Kong accepts the unverified entities",
		define(warning, "unverified",
			"Kong may reject this, but kicdump cannot know: it has no schema, or Kong is of another version or "+
				"edition.",
			"Give Kong's own schemas with --schemas, or run against the cluster."))
	HalfApplied = define(warning, "half-applied",
		"Kong has a database and refuses a plugin, so the controller may create the route without that plugin.",
		"Correct the plugin now, or delete the route. Until the controller restarts, it undoes each such sync.")
	Fallback = define(warning, "fallback",
		"FallbackConfiguration is on, so when Kong rejects the config, "+
			"the controller leaves out the broken object and all that depend on it.",
		"Fix the broken object to restore these objects.")
)
