package report

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/kicdump/kicdump/dump/explain"
	"github.com/kicdump/kicdump/dump/internal/follow"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/object"
	"github.com/kicdump/kicdump/pipeline/router"
	"github.com/kicdump/kicdump/redact"
)

type route struct {
	Name string     `json:"name"`
	From []objectID `json:"from"`
	// Findings are those that kicdump route lists for it, and Mark the worst that is about this very route.
	Findings []int `json:"findings,omitempty"`
	Mark     *int  `json:"mark,omitempty"`
	// Standing is what Kong has of it while it does not have the config. Changes are positions in the diff then.
	Standing string `json:"standing,omitempty"`
	Changes  []int  `json:"changes,omitempty"`
	// Unchanged is set if the last good config has it as it is here.
	Unchanged bool `json:"unchanged,omitempty"`

	Stream     bool         `json:"stream,omitempty"`
	Hosts      []string     `json:"hosts,omitempty"`
	Paths      []string     `json:"paths,omitempty"`
	Methods    []string     `json:"methods,omitempty"`
	SNIs       []string     `json:"snis,omitempty"`
	Ports      []string     `json:"ports,omitempty"`
	Values     []valueMatch `json:"values,omitempty"`
	Expression string       `json:"expression,omitempty"`
	Priority   string       `json:"priority,omitempty"`

	// Plugins are in the order in which they run, and Idle says why some do not.
	Plugins       []int          `json:"plugins,omitempty"`
	Idle          map[int]string `json:"idle,omitempty"`
	UnreadPlugins []string       `json:"unreadPlugins,omitempty"`
	// Certificates are the Secrets that are served for its hosts, with zero for Kong's default.
	Certificates []objectID `json:"certificates,omitempty"`
	Behaviour    int        `json:"behaviour"`
	Service      int        `json:"service"`

	// Request and Headers are a sample. Answers are for that as it is and, if that differs, with credentials.
	Request string   `json:"request,omitempty"`
	Headers []string `json:"headers,omitempty"`
	Answers []answer `json:"answers,omitempty"`
	Ending  *ending  `json:"ending,omitempty"`
}

// A valueMatch is on a header or a query parameter. Values has those that are not redacted.
type valueMatch struct {
	Name     string   `json:"name"`
	Values   []string `json:"values"`
	Redacted bool     `json:"redacted,omitempty"`
}

// A behaviour is what many routes have in common.
type behaviour struct {
	Open bool `json:"open"`
	// Access is empty where there is no more to say than that the route is open.
	Access string         `json:"access"`
	Facts  []explain.Fact `json:"facts"`
	// Who says who gets in, and Admitted are the consumers that do.
	Who      []string `json:"who,omitempty"`
	Admitted []int    `json:"admitted,omitempty"`
}

// mostSampled bounds the routes that get a sample request, besides those with a finding or a change, and those that
// Kong ends.
const mostSampled = 2000

func (b *builder) addRoutes() {
	behaviours := tableOf[behaviourKey](&b.Behaviours)
	isRouted := map[objectID]bool{}
	b.Routes = make([]route, len(b.router.Routes()))
	for i, r := range b.router.Routes() {
		row := &b.Routes[i]
		row.From, row.Service = b.from(&r.Origin), b.serviceAt[r.Service]
		b.addStanding(row, r)
		isNotable := row.Standing == routeIsNew || row.Standing == routeDiffers
		for _, id := range row.From {
			_, isMarked := b.Marks[id]
			isRouted[id], isNotable = true, isNotable || isMarked
		}

		way := b.traffic.Way(r, i < mostSampled || isNotable)
		row.setMatch(r, way.Conditions)
		row.Findings = b.positionsOf(way.Findings)
		if way.Mark != nil {
			row.Mark = new(b.findingAt[keyOf(*way.Mark)])
		}
		row.Plugins, row.Idle = b.pluginsOn(way.Facts)
		row.UnreadPlugins = way.UnreadPlugins
		row.Certificates = b.certificatesOf(way.Facts)
		key := b.behaviourKeyOf(r, way.Facts)
		row.Behaviour = behaviours.position(key, func() behaviour { return b.behaviourOf(r, way.Facts) })
		b.addAnswers(row, way)
	}

	for _, k := range pipeline.Kinds() {
		if follow.DefinesRoutes(object.Ref{Kind: k.Name}) {
			b.Unrouted = append(b.Unrouted, b.fruitlessOf(k.Name, "route", isRouted)...)
		}
	}
}

