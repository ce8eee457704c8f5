package router

import (
	"cmp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/kicdump/kicdump/pipeline/internal/condition"
)

// A Miss is a route that would match a request but for one thing.
type Miss struct {
	Route *Route
	// Field is that thing: host, path, method, protocol, SNI, port, "header NAME" or "query parameter NAME".
	Field string
	// Wants has the values that would do, written as in [Conditions]. Those of a header or a query parameter may be
	// secrets, and are left out.
	Wants []string

	distance int
}

// Misses lists the routes that fail a request on one thing alone, the nearest first. It looks at each route.
func (r *Router) Misses(request Request) (misses []Miss) {
	in := receive(request)
	if in.IsStream() {
		in = r.atListener(in)
	}
	for _, route := range r.routes {
		var failed []*condition.Test
		rules := route.rules
		if in.IsStream() {
			rules = r.streamRules(route)
		}
		for _, candidate := range rules {
			m := r.try(candidate, in)
			// The traditional router may pass over a route with SNIs for plain HTTP, though it would match.
			if m.truth == condition.Yes && len(route.SNIs) > 0 && in.sni == "" {
				failed = []*condition.Test{sniTest(route.SNIs[0])}
				break
			}
			if m.truth != condition.No {
				failed = nil
				break
			}
			failed = nearer(failed, m.failures(candidate.condition))
		}
		if countFields(failed) == 1 {
			misses = append(misses, newMiss(route, failed, in))
		}
	}
	slices.SortStableFunc(misses, func(a, b Miss) int {
		return cmp.Or(a.distance-b.distance, cmp.Compare(a.Route.Name, b.Route.Name))
	})
	return misses
}

// failures lists the tests that keep a condition from holding, by its nearest alternatives.
func (m *match) failures(c *condition.Test) (failed []*condition.Test) {
	if m.evaluate(c) != condition.No {
		return nil
	}
	if c.Op != condition.And && c.Op != condition.Or {
		return []*condition.Test{c}
	}
	for _, part := range c.Parts {
		switch {
		case c.Op == condition.And:
			failed = append(failed, m.failures(part)...)
		case part.Op != condition.Differs: // To give up TLS is no way to meet an SNI.
			failed = nearer(failed, m.failures(part))
		}
	}
	return failed
}

// nearer picks the alternative that fails on fewer fields, or both if they fail on the same one.
func nearer(a, b []*condition.Test) []*condition.Test {
	switch {
	case len(a) == 0 || countFields(b) < countFields(a):
		return b
	case countFields(a) == 1 && countFields(b) == 1 && a[0].Field == b[0].Field:
		return append(a, b...)
	}
	return a
}

func countFields(tests []*condition.Test) int {
	var fields []string
	for _, t := range tests {
		if !slices.Contains(fields, t.Field) {
			fields = append(fields, t.Field)
		}
	}
	return len(fields)
}

// newMiss puts first a route that has the host and the path, and then those with the most similar one.
func newMiss(route *Route, failed []*condition.Test, in *incoming) Miss {
	field := failed[0].Field
	miss := Miss{Route: route, Field: cmp.Or(condition.Describe(field), "negated condition")}
	if condition.IsPrivate(field) || field == "" {
		return miss
	}
	var distances []int
	for _, t := range failed {
		if !slices.Contains(miss.Wants, t.String()) {
			miss.Wants = append(miss.Wants, t.String())
		}
		switch field {
		case condition.Host:
			distances = append(distances, 1+2*levenshtein.ComputeDistance(strings.ToLower(in.host), t.String()))
		case condition.Path:
			wanted := strings.ToLower(strings.Trim(t.String(), "~=$"))
			sent := strings.ToLower(in.path[:min(len(in.path), len(wanted))])
			distances = append(distances, 1+levenshtein.ComputeDistance(sent, wanted))
		}
	}
	if distances != nil {
		miss.distance = slices.Min(distances)
	}
	return miss
}
