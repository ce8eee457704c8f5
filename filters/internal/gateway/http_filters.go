package gateway

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/kicdump/kicdump/filters/internal/annotation"
	"github.com/kicdump/kicdump/filters/internal/versions"
	"github.com/kicdump/kicdump/pipeline/crd"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/object"
)

func hasFilter(r rule, kind gatewayv1.HTTPRouteFilterType) bool {
	return slices.ContainsFunc(r.http().Filters, func(f gatewayv1.HTTPRouteFilter) bool { return f.Type == kind })
}

func isPrefixRewrite(f gatewayv1.HTTPRouteFilter) bool {
	return f.Type == gatewayv1.HTTPRouteFilterURLRewrite && f.URLRewrite != nil && f.URLRewrite.Path != nil &&
		f.URLRewrite.Path.Type == gatewayv1.PrefixMatchHTTPPathModifier
}

func rewritesPrefix(r rule) bool { return slices.ContainsFunc(r.http().Filters, isPrefixRewrite) }

// applyFilters adds the plugins that do what a rule's filters say, for a match on matchedPath.
func (t *translator) applyFilters(route *kong.Route, r rule, matchedPath string) *refusal {
	var request, response transformer
	add := func(name string, config map[string]any, at object.Place) {
		plugin := &kong.Plugin{Name: name, Config: config, Tags: route.Tags, Origin: kong.From(at)}
		if by, _, tagged := route.Origin.Supplier("tags"); tagged {
			plugin.Origin.Supply("tags", by)
		}
		route.Plugins = append(route.Plugins, plugin)
	}
	for i, filter := range r.http().Filters {
		at := r.at().Item("filters", i)
		// With combined services, the rule may be another route's with the same filters.
		at.Object = route.Origin.Owner().Object
		switch {
		case filter.Type == gatewayv1.HTTPRouteFilterRequestHeaderModifier && filter.RequestHeaderModifier != nil:
			request.modify(filter.RequestHeaderModifier, at)
		case filter.Type == gatewayv1.HTTPRouteFilterResponseHeaderModifier && filter.ResponseHeaderModifier != nil:
			response.modify(filter.ResponseHeaderModifier, at)
		case filter.Type == gatewayv1.HTTPRouteFilterURLRewrite && filter.URLRewrite != nil:
			if !request.rewrite(filter.URLRewrite, matchedPath, at) {
				return &refusal{at, "the URLRewrite filter has neither a hostname nor a whole path"}
			}
		case filter.Type == gatewayv1.HTTPRouteFilterRequestRedirect && filter.RequestRedirect != nil:
			redirect := filter.RequestRedirect
			t.reportIgnoredRedirect(redirect, at)
			config := map[string]any{"status_code": float64(*redirect.StatusCode)}
			if t.pass.Settings.KongAtLeast(3, 9) {
				config["location"] = location(redirect, "/")
				config["keep_incoming_path"] = fullPath(redirect.Path) == nil
				add("redirect", config, at)
			} else {
				add("request-termination", config, at)
				response.header(at, "Location", location(redirect, matchedPath), "add")
			}
		case filter.Type == gatewayv1.HTTPRouteFilterExtensionRef && filter.ExtensionRef != nil:
			if filter.ExtensionRef.Group != crd.Group || filter.ExtensionRef.Kind != "KongPlugin" {
				return &refusal{at, "an ExtensionRef must be to a KongPlugin of " + crd.Group}
			}
			uses := annotation.PluginUses(string(filter.ExtensionRef.Name), at)
			route.Origin.Plugins = append(route.Origin.Plugins, uses...)
		case filter.Type != gatewayv1.HTTPRouteFilterRequestMirror && t.release.Has(versions.UnknownFiltersIgnored):
			t.ignored(at, fmt.Sprintf("this %s filter", filter.Type))
		default:
			return &refusal{at, fmt.Sprintf("the controller does not support this %s filter", filter.Type)}
		}
	}
	if request.config != nil {
		add("request-transformer", request.config, request.at)
	}
	if response.config != nil {
		add("response-transformer", response.config, response.at)
	}
	return nil
}

