// Package router follows a request through a config as Kong 3.9 does, under each of its three routers.
//
// Answers are drawn from the config that is given, so those for a config with secrets may hold them.
package router

import (
	"cmp"
	"slices"
	"strings"

	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/internal/condition"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/object"
)

// A Router stands in for a Kong that has taken a config. It builds what it needs as it goes, so it is not for
// concurrent use.
type Router struct {
	// IsHidden, where set, tells which values in the config are placeholders. What rests on one is unknown.
	IsHidden func(value string) bool
	// TargetsUnknown, where set, tells which services' endpoints were not read. Each is taken to have a target.
	TargetsUnknown func(*kong.Service) bool
	// IsUnread, where set, tells which Secrets were not read. What a plugin has from one is unknown.
	IsUnread func(object.Ref) bool
	// ConsumersUnknown is set if there may be consumers or credentials that the config lacks.
	ConsumersUnknown bool
	// MayShow, where set, tells which text from a plugin's config an answer may quote.
	MayShow func(text string) bool

	config   *kong.Config
	settings pipeline.Settings
	flavor   flavor
	routes   []*Route
	index    index
	regexes  condition.Engine
	// undecided holds the routes whose regular expressions have run out of time.
	undecided map[*Route]bool
	entities  *entities
	tries     int
	// testedFields lists the fields that any route tests, once they are needed.
	testedFields []string
}

// A Route is a route with its service.
type Route struct {
	*kong.Route
	Service *kong.Service

	rules []*rule
	// running holds the plugins that run for anyone, once a request has needed them.
	running []Plugin
}

// A rule is a route, or a part of one that Kong ranks apart: each path can have its own place in the order.
type rule struct {
	route *Route
	// part counts the rules of a route from 1.
	part      int
	condition *condition.Test
	// Of two rules, the one with the greater priority is tried first.
	priority priority
}

type priority [3]uint64

func (p priority) compare(other priority) int { return slices.Compare(p[:], other[:]) }

// A flavor is what sets one of Kong's routers apart from the others.
type flavor interface {
	rules(route *Route) []*rule
	// choose finds the rule that takes a request, among all routes but one.
	choose(in *incoming, without *Route) choice
	// reason says why one rule takes a request that another matches too.
	reason(winner, loser *rule) string
}

// A choice is what a router makes of a request.
type choice struct {
	// winner is nil if no rule takes the request. It is among matches.
	winner  *match
	matches []*match
	// ties are the rules that would win with other IDs.
	ties    []*rule
	unknown string
	// isSwayed is set if rules that do not match may have decided among those that do.
	isSwayed bool
}

// New builds the router that the settings name, for a model or a config.
func New(config *kong.Config, settings pipeline.Settings) *Router {
	r := &Router{config: config, settings: settings, undecided: map[*Route]bool{}}
	switch settings.RouterFlavor {
	case kong.Traditional:
		r.flavor = &traditional{Router: r}
	case kong.Expressions:
		r.flavor = atc{Router: r, checksProtocol: true}
	default:
		r.flavor = atc{Router: r}
	}
	defaultProtocols := r.defaultProtocols()
	for service, kongRoute := range config.Routes() {
		route := &Route{Route: kongRoute, Service: service}
		// Without its Gateway, a route has no protocols only because they are not known.
		isUnknown := settings.AssumeAttached && route.Owner().Kind != "Ingress"
		if len(kongRoute.Protocols) == 0 && defaultProtocols != nil && !isUnknown {
			route.Route = new(*kongRoute)
			route.Protocols = defaultProtocols
		}
		if !route.IsStream() {
			route.rules = r.flavor.rules(route)
		}
		r.routes = append(r.routes, route)
	}
	return r
}

// defaultProtocols gives those of a route that names none, or nil where they are http and https.
func (r *Router) defaultProtocols() []string {
	if r.settings.KongAtLeast(3, 14) {
		return []string{"https"}
	}
	return nil
}

