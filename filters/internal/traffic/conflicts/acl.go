package conflicts

import (
	"maps"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/kicdump/kicdump/filters/internal/codes"
	"github.com/kicdump/kicdump/filters/internal/lookup"
	"github.com/kicdump/kicdump/filters/internal/traffic"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/object"
)

func findACLsWithoutAuth(v *traffic.View) {
	if !v.HasPlugin("acl") {
		return
	}
	for service, route := range v.Model.Routes() {
		running := v.Running(service, route)
		plugin := traffic.Named(running, "acl")
		if plugin == nil || slices.ContainsFunc(running, (*kong.Plugin).MayIdentify) || v.LacksPlugin(service, route) {
			continue
		}
		acl := traffic.OwnerOf(plugin.Origin)
		v.Report(codes.ACLWithoutAuth, object.Place{Object: traffic.OwnerOf(route.Origin)},
			"no plugin says who the consumer is, so the acl of %s answers every request with 401", lookup.Name(acl)).
			Involve(acl)
	}
}

// findEmptyGroups says nothing where a consumer is unread, or where a plugin may bring groups of its own.
func findEmptyGroups(v *traffic.View) {
	if !v.HasPlugin("acl") || v.LacksConsumers() {
		return
	}
	members := map[string]bool{}
	for _, consumer := range v.Model.Consumers {
		for _, acl := range consumer.ACLs {
			members[ptr.Deref(acl.Group, "")] = true
		}
	}
	for _, group := range v.Model.ConsumerGroups {
		members[group.Name] = true
	}
	groups := slices.Sorted(maps.Keys(members))
	for service, route := range v.Model.Routes() {
		running := v.Running(service, route)
		plugin := traffic.Named(running, "acl")
		if plugin == nil || slices.ContainsFunc(running, (*kong.Plugin).IsOpaque) {
			continue
		}
		for at, group := range traffic.Written(plugin, "allow") {
			if members[group] {
				continue
			}
			finding := v.Report(codes.ACLGroupEmpty, at, "it allows the group %s, which no consumer is in", group)
			if near := pipeline.NearMiss(group, groups); near != "" {
				finding.Suggest("Did you mean %s?", near)
			}
		}
	}
}
