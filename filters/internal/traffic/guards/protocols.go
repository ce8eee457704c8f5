package guards

import (
	"slices"

	"github.com/kicdump/kicdump/filters/internal/annotation"
	"github.com/kicdump/kicdump/filters/internal/codes"
	"github.com/kicdump/kicdump/filters/internal/traffic"
	"github.com/kicdump/kicdump/pipeline/crd"
	"github.com/kicdump/kicdump/pipeline/kong"
)

// checkProtocols warns where a guard's protocols leave out one that its route serves.
func checkProtocols(v *traffic.View, guard *kong.Plugin, route *kong.Route) {
	if !choosesProtocols(v, guard) {
		return
	}
	served := route.Protocols
	if len(served) == 0 {
		served = []string{"http", "https"}
	}
	for _, protocol := range served {
		if slices.Contains(guard.Protocols, protocol) {
			continue
		}
		v.Report(codes.PluginScope, guard.Origin.Owner().Dot("protocols"),
			"its protocols leave out %s, which one of its routes accepts; Kong 3.9 still runs it there, "+
				"since Kong only distinguishes HTTP from streams", protocol).
			Involve(traffic.OwnerOf(route.Origin)).
			Suggest("Remove protocols, so that no Kong leaves the route open. To limit the route, set %s on it.",
				annotation.Protocols)
		return
	}
}

// choosesProtocols reports whether a plugin's protocols are its object's, and not the defaults.
func choosesProtocols(v *traffic.View, plugin *kong.Plugin) bool {
	k8sPlugin, found := v.State.Find(traffic.OwnerOf(plugin.Origin)).(crd.Plugin)
	return found && len(k8sPlugin.Spec().Protocols) > 0
}
