package ingress

import (
	"cmp"
	"regexp"

	"github.com/kicdump/kicdump/filters/internal/annotation"
	"github.com/kicdump/kicdump/filters/internal/codes"
	"github.com/kicdump/kicdump/filters/internal/versions"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/object"
)

// rewrite gives each route that asks for a rewrite its plugin. If one cannot have it, the controller
// drops the whole service, with the routes of every other Ingress to the same backend.
func rewrite(pass *pipeline.Pass, service *kong.Service) (ok bool) {
	for _, route := range service.Routes {
		ingress := pass.State.Find(route.Origin.Owner().Object)
		target, wanted := ingress.GetAnnotations()[annotation.Rewrite]
		if !wanted {
			continue
		}
		at := object.AtAnnotation(ingress, annotation.Rewrite)
		uri, valid := rewriteTemplate(cmp.Or(target, "/"))
		var finding *pipeline.Finding
		switch {
		case !pass.Settings.FeatureGates[pipeline.GateRewriteURIs]:
			finding = pass.Report(codes.Unsupported, at,
				"the feature gate for rewrites is off, so every route to %s is left out", service.Name).
				Suggest("%s, or remove the annotation.",
					versions.Of(&pass.Settings).HowToEnableGate(pipeline.GateRewriteURIs))
		case !valid:
			finding = pass.Report(codes.Unsupported, at,
				"the rewrite is malformed, so every route to %s is left out", service.Name).
				Suggest(`Write $1 for a capture group, and \$ for a dollar sign.`)
		default:
			route.Plugins = append(route.Plugins, &kong.Plugin{
				Name:   "request-transformer",
				Config: map[string]any{"replace": map[string]any{"uri": uri}},
				Origin: kong.From(at),
			})
			continue
		}
		finding.Involve(service.Origin.Objects()...)
		if backend := service.Backends[0]; isFacade(backend) {
			finding.Involve(backend.Target)
		}
		return false
	}
	return true
}

var rewriteToken = regexp.MustCompile(`\\\$|\$\p{Nd}+|[$\\]`)

// rewriteTemplate turns $1 into the template that request-transformer takes.
func rewriteTemplate(target string) (template string, valid bool) {
	valid = true
	template = rewriteToken.ReplaceAllStringFunc(target, func(token string) string {
		valid = valid && len(token) > 1
		if token == `\$` {
			return "$"
		}
		return "$(uri_captures[" + token[1:] + "])"
	})
	return template, valid
}
