// Package conflicts warns of plugins that another setting defeats.
package conflicts

import (
	"github.com/kicdump/kicdump/filters/internal/traffic"
	"github.com/kicdump/kicdump/pipeline"
)

// Filter finds the plugins that another setting defeats.
var Filter = &pipeline.Filter{
	Name:  "plugin-conflicts",
	Doc:   "warn of plugins that run elsewhere than meant, or that their route or their own config defeats",
	Stage: pipeline.Model,
	Run: traffic.Rules(findGlobalAndNamed, findRetiredScopes, findFailedExemptions, findACLsWithoutAuth, checkTemplates,
		checkPreflights, checkOrigins, findEmptyGroups, findTwins),
}
