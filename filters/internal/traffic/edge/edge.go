// Package edge warns of what goes wrong before a request has its route, and of routes that let in the wrong ones.
// A rule says nothing where a setting of Kong's that it needs is not known.
package edge

import (
	"github.com/kicdump/kicdump/filters/internal/traffic"
	"github.com/kicdump/kicdump/pipeline"
)

// Filter holds the proxy Service and the routes against Kong's own settings.
var Filter = &pipeline.Filter{
	Name:  "edge-mismatches",
	Doc:   "warn of a load balancer that does not fit Kong's settings, an open Admin API and blocked challenges",
	Stage: pipeline.Model,
	Run: traffic.Rules(checkProxyPorts, checkStreamPorts, checkClientAddresses, findOpenAdminAPIs, checkChallenges,
		findPlainTwins),
}
