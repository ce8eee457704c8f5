package scrub

import (
	"regexp"
	"strings"

	"github.com/kicdump/kicdump/redact/internal/allow"
)

var urlParts = regexp.MustCompile(`(?s)^([[:alpha:]][[:alnum:]+]{1,9}://)(?:([^/?#]*)@)?` +
	`([\w.-]+|\[[[:xdigit:]:]+\])(:\d{1,5})?(/[^?#]*)?(\?[^#]*)?(#.*)?$`)

// url keeps the scheme, host and port of a URL. Of a malformed one it keeps only the outline.
func (s site) url(value string) string {
	m := urlParts.FindStringSubmatch(value)
	// Kong takes all up to the first slash for the authority, so to it an @ in such a query ends a user.
	if m == nil || m[5] == "" && strings.Contains(m[6], "@") {
		return s.wrap(outlineOf(value), value)
	}
	scheme, user, host, port, path, query, fragment := m[1], m[2], m[3], m[4], m[5], m[6], m[7]
	// After a slash in a password, what looks like the host is a part of that.
	if s.fromSecret || strings.Contains(path+query+fragment, "@") {
		host, port = s.at("#host").as(allow.URL).hide(host), ""
	}
	redacted := scheme
	if user != "" {
		redacted += s.at("#user").hide(user) + "@"
		if _, password, found := strings.Cut(user, ":"); found {
			s.at("#user").note(password)
		}
	}
	s.noteKeys(host)
	s.list(scheme + host + port)
	redacted += host + port
	for _, part := range [][2]string{{"#path", path}, {"#query", query}, {"#fragment", fragment}} {
		if part[1] != "" {
			s.isPath = part[0] == "#path"
			redacted += part[1][:1] + s.at(part[0]).hide(part[1][1:])
		}
	}
	return redacted
}

// looseURL matches any text, and takes it apart as Kong would.
var looseURL = regexp.MustCompile(`(?s)^([[:alnum:]][[:alnum:]+.-]*:)?(//([^/#@]*@)?([^/#]*))?[^#]*(#)?`)

// outlineOf gives a template that has a scheme, a user, a host and a fragment where a malformed URL has them.
func outlineOf(value string) (template string) {
	m := looseURL.FindStringSubmatch(value)
	scheme, authority, user, host, fragment := m[1], m[2], m[3], m[4], m[5]
	switch {
	case strings.EqualFold(scheme, "http:"), strings.EqualFold(scheme, "https:"):
		template = scheme
	case scheme != "":
		template = "redacted:" // It may be the user of user:password@host.
	}
	if authority == "" {
		return template + "%s" + fragment
	}
	template += "//"
	if user != "" {
		template += "%s@"
	}
	if host == "" || host[0] == ':' {
		template += "/"
	}
	return template + "%s" + fragment
}
