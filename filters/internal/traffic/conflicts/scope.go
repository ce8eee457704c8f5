package conflicts

import (
	"slices"
	"strings"

	"github.com/kicdump/kicdump/filters/internal/annotation"
	"github.com/kicdump/kicdump/filters/internal/codes"
	"github.com/kicdump/kicdump/filters/internal/lookup"
	"github.com/kicdump/kicdump/filters/internal/traffic"
	"github.com/kicdump/kicdump/pipeline/crd"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/object"
)

func globalPlugins(v *traffic.View) (globals []*kong.Plugin) {
	for _, plugin := range v.Model.Plugins {
		if traffic.IsGlobal(plugin) {
			globals = append(globals, plugin)
		}
	}
	return globals
}

// namers lists the objects whose annotations or filters ask for a plugin.
func namers(plugin *kong.Plugin) (refs []object.Ref) {
	for _, place := range plugin.Origin.From[1:] {
		refs = append(refs, place.Object)
	}
	return refs
}

func findGlobalAndNamed(v *traffic.View) {
	for _, global := range globalPlugins(v) {
		owner := traffic.OwnerOf(global.Origin)
		for _, plugin := range v.Model.Plugins {
			if traffic.IsGlobal(plugin) || traffic.OwnerOf(plugin.Origin) != owner || !plugin.IsEnabled() {
				continue
			}
			v.Report(codes.PluginScope, object.Place{Object: owner, Field: "metadata.labels[global]"},
				"it is labelled global, so it runs on every route, "+
					"and not only where %s references it", annotation.Plugins).
				Involve(namers(plugin)...).
				Suggest("If it is meant only for those, remove the label: every other route then loses it. " +
					"If it is meant for all, remove its name from the annotations.")
		}
	}
}

// findRetiredScopes finds the ways in which older controllers let a plugin say where it runs.
func findRetiredScopes(v *traffic.View) {
	for _, o := range slices.Concat(v.State.OfKind("KongPlugin"), v.State.OfKind("KongClusterPlugin")) {
		_, isNamespaced := o.(*crd.KongPlugin)
		if isNamespaced && o.GetLabels()["global"] == "true" {
			v.Report(codes.PluginScope, object.At(o, "metadata.labels[global]"),
				"the label global does nothing on a KongPlugin, "+
					"which runs only where %s references it", annotation.Plugins).
				Suggest("For it to run on every route of every namespace, make it a KongClusterPlugin, "+
					"annotated with %s: %s. Otherwise, remove the label.", annotation.Class, v.Settings.IngressClass)
		}
		if o.(crd.Plugin).Spec().ConsumerRef != "" {
			v.Report(codes.PluginScope, object.At(o, "consumerRef"),
				"the controller does not read consumerRef, so it does not limit the plugin to that consumer").
				Suggest("Name the plugin in the KongConsumer's %s, and remove consumerRef.", annotation.Plugins)
		}
	}
}

// findFailedExemptions finds the disabled plugins that seem meant to spare something a global one.
func findFailedExemptions(v *traffic.View) {
	for _, global := range globalPlugins(v) {
		for _, plugin := range v.Model.Plugins {
			if plugin.IsEnabled() || !global.IsEnabled() || plugin.Name != global.Name {
				continue
			}
			v.Report(codes.PluginScope, plugin.Origin.Owner().Dot("disabled"),
				"a disabled plugin exempts nothing: Kong skips it, and runs the global %s of %s",
				global.Name, lookup.Name(traffic.OwnerOf(global.Origin))).
				Involve(traffic.OwnerOf(global.Origin)).Involve(namers(plugin)...).
				Suggest("To exempt these, enable it with a config that lets their requests pass.")
		}
	}
}

// findTwins finds the plugins that the controller makes beside a user's, which Kong accepts and does not merge.
func findTwins(v *traffic.View) {
	for service, route := range v.Model.Routes() {
		if len(route.Plugins)+len(service.Plugins) == 0 {
			continue
		}
		for _, effect := range v.Plugins().On(service, route) {
			if effect.Twin == nil {
				continue
			}
			runs, lost := effect.Twin.Origin.Owner(), effect.Plugin.Origin.Owner()
			if strings.HasSuffix(runs.Object.Kind, "Plugin") == strings.HasSuffix(lost.Object.Kind, "Plugin") {
				continue // Kong rejects those.
			}
			v.Report(codes.PluginTwice, route.Origin.Owner(),
				"%s and %s are both %s plugins, and Kong runs only the first, which has the greater ID",
				sourceOf(runs), sourceOf(lost), effect.Plugin.Name).Involve(runs.Object, lost.Object)
		}
	}
}

func sourceOf(plugin object.Place) string {
	if strings.HasSuffix(plugin.Object.Kind, "Plugin") {
		return lookup.Name(plugin.Object)
	}
	return "its " + plugin.Field
}
