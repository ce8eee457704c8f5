package conflicts

import (
	"slices"

	"github.com/kicdump/kicdump/filters/internal/codes"
	"github.com/kicdump/kicdump/filters/internal/lookup"
	"github.com/kicdump/kicdump/filters/internal/traffic"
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
