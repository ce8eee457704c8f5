package follow

import (
	"fmt"
	"slices"

	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/router"
)

// notes says what else could become of a request.
func (t *Traffic) notes(request router.Request, o router.Outcome) (notes []string) {
	if t.helm != nil {
		other := t.helm.Follow(request)
		if RouteName(other) != RouteName(o) || other.Path != o.Path || other.Status != o.Status {
			notes = append(notes, "Under the traditional router, which the Helm chart sets, "+contrast(other, o)+
				". Set Kong's router with --router-flavor.")
		}
	}
	if note := t.cacheNote(request, o); note != "" {
		notes = append(notes, note)
	}
	if o.Route == nil {
		return notes
	}
	facts := t.decides.Facts(o.Route)
	isOffloaded := request.Scheme == "http" && slices.Contains(request.Headers["x-forwarded-proto"], "https")
	if facts.PlainStatus != 0 && isOffloaded {
		notes = append(notes, "Kong trusts X-Forwarded-Proto only from an address in its trusted_ips. From such a "+
			"one this request passes; from a load balancer that is not trusted, each request gets this answer.")
	}
	for _, plugin := range TellingPlugins(facts) {
		var effect string
		switch {
		case plugin.Entity.Answers():
			effect = "may answer in place of the backend"
		case plugin.Entity.Rewrites():
			effect = "may change the path or the Host header"
		}
		if effect != "" && !plugin.Generated && o.Status == 0 {
			notes = append(notes, fmt.Sprintf("%s (%s) %s. It is not applied here.",
				plugin.Name, plugin.Object, effect))
		}
	}
	return notes
}

// RouteName is empty if no route takes the request.
func RouteName(o router.Outcome) string {
	if o.Route == nil {
		return ""
	}
	return o.Route.Name
}

// contrast says how one outcome differs from another. It quotes no path, which a rewrite could make a secret.
func contrast(o, from router.Outcome) string {
	switch {
	case o.Route == nil:
		return "no route matches"
	case RouteName(o) != RouteName(from):
		return "route " + o.Route.Name + " matches it"
	}
	return "the backend gets another path"
}

func (t *Traffic) cacheNote(request router.Request, o router.Outcome) string {
	const cause = "Kong's expressions router caches its answers without their scheme"
	if t.basis.RouterFlavor != kong.Expressions {
		return ""
	}
	if o.CachedAs != nil {
		return fmt.Sprintf("%s, so this one is that of an earlier request over %s. By itself, %s.",
			cause, o.CachedAs.Scheme, contrast(t.decides.Follow(request), o))
	}
	other := request
	other.Scheme = OtherScheme(request.Scheme)
	if stale := t.decides.FollowAll([]router.Request{other, request})[1]; stale.CachedAs != nil {
		return fmt.Sprintf("%s. After the same request over %s, %s.", cause, other.Scheme, contrast(stale, o))
	}
	return ""
}

// OtherScheme swaps http and https.
func OtherScheme(scheme string) string {
	if scheme == "http" {
		return "https"
	}
	return "http"
}
