package validate

import (
	"cmp"
	"encoding/json"

	"github.com/kicdump/kicdump/filters/internal/codes"
	"github.com/kicdump/kicdump/filters/internal/plugins"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/crd"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/object"
)

// Unused checks the plugins that are not in the config. In a repository, their routes may be in a chart.
var Unused = &pipeline.Filter{
	Name:  "validate-unused",
	Doc:   "check the plugins of a repository that nothing in it references yet",
	Stage: pipeline.Config,
	Run:   checkUnused,
}

func checkUnused(pass *pipeline.Pass) error {
	if !pass.IsManifests() {
		return nil
	}
	used := map[object.Ref]bool{}
	for _, plugin := range pass.Model.Plugins {
		used[plugin.Origin.Owner().Object] = true
	}
	trial := pipeline.NewPass()
	trial.Settings, trial.Schemas, trial.Objects, trial.State = pass.Settings, pass.Schemas, pass.Objects, pass.State
	trial.Model = &kong.Config{}
	for _, kind := range []string{"KongPlugin", "KongClusterPlugin"} {
		for _, o := range pass.Objects.OfKind(kind) {
			if plugin := pluginOf(o.(crd.Plugin), used); plugin != nil {
				trial.Model.Plugins = append(trial.Model.Plugins, plugin)
			}
		}
	}
	if len(trial.Model.Plugins) == 0 {
		return nil
	}
	if err := cmp.Or(plugins.Defaults.Run(trial), checkSchemas(trial)); err != nil {
		return err
	}
	for _, f := range trial.Findings() {
		if f.Severity == pipeline.Rejected {
			at := object.Place{Object: f.Subject(), Field: f.Field}
			pass.Report(codes.UnusedInvalid, at, "Kong would reject it once it is used: %s", f.Message).
				Suggest("%s", f.Hint)
		}
	}
	return nil
}

// pluginOf returns nil for a plugin that is used, or whose config is not all in the object.
func pluginOf(k8sPlugin crd.Plugin, used map[object.Ref]bool) *kong.Plugin {
	spec := k8sPlugin.Spec()
	if used[object.RefOf(k8sPlugin)] || spec.Sources() != nil {
		return nil
	}
	plugin := &kong.Plugin{Name: spec.Plugin, Protocols: spec.Protocols, Origin: kong.From(object.At(k8sPlugin, ""))}
	if len(spec.Config) > 0 && json.Unmarshal(spec.Config, &plugin.Config) != nil {
		return nil
	}
	return plugin
}
