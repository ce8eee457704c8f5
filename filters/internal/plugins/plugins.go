package plugins

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/kicdump/kicdump/filters/internal/annotation"
	"github.com/kicdump/kicdump/filters/internal/codes"
	"github.com/kicdump/kicdump/filters/internal/lookup"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/crd"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/object"
)

// Attach makes the plugin entities.
var Attach = &pipeline.Filter{
	Name:  "plugins",
	Doc:   "make a plugin for each use of a KongPlugin or KongClusterPlugin, and for each global one",
	Stage: pipeline.Model,
	Run:   attachPlugins,
}

func attachPlugins(pass *pipeline.Pass) error {
	if err := pass.CheckPluginLimits(); err != nil {
		return err
	}
	byPlugin := usersByPlugin(pass)
	used := map[object.Object]bool{}
	for _, ref := range slices.SortedFunc(maps.Keys(byPlugin), object.Ref.Compare) {
		u := byPlugin[ref]
		k8sPlugin, found := cmp.Or(pass.State.Find(ref), pass.State.Find(clusterWide(ref))).(crd.Plugin)
		if !found {
			reportMissing(pass, ref, u)
			continue
		}
		used[k8sPlugin] = true
		if object.RefOf(k8sPlugin) != ref && pass.Objects.Find(ref) != nil {
			lookup.Missing(pass, codes.PluginMissing, ref, u.all()[0].by,
				"the KongClusterPlugin of that name applies instead")
		}
		template, fault := build(pass, k8sPlugin)
		if fault == nil {
			instantiate(pass, template, u)
			continue
		}
		for _, s := range u.all() {
			fault.Involve(s.by.Object)
			if fault.Severity == pipeline.Dropped {
				warnIfAuth(pass, s.by, ref)
			}
		}
	}
	addGlobals(pass, used)

	ofOperator := sync.OnceValue(func() map[object.Ref]bool {
		unchecked := map[object.Ref]bool{}
		for _, f := range pass.Findings() {
			if f.Is(codes.OperatorUnchecked) {
				unchecked[f.Subject()] = true
			}
		}
		return unchecked
	})
	for _, o := range slices.Concat(pass.State.OfKind("KongPlugin"), pass.State.OfKind("KongClusterPlugin")) {
		if !used[o] && !ofOperator()[object.RefOf(o)] {
			finding := pass.Report(codes.Unused, object.At(o, ""),
				"no object in Kong's config references it in %s", annotation.Plugins)
			if isGlobal(o) {
				finding.Suggest("The label global works only on a KongClusterPlugin.")
			} else if len(ofOperator()) > 0 {
				finding.Suggest("Kong Operator's objects, which are not checked, may use it.")
			}
		}
	}
	return nil
}

func clusterWide(ref object.Ref) object.Ref {
	return object.Ref{Kind: "KongClusterPlugin", Name: ref.Name}
}

func isGlobal(o object.Object) bool { return o.GetLabels()["global"] == "true" }

func reportMissing(pass *pipeline.Pass, ref object.Ref, u *users) {
	want, other := ref, clusterWide(ref)
	if pass.Objects.Find(ref) == nil && (pass.Objects.Find(other) != nil || pass.Unknown(other)) {
		want = other
	}
	for _, s := range u.all() {
		finding := lookup.Missing(pass, codes.PluginMissing, want, s.by, "it is live without that plugin")
		if !finding.Is(codes.PluginMissing) {
			continue
		}
		hint := lookup.Hint(pass, other)
		if hint != "" && finding.Hint == codes.PluginMissing.Hint {
			finding.Suggest("%s", hint)
		}
		warnIfAuth(pass, s.by, ref)
	}
}

func instantiate(pass *pipeline.Pass, template *kong.Plugin, u *users) {
	if len(u.consumers) > 0 {
		for _, group := range u.groups {
			pass.Report(codes.ConflictLost, group.by,
				"consumers reference %s too, so the controller applies it to no group",
				lookup.Name(template.Origin.Owner().Object)).
				Involve(template.Origin.Owner().Object).Suggest("Give the group a KongPlugin of its own.")
		}
	}
	instanceNames := map[string]bool{}
	for _, c := range u.combinations() {
		plugin := *template
		plugin.Service, plugin.Route = c.service.name, c.route.name
		plugin.Consumer, plugin.ConsumerGroup = c.consumer.name, c.group.name
		plugin.Origin.From = slices.Clone(plugin.Origin.From)
		var scopes string
		for i, s := range []scope{c.service, c.route, c.consumer, c.group} {
			if s.name != "" {
				plugin.Origin.From = append(plugin.Origin.From, s.by)
				scopes += [...]string{"_service-", "_route-", "_consumer-", "_group-"}[i] + s.name
			}
		}
		if plugin.InstanceName != "" {
			long := fmt.Sprintf("%s-%x", plugin.InstanceName, sha256.Sum256([]byte(scopes)))
			plugin.InstanceName = long[:len(template.InstanceName)+len("-123456789")]
			if instanceNames[plugin.InstanceName] {
				plugin.InstanceName = long
			}
			instanceNames[plugin.InstanceName] = true
		}
		pass.Model.Plugins = append(pass.Model.Plugins, &plugin)
	}
}

func addGlobals(pass *pipeline.Pass, used map[object.Object]bool) {
	working := map[string][]*kong.Plugin{}
	broken := map[string][]object.Ref{}
	for _, k8sPlugin := range object.List[*crd.KongClusterPlugin](pass.State) {
		if !isGlobal(k8sPlugin) {
			continue
		}
		used[k8sPlugin] = true
		if k8sPlugin.Plugin == "" {
			pass.Report(codes.PluginUnusable, object.At(k8sPlugin, "plugin"),
				"it does not say which plugin it configures")
		} else if plugin, fault := build(pass, k8sPlugin); fault == nil {
			working[plugin.Name] = append(working[plugin.Name], plugin)
		} else {
			broken[k8sPlugin.Plugin] = append(broken[k8sPlugin.Plugin], object.RefOf(k8sPlugin))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(working)) {
		plugins := working[name]
		at := plugins[0].Origin.Owner()
		if len(plugins) > 1 {
			finding := pass.Report(codes.ConflictLost, at,
				"%d global plugins are of the type %s, so none of them is applied", len(plugins), name).
				Involve(broken[name]...)
			for _, plugin := range plugins {
				finding.Involve(plugin.Origin.Owner().Object)
			}
			continue
		}
		if len(broken[name]) > 0 {
			pass.Report(codes.Flapping, at,
				"a broken global plugin is of the type %s too, and sometimes the controller leaves out both", name).
				Involve(broken[name]...).Suggest("Delete the broken one.")
		}
		pass.Model.Plugins = append(pass.Model.Plugins, plugins[0])
	}
}
