package rivals

import (
	"slices"
	"strings"

	"github.com/kicdump/kicdump/filters/internal/codes"
	"github.com/kicdump/kicdump/filters/internal/lookup"
	"github.com/kicdump/kicdump/filters/internal/traffic"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/router"
)

// publicWords mark the paths that are usually left open on purpose.
const publicWords = `health healthz healthcheck ready readyz readiness live livez liveness ping status
	version login logout signin signup register auth oauth oauth2 oidc token callback public static assets
	docs swagger openapi webhook webhooks hooks favicon robots`

// privateWords outweigh those.
const privateWords = "admin internal private debug manage management secret secrets"

func isPublic(path string) bool {
	isBreak := func(r rune) bool { return strings.ContainsRune("/-_.", r) }
	words := strings.FieldsFunc(strings.ToLower(path), isBreak)
	has := func(list string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return traffic.IsOneOf(word, list) })
	}
	return strings.HasPrefix(path, "/.well-known/") || has(publicWords) && !has(privateWords)
}

func findBypasses(v *traffic.View, crowded []*router.Route) {
	if !slices.ContainsFunc(v.Model.Plugins, isOwnAuth) {
		return
	}
	for _, route := range crowded {
		running := v.Running(route.Service, route.Route)
		if slices.ContainsFunc(running, mayProtect) || v.LacksPlugin(route.Service, route.Route) {
			continue
		}
		// A prefix's last sample lies below it, and so shows best how much is open.
		for _, sample := range slices.Backward(v.Router().Samples(route)) {
			c := contest{request: traffic.WithoutHeaders(sample), own: route}
			c.rival = runnerUp(v, c)
			if auth := bypassedAuth(v, c); auth != nil {
				reportBypass(v, c, auth)
				break
			}
		}
	}
}

// mayProtect reports whether a plugin may take the place of another route's authentication. A global allow list does
// not: the other route has it too, and asks for credentials as well.
func mayProtect(plugin *kong.Plugin) bool {
	if plugin.MayAuthenticate() || plugin.Authorizes() || plugin.Answers() {
		return true
	}
	return !traffic.IsGlobal(plugin) && (plugin.Restricts() || plugin.IsOpaque())
}

// runnerUp finds the route that would take a request if the one that it is a sample of did not. It may be nil.
func runnerUp(v *traffic.View, c contest) *router.Route {
	match := v.Router().Match(c.request)
	if match.Unknown != "" {
		return nil
	}
	winner := match.Route
	if needsHeaders(c.own) {
		return winner
	}
	rivals := v.Router().Rivals(c.request)
	if winner != c.own || len(rivals) == 0 {
		return nil
	}
	return rivals[0].Route
}

// bypassedAuth finds the authentication that a request escapes by accident, or nil.
func bypassedAuth(v *traffic.View, c contest) *kong.Plugin {
	if c.rival == nil {
		return nil
	}
	theirs := v.Running(c.rival.Service, c.rival.Route)
	if !slices.ContainsFunc(theirs, (*kong.Plugin).MayAuthenticate) || c.looksDeliberate() {
		return nil
	}
	isOpen := v.Router().Facts(c.rival).Access.Open
	for _, plugin := range theirs {
		anonymous, _ := plugin.Config["anonymous"].(string)
		if plugin.MayAuthenticate() && (!isOpen || anonymous == "") {
			return plugin
		}
	}
	return nil
}

func takesMoreThanOnePath(path string) bool {
	return !strings.HasPrefix(path, "=") && path != "~"+literalStart(path)+"$"
}

func (c contest) looksDeliberate() bool {
	own, rival := c.own.Conditions(), c.rival.Conditions()
	onlyReads := len(own.Methods) > 0 && !slices.ContainsFunc(own.Methods, traffic.Writes)
	isCatchAll := len(rival.Paths) == 0 || slices.Contains(rival.Paths, "/")
	sharesHost := len(own.Hosts) > 0 && overlap(own.Hosts, rival.Hosts)
	onlyOneCall := len(own.Methods) > 0 && !slices.ContainsFunc(own.Paths, takesMoreThanOnePath)
	switch {
	case traffic.IsOneOf(c.request.Method, "OPTIONS"), (onlyReads || onlyOneCall) && overlap(own.Paths, rival.Paths):
		return true
	case isCatchAll && !sharesHost && !traffic.HaveSameBackends(c.own, c.rival): // It is only the gateway's fallback.
		return true
	}
	// Only what the route adds to the authenticated path says what it is for.
	return isPublic(strings.TrimPrefix(c.request.Path, strings.TrimSuffix(stemOf(c.rival, c.request), "/")))
}

func reportBypass(v *traffic.View, c contest, auth *kong.Plugin) {
	request := traffic.DescribeRequest(c.request)
	if needsHeaders(c.own) {
		request += ", with the headers or the query that it matches on,"
	}
	v.Report(codes.AuthBypassed, c.own.Origin.Owner(), "%s needs no credentials, though it lies under %s, which has %s",
		request, traffic.Describe(c.rival, c.own), auth.Name).
		Involve(c.rival.Owner()).
		Suggest("Unless it is meant to be public, give it %s too: a route gets no plugin from another. "+
			"If just one path is, match that exactly.",
			lookup.Name(traffic.OwnerOf(auth.Origin)))
}
