package follow

import (
	"path"
	"slices"
	"strings"

	"github.com/kicdump/kicdump/dump/explain"
	"github.com/kicdump/kicdump/pipeline/object"
	"github.com/kicdump/kicdump/pipeline/router"
)

// A RouteFacts is one row of the routing table.
type RouteFacts struct {
	Name string `json:"name"`
	// Gateway is the one that has it, where Kong Operator has several.
	Gateway string `json:"gateway,omitempty"`
	// Object defines the route, at File and Line.
	Object object.Ref `json:"object,omitzero"`
	File   string     `json:"file,omitempty"`
	Line   int        `json:"line,omitempty"`
	router.Facts
	// UnreadPlugins are those that the route asks for and that the input does not hold, though they may exist.
	UnreadPlugins []string `json:"unreadPlugins,omitempty"`
}

// factsOf also finds the route's line, which takes parsing its object again.
func (t *Traffic) factsOf(shown *router.Route) *RouteFacts {
	row := t.unplacedFactsOf(shown)
	row.File, row.Line = t.pass.Sources[row.Object].Locate(shown.Origin.Owner().Field)
	return row
}

func (t *Traffic) unplacedFactsOf(shown *router.Route) *RouteFacts {
	row := &RouteFacts{Name: shown.Name, Object: shown.Owner(), Facts: t.shows.Facts(shown)}
	row.UnreadPlugins = explain.UnreadPlugins(t.pass, shown)
	row.Access.Unknown = append(row.Access.Unknown, row.UnreadPlugins...)
	return row
}

// Table lists the routes, by host and path. A host keeps those that can take requests for it, and may have a *.
// A namespace keeps those of its objects. Either may be empty.
func (t *Traffic) Table(host, namespace string) []*RouteFacts {
	t.mu.Lock()
	defer t.mu.Unlock()
	host, namespace = shownAs(t, host), shownAs(t, namespace)
	rows := []*RouteFacts{}
	for _, route := range t.shows.Routes() {
		inNamespace := namespace == "" || route.Owner().Namespace == namespace
		if inNamespace && (host == "" || serves(route, strings.ToLower(host))) {
			rows = append(rows, t.factsOf(route))
		}
	}
	slices.SortStableFunc(rows, func(a, b *RouteFacts) int {
		key := func(row *RouteFacts) []string {
			return []string{strings.Join(row.Conditions.Hosts, " "), strings.Join(row.Conditions.Paths, " "), row.Name}
		}
		return slices.Compare(key(a), key(b))
	})
	return rows
}

func hostsOf(route *router.Route) []string {
	if route.IsStream() {
		return route.Conditions().SNIs
	}
	return route.Conditions().Hosts
}

func serves(route *router.Route, host string) bool {
	names := hostsOf(route)
	return len(names) == 0 && !route.IsStream() || slices.ContainsFunc(names, func(name string) bool {
		covers, _ := path.Match(name, host) // A host that is no valid pattern matches nothing.
		isCovered, _ := path.Match(host, name)
		return covers || isCovered
	})
}
