package traffic

import (
	"strings"

	"github.com/kicdump/kicdump/filters/internal/lookup"
	"github.com/kicdump/kicdump/pipeline/router"
)

// WithoutHeaders gives a request without what a route's conditions on headers and queries have put in it.
func WithoutHeaders(request router.Request) router.Request {
	request.Headers = nil
	request.Path, _, _ = strings.Cut(request.Path, "?")
	return request
}

// Writes reports whether a request with this method may change something.
func Writes(method string) bool { return !IsOneOf(method, "GET HEAD OPTIONS") }

// DescribeRequest reads "GET http://a.test/".
func DescribeRequest(request router.Request) string { return request.Method + " " + request.URL() }

// Describe names a route to someone who is looking at another.
func Describe(route, from *router.Route) string {
	if route.Owner() == from.Owner() {
		return "its other rule at " + route.Origin.Owner().Field
	}
	return lookup.Name(route.Owner())
}

// IsOneOf reports whether a word is in a list of words separated by spaces.
func IsOneOf(word, list string) bool {
	if word == "" || !strings.Contains(list, word) {
		return false
	}
	for choice := range strings.FieldsSeq(list) {
		if choice == word {
			return true
		}
	}
	return false
}
