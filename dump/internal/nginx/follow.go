package nginx

import (
	"cmp"
	"net/http"
	"net/url"
	"path"
	"regexp"
	"strconv"
	"strings"

	"github.com/kicdump/kicdump/pipeline/object"
	"github.com/kicdump/kicdump/pipeline/router"
)

// An Answer is what becomes of a request whose client has the credentials and the address that it needs.
// Its text may be secret.
type Answer struct {
	Location *Location
	// Server is the name by which the host was found, or "" if it has no server of its own.
	Server string
	// Status is nginx's own answer, or 0 if it proxies the request.
	Status     int
	Cause      Cause
	RedirectTo string

	// Path, with its query, and Host are what the backends get.
	Path, Host  string
	Backends    []Share
	IsRewritten bool
	// IsAtypical is set if the rewrite may treat other requests of the same class differently.
	IsAtypical bool
	// Canary is the Ingress that some requests of this location go by, if there is one.
	Canary object.Ref
	// IsOtherCase is set if only the case of a header's value keeps that canary from deciding by it, and
	// HasCookieTwice if the order of two cookies decides.
	IsOtherCase, HasCookieTwice bool
	// Certificate is the Secret for https, or zero for the default one. CertificateDoubt may then say what is unknown.
	Certificate      object.Ref
	CertificateDoubt string
	// Unknown, where set, says why all but the location's authentication may be wrong.
	Unknown string
}

// A Cause is why nginx answers by itself.
type Cause string

// The causes, in the order in which nginx comes to them.
const (
	WWWRedirect   Cause = "from-to-www-redirect"
	AppRoot       Cause = "app-root"
	SlashRedirect Cause = "nginx adds the slash that the path ends with"
	TooLarge      Cause = "the body is larger than proxy-body-size"
	Denied        Cause = "a source range is invalid"
	Preflight     Cause = "enable-cors answers OPTIONS"
	Redirect      Cause = "a redirect annotation"
	EmptyRewrite  Cause = "rewrite-target leaves an empty path"
	HTTPSRedirect Cause = "ssl-redirect"
	NoPath        Cause = "no path matches"
)

// An exchange is a request on its way through a server.
type exchange struct {
	Answer
	request router.Request
	// host has no port, and uri is the decoded path.
	host, uri, query string
}

// ServerOf gives the name by which a host is found, or "" if it has no server of its own.
func (c *Controller) ServerOf(host string) string {
	host = strings.ToLower((&url.URL{Host: host}).Hostname())
	for _, name := range []string{host, wildcardOf(host)} {
		if c.servers[name] != nil {
			return name
		}
	}
	return ""
}

// Follow finds what the controller does with a request.
func (c *Controller) Follow(request router.Request) Answer {
	x := &exchange{request: request, host: strings.ToLower((&url.URL{Host: request.Host}).Hostname())}
	x.Server = c.ServerOf(x.host)
	s := c.servers[x.Server]
	served := s.tls
	if wildcard := c.servers[wildcardOf(x.host)]; wildcard != nil && !served.isOn {
		served = wildcard.tls
	}
	x.Unknown, x.Certificate, x.CertificateDoubt = s.unknown, served.certificate, served.doubt
	raw, query, _ := strings.Cut(request.Path, "?")
	x.uri, x.query = normalize(raw), query
	if s.redirectsTo != nil {
		x.Location = s.locations[0]
		origin := request.Scheme + "://" + s.redirectsTo.name
		return x.redirect(308, WWWRedirect, origin+strings.TrimSuffix(request.Path, "/"))
	}
	lacksSlash := x.locate(s)
	switch {
	case s.appRoot != nil && x.uri == "/":
		x.Location = s.appRoot
		return x.redirect(302, AppRoot, s.appRoot.appRoot)
	case lacksSlash:
		return x.redirect(301, SlashRedirect, x.uri+"/"+request.Path[len(raw):])
	}
	if x.enter(x.Location, served.isOn); x.Status != 0 {
		return x.Answer
	}
	x.Host, x.Backends = x.expand(cmp.Or(x.Location.upstreamHost, request.Host), nil), []Share{{x.Location.backend, 1}}
	if canary := c.canaries[x.Location.backend]; canary != nil {
		shares, err := canary.divide(x.Location.backend, request)
		x.Canary, x.Backends, x.IsOtherCase = canary.ingress, shares, canary.isOtherCase(request)
		x.HasCookieTwice = len(canary.cookiesOf(request)) > 1
		x.note(err)
	}
	return x.Answer
}

// Served reports whether the controller gave an answer in earnest, and not only to a request that was meant for Kong.
// route is the one that Kong had for it, or nil.
func (c *Controller) Served(request router.Request, answer Answer, route *router.Route) bool {
	isKongsHost := c.kong.Hosts[request.Host] || route != nil && route.Conditions().Hosts != nil
	return answer.Server != "" || !isKongsHost && !answer.Location.IsUnrouted()
}

// normalize decodes a path, resolves . and .., and merges slashes.
func normalize(raw string) string {
	decoded, err := url.PathUnescape(raw)
	if err != nil {
		return raw
	}
	clean := path.Clean("/" + decoded)
	if clean != "/" && (strings.HasSuffix(decoded, "/") || strings.HasSuffix(decoded, "/.")) {
		return clean + "/"
	}
	return clean
}

