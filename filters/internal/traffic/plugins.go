package traffic

import (
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/kicdump/kicdump/filters/internal/annotation"
	"github.com/kicdump/kicdump/filters/internal/codes"
	"github.com/kicdump/kicdump/filters/internal/lookup"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/crd"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/object"
)

// Plugins finds the plugins that another setting defeats.
var Plugins = &pipeline.Filter{
	Name:  "plugin-conflicts",
	Doc:   "warn of plugins that run elsewhere than meant, or that their route or their own config defeats",
	Stage: pipeline.Model,
	Run: rules(findGlobalAndNamed, findRetiredScopes, findFailedExemptions, findACLsWithoutAuth, checkTemplates,
		checkPreflights),
}

func (v *view) globalPlugins() (globals []*kong.Plugin) {
	for _, plugin := range v.Model.Plugins {
		if isGlobal(plugin) {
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

func findGlobalAndNamed(v *view) {
	for _, global := range v.globalPlugins() {
		owner := ownerOf(global.Origin)
		for _, plugin := range v.Model.Plugins {
			if isGlobal(plugin) || ownerOf(plugin.Origin) != owner || !plugin.IsEnabled() {
				continue
			}
			v.Report(codes.PluginScope, object.Place{Object: owner, Field: "metadata.labels[global]"},
				"it is labelled global, so it runs on every route, and not only where %s names it", annotation.Plugins).
				Involve(namers(plugin)...).
				Suggest("If it is meant only for those, remove the label: every other route then loses it. " +
					"If it is meant for all, take its name out of the annotations.")
		}
	}
}

// findRetiredScopes finds the ways in which older controllers let a plugin say where it runs.
func findRetiredScopes(v *view) {
	for _, o := range slices.Concat(v.State.OfKind("KongPlugin"), v.State.OfKind("KongClusterPlugin")) {
		_, isNamespaced := o.(*crd.KongPlugin)
		if isNamespaced && o.GetLabels()["global"] == "true" {
			v.Report(codes.PluginScope, object.At(o, "metadata.labels[global]"),
				"the label global does nothing on a KongPlugin, which runs only where %s names it", annotation.Plugins).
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
func findFailedExemptions(v *view) {
	for _, global := range v.globalPlugins() {
		for _, plugin := range v.Model.Plugins {
			if plugin.IsEnabled() || !global.IsEnabled() || plugin.Name != global.Name {
				continue
			}
			v.Report(codes.PluginScope, plugin.Origin.Owner().Dot("disabled"),
				"a disabled plugin exempts nothing: Kong passes over it, and runs the global %s of %s",
				global.Name, lookup.Name(ownerOf(global.Origin))).
				Involve(ownerOf(global.Origin)).Involve(namers(plugin)...).
				Suggest("To exempt these, enable it with a config that lets their requests pass.")
		}
	}
}

func findACLsWithoutAuth(v *view) {
	if !v.hasPlugin("acl") {
		return
	}
	for service, route := range v.Model.Routes() {
		running := v.running(service, route)
		plugin := named(running, "acl")
		if plugin == nil || slices.ContainsFunc(running, (*kong.Plugin).MayIdentify) || v.lacksPlugin(service, route) {
			continue
		}
		acl := ownerOf(plugin.Origin)
		v.Report(codes.ACLWithoutAuth, object.Place{Object: ownerOf(route.Origin)},
			"no plugin says who the consumer is, so the acl of %s answers every request with 401", lookup.Name(acl)).
			Involve(acl)
	}
}

func checkTemplates(v *view) {
	seen := map[object.Ref]bool{}
	for _, plugin := range v.Model.Plugins {
		owner := ownerOf(plugin.Origin)
		if plugin.Name != "request-transformer" || !plugin.IsEnabled() || seen[owner] {
			continue
		}
		seen[owner] = true
		for field, template := range templatesOf(plugin) {
			name, fails := kong.UnknownInTemplate(template)
			if _, _, isFromSecret := plugin.Origin.Supplier(field); isFromSecret || name == "" {
				continue
			}
			if name == kong.UnknownName {
				name = "a name"
			}
			outcome := "so it finds no value"
			if fails {
				outcome = "so requests fail with 500"
			}
			v.Report(codes.TemplateName, object.Place{Object: owner, Field: field},
				"the template reads %s, which its sandbox does not have, %s", name, outcome)
		}
	}
}

// templatesOf yields the field and the text of each template in a request-transformer's config.
func templatesOf(plugin *kong.Plugin) iter.Seq2[string, string] {
	return func(yield func(field, text string) bool) {
		for _, action := range []string{"replace", "add", "append"} {
			parts, _ := plugin.Config[action].(map[string]any)
			uri, isGiven := parts["uri"].(string)
			if isGiven && !yield("config."+action+".uri", uri) {
				return
			}
			for part := range strings.FieldsSeq("headers querystring body") {
				entries, _ := parts[part].([]any)
				for i, entry := range entries {
					text, _ := entry.(string)
					if !yield(fmt.Sprintf("config.%s.%s[%d]", action, part, i), text) {
						return
					}
				}
			}
		}
	}
}
