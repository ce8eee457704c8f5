package scrub

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/redact/internal/allow"
	"github.com/kicdump/kicdump/redact/internal/placeholder"
)

// apply redacts a string by the site's rule. name is the header that it is a value of, if any.
func (s site) apply(value, name string) string {
	if s.fromSecret && s.masks != nil && s.rule != allow.Structure {
		return s.hide(value)
	}
	switch s.rule {
	case allow.Structure:
		if hasForm(allow.Keep, value) {
			s.noteKeys(generatedHash.ReplaceAllString(value, ""))
			return s.Name(value)
		}
		return s.as(allow.Misformed).opaque(value)
	case allow.Name, allow.Host, allow.Pair, allow.PlainPath, allow.RoutePath, allow.Keep:
		return s.keepAs(s.rule, value)
	case allow.Header, allow.HeaderEntry, allow.Entry:
		return s.entry(value)
	case allow.HeaderValue:
		return s.headerValue(name, value)
	case allow.HeaderMatch:
		return s.headerMatch(name, value, false)
	case allow.URL:
		return s.url(value)
	case allow.Path:
		return s.path(value)
	case allow.Lua:
		return s.lua(value)
	case allow.Expression:
		return s.expression(value)
	default:
		return s.opaque(value)
	}
}

// generatedHash is what the controller ends a name in that would be too long, or not unique.
var generatedHash = regexp.MustCompile(`[.-][0-9a-f]{64}\b`)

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
		return s.wrap(placeholder.JWK(), value)
	default:
		return s.wrap(`{"redacted":"%s"}`, value)
	}
	return s.hide(value)
}

// wrap puts a value's placeholder in a template, unless the value is just that already.
func (s site) wrap(template, value string) string {
	if placeholder.Fills(template, value) {
		value = placeholder.Pattern.FindString(value)
	}
	return strings.ReplaceAll(template, "%s", s.hide(value))
}

var token = regexp.MustCompile(`^[\w.\[\]-]{1,80}$`)

// entry redacts name:value, or a name that may have been given a value by mistake.
func (s site) entry(text string) string {
	name, value, hasValue := strings.Cut(text, ":")
	switch {
	case !hasValue && s.rule == allow.Header && !s.fromSecret && token.MatchString(name):
		return s.show(name)
	case !hasValue:
		return s.hide(text)
	case s.fromSecret || !token.MatchString(name):
		return s.at("#name").hide(name) + ":" + s.hide(value)
	case s.rule == allow.Entry:
		return s.show(name) + ":" + s.headerValue("", value)
	default:
		return s.show(name) + ":" + s.headerValue(name, value)
	}
}

func (s site) headerValue(name, value string) string {
	keep, redact := s.Asked("header", name)
	trimmed := strings.TrimSpace(value)
	isHarmlessHeader := s.rule != allow.QueryMatch && harmlessHeader.MatchString(name)
	switch {
	case keep && !s.fromSecret:
		return s.showWhole(value)
	case redact:
		return s.as(allow.Requested).hide(trimmed)
	case vaultReference.MatchString(trimmed):
		return s.show(value)
	case !s.fromSecret && (harmlessWord.MatchString(trimmed) || isHarmlessHeader):
		return s.keepAs(allow.Keep, value)
	default:
		return s.hide(cmp.Or(trimmed, value))
	}
}

var vaultReference = regexp.MustCompile(`^\{vault://[\w.-]+(/[\w./:%~-]*)?(#\d+)?\}$`)

// headerMatch redacts a value that a route matches on. A regular expression that the router refuses stays one.
func (s site) headerMatch(name, value string, isRegex bool) string {
	s = s.among(matchClass + strings.ToLower(name))
	source, marked := strings.CutPrefix(value, "~*")
	if isRegex {
		source, marked = value, false
	}
	marker := strings.TrimSuffix(value, source)
	replaced := s.headerValue(name, source)
	if replaced == source || s.masks != nil || !isRegex && !marked {
		return marker + replaced
	}
	s.HiddenRegexes = append(s.HiddenRegexes, s.place)
	for _, template := range regexTemplates {
		if verdictsOn(strings.ReplaceAll(template, "%s", "redacted")) == verdictsOn(source) {
			return marker + s.wrap(template, source)
		}
	}
	return marker + s.wrap("%s(", source)
}

