package traffic

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/kicdump/kicdump/filters/internal/annotation"
	"github.com/kicdump/kicdump/filters/internal/codes"
	"github.com/kicdump/kicdump/filters/internal/lookup"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/crd"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/object"
)

// Guards finds the plugins that would keep strangers out, and do not.
var Guards = &pipeline.Filter{
	Name:  "idle-guards",
	Doc:   "warn of routes whose authentication or access control is disabled, or is for other protocols",
	Stage: pipeline.Model,
	Run:   rules(findIdleGuards),
}

func findIdleGuards(v *view) {
	hasStreams := sync.OnceValue(v.hasStreams)
	mayBeIdle := func(plugin *kong.Plugin) bool {
		return plugin.Guards() && (!plugin.IsEnabled() || v.choosesProtocols(plugin) || hasStreams())
	}
	if !slices.ContainsFunc(v.Model.Plugins, mayBeIdle) {
		return
	}
	for service, route := range v.Model.Routes() {
		for _, effect := range v.plugins().On(service, route) {
			switch u := (use{v, service, route}); {
			case !effect.Plugin.Guards():
			case effect.Disabled, effect.OtherProtocols:
				u.checkGuard(effect.Plugin)
			default:
				u.checkGuardProtocols(effect.Plugin)
			}
		}
	}
}

// choosesProtocols reports whether a plugin's protocols are its object's, and not the defaults.
func (v *view) choosesProtocols(plugin *kong.Plugin) bool {
	k8sPlugin, found := v.State.Find(ownerOf(plugin.Origin)).(crd.Plugin)
	return found && len(k8sPlugin.Spec().Protocols) > 0
}

func (v *view) hasStreams() bool {
	for _, route := range v.Model.Routes() {
		if route.HasStreamProtocol() {
			return true
		}
	}
	return false
}

func (u use) checkGuard(guard *kong.Plugin) {
	owner, routeOwner := ownerOf(guard.Origin), ownerOf(u.route.Origin)
	standsIn := func(plugin *kong.Plugin) bool {
		return plugin.Name == guard.Name || plugin.MayAuthenticate() && guard.MayAuthenticate()
	}
	isOnStream := u.route.HasStreamProtocol()
	if slices.ContainsFunc(u.running(u.service, u.route), standsIn) || isGlobal(guard) && isOnStream {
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
		outcome = "lets in those whom it would turn away"
	}
	var finding *pipeline.Finding
	if isGlobal(guard) {
		finding = u.Report(codes.AuthIdle, object.Place{Object: owner, Field: field},
			"this global %s %s, so a route that relies on it %s", guard.Name, why, outcome)
	} else {
		finding = u.Report(codes.AuthIdle, object.Place{Object: routeOwner},
			"the %s of %s %s, so the route %s", guard.Name, lookup.Name(owner), why, outcome)
	}
	finding.Involve(owner, routeOwner).Suggest("%s", hint)
}

// checkGuardProtocols warns where a guard's protocols leave out one that its route serves.
func (u use) checkGuardProtocols(guard *kong.Plugin) {
	if !u.choosesProtocols(guard) {
		return
	}
	served := u.route.Protocols
	if len(served) == 0 {
		served = []string{"http", "https"}
	}
	for _, protocol := range served {
		if slices.Contains(guard.Protocols, protocol) {
			continue
		}
		u.Report(codes.PluginScope, guard.Origin.Owner().Dot("protocols"),
			"its protocols leave out %s, which a route of it takes; Kong 3.9 runs it there all the same, "+
				"since it only tells HTTP from streams", protocol).
			Involve(ownerOf(u.route.Origin)).
			Suggest("Remove protocols, so that no Kong leaves the route open. To limit the route, set %s on it.",
				annotation.Protocols)
		return
	}
}
