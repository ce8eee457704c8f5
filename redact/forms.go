package redact

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/kicdump/kicdump/pipeline/kong"
)

// apply redacts a string by the site's rule. name is the header that it is a value of, if any.
func (s site) apply(value, name string) string {
	if s.fromSecret && s.masks != nil && s.rule != ruleStructure {
		return s.hide(value)
	}
	switch s.rule {
	case ruleName, ruleStructure:
		return s.name(value)
	case ruleKeep:
		return s.plain(value)
	case ruleHeader, ruleHeaderEntry, ruleEntry:
		return s.entry(value)
	case ruleHeaderValue:
		return s.headerValue(name, value)
	case ruleHeaderMatch:
		return s.headerMatch(name, value, false)
	case ruleURL:
		return s.url(value)
	case rulePath:
		return s.path(value)
	case ruleLua:
		return s.lua(value)
	case ruleExpression:
		return s.expression(value)
	default:
		return s.opaque(value)
	}
}

// opaque replaces all of a value. PEM, a JWK and other JSON keep their form.
func (s site) opaque(value string) string {
	trimmed := strings.TrimSpace(value)
	switch {
	case s.masks != nil || trimmed == "":
	case trimmed[0] != '{' && trimmed[0] != '[' || !json.Valid([]byte(trimmed)):
		if strings.Contains(value, "-----BEGIN ") {
			return s.pem(value)
		}
	case trimmed[0] == '[':
		return s.wrap(`["%s"]`, value)
	case gjson.Get(trimmed, "kty").Exists() && kong.PublicKey.Check(trimmed) == "":
		return s.wrap(standInJWK(), value)
	default:
		return s.wrap(`{"redacted":"%s"}`, value)
	}
	return s.hide(value)
}

// wrap puts a value's placeholder in a template, unless the value is just that already.
func (s site) wrap(template, value string) string {
	if placeholder := placeholders.FindString(value); placeholder != "" && value == strings.ReplaceAll(template, "%s", placeholder) {
		value = placeholder
	}
	return strings.ReplaceAll(template, "%s", s.hide(value))
}

// plain keeps the value of a harmless field, unless it is plainly something else that has been pasted there.
func (s site) plain(value string) string {
	switch _, afterScheme, isURL := strings.Cut(value, "://"); {
	case s.fromSecret, len(value) > 512, strings.ContainsAny(value, "\n\r"), !isURL && credentialsAtHost.MatchString(value):
		return s.opaque(value)
	case isURL && strings.ContainsAny(strings.TrimSuffix(afterScheme, "/"), "@/#="):
		return s.url(value)
	default:
		return s.show(value)
	}
}

var (
	credentialsAtHost = regexp.MustCompile(`:.*@|@.*:\d+$`)
	token             = regexp.MustCompile(`^[\w.\[\]-]{1,80}$`)
)

// entry redacts name:value, or a name that may have been given a value by mistake.
func (s site) entry(text string) string {
	name, value, hasValue := strings.Cut(text, ":")
	switch {
	case !hasValue && s.rule == ruleHeader && !s.fromSecret && token.MatchString(name):
		return s.show(name)
	case !hasValue:
		return s.hide(text)
	case s.fromSecret || !token.MatchString(name):
		return s.at("#name").hide(name) + ":" + s.hide(value)
	case s.rule == ruleEntry:
		return s.show(name) + ":" + s.headerValue("", value)
	default:
		return s.show(name) + ":" + s.headerValue(name, value)
	}
}

func (s site) headerValue(name, value string) string {
	keep, redact := s.asked("header", name)
	trimmed := strings.TrimSpace(value)
	switch {
	case keep && !s.fromSecret:
		return s.show(value)
	case redact:
		return s.as(ruleRequested).hide(trimmed)
	case vaultReference.MatchString(trimmed):
		return s.show(value)
	case !s.fromSecret && (harmlessWord.MatchString(trimmed) || harmlessHeader.MatchString(name)):
		return s.plain(value)
	default:
		return s.hide(cmp.Or(trimmed, value))
	}
}

var vaultReference = regexp.MustCompile(`^\{vault://[\w.-]+(/[\w./:%~-]*)?(#\d+)?\}$`)

// headerMatch redacts a value that a route matches on. A regular expression that the router refuses stays one.
func (s site) headerMatch(name, value string, isRegex bool) string {
	s = s.among("match " + strings.ToLower(name))
	source, marked := strings.CutPrefix(value, "~*")
	if isRegex {
		source, marked = value, false
	}
	marker := strings.TrimSuffix(value, source)
	replaced := s.headerValue(name, source)
	switch {
	case replaced == source, s.masks != nil, !isRegex && !marked:
		return marker + replaced
	case kong.RustRegex.Check(source) != "" || kong.RustRegex.Check(strings.ToLower(source)) != "":
		return marker + s.wrap("%s(", source)
	default:
		return marker + replaced
	}
}

var urlParts = regexp.MustCompile(`(?s)^([a-z][a-z0-9+]{1,9}://)(?:([^/?#]*)@)?([\w.-]+|\[[[:xdigit:]:]+\])(:\d{1,5})?(/[^?#]*)?(\?[^#]*)?(#.*)?$`)