var regexTemplates = []string{"%s", "%s(", "(?=%s)", `%s\Z`, "(?P<r>%s)"}

// verdictsOn says which routers take a header's regular expression. One of them puts it in lower case first.
func verdictsOn(regex string) [3]bool {
	return [...]bool{
		kong.RustRegex.Check(regex) == "",
		kong.RustRegex.Check(strings.ToLower(regex)) == "",
		kong.PCRE.Check(regex) == "",
	}
}

// captures are how an annotation, and the plugins that the controller writes, refer to a part of the request's path.
var captures = regexp.MustCompile(`\$\d{1,2}|` +
	`\$\(uri_captures\[\d{1,2}\]( == nil and "/?" or ("/" \.\. )?uri_captures\[1\])?\)`)

// path replaces a path, but for its first slash and the captures that it ends in.
func (s site) path(value string) string {
	s.isPath = true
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
	}
	problem := kong.Lua.Check(source)
	line := errorLine.FindStringSubmatch(problem)
	switch {
	case problem == "":
		return s.wrap(`return "%s"`, source)
	case line == nil:
		return s.wrap(`return ("%s"`, source) // It ends too soon.
	default:
		number, _ := strconv.Atoi(line[1])
		return s.wrap(strings.Repeat("\n", number-1)+"%s", source)
	}
}

var errorLine = regexp.MustCompile(`line ([1-9]\d*)`)

var (
	comparison = regexp.MustCompile(`(?s)(?:([\w.-]+)\)*\s*([=!^~<>]+|not in|in|contains)\s*)?` +
		`(r#".*?"#|"(?:[^"\\]|\\.)*"?)`)
	publicField = regexp.MustCompile(`^(http\.(method|host|path(\..+)?)|tls\.sni|net\..+)$`)
)

// expression replaces each string in an expression, unless it is compared with a field that is known to be public.
func (s site) expression(source string) string {
	count := 0
	return comparison.ReplaceAllStringFunc(source, func(text string) string {
		m := comparison.FindStringSubmatch(text)
		field, operator, literal := m[1], m[2], m[3]
		s.noteKeys(field)
		if publicField.MatchString(field) && hasForm(allow.RoutePath, unquoted(literal)) {
			s.noteKeys(strings.TrimPrefix(unquoted(literal), "^"))
			return s.Name(text)
		}
		count++
		value := unquoted(literal)
		part, name := s.numbered(count).as(allow.HeaderMatch), strings.TrimPrefix(field, "http.headers.")
		if parameter, isQuery := strings.CutPrefix(field, "http.queries."); isQuery {
			part, name = part.as(allow.QueryMatch), parameter
		}
		var replaced string
		if publicField.MatchString(field) {
			replaced = part.keepAs(allow.RoutePath, value)
		} else {
			replaced = part.headerMatch(name, value, operator == "~")
		}
		if replaced == value {
			return text
		}
		return strings.TrimSuffix(text, literal) + strconv.Quote(replaced)
	})
}

// unquoted gives the value of a string in an expression, or the string as it is if it does not parse.
func unquoted(literal string) string {
	if value, err := strconv.Unquote(literal); err == nil {
		return value
	}
	if raw, isRaw := strings.CutPrefix(literal, `r#"`); isRaw {
		return strings.TrimSuffix(raw, `"#`)
	}
	return literal
}

var (
	harmlessHeader = regexp.MustCompile(`(?i)^(access[-_]control[-_].+|cache[-_]control|pragma|expires|vary|host|` +
		`accept([-_](encoding|language))?|content[-_](type|encoding|language)|` +
		`strict[-_]transport[-_]security|referrer[-_]policy|` +
		`x[-_](frame[-_]options|content[-_]type[-_]options|xss[-_]protection|forwarded[-_](proto|port|host)))$`)
	harmlessWord = regexp.MustCompile(`(?i)^(true|false|on|off|yes|no|0|1|always|never|enabled|disabled)$`)
)
