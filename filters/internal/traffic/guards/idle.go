package guards

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kicdump/kicdump/filters/internal/codes"
	"github.com/kicdump/kicdump/filters/internal/lookup"
	"github.com/kicdump/kicdump/filters/internal/traffic"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/object"
)

// checkIdle warns of a guard that does not run on a route, unless another plugin does its job there.
func checkIdle(v *traffic.View, guard *kong.Plugin, service *kong.Service, route *kong.Route) {
	owner, routeOwner := traffic.OwnerOf(guard.Origin), traffic.OwnerOf(route.Origin)
	standsIn := func(plugin *kong.Plugin) bool {
		return plugin.Name == guard.Name || plugin.MayAuthenticate() && guard.MayAuthenticate()
	}
	isOnStream := route.HasStreamProtocol()
	if slices.ContainsFunc(v.Running(service, route), standsIn) || traffic.IsGlobal(guard) && isOnStream {
		return
	}
	field, why := "protocols", "is only for "+cmp.Or(strings.Join(guard.Protocols, ", "), "HTTP")
	hint := fmt.Sprintf("Remove protocols from %s, once its clients can pass it.", lookup.Name(owner))
	switch {
	case !guard.IsEnabled():
		field, why = "disabled", "is disabled"
		hint = fmt.Sprintf("Remove disabled: true from %s, once its clients can pass it.", lookup.Name(owner))
	case isOnStream && !guard.LimitsAddresses():
		hint = "Of the plugins that come with Kong, only ip-restriction can guard a stream route."
	}
	outcome := "is OPEN TO ANYONE"
	if !guard.MayAuthenticate() {
		outcome = "lets in clients that the plugin would refuse"
	}
	var finding *pipeline.Finding
	if traffic.IsGlobal(guard) {
		finding = v.Report(codes.AuthIdle, object.Place{Object: owner, Field: field},
			"this global %s %s, so a route that relies on it %s", guard.Name, why, outcome)
	} else {
		finding = v.Report(codes.AuthIdle, object.Place{Object: routeOwner},
			"the %s of %s %s, so the route %s", guard.Name, lookup.Name(owner), why, outcome)
	}
	finding.Involve(owner, routeOwner).Suggest("%s", hint)
}