func (row *route) setMatch(r *router.Route, conditions router.Conditions) {
	row.Name, row.Stream, row.Expression = r.Name, r.IsStream(), ptr.Deref(r.Expression, "")
	row.Hosts, row.Paths, row.Methods = conditions.Hosts, conditions.Paths, conditions.Methods
	row.SNIs, row.Ports = conditions.SNIs, conditions.Ports
	if r.Priority != nil {
		row.Priority = fmt.Sprint(*r.Priority)
	} else if ptr.Deref(r.RegexPriority, 0) != 0 {
		row.Priority = fmt.Sprint(*r.RegexPriority, ", among regexes")
	}
	if len(conditions.Headers)+len(conditions.Queries) == 0 {
		return
	}
	values := r.MatchedValues()
	for _, name := range slices.Sorted(maps.Keys(values)) {
		shown := slices.DeleteFunc(slices.Clone(values[name]), func(value string) bool {
			return redact.HasPlaceholders([]byte(value))
		})
		row.Values = append(row.Values, valueMatch{name, shown, len(shown) < len(values[name])})
	}
}

func (b *builder) pluginsOn(facts router.Facts) (positions []int, idle map[int]string) {
	for _, p := range facts.Plugins {
		position := b.pluginAt[p.Entity]
		positions = append(positions, position)
		if p.Idle == "" {
			continue
		}
		if idle == nil {
			idle = map[int]string{}
		}
		idle[position] = p.Idle
	}
	return positions, idle
}

func (b *builder) certificatesOf(facts router.Facts) []objectID {
	var ids []objectID
	for _, host := range explain.SecuredHosts(facts) {
		var id objectID
		if certificate := b.router.Certificate(host); certificate != nil {
			id = b.id(certificate.Origin.Owner().Object)
		}
		ids = append(ids, id)
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// A behaviourKey is the same for routes that have the same behaviour.
type behaviourKey struct {
	protocols, path, access string
	plainStatus             int
	stripPath, preserveHost bool
	// ends is set where a plugin of the route or the service ends the requests of some consumers.
	ends scope
}

func (b *builder) behaviourKeyOf(r *router.Route, facts router.Facts) behaviourKey {
	key := behaviourKey{
		protocols:    strings.Join(facts.Protocols, " "),
		path:         facts.Backend.Path,
		access:       strings.Join(facts.Access.Describe(nil, -1), " "),
		plainStatus:  facts.PlainStatus,
		stripPath:    facts.StripPath,
		preserveHost: facts.PreserveHost,
	}
	own := scope{r.Name, r.Service.Name}
	if b.terminating[own] || b.terminating[scope{Route: own.Route}] || b.terminating[scope{Service: own.Service}] {
		key.ends = own
	}
	return key
}

func (b *builder) behaviourOf(r *router.Route, facts router.Facts) behaviour {
	result := behaviour{Access: facts.Access.String(), Facts: explain.Handling(r, facts)}
	if r.IsStream() {
		result.Access = ""
		return result
	}
	result.Open = facts.Access.IsPublic()
	if result.Access == "none" {
		result.Access = ""
	}

	// Many behaviours times many consumers would make the page quadratic. The first ones list their consumers.
	const mostPairs = 500_000
	lines := facts.Access.Describe(nil, -1)
	if len(facts.Access.Auth) > 0 && len(b.Behaviours)*len(b.Consumers) <= mostPairs {
		admitted, isKnown := b.router.Admitted(r)
		for _, consumer := range admitted {
			result.Admitted = append(result.Admitted, b.consumerAt[consumer])
		}
		switch {
		case len(admitted) > 0:
			lines = facts.Access.Describe([]string{"these consumers"}, 1)
		case isKnown:
			lines = facts.Access.Describe(nil, 0)
		}
	}
	result.Who = lines
	if lacking := b.Lacking["consumers"]; lacking != "" && len(facts.Access.Auth) > 0 && !facts.Access.Open {
		result.Who = append(result.Who, "Unknown who else: "+lacking)
	}
	if lacking := b.Lacking["globalPlugins"]; lacking != "" && facts.Access.EndedBy == "" {
		result.Who = append(result.Who, "Unknown whether a global plugin changes that: "+lacking)
	}
	return result
}