// Routes lists the routes in the order of the config. Do not edit the list.
func (r *Router) Routes() []*Route { return r.routes }

// Tries counts the rules that have been held against a request so far. Unlike time, it is the same in each run.
func (r *Router) Tries() int { return r.tries }

// IsStream reports whether a route is for TCP, TLS or UDP, so that no HTTP request reaches it.
func (r *Route) IsStream() bool {
	return len(r.Protocols) > 0 && !slices.ContainsFunc(r.Protocols, isHTTP)
}

// Owner is the object that defines the route. It is zero if that is not known.
func (r *Route) Owner() object.Ref { return ownerOf(r.Origin, r.Tags) }

func ownerOf(origin kong.Origin, tags []string) object.Ref {
	if len(origin.From) > 0 {
		return origin.Owner().Object
	}
	if tagged, ok := kong.Tagged(tags); ok {
		return tagged
	}
	return object.Ref{}
}

func isHTTP(protocol string) bool {
	return strings.HasPrefix(protocol, "http") || strings.HasPrefix(protocol, "grpc")
}

func (r *Route) has(protocol string) bool { return slices.Contains(r.Protocols, protocol) }

func (r *Route) isGRPC() bool { return r.has("grpc") || r.has("grpcs") }

func (r *Route) stripsPath() bool {
	if r.StripPath == nil {
		return !r.isGRPC()
	}
	return *r.StripPath
}

// plainStatus is what a route that is only for HTTPS answers to plain HTTP. It is 0 for other routes.
func (r *Route) plainStatus() int {
	if r.has("https") && !r.has("http") {
		return cmp.Or(r.HTTPSRedirectStatusCode, 426)
	}
	return 0
}

// A Match says which route takes a request.
type Match struct {
	// Route is nil if none does.
	Route *Route
	// Ties are the routes that would take the request if the routes had other IDs.
	Ties []*Route
	// Unknown, where set, says what cannot be known that could give the request to another route, or another path.
	Unknown string
}

// Match finds the route that takes a request.
func (r *Router) Match(request Request) Match {
	in := receive(request)
	if in.refusal != 0 {
		return Match{}
	}
	return r.choose(in, nil).match()
}

func (r *Router) choose(in *incoming, without *Route) choice {
	if in.IsStream() {
		return r.chooseStream(in, without)
	}
	return r.flavor.choose(in, without)
}

func (c choice) match() Match {
	m := Match{Unknown: c.unknown}
	if c.winner == nil {
		return m
	}
	m.Route = c.winner.route
	for _, tie := range c.ties {
		if tie.route != m.Route {
			m.Ties = append(m.Ties, tie.route)
		}
	}
	slices.SortStableFunc(m.Ties, func(a, b *Route) int { return cmp.Compare(a.Name, b.Name) })
	m.Ties = slices.Compact(m.Ties)
	return m
}

// A Rival is a route that matches a request which another route takes.
type Rival struct {
	Route *Route
	// Reason says why the other route wins, and calls that one "it".
	Reason string
}

// Rivals lists the routes that lose a request. The first is the one that would take it without the winner.
func (r *Router) Rivals(request Request) []Rival {
	in := receive(request)
	first := r.choose(in, nil)
	if in.refusal != 0 || first.winner == nil {
		return nil
	}
	losers := first.matches
	if second := r.choose(in, first.winner.route); second.winner != nil {
		losers = append([]*match{second.winner}, losers...)
	}
	var rivals []Rival
	seen := map[*Route]bool{first.winner.route: true}
	for _, loser := range losers {
		if seen[loser.route] {
			continue
		}
		seen[loser.route] = true
		reason := r.flavor.reason(first.winner.rule, loser.rule)
		switch {
		case slices.Contains(first.ties, loser.rule):
			reason = onlyIDs
		case in.IsStream():
			reason = "it is more specific: a server name ranks above a port"
		}
		rivals = append(rivals, Rival{loser.route, reason})
	}
	return rivals
}

const onlyIDs = "they rank the same, and only the routes' IDs decide"
