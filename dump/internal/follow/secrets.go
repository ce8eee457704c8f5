package follow

import (
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/kicdump/kicdump/dump/internal/analysis"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/router"
	"github.com/kicdump/kicdump/redact"
)

// redactedMark stands for what may not be shown.
const redactedMark = "[redacted]"

// A hiding says how much of a path may be shown, where a rewrite or a redirect has made it from the one that was sent.
type hiding func(path, sent string) string

// ownPart hides all that was added, as a bundle does. It keeps the end that the request had too.
func ownPart(path, sent string) string {
	if path == "/" || path == redactedMark || strings.HasSuffix(sent, path) {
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
		return redact.MayBeKey(word) && !wasSent && !analysis.IsPlaceholder(word) &&
			!strings.HasSuffix(word, redactedMark)
	}
	if slices.ContainsFunc(strings.FieldsFunc(path, isBreak), isAddedKey) {
		return ownPart(path, sent)
	}
	return path
}

// hideBackendPath hides what a bundle does of the path that a service puts in front, such as a query.
func hideBackendPath(outcome *Outcome, real, sent string) {
	if len(real) <= len("/") || outcome.Path == "" {
		return
	}
	shown := redact.MaskBackendPath(real)
	if shown == real || analysis.IsPlaceholder(real) {
		return
	}
	outcome.Path = shown + strings.TrimPrefix(ownPart(outcome.Path, sent), "/"+redactedMark)
	for i, step := range outcome.Steps {
		outcome.Steps[i] = strings.ReplaceAll(step, real, shown)
	}
}

// shownHost hides what is no host and port, such as a URL with a password that was pasted in the place of one.
func shownHost(host string) string {
	if host != "" && kong.Format("host-port").Check(host) != "" && !analysis.IsPlaceholder(host) {
		return redactedMark
	}
	return host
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
	return redact.Hidden(t.analysis.Redactor, real)
}

// hideSecrets covers the parts of an answer that are made from the request and from real routes.
func (t *Traffic) hideSecrets(answer *Answer) {
	if t.analysis == nil {
		return
	}
	answer.Outcome, answer.LastGood = shownAs(t, answer.Outcome), shownAs(t, answer.LastGood)
	answer.Fallback, answer.Live = shownAs(t, answer.Fallback), shownAs(t, answer.Live)
	answer.RunnerUp, answer.NearMisses = shownAs(t, answer.RunnerUp), shownAs(t, answer.NearMisses)

	var screen redact.Screen
	screen.Add(t.analysis.Redactor.Guard())
	hide := func(text *string) { *text = withoutKeysInQuery(string(screen.Hide([]byte(shownAs(t, *text))))) }
	answer.Trace = shownAs(t, answer.Trace)
	lists := [][]string{answer.Headers, answer.Notes, answer.Failures}
	hide(&answer.URL)
	outcomes := []*Outcome{&answer.Outcome, answer.LastGood, answer.Fallback}
	for i := range answer.Live {
		hide(&answer.Live[i].Path)
		outcomes = append(outcomes, answer.Live[i].Outcome)
	}
	for _, outcome := range outcomes {
		if outcome != nil {
			hide(&outcome.Path)
			hide(&outcome.Location)
			lists = append(lists, outcome.Steps, outcome.RemovedHeaders)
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
				return "route " + rival.Name + " may match it: a part of its host or path is redacted"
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

// OfSample gives the outcome of a request that was made up from a route, and so has that route's values in it.
func OfSample(r *router.Router, sample router.Request, o router.Outcome) Outcome {
	outcome := outcomeOf(r, sample, o, ownPart)
	outcome.Path, outcome.Location = withoutQueryValues(outcome.Path), withoutQueryValues(outcome.Location)
	for i, step := range outcome.Steps {
		outcome.Steps[i] = withoutQueryValues(step)
	}
	outcome.AddedHeaders, outcome.RemovedHeaders, outcome.ResponseHeaders, outcome.Targets = nil, nil, nil, nil
	return outcome
}

// ShowSample gives the URL and the headers of such a request, without those values.
func ShowSample(sample router.Request) (url string, headers map[string]string) {
	for name, values := range sample.Headers {
		if headers == nil {
			headers = map[string]string{}
		}
		headers[name] = redactedMark
		if name == "host" || values[0] == "application/grpc" {
			headers[name] = values[0]
		}
	}
	return withoutQueryValues(sample.URL()), headers
}

// IsWhole reports whether text from [ShowSample] is as in the sample, so that it can be asked again.
func IsWhole(text string) bool { return !strings.Contains(text, redactedMark) }
