package report

import (
	"fmt"
	"maps"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/kicdump/kicdump/dump/explain"
	"github.com/kicdump/kicdump/dump/internal/follow"
	"github.com/kicdump/kicdump/dump/internal/jsontext"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/object"
	"github.com/kicdump/kicdump/pipeline/router"
	"github.com/kicdump/kicdump/redact"
)

type route struct {
	Name string     `json:"name"`
	From []objectID `json:"from"`
	// Findings and RivalFindings are as kicdump route lists them, and Mark is the worst about this very route.
	Findings      []int `json:"findings,omitempty"`
	RivalFindings []int `json:"rivalFindings,omitempty"`
	Mark          *int  `json:"mark,omitempty"`
	// Cut are the objects that it misses, and that may only have been left out.
	Cut []objectID `json:"cut,omitempty"`
	// Standing is what Kong has of it while it does not have the config. Changes are positions in the diff then.
	Standing string `json:"standing,omitempty"`
	Changes  []int  `json:"changes,omitempty"`
	// Unchanged is set if the last good config has it as it is here.
	Unchanged bool `json:"unchanged,omitempty"`

	match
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

	// Request is a sample, and Rival is set if another route takes that. The rest is as in [follow.Way].
	Request          *request       `json:"request,omitempty"`
	Rival            string         `json:"rival,omitempty"`
	Answers          []follow.Brief `json:"answers,omitempty"`
	HasNoCredentials bool           `json:"hasNoCredentials,omitempty"`
	Ending           *follow.Brief  `json:"ending,omitempty"`
}

// A match has the conditions of a route that are no secret.
type match struct {
	Stream  bool     `json:"stream,omitempty"`
	Hosts   []string `json:"hosts,omitempty"`
	Paths   []string `json:"paths,omitempty"`
	Methods []string `json:"methods,omitempty"`
	SNIs    []string `json:"snis,omitempty"`
	Ports   []string `json:"ports,omitempty"`
}

func matchOf(isStream bool, c router.Conditions) match {
	return match{isStream, c.Hosts, c.Paths, c.Methods, c.SNIs, c.Ports}
}

// A valueMatch is on a header or a query parameter. Values has those that are not redacted.
type valueMatch struct {
	Name     string   `json:"name"`
	Values   []string `json:"values"`
	Redacted bool     `json:"redacted,omitempty"`
}

// mostSampled bounds the routes that get a sample request, besides those with a finding or a change, and those that
// Kong ends.
const mostSampled = 2000

func (b *builder) addRoutes() {
	behaviours := tableOf[string](&b.Behaviours)
	b.audiences, b.accessRules = tableOf[**kong.Consumer](&b.Audiences), map[string]bool{}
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
		row.Findings, row.RivalFindings = b.positionsOf(way.Findings), b.positionsOf(way.RivalFindings)
		for _, ref := range way.Cut {
			row.Cut = append(row.Cut, b.id(ref))
		}
		if way.Mark != nil {
			row.Mark = new(b.findingAt[keyOf(*way.Mark)])
		}
		row.Plugins, row.Idle = b.pluginsOn(way.Facts)
		row.UnreadPlugins = way.UnreadPlugins
		row.Certificates = b.certificatesOf(way.Facts)
		// The key is the whole value, so no route can get another's.
		own := b.behaviourOf(r, way)
		row.Behaviour = behaviours.position(string(jsontext.Compact(own)), func() behaviour { return own })
		row.setAnswers(way)
	}

	for _, k := range pipeline.Kinds() {
		if follow.DefinesRoutes(object.Ref{Kind: k.Name}) {
			b.Unrouted = append(b.Unrouted, b.fruitlessOf(k.Name, "route", isRouted)...)
		}
	}
}

func (row *route) setMatch(r *router.Route, conditions router.Conditions) {
	row.Name, row.match, row.Expression = r.Name, matchOf(r.IsStream(), conditions), ptr.Deref(r.Expression, "")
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