func (x *exchange) note(err error) {
	if err != nil {
		x.Unknown = cmp.Or(x.Unknown, err.Error())
	}
}

// locate takes the first regular expression that matches, or else the exact path or the longest prefix.
// It reports whether the request lacks only the slash at the end of a location.
func (x *exchange) locate(s *server) (lacksSlash bool) {
	var slashed *Location
	longest := 0
	for _, l := range s.locations {
		for _, p := range l.patterns {
			if s.isRegex {
				groups, err := p.find("(?i)^", x.uri)
				if x.note(err); groups != nil {
					x.Location = l
					return false
				}
				continue
			}
			switch {
			case p.isExact && p.text == x.uri:
				x.Location = l
				return false
			case p.text == x.uri+"/":
				slashed = cmp.Or(slashed, l)
			case !p.isExact && len(p.text) > longest && strings.HasPrefix(x.uri, p.text):
				x.Location, longest = l, len(p.text)
			}
		}
	}
	if slashed != nil && longest != len(x.uri) {
		x.Location = slashed
		return true
	}
	x.Location = cmp.Or(x.Location, &Location{IsDefault: true, server: s})
	return false
}

// enter takes a request through its location, up to where it is proxied.
func (x *exchange) enter(l *Location, hasTLS bool) {
	length, _ := strconv.ParseInt(strings.Join(x.request.Headers["content-length"], ""), 10, 64)
	switch limit := l.Limits.BodyBytes; {
	case limit != nil && *limit > 0 && length > *limit:
		x.Status, x.Cause = 413, TooLarge
	case l.isDenied:
		x.Status, x.Cause = 503, Denied
	case l.CORS != nil && x.request.Method == http.MethodOptions:
		x.Status, x.Cause = 204, Preflight
	case l.redirectTo != "":
		x.redirect(l.redirectStatus, Redirect, x.expand(l.redirectTo, nil))
	default:
		x.rewrite(l)
	}
	wantsHTTPS := (l.redirectsAlways || l.redirectsWithTLS && hasTLS) && !l.staysPlain
	switch {
	case x.Status != 0:
	case wantsHTTPS && x.request.Scheme == "http" && l.keepsTrailingSlash:
		x.redirect(l.httpsStatus, HTTPSRedirect, "https://"+x.host+x.request.Path)
	case wantsHTTPS && x.request.Scheme == "http":
		x.redirect(l.httpsStatus, HTTPSRedirect, "https://"+x.host+strings.TrimSuffix(x.request.Path, "/"))
	case l.IsUnrouted():
		x.Status, x.Cause = 404, NoPath
	}
}

// redirect completes a location that is only a path.
func (x *exchange) redirect(status int, cause Cause, to string) Answer {
	if strings.HasPrefix(to, "/") {
		to = x.request.Scheme + "://" + x.request.Host + to
	}
	x.Status, x.Cause, x.RedirectTo, x.Path = status, cause, to, ""
	return x.Answer
}

// rewrite replaces the whole path with the target. The request's query follows the target's, unless that ends in ?.
func (x *exchange) rewrite(l *Location) {
	x.Path = x.request.Path
	if !l.rewrites() {
		return
	}
	groups, err := l.rewriteFrom.find("(?i)", x.uri)
	if x.note(err); groups == nil {
		return
	}
	x.IsRewritten, x.IsAtypical = true, !l.rewriteFrom.isPlain()
	target, dropsQuery := strings.CutSuffix(l.rewriteTarget, "?")
	newPath, query, _ := strings.Cut(target, "?")
	x.Path = (&url.URL{Path: x.expand(newPath, groups)}).EscapedPath()
	if query = x.expand(query, groups); !dropsQuery {
		query = strings.Trim(query+"&"+x.query, "&")
	}
	if query != "" {
		query = "?" + query
	}
	switch {
	case strings.HasPrefix(target, "http://") || strings.HasPrefix(target, "https://"):
		x.redirect(302, Redirect, x.expand(newPath, groups)+query)
	case x.Path == "":
		x.Status, x.Cause = 500, EmptyRewrite
	default:
		x.Path += query
	}
}

var variable = regexp.MustCompile(`\$(\d|\{\w+\}|\w+)`)

// expand fills in the groups of a match, and those of nginx's variables that the request decides.
func (x *exchange) expand(text string, groups []string) string {
	return variable.ReplaceAllStringFunc(text, func(reference string) string {
		name := strings.Trim(reference, "${}")
		if i, err := strconv.Atoi(name); err == nil && groups != nil {
			return strings.Join(groups[min(i, len(groups)):min(i+1, len(groups))], "")
		}
		value, isKnown := map[string]string{
			"request_uri": x.request.Path, "uri": x.uri, "args": x.query, "is_args": "?"[:min(1, len(x.query))],
			"scheme": x.request.Scheme, "host": x.host, "http_host": x.request.Host, "best_http_host": x.request.Host,
		}[name]
		if !isKnown {
			x.Unknown = cmp.Or(x.Unknown, "an annotation has a variable that is not modelled")
		}
		return value
	})
}
