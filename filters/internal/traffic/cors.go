package traffic

import (
	"slices"

	"github.com/kicdump/kicdump/filters/internal/annotation"
	"github.com/kicdump/kicdump/filters/internal/codes"
	"github.com/kicdump/kicdump/filters/internal/lookup"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/object"
	"github.com/kicdump/kicdump/pipeline/router"
)

func checkPreflights(v *view) {
	if !v.hasPlugin("cors") {
		return
	}
	isSelective := false
	for service, route := range v.Model.Routes() {
		isSelective = isSelective || len(route.Methods)+len(route.Headers) > 0 || route.Expression != nil
		v.checkPreflightAuth(service, route)
	}
	if !isSelective {
		return
	}
	for _, route := range v.router().Routes() {
		running := v.running(route.Service, route.Route)
		cors := named(running, "cors")
		if cors != nil && !route.IsStream() && !isGRPC(route.Route) {
			v.checkPreflightRoute(route, cors, running)
		}
	}
}

func (v *view) checkPreflightRoute(route *router.Route, cors *kong.Plugin, running []*kong.Plugin) {
	conditions := route.Conditions()
	lacksMethod := len(conditions.Methods) > 0 && !slices.Contains(conditions.Methods, "OPTIONS")
	needsOwnHeader := slices.ContainsFunc(conditions.Headers, func(name string) bool {
		return !isOneOf(name, "origin referer user-agent accept accept-language access-control-request-method")
	})
	// A plain read needs no preflight, and a global plugin does not say that this route is for more.
	isPlainRead := !slices.ContainsFunc(conditions.Methods, writes) && !slices.ContainsFunc(running, (*kong.Plugin).MayAuthenticate)
	if !lacksMethod && !needsOwnHeader || isGlobal(cors) && isPlainRead {
		return
	}
	for _, sample := range v.router().Samples(route) {
		preflight := withoutHeaders(sample)
		preflight.Method = "OPTIONS"
		match := v.router().Match(preflight)
		if match.Unknown != "" {
			continue
		}
		taker := match.Route
		outcome := "gets 404"
		if taker != nil {
			if named(v.running(taker.Service, taker.Route), "cors") != nil {
				continue
			}
			outcome = "goes to " + describe(taker, route) + ", which has no cors"
		}
		why, remedy := "does not match OPTIONS", "Add OPTIONS to "+annotation.Methods+"."
		switch {
		case needsOwnHeader:
			why = "matches on a header that a preflight does not carry"
			remedy = "Add a route for OPTIONS alone on that path, with the cors plugin and no match on headers."
		case route.Owner().Kind == "HTTPRoute":
			remedy = "Add a match with method: OPTIONS to the rule."
		}
		v.Report(codes.CORSPreflight, route.Origin.Owner(), "it has cors and %s, so a browser's %s %s",
			why, describeRequest(preflight), outcome).Involve(ownerOf(cors.Origin)).Suggest("%s", remedy)
		return
	}
}

// checkPreflightAuth warns where cors passes a preflight on to a plugin that wants credentials, which it never has.
func (v *view) checkPreflightAuth(service *kong.Service, route *kong.Route) {
	running := v.running(service, route)
	cors := named(running, "cors")
	if cors == nil || cors.Config["preflight_continue"] != true {
		return
	}
	for _, plugin := range running {
		anonymous, _ := plugin.Config["anonymous"].(string)
		letsItPass := anonymous != "" || plugin.Config["run_on_preflight"] == false
		if !plugin.MayAuthenticate() || plugin.IsOpaque() || letsItPass {
			continue
		}
		at := object.Place{Object: ownerOf(cors.Origin), Field: "config.preflight_continue"}
		v.Report(codes.CORSPreflight, at, "it passes preflights on, and the %s of %s answers them with 401",
			plugin.Name, lookup.Name(ownerOf(plugin.Origin))).
			Involve(ownerOf(route.Origin), ownerOf(plugin.Origin)).
			Suggest("Remove preflight_continue, so that the cors plugin answers them itself.")
	}
}
