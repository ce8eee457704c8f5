package conflicts

import (
	"slices"

	"github.com/kicdump/kicdump/filters/internal/annotation"
	"github.com/kicdump/kicdump/filters/internal/codes"
	"github.com/kicdump/kicdump/filters/internal/lookup"
	"github.com/kicdump/kicdump/filters/internal/traffic"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/object"
	"github.com/kicdump/kicdump/pipeline/router"
)

func checkPreflights(v *traffic.View) {
	if !v.HasPlugin("cors") {
		return
	}
	isSelective := false
	for service, route := range v.Model.Routes() {
		isSelective = isSelective || len(route.Methods)+len(route.Headers) > 0 || route.Expression != nil
		checkPreflightAuth(v, service, route)
	}
	if !isSelective {
		return
	}
	for _, route := range v.Router().Routes() {
		running := v.Running(route.Service, route.Route)
		cors := traffic.Named(running, "cors")
		if cors != nil && !route.IsStream() && !traffic.IsGRPC(route.Route) {
			checkPreflightRoute(v, route, cors, running)
		}
	}
}

func checkPreflightRoute(v *traffic.View, route *router.Route, cors *kong.Plugin, running []*kong.Plugin) {
	conditions := route.Conditions()
	lacksMethod := len(conditions.Methods) > 0 && !slices.Contains(conditions.Methods, "OPTIONS")
	needsOwnHeader := slices.ContainsFunc(conditions.Headers, func(name string) bool {
		return !traffic.IsOneOf(name, "origin referer user-agent accept accept-language access-control-request-method")
	})
	// A plain read needs no preflight, and a global plugin does not say that this route is for more.
	isPlainRead := !slices.ContainsFunc(conditions.Methods, traffic.Writes) &&
		!slices.ContainsFunc(running, (*kong.Plugin).MayAuthenticate)
	if !lacksMethod && !needsOwnHeader || traffic.IsGlobal(cors) && isPlainRead {
		return
	}
	for _, sample := range v.Router().Samples(route) {
		preflight := traffic.WithoutHeaders(sample)
		preflight.Method = "OPTIONS"
		match := v.Router().Match(preflight)
		if match.Unknown != "" {
			continue
		}
		taker := match.Route
		outcome := "gets 404"
		if taker != nil {
			if traffic.Named(v.Running(taker.Service, taker.Route), "cors") != nil {
				continue
			}
			outcome = "goes to " + traffic.Describe(taker, route) + ", which has no cors"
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
			why, traffic.DescribeRequest(preflight), outcome).
			Involve(traffic.OwnerOf(cors.Origin)).Suggest("%s", remedy)
		return
	}
}

// checkPreflightAuth warns where cors passes a preflight on to a plugin that wants credentials, which it never has.
func checkPreflightAuth(v *traffic.View, service *kong.Service, route *kong.Route) {
	running := v.Running(service, route)
	cors := traffic.Named(running, "cors")
	if cors == nil || cors.Config["preflight_continue"] != true {
		return
	}
	for _, plugin := range running {
		anonymous, _ := plugin.Config["anonymous"].(string)
		letsItPass := anonymous != "" || plugin.Config["run_on_preflight"] == false
		if !plugin.MayAuthenticate() || plugin.IsOpaque() || letsItPass {
			continue
		}
		at := object.Place{Object: traffic.OwnerOf(cors.Origin), Field: "config.preflight_continue"}
		v.Report(codes.CORSPreflight, at, "it passes preflights on, and the %s of %s answers them with 401",
			plugin.Name, lookup.Name(traffic.OwnerOf(plugin.Origin))).
			Involve(traffic.OwnerOf(route.Origin), traffic.OwnerOf(plugin.Origin)).
			Suggest("Remove preflight_continue, so that the cors plugin answers them itself.")
	}
}
