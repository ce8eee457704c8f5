package validate

import (
	"github.com/kicdump/kicdump/filters/internal/codes"
	"github.com/kicdump/kicdump/filters/internal/lookup"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/object"
)

// Database says what a fault does where the controller writes one entity at a time.
var Database = &pipeline.Filter{
	Name:  "database",
	Doc:   "where Kong has a database, name the routes that a failed sync leaves without their protection",
	Stage: pipeline.Config,
	Run:   findHalfApplied,
}

// findHalfApplied rests on the order of a sync: a route is made before its plugins, and Kong judges each by itself.
func findHalfApplied(pass *pipeline.Pass) error {
	refused := map[object.Ref]bool{}
	for _, finding := range pass.Findings() {
		if finding.Severity == pipeline.Rejected && !stopsSyncAtOnce(finding) {
			refused[taggedCulprit(finding)] = true
		}
	}
	if !pass.Settings.HasDatabase() || len(refused) == 0 {
		return nil
	}
	plugins := pass.Model.IndexPlugins()
	for service, route := range pass.Model.Routes() {
		for _, effect := range plugins.On(service, route) {
			plugin, owner := effect.Plugin, effect.Plugin.Origin.Owner().Object
			if refused[owner] && plugin.IsEnabled() && (plugin.MayAuthenticate() || plugin.MayKeepOut()) {
				pass.Report(codes.HalfApplied, route.Origin.Owner(),
					"unless Kong has an earlier version of %s, it may be live without its %s, and OPEN TO ANYONE",
					lookup.Name(owner), plugin.Name).Involve(owner)
			}
		}
	}
	return nil
}

// stopsSyncAtOnce reports whether the controller finds a fault by itself, before it writes to a database.
func stopsSyncAtOnce(finding pipeline.Finding) bool {
	return finding.Is(codes.Duplicate, codes.Dangling)
}
