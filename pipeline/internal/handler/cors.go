package handler

import (
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

type cors struct {
	Origins           []string `json:"origins"`
	AllowedHeaders    []string `json:"headers"`
	ExposedHeaders    []string `json:"exposed_headers"`
	Methods           []string `json:"methods"`
	MaxAge            *float64 `json:"max_age"`
	Credentials       bool     `json:"credentials"`
	PrivateNetwork    bool     `json:"private_network"`
	PreflightContinue bool     `json:"preflight_continue"`
}

// CORS answers a browser's preflight, and tells it which origins may read a response.
func CORS() Handler { return &cors{} }

func (c *cors) Access(x *Exchange) {
	method, asksForMethod := x.Headers.First("access-control-request-method")
	x.isPreflight = x.Method == http.MethodOptions && x.Headers.Has("origin") && asksForMethod
	if !x.isPreflight {
		return
	}
	if c.PreflightContinue {
		x.remark("passes the preflight on, and sets no header")
		return
	}
	refusal := c.allowOrigin(x)
	x.respondWith("Access-Control-Allow-Methods")
	if len(c.AllowedHeaders) > 0 || x.Headers.Has("access-control-request-headers") {
		x.respondWith("Access-Control-Allow-Headers")
	}
	if c.MaxAge != nil {
		x.respondWith("Access-Control-Max-Age")
	}
	if private, _ := x.Headers.First("access-control-request-private-network"); c.PrivateNetwork && private == "true" {
		x.respondWith("Access-Control-Allow-Private-Network")
	}
	isSafelisted := method == "GET" || method == "HEAD" || method == "POST"
	if refusal == "" && !isSafelisted && c.Methods != nil && !slices.Contains(c.Methods, method) {
		refusal = "the method is not among the plugin's methods"
	}
	if refusal != "" {
		refusal = ", but a browser refuses the request: " + refusal
	}
	x.answer(200, "it answers the preflight%s", refusal)
}

func (c *cors) Respond(x *Exchange) {
	if x.isPreflight {
		return
	}
	if refusal := c.allowOrigin(x); refusal != "" && x.Headers.Has("origin") {
		x.remark("a browser hides the response from the page: %s", refusal)
	}
	if len(c.ExposedHeaders) > 0 {
		x.respondWith("Access-Control-Expose-Headers")
	}
}

// plainOrigin matches one that Kong does not take for a regular expression.
var plainOrigin = regexp.MustCompile(`^[A-Za-z0-9.:/-]+$`)

// allowOrigin sets the headers for the origin and for credentials, and says why a browser would not accept them.
func (c *cors) allowOrigin(x *Exchange) (refusal string) {
	origin, hasOrigin := x.Headers.First("origin")
	isForAll := len(c.Origins) == 0 || slices.Contains(c.Origins, "*") && (len(c.Origins) == 1 || hasOrigin)
	if c.Credentials && (hasOrigin || !isForAll) {
		x.respondWith("Access-Control-Allow-Credentials")
	}
	if !isForAll || c.Credentials && hasOrigin {
		x.respondWith("Vary")
	}
	isSet, isAllowed := isForAll, isForAll
	switch {
	case isForAll:
	case x.hides(c.Origins...):
		x.remark("its origins are redacted")
		return ""
	case len(c.Origins) == 1 && plainOrigin.MatchString(c.Origins[0]): // Kong sends it to everyone, as it is written.
		isSet, isAllowed = true, c.Origins[0] == origin
	case hasOrigin:
		isAllowed = slices.ContainsFunc(c.Origins, func(entry string) bool { return allows(x, entry, origin) })
		isSet = isAllowed
	}
	delete(x.Response, "access-control-allow-origin")
	if isSet {
		x.respondWith("Access-Control-Allow-Origin")
	}
	switch {
	case isAllowed:
		return ""
	case len(c.Origins) > 3:
		return fmt.Sprintf("the origin matches none of the plugin's %d origins", len(c.Origins))
	}
	return "the origin does not match " + x.showAll(c.Origins)
}

func allows(x *Exchange, entry, origin string) bool {
	whole, host := normalOrigin(origin)
	if plainOrigin.MatchString(entry) {
		allowed, _ := normalOrigin(entry)
		return allowed == whole
	}
	if !strings.Contains(entry, ":") {
		whole = host
	}
	matches, known := x.Matches("^(?:"+strings.TrimSuffix(strings.TrimPrefix(entry, "^"), "$")+"$)", whole)
	if !known {
		x.doubt("one of its origins has syntax that is not modelled")
	}
	return matches
}

// normalOrigin drops a path, and a port that is the scheme's own.
func normalOrigin(origin string) (whole, host string) {
	u, err := url.Parse(origin)
	if err != nil || u.Host == "" {
		return origin, origin
	}
	return u.Scheme + "://" + strings.TrimSuffix(u.Host, ":"+UsualPort(u.Scheme)), u.Hostname()
}
