package traffic

import (
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/object"
	"github.com/kicdump/kicdump/pipeline/router"
)

// OwnerOf is the object that defines an entity.
func OwnerOf(origin kong.Origin) object.Ref { return origin.Owner().Object }

// Named finds the plugin of a type among some, or nil.
func Named(plugins []*kong.Plugin, name string) *kong.Plugin {
	for _, plugin := range plugins {
		if plugin.Name == name {
			return plugin
		}
	}
	return nil
}

// IsGlobal reports whether a plugin is a KongClusterPlugin with the label global.
func IsGlobal(plugin *kong.Plugin) bool {
	return plugin.Service+plugin.Route+plugin.Consumer+plugin.ConsumerGroup == "" &&
		OwnerOf(plugin.Origin).Kind == "KongClusterPlugin"
}

// TemplatesOf yields the field and the text of each template in a request-transformer's config.
func TemplatesOf(plugin *kong.Plugin) iter.Seq2[string, string] {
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

// IsHTTPSOnly reports whether a route refuses or redirects plain HTTP.
func IsHTTPSOnly(route *kong.Route) bool {
	return slices.Contains(route.Protocols, "https") && !slices.Contains(route.Protocols, "http")
}

// IsGRPC reports whether a route is for gRPC.
func IsGRPC(route *kong.Route) bool {
	return len(route.Protocols) > 0 && strings.HasPrefix(route.Protocols[0], "grpc")
}

// HaveSameBackends reports whether two routes lead to the same ports of the same Services.
func HaveSameBackends(a, b *router.Route) bool {
	return slices.EqualFunc(a.Service.Backends, b.Service.Backends, func(a, b kong.Backend) bool {
		return a.Target == b.Target && a.Port == b.Port
	})
}

// Written yields the items of a list in a plugin's config, with their places, unless they come from a Secret.
func Written(plugin *kong.Plugin, list string) iter.Seq2[object.Place, string] {
	return func(yield func(object.Place, string) bool) {
		items, _ := plugin.Config[list].([]any)
		for i, item := range items {
			at := object.Place{Object: OwnerOf(plugin.Origin), Field: "config"}.Item(list, i)
			text, _ := item.(string)
			if _, _, isSupplied := plugin.Origin.Supplier(at.Field); !isSupplied && !yield(at, text) {
				return
			}
		}
	}
}
