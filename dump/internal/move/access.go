package move

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kicdump/kicdump/dump/internal/follow"
	"github.com/kicdump/kicdump/dump/internal/jsontext"
	"github.com/kicdump/kicdump/dump/internal/limits"
	"github.com/kicdump/kicdump/dump/internal/nginx"
	"github.com/kicdump/kicdump/dump/verdict"
	"github.com/kicdump/kicdump/pipeline/router"
)

// authSuccessors has, for each way to authenticate, the plugin that does the same, or "" if any may.
var authSuccessors = map[nginx.Auth]struct{ plugin, hint string }{
	nginx.Basic:  {"basic-auth", "Use the plugin basic-auth, and give each user a KongConsumer with a credential."},
	nginx.Digest: {"", "Kong has no digest authentication; use the plugin basic-auth or hmac-auth."},
	nginx.External: {"", "Use a plugin that checks the same credentials: jwt, key-auth, " +
		"Kong Enterprise's openid-connect, or one of your own."},
	nginx.ClientCertificate: {"mtls-auth", "Use Kong Enterprise's plugin mtls-auth, " +
		"or verify clients in front of Kong."},
}

func (m *Move) compareAccess(c *Verdict, route *router.Route) {
	l, access := c.Location, m.after.Facts(route).Access
	checks := !access.Open || len(access.Unknown) > 0
	for _, auth := range l.Auth() {
		successor := authSuccessors[auth]
		admitted, isKnown := m.after.Admitted(route)
		locksOut := isKnown && len(admitted) == 0 && !m.after.ConsumersUnknown
		hasIt := successor.plugin == "" || slices.Contains(access.Auth, successor.plugin) || len(access.Unknown) > 0
		if !checks || !hasIt || locksOut && len(access.Unknown) == 0 {
			c.differsIn("access", successor.hint)
		} else {
			c.skip("which credentials pass "+string(auth), l.Ingress)
		}
	}
	c.Opens = l.Auth() != nil && access.IsPublic()
	if l.Auth() == nil && !access.Open {
		c.differsIn("access", "ingress-nginx asked for no credentials here; take the plugins that do off this route.")
	}
	if c.Unknown == "" && !(isSameRanges(l.Access.Allow, access.From) && isSameRanges(l.Access.Deny, access.NotFrom)) {
		c.differsIn("access", "Use the plugin ip-restriction, with the same ranges under allow and deny.")
	}
	if l.Access.IsEither && l.Auth() != nil && l.Access.Allow != nil {
		c.skip("satisfy: any, since Kong's plugins ask for both the address and the credentials", l.Ingress)
	}
}

func isSameRanges(ranges []netip.Prefix, texts []string) bool {
	others := sets.New[netip.Prefix]()
	for _, text := range texts {
		prefix, _ := nginx.ParseRange(text) // One that is invalid equals none of the valid ones.
		others.Insert(prefix)
	}
	return others.Equal(sets.New(ranges...))
}

func tellNginxAccess(l *nginx.Location) string {
	var ways []string
	for _, auth := range l.Auth() {
		ways = append(ways, string(auth))
	}
	text := "whoever passes " + strings.Join(ways, " and ")
	if ways == nil {
		text = "anyone"
	}
	if count := len(l.Access.Allow); count > 0 {
		text += ", only from " + verdict.Count(count, "range")
	}
	if count := len(l.Access.Deny); count > 0 {
		text += ", not from " + verdict.Count(count, "range")
	}
	return text
}

// limitHints are by the indexes of [limits.Limits].
var limitHints = limits.Limits{
	limits.ConnectTimeout:    "Annotate the Service with konghq.com/connect-timeout, in milliseconds.",
	limits.ReadTimeout:       "Annotate the Service with konghq.com/read-timeout, in milliseconds.",
	limits.WriteTimeout:      "Annotate the Service with konghq.com/write-timeout, in milliseconds.",
	limits.RequestBuffering:  `Set konghq.com/request-buffering to "true" or "false".`,
	limits.ResponseBuffering: `Set konghq.com/response-buffering to "true" or "false".`,
	limits.BodyLimit:         "Use the plugin request-size-limiting, with the same allowed_payload_size.",
	limits.Balancing: "Name a KongUpstreamPolicy in the Service's konghq.com/upstream-policy, with " +
		"algorithm: consistent-hashing and a hashOn.",
}

