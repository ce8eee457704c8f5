// Package validate predicts Kong's verdict on the config, and blames the objects at fault.
package validate

import (
	"cmp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/kicdump/kicdump/filters/internal/admit"
	"github.com/kicdump/kicdump/filters/internal/codes"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/kong"
)

// Schemas checks each entity alone.
var Schemas = &pipeline.Filter{
	Name:  "validate",
	Doc:   "check each entity against Kong's schemas and rules",
	Stage: pipeline.Config,
	Run:   checkSchemas,
}

func checkSchemas(pass *pipeline.Pass) error {
	problems, err := findProblems(pass)
	if err != nil {
		return err
	}
	schemas := pass.Settings.KongSchemas(pass.Schemas)
	visitNumbered(pass.Model, func(number int, entity *kong.Entity) {
		if reportEnterpriseOnly(pass, entity) {
			return
		}
		if plugin, ok := entity.Value.(*kong.Plugin); ok {
			checkPluginName(pass, schemas, plugin)
		}
		for _, problem := range merged(entity, withoutRedacted(pass, entity, problems[number])) {
			report(pass, entity, problem)
		}
	})
	return nil
}

var enterpriseVaults = []string{"aws", "azure", "azure-certs", "conjur", "fs", "gcp", "hcv", "konnect"}

// reportEnterpriseOnly also says whether that is all there is to say of the entity.
func reportEnterpriseOnly(pass *pipeline.Pass, entity *kong.Entity) bool {
	vault, _ := entity.Value.(*kong.Vault)
	switch {
	case pass.Settings.Enterprise():
		return false
	case vault != nil && slices.Contains(enterpriseVaults, vault.Name):
		at, _ := placeOf(entity, "name")
		pass.Report(codes.EnterpriseOnly, at,
			"only Kong Enterprise has the vault %s; open-source Kong has just env", vault.Name)
	case entity.Type == "consumer_groups", entity.Type == "licenses", entity.Type == "mtls_auth_credentials":
		finding := pass.Report(codes.EnterpriseOnly, entity.Origin.Owner(),
			"open-source Kong has no %s", strings.ReplaceAll(entity.Type, "_", " ")).
			Involve(entity.Origin.Objects()...)
		if entity.Type == "mtls_auth_credentials" {
			finding.Suggest("%s A route that only loses its authentication is open.", codes.EnterpriseOnly.Hint)
		}
	case entity.Type == "consumer_group_consumers": // It goes away with its group.
	default:
		return false
	}
	return true
}

func checkPluginName(pass *pipeline.Pass, schemas kong.Schemas, plugin *kong.Plugin) {
	enabled := pass.Settings.KongPlugins
	hasBundled := slices.Contains(enabled, pipeline.BundledPlugins)
	isListed := slices.Contains(enabled, plugin.Name)
	at := plugin.Origin.Owner()
	if at.Field == "" && at.Object.Kind != "" {
		at.Field = "plugin"
	}
	var finding *pipeline.Finding
	switch {
	case plugin.Name == "":
		return
	case enabled != nil && !isListed && (!hasBundled || isNeverBundled(&pass.Settings, plugin.Name)):
		finding = pass.Report(codes.PluginNotEnabled, at, "Kong has no plugin %s enabled", plugin.Name)
		if hasBundled {
			enabled = slices.Concat(enabled, schemas.Bundled())
		}
	case pass.Schemas.Plugins[plugin.Name] != nil:
		return
	case isListed && schemas.Plugin(plugin.Name) == nil:
		pass.Report(codes.Unverified, at, "Kong loads the plugin %s, but its config is unchecked: "+
			"there is no schema for it here", plugin.Name).Severity = pipeline.Info
		return
	case !isListed && reportLacking(pass, plugin.Name, at):
		return
	case schemas.Plugin(plugin.Name) == nil && slipOf(plugin.Name, schemas.Bundled()) != "":
		pass.Report(codes.PluginNotEnabled, at, "Kong has no plugin %s", plugin.Name).
			Suggest("Did you mean %s? If it is a custom plugin, list it in --kong-plugins.",
				slipOf(plugin.Name, schemas.Bundled()))
		return
	case schemas.Plugin(plugin.Name) == nil:
		finding = pass.Report(codes.Unverified, at,
			"%s is not a bundled plugin and has no schema here, so its config is unchecked; "+
				"Kong rejects it unless it is installed", plugin.Name)
		enabled = schemas.Bundled()
	default:
		return
	}
	if near := pipeline.NearMiss(plugin.Name, enabled); near != "" {
		finding.Suggest("Did you mean %s?", near)
	}
}

