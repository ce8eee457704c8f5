package report

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/kicdump/kicdump/dump/explain"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/object"
	"github.com/kicdump/kicdump/pipeline/router"
	"github.com/kicdump/kicdump/redact"
)

type route struct {
	Name string     `json:"name"`
	From []objectID `json:"from"`
	// Mark is the worst finding that bears on it, and Standing what Kong has of it while it refuses the config.
	Mark     *int   `json:"mark,omitempty"`
	Standing string `json:"standing,omitempty"`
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
	Plugins []int          `json:"plugins,omitempty"`
	Idle    map[int]string `json:"idle,omitempty"`
	// Certificates are the Secrets that are served for its hosts, with zero for Kong's default.
	Certificates []objectID `json:"certificates,omitempty"`
	Behaviour    int        `json:"behaviour"`
	Service      int        `json:"service"`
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
	// Admitted are the consumers that get in.
	Admitted []int `json:"admitted,omitempty"`
}

// unrouted is an object that asks for routes, and has none.
type unrouted struct {
	Object objectID `json:"object"`
	Mark   *int     `json:"mark,omitempty"`
}

func (b *builder) addRoutes() {
	behaviours := tableOf[behaviourKey](&b.Behaviours)
	standingOf := b.standings()
	isRouted := map[objectID]bool{}
	b.Routes = make([]route, len(b.router.Routes()))
	for i, r := range b.router.Routes() {
		facts := b.router.Facts(r)
		facts.Access.Unknown = append(facts.Access.Unknown, explain.UnreadPlugins(b.page.Pass, r)...)
		row := routeRow(r, facts.Conditions)
		row.From = b.from(&r.Origin)
		row.Mark = b.worstOn(row.From)
		row.Standing = standingOf(r)
		row.Unchanged = row.Standing == routeIsSame
		row.Plugins, row.Idle = b.pluginsOn(facts)
		row.Certificates = b.certificatesOf(facts)
		key := b.behaviourKeyOf(r, facts)
		row.Behaviour = behaviours.position(key, func() behaviour { return b.behaviourOf(r, facts) })
		row.Service = b.serviceAt[r.Service]
		b.Routes[i] = row
		for _, id := range row.From {
			isRouted[id] = true
		}
	}

	for _, k := range pipeline.Kinds() {
		if !asksForRoutes(k.Name) {
			continue
		}
		for _, o := range b.page.Pass.Objects.OfKind(k.Name) {
			if id := b.id(object.RefOf(o)); !isRouted[id] {
				b.Unrouted = append(b.Unrouted, unrouted{id, b.firstOn(id)})
			}
		}
	}
}

func asksForRoutes(kind string) bool {
	return strings.HasSuffix(kind, "Route") || strings.HasSuffix(kind, "Ingress") && kind != "KongIngress"
}

func (b *builder) worstOn(ids []objectID) *int {
	var worst *int
	for _, id := range ids {
		if mark, isMarked := b.Marks[id]; isMarked && (worst == nil || mark < *worst) {
			worst = &mark
		}
	}
	return worst
}

// firstOn prefers a finding on the object itself, even one of severity info, since that says why it has no route.
func (b *builder) firstOn(id objectID) *int {
	if positions := b.FindingsOn[id]; len(positions) > 0 {
		return &positions[0]
	}
	return nil
}

func routeRow(r *router.Route, conditions router.Conditions) route {
	row := route{
		Name:       r.Name,
		Stream:     r.IsStream(),
		Hosts:      conditions.Hosts,
		Paths:      conditions.Paths,
		Methods:    conditions.Methods,
		SNIs:       conditions.SNIs,
		Ports:      conditions.Ports,
		Expression: ptr.Deref(r.Expression, ""),
	}
	if r.Priority != nil {
		row.Priority = fmt.Sprint(*r.Priority)
	} else if ptr.Deref(r.RegexPriority, 0) != 0 {
		row.Priority = fmt.Sprint(*r.RegexPriority, ", among regexes")
	}
	if len(conditions.Headers)+len(conditions.Queries) == 0 {
		return row
	}
	values := r.MatchedValues()
	for _, name := range slices.Sorted(maps.Keys(values)) {
		shown := slices.DeleteFunc(slices.Clone(values[name]), func(value string) bool {
			return redact.HasPlaceholders([]byte(value))
		})
		row.Values = append(row.Values, valueMatch{name, shown, len(shown) < len(values[name])})
	}
	return row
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
	for _, line := range lines {
		result.Facts = append(result.Facts, explain.Fact{Label: "who gets in", Text: line})
	}
	return result
}

// standings returns a function that says what Kong has of a route. That is empty unless Kong refuses the config.
func (b *builder) standings() func(*router.Route) string {
	if b.Refusal == "" || b.Diff == nil || b.fallsBack() {
		standing := ""
		if b.Refusal != "" {
			standing = routeUnknown
		}
		return func(*router.Route) string { return standing }
	}

	// A change is of an entity by its name, which for a plugin ends in what it is on.
	actions := map[string]string{}
	for _, change := range b.Diff.Changes {
		actions[change.Entity+" "+change.Name] = change.Action
		if change.Entity != "plugin" {
			continue
		}
		_, scopes, _ := strings.Cut(change.Name, " on ")
		for scope := range strings.SplitSeq(scopes, " and ") {
			actions["plugin on "+scope] = change.Action
		}
	}
	return func(r *router.Route) string {
		parts := []string{
			"route " + r.Name, "service " + r.Service.Name, "upstream " + r.Service.Host,
			"plugin on route " + r.Name, "plugin on service " + r.Service.Name, "plugin on ",
		}
		switch {
		case actions[parts[0]] == "added":
			return routeIsNew
		case slices.ContainsFunc(parts, func(part string) bool { return actions[part] != "" }):
			return routeDiffers
		default:
			return routeIsSame
		}
	}
}
