package edge

import (
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/kicdump/kicdump/filters/internal/codes"
	"github.com/kicdump/kicdump/filters/internal/lookup"
	"github.com/kicdump/kicdump/filters/internal/traffic"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/router"
)

func findOpenAdminAPIs(v *traffic.View) {
	if len(v.Surroundings.AdminPorts) == 0 {
		return
	}
	for _, route := range v.Router().Routes() {
		for _, backend := range route.Service.Backends {
			if v.Among(backend, v.Surroundings.AdminPorts) != nil && v.Router().Facts(route).Access.IsPublic() &&
				!v.LacksPlugin(route.Service, route.Route) {
				v.Report(codes.AdminExposed, route.Origin.Owner(),
					"it leads to Kong's Admin API at %s, and is OPEN TO ANYONE", lookup.Name(backend.Target)).
					Involve(backend.Target)
			}
		}
	}
}

const challengePath = "/.well-known/acme-challenge"

// checkChallenges looks at the solvers' routes that are there and, if more will come, at the global plugins.
func checkChallenges(v *traffic.View) {
	isForChallenges := func(path string) bool { return strings.Contains(path, "acme-challenge") }
	for service, route := range v.Model.Routes() {
		if !slices.ContainsFunc(route.Paths, isForChallenges) && !isForChallenges(ptr.Deref(route.Expression, "")) {
			continue
		}
		if plugin := blockerAmong(v.Running(service, route)); plugin != nil {
			v.Report(codes.ChallengeBlocked, route.Origin.Owner(),
				"it answers ACME challenges, and the %s of %s refuses those",
				plugin.Name, lookup.Name(traffic.OwnerOf(plugin.Origin))).Involve(traffic.OwnerOf(plugin.Origin))
		}
	}
	globals := slices.DeleteFunc(slices.Clone(v.Model.Plugins), func(plugin *kong.Plugin) bool {
		return !v.Surroundings.SolvesHTTP01 || !traffic.IsGlobal(plugin) || !plugin.IsEnabled()
	})
	if plugin := blockerAmong(globals); plugin != nil {
		v.Report(codes.ChallengeBlocked, plugin.Origin.Owner(),
			"this global %s also refuses the requests for %s, with which cert-manager gets certificates",
			plugin.Name, challengePath)
	}
}

func blockerAmong(plugins []*kong.Plugin) *kong.Plugin {
	for _, plugin := range plugins {
		anonymous, _ := plugin.Config["anonymous"].(string)
		if plugin.Authenticates() && anonymous == "" || plugin.LimitsAddresses() && plugin.Restricts() {
			return plugin
		}
	}
	return nil
}

// findPlainTwins leaves those with other backends to the rules for rival routes.
func findPlainTwins(v *traffic.View) {
	hasSecure := false
	for _, route := range v.Model.Routes() {
		hasSecure = hasSecure || traffic.IsHTTPSOnly(route) && traffic.OwnerOf(route.Origin).Kind == "Ingress"
	}
	if !hasSecure {
		return
	}
	for _, route := range v.Router().Routes() {
		if !traffic.IsHTTPSOnly(route.Route) || route.Owner().Kind != "Ingress" || len(route.SNIs) > 0 {
			continue
		}
		for _, sample := range v.Router().Samples(route) {
			sample.Scheme = "http"
			match := v.Router().Match(sample)
			tied := append([]*router.Route{match.Route}, match.Ties...)
			for _, twin := range tied {
				if slices.Contains(tied, route) && twin != nil && isPlainTwin(twin, route) {
					v.Report(codes.PlainTwin, route.Origin.Owner(),
						"it is only for https, but %s matches the same requests over plain HTTP, and only IDs decide",
						traffic.Describe(twin, route)).Involve(twin.Owner())
				}
			}
		}
	}
}

func isPlainTwin(twin, route *router.Route) bool {
	return !traffic.IsHTTPSOnly(twin.Route) && traffic.HaveSameBackends(twin, route)
}
