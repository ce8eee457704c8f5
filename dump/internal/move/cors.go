package move

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kicdump/kicdump/dump/internal/follow"
	"github.com/kicdump/kicdump/dump/internal/jsontext"
	"github.com/kicdump/kicdump/dump/internal/nginx"
	"github.com/kicdump/kicdump/dump/verdict"
	"github.com/kicdump/kicdump/pipeline/router"
)

// What ingress-nginx allows unless an annotation says otherwise.
var (
	corsMethods = strings.Fields("GET PUT POST DELETE PATCH OPTIONS")
	corsHeaders = strings.Fields("DNT Keep-Alive User-Agent X-Requested-With If-Modified-Since Cache-Control " +
		"Content-Type Range Authorization")
)

const (
	corsMaxAge = 1_728_000

	corsHint = "Use the plugin cors, with credentials: true unless cors-allow-credentials was false, and with the " +
		"origins, methods, headers, exposed_headers and max_age that annotations gave. " + wildcardHint
	wildcardHint = `Write the origin https://*.example.com as https://[a-z0-9-]+\.example\.com.`
)

type corsConfig struct {
	Origins, Methods, Headers []string
	Exposed                   []string `json:"exposed_headers"`
	Credentials               bool
	MaxAge                    int `json:"max_age"`
}

func (m *Move) compareCORS(c *Verdict) {
	then, plugins := c.Location.CORS, follow.TellingPlugins(m.after.Facts(c.after.Route))
	i := slices.IndexFunc(plugins, func(p router.Plugin) bool { return p.Name == "cors" })
	switch {
	case then == nil && i < 0:
	case then == nil && mayReplace(plugins[i], c.Location):
		c.skip("whether a snippet did what the plugin cors does", c.Location.Ingress)
	case then == nil:
		c.limitDiffers("no CORS", "CORS", addedHint)
	case i < 0:
		c.limitDiffers("CORS", "no CORS", corsHint)
	default:
		var now corsConfig
		_ = json.Unmarshal(jsontext.Compact(plugins[i].Entity.Config), &now) // Kong rejects a field of another type.
		c.compareCORSFields(then, now)
		m.compareOrigins(c, then.Origins, now.Origins)
	}
}

func (c *Verdict) compareCORSFields(then *nginx.CORS, now corsConfig) {
	if then.Credentials != now.Credentials {
		const with = "CORS with credentials "
		c.limitDiffers(fmt.Sprint(with, then.Credentials), fmt.Sprint(with, now.Credentials),
			fmt.Sprintf("Give the plugin cors credentials: %t.", then.Credentials))
	}
	isLooser := then.MaxAge == 0 && now.MaxAge != corsMaxAge
	for _, list := range []struct {
		noun, field       string
		was, fallback, is []string
	}{
		{"method", "methods", then.Methods, corsMethods, now.Methods},
		{"header", "headers", then.Headers, corsHeaders, now.Headers},
		{"exposed header", "exposed_headers", then.Exposed, nil, now.Exposed},
	} {
		was, is, hint := wordsOf(list.was), wordsOf(list.is), "Give the plugin cors the same "+list.field+"."
		allowsAny := is.Len() == 0 && list.fallback != nil
		if was.Len() == 0 && list.fallback != nil {
			was, hint = wordsOf(list.fallback), "Give the plugin cors the "+list.field+" that ingress-nginx "+
				"allows by default: "+strings.Join(list.fallback, ", ")+"."
			if allowsAny || is.IsSuperset(was) {
				isLooser = isLooser || !is.Equal(was)
				continue
			}
		}
		c.compareCORSList(list.noun, was, is, allowsAny, hint)
	}
	if then.MaxAge != 0 && then.MaxAge != now.MaxAge {
		const age = "CORS with a max age of %d s"
		is := "CORS with no max age"
		if now.MaxAge != 0 {
			is = fmt.Sprintf(age, now.MaxAge)
		}
		c.limitDiffers(fmt.Sprintf(age, then.MaxAge), is, fmt.Sprintf("Give the plugin cors max_age: %d.", then.MaxAge))
	}
	if isLooser {
		c.skip("ingress-nginx's defaults for CORS, where Kong allows more or has another max age", c.Location.Ingress)
	}
}

func (c *Verdict) compareCORSList(noun string, was, is sets.Set[string], allowsAny bool, hint string) {
	switch others := tellOthers(was, is, noun); {
	case others == "":
	case allowsAny:
		c.limitDiffers("CORS for "+verdict.Count(was.Len(), noun), "CORS for any "+noun, hint)
	case was.Len() == 0 && noun == "origin":
		c.limitDiffers("CORS for any origin", "CORS for "+verdict.Count(is.Len(), noun), hint)
	default:
		c.limitDiffers("CORS for "+verdict.Count(was.Len(), noun), "CORS "+others, hint)
	}
}

func wordsOf(list []string) sets.Set[string] {
	return sets.New(strings.Fields(strings.ToLower(strings.Join(list, " ")))...)
}

// compareOrigins compares them as text, and then asks Kong, which takes one with a star for a regular expression.
func (m *Move) compareOrigins(c *Verdict, then, now []string) {
	const hint = "Give the plugin cors the same origins. " + wildcardHint
	was, is := wordsOf(plainOrigins(then)), wordsOf(plainOrigins(now))
	c.compareCORSList("origin", was, is, is.Len() == 0, hint)
	if m.preflight(c, "https://"+c.request.Host).AnsweredBy != "cors" {
		c.limitDiffers("its own answer to a preflight", "no answer from cors to a preflight",
			"Take preflight_continue off the plugin cors, and let the route take OPTIONS.")
		return
	}
	for _, origin := range sets.List(was.Intersection(is)) {
		start, domain, isWildcard := strings.Cut(origin, "*.")
		allows := func(labels string) bool {
			return slices.ContainsFunc(m.preflight(c, start+labels+domain).ResponseHeaders, func(name string) bool {
				return strings.EqualFold(name, "Access-Control-Allow-Origin")
			})
		}
		switch {
		case !isWildcard:
		case !allows("a-1."):
			c.limitDiffers("CORS for the subdomains of an origin", "CORS that does not match them", hint)
		case allows("a-"):
			c.limitDiffers("CORS for the subdomains of an origin", "CORS for other domains that end alike too", hint)
		case allows("a.b."):
			c.skip("origins with several labels in place of a wildcard, which only Kong allows", c.Location.Ingress)
		}
	}
}

// preflight has Kong answer the one that a browser would send before a request.
func (m *Move) preflight(c *Verdict, origin string) router.Outcome {
	request := c.request
	request.Method = http.MethodOptions
	request.Headers = map[string][]string{"access-control-request-method": {c.request.Method}}
	maps.Copy(request.Headers, c.request.Headers) // They keep it on its route.
	request.Headers["origin"] = []string{origin}
	return m.after.Follow(request)
}

// anyLabel matches the ways to write a wildcard in an origin: ingress-nginx's star, and Kong's regular expressions.
var anyLabel = regexp.MustCompile(`(\[[^]]+\]|\.)[*+]|\*`)

// plainOrigins is nil for any origin.
func plainOrigins(origins []string) (plain []string) {
	if slices.Contains(origins, "*") {
		return nil
	}
	for _, origin := range origins {
		origin = anyLabel.ReplaceAllString(strings.Trim(origin, "^$"), "*")
		plain = append(plain, strings.ReplaceAll(origin, `\`, ""))
	}
	return plain
}