// slipOf finds the plugin whose name is one slip of the fingers away. A digit at the end marks a fork of it.
func slipOf(name string, plugins []string) string {
	plain := strings.NewReplacer("-", "", "_", "").Replace
	letters := func(text string) string { return string(slices.Sorted(slices.Values([]rune(text)))) }
	near := pipeline.NearMiss(name, plugins)
	a, b := plain(strings.ToLower(name)), plain(near)
	isSlip := levenshtein.ComputeDistance(a, b) <= 1 || letters(a) == letters(b)
	if isSlip && len(name) > 5 && strings.TrimRight(a, "0123456789") == a {
		return near
	}
	return ""
}

// isNeverBundled reports whether it is certain that this Kong does not come with a plugin.
func isNeverBundled(settings *pipeline.Settings, plugin string) bool {
	isNewer := settings.KongAtLeast(3, 10)
	if settings.Enterprise() {
		isNewer = settings.KongAtLeast(3, kong.NewestEnterprise+1)
	}
	return settings.Knows("kong-version") && !isNewer && kong.FirstKnown(plugin, settings.Enterprise()) == 0
}

// isCertain reports whether the schema that found a problem is the one that this Kong has.
func isCertain(pass *pipeline.Pass, entity *kong.Entity, problem kong.Problem) bool {
	given := pass.Schemas.Entities[entity.Type] != nil
	if plugin, ok := entity.Value.(*kong.Plugin); ok {
		isOfConfig := problem.Field == "" || strings.HasPrefix(problem.Field, "config")
		given = pass.Schemas.Plugins[plugin.Name] != nil && isOfConfig
	}
	return problem.Lasting || problem.Published || given || pass.Settings.HasBuiltInSchemas()
}

func report(pass *pipeline.Pass, entity *kong.Entity, m mistake) {
	problem := m.Problem
	at, others := blame(entity, problem)
	text, _ := problem.Value.(string)
	if admit.IsMasked(text) || at.Object.Kind == "Secret" && pass.Unknown(at.Object) {
		return // The value is a stand-in for one that could not be read.
	}
	if entity.Type == "vaults" && pass.Settings.Enterprise() && slices.Contains(enterpriseVaults, text) {
		return
	}
	message := describe(entity, m, at)
	var finding *pipeline.Finding
	_, isCustom := entity.Value.(*kong.CustomEntity)
	isEnterpriseField := entity.Type == "plugins" && (problem.Field == "ordering" || problem.Field == "consumer_group")
	switch {
	case isCustom:
		finding = pass.Report(codes.Unverified, at,
			"%s; the controller asks Kong first, and leaves out an entity that it rejects", message).
			Suggest("Correct the fields.")
	case problem.Unsure:
		finding = pass.Report(codes.Unverified, at, "%s", message).
			Suggest("Kong rejects it unless its own settings allow it.")
	case problem.Later:
		finding = pass.Report(codes.Unverified, at,
			"%s; it comes with a later version than %s, unless a patch release has brought it",
			message, pass.Settings.KongVersion)
	case !isCertain(pass, entity, problem):
		finding = pass.Report(codes.Unverified, at,
			"%s, in %s; Kong %s may differ",
			message, cmp.Or(problem.Basis, "open-source Kong 3.9"), pass.Settings.KongVersion)
	case isEnterpriseField && !pass.Settings.Enterprise():
		pass.Report(codes.EnterpriseOnly, at, "a plugin of open-source Kong has no %s", problem.Field).
			Involve(others...)
		return
	default:
		finding = pass.Report(codes.Invalid, at, "%s", message)
	}
	finding.Involve(others...)
	if isEnterpriseChoice(pass, entity, problem) {
		finding.Suggest(enterpriseHint, "that value")
	} else if near := pipeline.NearMiss(text, problem.Choices); text != "" && near != "" {
		finding.Suggest("Did you mean %s?", near)
	} else if hint := hintFor(pass, entity, problem, at); hint != "" {
		finding.Suggest("%s", hint)
	}
}
