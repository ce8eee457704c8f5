package report

import (
	"maps"
	"slices"
	"strings"

	"github.com/kicdump/kicdump/dump/internal/diff"
	"github.com/kicdump/kicdump/dump/internal/follow"
	"github.com/kicdump/kicdump/pipeline/router"
)

// A leftover is a route that Kong has or may have, though the objects no longer give it.
type leftover struct {
	Name  string `json:"name"`
	Where string `json:"where"`
	match
}

func (b *builder) addLeftovers() {
	for _, one := range b.traffic.Leftovers() {
		b.Leftovers = append(b.Leftovers, leftover{one.Name, one.Where, matchOf(one.IsStream, one.Conditions)})
	}
}

func (row *route) setAnswers(way follow.Way) {
	row.Ending, row.HasNoCredentials = way.Ending, way.HasNoCredentials
	if way.Answers == nil {
		return
	}
	row.Request = &request{Method: way.Sample.Method, URL: way.Sample.URL()}
	for _, name := range slices.Sorted(maps.Keys(way.Sample.Headers)) {
		row.Request.Headers = append(row.Request.Headers, name+": "+way.Sample.Headers[name][0])
	}
	if way.IsOutranked {
		row.Rival = *way.Answers[0].Route
	}
	for _, answer := range way.Answers {
		brief := answer.Brief(row.Unchanged)
		row.Answers = append(row.Answers, brief)
		if row.Unchanged && slices.ContainsFunc(brief.Live, func(l follow.LiveBrief) bool { return l.Text != "" }) {
			row.Standing, row.Unchanged = routeDiffers, false
		}
	}
}

// A request can be put into the form of kicdump serve.
type request struct {
	Method  string   `json:"method"`
	URL     string   `json:"url"`
	Headers []string `json:"headers,omitempty"`
}

// A changeIndex has the positions of a diff's changes by what they are of or on, such as "route NAME".
type changeIndex map[string][]int

func indexOf(changes []Change) changeIndex {
	index := changeIndex{}
	for i, change := range changes {
		parts := change.Entity + " " + change.Name
		if change.Entity == "plugin" || change.Entity == "target" {
			_, parts, _ = strings.Cut(change.Name, " on ") // A global plugin is on nothing.
		}
		for part := range strings.SplitSeq(parts, " and ") {
			index[part] = append(index[part], i)
		}
	}
	return index
}

// addStanding says what Kong has of a route, while it does not have the config.
func (b *builder) addStanding(row *route, r *router.Route) {
	if b.Refusal == "" {
		return
	}
	if b.changes == nil {
		row.Standing = routeUnknown
		return
	}
	const most = 20 // The list of changes has all.
	for _, part := range []string{"route " + r.Name, "service " + r.Service.Name, "upstream " + r.Service.Host, ""} {
		positions := b.changes[part]
		row.Changes = append(row.Changes, positions[:min(len(positions), most)]...)
	}
	isNew := func(i int) bool { return b.Diff.Changes[i].Entity == "route" && b.Diff.Changes[i].Action == diff.Added }
	switch {
	case slices.ContainsFunc(row.Changes, isNew):
		row.Standing = routeIsNew
	case len(row.Changes)+len(b.Services[row.Service].Endpoints) > 0:
		row.Standing = routeDiffers
	default:
		row.Standing, row.Unchanged = routeIsSame, true
	}
}
