package move

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/kicdump/kicdump/dump/internal/follow"
	"github.com/kicdump/kicdump/dump/internal/jsontext"
	"github.com/kicdump/kicdump/dump/internal/nginx"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/router"
)

const addedHint = "ingress-nginx did not do what this plugin does; take it off this route."

// comparePlugins judges those that no other comparison covers. What one does to a request is a difference, one that
// only observes is none, and the rest are named.
func (m *Move) comparePlugins(c *Verdict) {
	const onlyKongs = "the effect of a plugin that only Kong has"
	l, hasRateLimit := c.Location, false
	hadRateLimit := l.Limits.PerSecond+l.Limits.PerMinute > 0
	for _, p := range follow.TellingPlugins(m.after.Facts(c.after.Route)) {
		_, actsOnRequests := p.Entity.MayDo()
		switch isRateLimit := strings.HasPrefix(p.Name, "rate-limiting"); {
		case p.Entity.Observes(), isCompared(p, l):
		case isRateLimit && hadRateLimit:
			hasRateLimit = true
			c.skip("how many requests a rate limit lets through", l.Ingress)
		case mayReplace(p, l), !p.Entity.IsModelled(), !actsOnRequests && !isRateLimit:
			c.skip(onlyKongs, p.Object)
		case isRateLimit:
			c.limitDiffers("no rate limit", "a rate limit", addedHint)
		default:
			c.differsIn("plugins", addedHint)
		}
	}
	if hadRateLimit && !hasRateLimit {
		c.limitDiffers("a rate limit", "no rate limit", "Use the plugin rate-limiting, with limit_by: ip.")
	}
	const most = 100
	forSome, _ := m.after.ConsumerPlugins(c.after.Route, most)
	for _, p := range forSome {
		if !p.Entity.Observes() {
			c.skip(onlyKongs, p.Object)
		}
	}
}

// isCompared reports whether all that a plugin does shows in who gets in, the path, the host or the limits, or is
// what ingress-nginx did too.
func isCompared(p router.Plugin, l *nginx.Location) bool {
	switch p.Name {
	case "cors", "request-size-limiting", "acl", "ip-restriction", "session":
		return true
	case "correlation-id":
		name, _ := p.Entity.Config["header_name"].(string)
		return strings.EqualFold(name, "X-Request-ID")
	case "request-transformer":
		return !editsMore(p.Entity, l)
	}
	return p.Authenticates
}

// editsMore reports whether a request-transformer changes what the path and the host of a sample do not show.
func editsMore(plugin *kong.Plugin, l *nginx.Location) bool {
	config := gjson.ParseBytes(jsontext.Compact(plugin.Config))
	edits := config.Get("http_method").String() != ""
	for _, action := range []string{"remove", "rename", "replace", "add", "append"} {
		adds := action == "add" || action == "append"
		edits = edits || len(config.Get(action+".body").Array()) > 0 ||
			!adds && !hasQuery(l) && len(config.Get(action+".querystring").Array()) > 0
		for _, entry := range config.Get(action + ".headers").Array() {
			name, _, _ := strings.Cut(strings.ToLower(entry.String()), ":")
			// ingress-nginx keeps the password from the backend.
			wasRemoved := action == "remove" && name == "authorization" && slices.Contains(l.Auth(), nginx.Basic)
			edits = edits || name != "host" && !wasRemoved
		}
	}
	return edits
}

// predecessors has, for a plugin, what is not modelled of ingress-nginx and may have done its work.
var predecessors = map[string][]string{
	"request-transformer": {
		"x-forwarded-prefix", "proxy-set-headers", "connection-proxy-header", "auth-response-headers",
	},
	"rate-limiting": {"limit-connections"},
	"bot-detection": {"block-user-agents"},
}

func mayReplace(p router.Plugin, l *nginx.Location) bool {
	return slices.ContainsFunc(l.Unmodelled(), func(name string) bool {
		return nginx.IsSnippet(name) || slices.Contains(predecessors[p.Name], name)
	})
}