func (s site) url(value string) string {
	m := urlParts.FindStringSubmatch(value)
	if m == nil {
		return s.hide(value)
	}
	scheme, user, host, port, path, query, fragment := m[1], m[2], m[3], m[4], m[5], m[6], m[7]
	// After a slash in a password, what looks like the host is a part of that.
	if s.fromSecret || strings.Contains(path+query+fragment, "@") {
		host, port = s.at("#host").as(ruleURL).hide(host), ""
	}
	redacted := scheme
	if user != "" {
		redacted += s.at("#user").hide(user) + "@"
		if _, password, found := strings.Cut(user, ":"); found {
			s.at("#user").note(password)
		}
	}
	s.show(scheme + host + port)
	redacted += host + port
	for _, part := range [][2]string{{"#path", path}, {"#query", query}, {"#fragment", fragment}} {
		if part[1] != "" {
			redacted += part[1][:1] + s.at(part[0]).hide(part[1][1:])
		}
	}
	return redacted
}

// captures are how an annotation, and the plugins that the controller writes, refer to a part of the request's path.
var captures = regexp.MustCompile(`\$\d{1,2}|\$\(uri_captures\[\d{1,2}\]( == nil and "/?" or ("/" \.\. )?uri_captures\[1\])?\)`)

// path replaces a path, but for its first slash and the captures that it ends in.
func (s site) path(value string) string {
	head, tail := strings.TrimRight(value, "/"), ""
	for _, at := range slices.Backward(captures.FindAllStringIndex(head, -1)) {
		if at[1] == len(head) {
			head = strings.TrimRight(head[:at[0]], "/")
			tail = value[len(head):]
		}
	}
	rest, rooted := strings.CutPrefix(head, "/")
	switch {
	case head == "" && !s.fromSecret:
		return value
	case rooted:
		return "/" + s.hide(rest) + tail
	default:
		return s.hide(cmp.Or(rest, value)) + tail
	}
}

func (s site) lua(source string) string {
	switch {
	case strings.TrimSpace(source) == "return nil" && !s.fromSecret, source == "":
		return source
	case s.masks != nil:
		return s.hide(source)
	default:
		return s.wrap(`return "%s"`, source)
	}
}

var (
	comparison  = regexp.MustCompile(`(?s)(?:([\w.-]+)\)*\s*([=!^~<>]+|not in|in|contains)\s*)?(r#".*?"#|"(?:[^"\\]|\\.)*"?)`)
	publicField = regexp.MustCompile(`^(http\.(method|host|path(\..+)?)|tls\.sni|net\..+)$`)
)

// expression replaces each string in an expression, unless it is compared with a field that is known to be public.
func (s site) expression(source string) string {
	count := 0
	return comparison.ReplaceAllStringFunc(source, func(text string) string {
		m := comparison.FindStringSubmatch(text)
		field, operator, literal := m[1], m[2], m[3]
		if publicField.MatchString(field) {
			return s.name(text)
		}
		count++
		value, err := strconv.Unquote(literal)
		if err != nil {
			value = literal
		}
		name := strings.TrimPrefix(strings.TrimPrefix(field, "http.headers."), "http.queries.")
		replaced := s.at(fmt.Sprint("#", count)).as(ruleHeaderMatch).headerMatch(name, value, operator == "~")
		if replaced == value {
			return text
		}
		return strings.TrimSuffix(text, literal) + `"` + replaced + `"`
	})
}

// The templates that fit tries. Each list starts with the plainest.
var (
	validForms = []string{
		"%s", "/%s", "%s:%s", "https://%s.invalid", "http://%s.invalid", "%s@example.invalid", `return "%s"`,
		"192.0.2.1", "REDACTED", "200-299", "{vault://%s}",
	}
	invalidForms = []string{"%s", "%s (", "/%s (", "https://%s.invalid/#%s", "%s:$(%s ..)", `/%s\`, ""}
)

// fit returns the stand-in if Kong gives it the value's verdict, and otherwise one that it does.
func (s site) fit(accepts func(any) bool, value, standIn string) string {
	if standIn == value || s.masks != nil {
		return standIn
	}
	valid := accepts(value)
	forms := invalidForms
	if valid {
		forms = validForms
	}
	placeholder := placeholders.FindString(value)
	for _, form := range forms {
		if placeholder != "" && value == strings.ReplaceAll(form, "%s", placeholder) {
			return value
		}
	}
	if accepts(standIn) == valid {
		return standIn
	}
	if valid && strings.HasPrefix(value, uuidPrefix) && len(value) == 36 {
		return value
	}
	placeholder = s.hide(value)
	digest := sha256.Sum256([]byte(placeholder))
	more := []string{fmt.Sprintf("%s%x-4000-8000-%x", uuidPrefix, digest[:2], digest[2:8]), "redacted", "r", strings.Repeat("%s", 4), strings.Repeat("%s", 64)}
	for _, form := range slices.Concat(forms, more) {
		if candidate := strings.ReplaceAll(form, "%s", placeholder); accepts(candidate) == valid {
			return candidate
		}
	}
	return standIn
}

// uuidPrefix marks a stand-in UUID. It is as near to "redacted" as hex gets.
const uuidPrefix = "4edac7ed-"
