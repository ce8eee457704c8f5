package dump

import (
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/kicdump/kicdump/dump/traffic"
	"github.com/kicdump/kicdump/pipeline/router"
	"github.com/kicdump/kicdump/redact"
)

// redactedMark stands for what may not be shown.
const redactedMark = "[redacted]"

// A hiding says how much of a path may be shown, where a rewrite or a redirect has made it from the one that was sent.
type hiding func(path, sent string) string

// ownPart hides all that was added, as a bundle does. It keeps the end that the request had too.
func ownPart(path, sent string) string {
	if path == "/" || strings.HasSuffix(sent, path) {
		return path
	}
	for i, c := range path {
		if (c == '/' || c == '?') && strings.HasSuffix(sent, path[i:]) {
			return "/" + redactedMark + path[i:]
		}
	}
	return "/" + redactedMark
}

// withoutKeys hides what was added only if a word of it could be a key, since the path is what the user has asked for.
func withoutKeys(path, sent string) string {
	isBreak := func(r rune) bool { return r == '/' || r == '?' || r == '&' }
	isAddedKey := func(word string) bool {
		unescaped, err := url.PathUnescape(word) // Kong may have escaped what was sent.
		wasSent := strings.Contains(sent, word) || err == nil && strings.Contains(sent, unescaped)
		return redact.MayBeKey(word) && !wasSent && !isPlaceholder(word)
	}
	if slices.ContainsFunc(strings.FieldsFunc(path, isBreak), isAddedKey) {
		return ownPart(path, sent)
	}
	return path
}

// hideBackendPath hides what a bundle does of the path that a service puts in front, such as a query.
func hideBackendPath(fate *traffic.Fate, real, sent string) {
	shown := redact.MaskBackendPath(real)
	if shown == real || fate.Path == "" || isPlaceholder(real) {
		return
	}
	fate.Path = shown + strings.TrimPrefix(ownPart(fate.Path, sent), "/"+redactedMark)
	for i, step := range fate.Steps {
		fate.Steps[i] = strings.ReplaceAll(step, real, shown)
	}
}

// locationWith changes the path of a location, which may be a path alone. It drops any user name and password.
func locationWith(location string, change func(path string) string) string {
	scheme, rest, isAbsolute := strings.Cut(location, "://")
	if !isAbsolute {
		return change(location)
	}
	end := strings.IndexAny(rest+"/", "/?#")
	host := rest[strings.LastIndexByte(rest[:end], '@')+1 : end]
	return scheme + "://" + host + change(rest[end:])
}

// sampledValue is a value that a route matches on, or a password in its path. In the sample of a regular expression
// the question mark may be lost, so any equals sign starts one.
var sampledValue = regexp.MustCompile(`(=|%3[dD])[^&\s]*|(:)[^/@:]+@`)

// withoutQueryValues hides the values in text that is made from a sample request.
func withoutQueryValues(text string) string {
	return sampledValue.ReplaceAllString(text, "$1$2"+redactedMark)
}

// shownAs gives a real name, or a request, as the redacted pass has it.
func shownAs[T any](t *Traffic, real T) T {
	if t.analysis == nil {
		return real
	}
	return redact.Hidden(t.analysis.redactor, real)
}

// hideSecrets covers the parts of an answer that are made from the request and from real routes.
func (t *Traffic) hideSecrets(answer *Answer) {
	if t.analysis == nil {
		return
	}
	answer.Fate, answer.LastGood = shownAs(t, answer.Fate), shownAs(t, answer.LastGood)
	answer.RunnerUp, answer.NearMisses = shownAs(t, answer.RunnerUp), shownAs(t, answer.NearMisses)

	var screen redact.Screen
	screen.Add(t.analysis.Guard())
	hide := func(text *string) { *text = withoutKeysInQuery(string(screen.Hide([]byte(shownAs(t, *text))))) }
	lists := [][]string{answer.Headers, answer.Notes, answer.Failures}
	hide(&answer.URL)
	for _, fate := range []*traffic.Fate{&answer.Fate, answer.LastGood} {
		if fate != nil {
			hide(&fate.Path)
			hide(&fate.Location)
			lists = append(lists, fate.Steps)
		}
	}
	for _, list := range lists {
		for i := range list {
			hide(&list[i])
		}
	}
}

// withoutKeysInQuery is for a key that a request brings, which need be none of the input's.
func withoutKeysInQuery(text string) string {
	start, query, hasQuery := strings.Cut(text, "?")
	if !hasQuery {
		return text
	}
	for _, key := range redact.Keys(query) {
		query = strings.ReplaceAll(query, key, redactedMark)
	}
	return start + "?" + query
}

// redactedRival says which other route would take a request, if a key in it is one that the input has replaced.
func (t *Traffic) redactedRival(request router.Request, o router.Outcome) string {
	if t.decides.IsHidden == nil {
		return ""
	}
	for _, key := range redact.Keys(request.Host + request.Path) {
		for _, placeholder := range t.placeholders() {
			other := request
			other.Host = strings.ReplaceAll(request.Host, key, placeholder)
			other.Path = strings.ReplaceAll(request.Path, key, placeholder)
			if rival := t.decides.Match(other).Route; rival != nil && rival != o.Route {
				return "route " + rival.Name + " may take it: a part of its host or path is redacted"
			}
		}
	}
	return ""
}

func (t *Traffic) placeholdersOfRoutes() (all []string) {
	for _, route := range t.decides.Routes() {
		conditions := route.Conditions()
		all = append(all, redact.Placeholders(fmt.Sprint(conditions.Hosts, conditions.Paths))...)
	}
	return slices.Compact(slices.Sorted(slices.Values(all)))
}
