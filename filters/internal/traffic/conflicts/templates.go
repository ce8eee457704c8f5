package conflicts

import (
	"github.com/kicdump/kicdump/filters/internal/codes"
	"github.com/kicdump/kicdump/filters/internal/traffic"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/object"
)

func checkTemplates(v *traffic.View) {
	seen := map[object.Ref]bool{}
	for _, plugin := range v.Model.Plugins {
		owner := traffic.OwnerOf(plugin.Origin)
		if plugin.Name != "request-transformer" || !plugin.IsEnabled() || seen[owner] {
			continue
		}
		seen[owner] = true
		for field, template := range traffic.TemplatesOf(plugin) {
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
