package follow

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/kicdump/kicdump/pipeline/router"
)

// An Expectation is what should become of a request. [ParseQuestions] makes them.
type Expectation struct {
	parts []expected
}

// expected is one key of an expectation. A value that is null has no texts, and any other but a list has one.
type expected struct {
	key   string
	texts []string
}

// aspects reads from an answer what each key of an expectation is compared with.
func aspects(a *Answer) map[string][]string {
	var owner, status string
	if len(a.Objects) > 0 {
		owner = a.Objects[0].String()
	}
	if a.Status != 0 {
		status = strconv.Itoa(a.Status)
	}
	one := func(text string) []string {
		return slices.DeleteFunc([]string{text}, func(s string) bool { return s == "" })
	}
	facts := ptr.Deref(a.Winner, RouteFacts{})
	if facts.Access.Open {
		facts.Access.Auth = nil
	}
	return map[string][]string{
		"route": one(ptr.Deref(a.Route, "")), "object": one(owner), "status": one(status), "location": one(a.Location),
		"backend": one(a.Backend), "path": one(a.Path), "host": one(a.Host),
		"answeredBy": one(a.AnsweredBy), "consumer": one(a.Consumer),
		"plugins": a.Plugins, "auth": facts.Access.Auth, "ties": a.Ties,
	}
}

// listKeys are the keys of an expectation whose value is a list, in any order.
var listKeys = []string{"plugins", "auth", "ties"}

// unknowable is why an expectation fails on a request whose route is not known.
const unknowable = "the answer cannot be known"

// failures judges the real path, and leaves it to the answer to show as much of that as it may.
func (t *Traffic) failures(e *Expectation, a Answer, o router.Outcome) (failures []string) {
	if o.Unknown != "" {
		return []string{unknowable}
	}
	a.Path, a.Host, a.Location = o.Path, o.Host, o.Location
	actual := aspects(&a)
	for _, part := range e.parts {
		want, got := slices.Sorted(slices.Values(part.texts)), slices.Sorted(slices.Values(actual[part.key]))
		isPortless := part.key == "backend" && len(want) == 1 && !strings.Contains(want[0], ":")
		isOfBackend := part.key == "backend" || part.key == "path" || part.key == "host"
		switch why := whyUnknown(part.key, a, o); {
		case why != "":
			failures = append(failures, part.key+": not known, since "+why)
		case isOfBackend && a.AnsweredBy != "" && !o.LacksCredentials && want != nil:
			failures = append(failures, fmt.Sprintf("%s: %s answers %d, and not only for lack of credentials",
				part.key, a.AnsweredBy, a.Status))
		case slices.Equal(want, got):
		case isPortless && strings.HasPrefix(a.Backend, want[0]+":") && !strings.Contains(a.Backend, ","):
		case part.key == "path" || part.key == "location" || part.key == "host" && o.Host != o.Shown.Host:
			failures = append(failures, part.key+": want "+listed(want))
		case part.key == "status" && a.Status == 0:
			failures = append(failures, fmt.Sprintf("status: want %s, but Kong proxies the request, so the backend "+
				"decides that; expect a backend or a path", want[0]))
		default:
			failures = append(failures, fmt.Sprintf("%s: want %s, got %s", part.key, listed(want), listed(got)))
		}
	}
	return failures
}

// whyUnknown is empty if what a key is compared with is known.
func whyUnknown(key string, a Answer, o router.Outcome) string {
	facts := ptr.Deref(a.Winner, RouteFacts{})
	switch key {
	case "route", "object", "ties":
		return ""
	case "auth", "plugins":
		if facts.UnreadPlugins != nil {
			return "the input does not contain " + listed(facts.UnreadPlugins)
		}
		if key == "auth" && facts.Access.Unknown != nil {
			return listed(facts.Access.Unknown) + " may ask for credentials"
		}
		return ""
	case "path", "host", "location":
		if o.Inexact {
			return a.Unknown
		}
	}
	return o.Doubt
}

func listed(texts []string) string {
	if len(texts) == 0 {
		return "none"
	}
	return strings.Join(texts, ", ")
}