func (m *Move) compareLimits(c *Verdict, route *router.Route) {
	differs := func(was, is, hint string) {
		if was != "" && was != is {
			c.was, c.is = append(c.was, was), append(c.is, is)
			c.differsIn("limits", hint)
		}
	}
	given, now := c.Location.Limits, limits.Of(m.after, route)
	var then limits.Limits
	then.SetTimeouts(1000*given.ConnectSeconds, 1000*given.ReadSeconds, 1000*given.SendSeconds)
	then.SetBuffering(given.RequestBuffering, given.ResponseBuffering)
	if given.BodyBytes != nil {
		then.SetBodyLimit(*given.BodyBytes)
	}
	switch {
	case given.HasCookieAffinity:
		then[limits.Balancing] = limits.CookieAffinity
	case given.IsHashed && !strings.HasPrefix(now[limits.Balancing], "affinity"):
		then[limits.Balancing] = limits.HashAffinity
	}
	for i := range then {
		differs(then[i], now[i], limitHints[i])
	}

	plugins := follow.TellingPlugins(m.after.Facts(route))
	was, is := compareCORS(c.Location.CORS, plugins)
	differs(was, is, "Use the plugin cors, with the same origins, methods and headers. "+
		"Its credentials are off by default, and ingress-nginx's were on.")
	limitsRate := func(p router.Plugin) bool { return strings.HasPrefix(p.Name, "rate-limiting") }
	if given.PerSecond+given.PerMinute > 0 && !slices.ContainsFunc(plugins, limitsRate) {
		differs("a rate limit", "no rate limit", "Use the plugin rate-limiting, with limit_by: ip.")
	} else if given.PerSecond+given.PerMinute > 0 {
		c.skip("how many requests a rate limit lets through", c.Location.Ingress)
	}
}

// compareCORS names the first setting that differs. It gives two empty texts if none does.
func compareCORS(then *nginx.CORS, plugins []router.Plugin) (was, is string) {
	i := slices.IndexFunc(plugins, func(p router.Plugin) bool { return p.Name == "cors" })
	switch {
	case then == nil && i < 0:
		return "", ""
	case then == nil:
		return "no CORS", "CORS"
	case i < 0:
		return "CORS", "no CORS"
	}
	var now struct {
		Origins, Methods, Headers []string
		Exposed                   []string `json:"exposed_headers"`
		Credentials               bool
		MaxAge                    int `json:"max_age"`
	}
	_ = json.Unmarshal(jsontext.Compact(plugins[i].Entity.Config), &now) // Kong rejects a field of another type.
	setting := ""
	switch {
	case !isSameWords(plainOrigins(then.Origins), plainOrigins(now.Origins)):
		setting = "origins"
	case then.Credentials != now.Credentials:
		const with = "CORS with credentials "
		return fmt.Sprint(with, then.Credentials), fmt.Sprint(with, now.Credentials)
	case len(then.Methods) > 0 && !isSameWords(then.Methods, now.Methods):
		setting = "methods"
	case len(then.Headers) > 0 && !isSameWords(then.Headers, now.Headers):
		setting = "headers"
	case !isSameWords(then.Exposed, now.Exposed):
		setting = "exposed headers"
	case cmp.Or(then.MaxAge, now.MaxAge) != now.MaxAge:
		setting = "max age"
	default:
		return "", ""
	}
	return "CORS with its own " + setting, "CORS with other " + setting
}

func isSameWords(a, b []string) bool {
	words := func(list []string) []string { return strings.Fields(strings.ToLower(strings.Join(list, " "))) }
	return sets.New(words(a)...).Equal(sets.New(words(b)...))
}

// anyLabel matches the ways to write a wildcard in an origin: ingress-nginx's star, and Kong's regular expressions.
var anyLabel = regexp.MustCompile(`(\[[^]]+\]|\.)[*+]|\*`)

// plainOrigins is nil for any origin.
func plainOrigins(origins []string) (plain []string) {
	if slices.Contains(origins, "*") {
		return nil
	}
	for _, origin := range origins {
		plain = append(plain, strings.ReplaceAll(anyLabel.ReplaceAllString(origin, "*"), `\`, ""))
	}
	return plain
}