func (t *translator) reportIgnoredRedirect(redirect *gatewayv1.HTTPRequestRedirectFilter, at object.Place) {
	if redirect.Path != nil && fullPath(redirect.Path) == nil {
		t.ignored(at.Dot("requestRedirect.path"), "a redirect's ReplacePrefixMatch")
	}
	if redirect.Hostname == nil && (redirect.Scheme != nil || redirect.Port != nil) {
		t.ignored(at.Dot("requestRedirect"), "the scheme and port of a redirect that has no hostname").
			Suggest("Add the hostname.")
	}
}

func fullPath(modifier *gatewayv1.HTTPPathModifier) *string {
	if modifier == nil || modifier.Type != gatewayv1.FullPathHTTPPathModifier {
		return nil
	}
	return modifier.ReplaceFullPath
}

func location(redirect *gatewayv1.HTTPRequestRedirectFilter, defaultPath string) string {
	target := ptr.Deref(fullPath(redirect.Path), defaultPath)
	if redirect.Hostname == nil {
		return target
	}
	authority := string(*redirect.Hostname)
	if redirect.Port != nil {
		authority += fmt.Sprint(":", *redirect.Port)
	}
	return ptr.Deref(redirect.Scheme, "http") + "://" + path.Join(authority, target)
}

// A transformer gathers the filters that become one request-transformer or response-transformer.
type transformer struct {
	config map[string]any
	at     object.Place
}

func (t *transformer) start(at object.Place) {
	if t.config == nil {
		t.config, t.at = map[string]any{}, at
	}
}

func (t *transformer) section(name string) map[string]any {
	if t.config[name] == nil {
		t.config[name] = map[string]any{}
	}
	return t.config[name].(map[string]any)
}

func (t *transformer) header(at object.Place, name, value string, actions ...string) {
	t.start(at)
	if value != "" {
		name += ":" + value
	}
	for _, action := range actions {
		headers, _ := t.section(action)["headers"].([]any)
		t.section(action)["headers"] = append(headers, name)
	}
}

func (t *transformer) modify(filter *gatewayv1.HTTPHeaderFilter, at object.Place) {
	t.start(at)
	for _, h := range filter.Set {
		t.header(at, string(h.Name), h.Value, "replace", "add")
	}
	for _, h := range filter.Add {
		t.header(at, string(h.Name), h.Value, "append")
	}
	for _, name := range filter.Remove {
		t.header(at, name, "", "remove")
	}
}

func (t *transformer) rewrite(filter *gatewayv1.HTTPURLRewriteFilter, matchedPath string, at object.Place) (ok bool) {
	t.start(at)
	if filter.Hostname != nil {
		t.header(at, "host", string(*filter.Hostname), "replace", "add")
	}
	if filter.Path == nil {
		return filter.Hostname != nil
	}
	uri := fullPath(filter.Path)
	if filter.Path.Type == gatewayv1.PrefixMatchHTTPPathModifier {
		uri = new(prefixTemplate(filter.Path.ReplacePrefixMatch, prefixOf(matchedPath) == "/"))
	}
	if ptr.Deref(uri, "") != "" {
		t.section("replace")["uri"] = *uri
	}
	return uri != nil
}

// prefixTemplate puts the captured rest of the path behind its new prefix.
// Below the root, the capture starts with its slash.
func prefixTemplate(replacement *string, atRoot bool) string {
	const rest = "uri_captures[1]"
	if replacement == nil {
		return "/"
	}
	switch prefix := strings.TrimSuffix(*replacement, "/"); {
	case prefix == "" && atRoot:
		return `$(` + rest + ` == nil and "/" or "/" .. ` + rest + `)`
	case prefix == "":
		return `$(` + rest + ` == nil and "/" or ` + rest + `)`
	case atRoot:
		return prefix + `$(` + rest + ` == nil and "" or "/" .. ` + rest + `)`
	default:
		return prefix + `$(` + rest + `)`
	}
}
