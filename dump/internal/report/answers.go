package report

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/kicdump/kicdump/dump/internal/diff"
	"github.com/kicdump/kicdump/dump/internal/follow"
	"github.com/kicdump/kicdump/pipeline/router"
)

// An answer is what becomes of a route's sample request.
type answer struct {
	// Route is set if another route takes the request.
	Route string   `json:"route,omitempty"`
	Ties  []string `json:"ties,omitempty"`
	// Text and StoppedAt are set if Kong answers. Otherwise the backend gets Path.
	Text      string       `json:"text,omitempty"`
	StoppedAt string       `json:"stoppedAt,omitempty"`
	Path      string       `json:"path,omitempty"`
	Steps     []string     `json:"steps,omitempty"`
	Trace     []remark     `json:"trace,omitempty"`
	Unknown   string       `json:"unknown,omitempty"`
	Live      []liveAnswer `json:"live,omitempty"`
}

// A remark says what a plugin has done.
type remark struct {
	Plugin string `json:"plugin"`
	Text   string `json:"text"`
}

// A liveAnswer is what becomes of the request under a config that Kong has, or may have.
type liveAnswer struct {
	Where   string   `json:"where"`
	Same    bool     `json:"same,omitempty"`
	Text    string   `json:"text,omitempty"`
	Route   string   `json:"route,omitempty"`
	Targets []string `json:"targets,omitempty"`
	Unknown string   `json:"unknown,omitempty"`
}

// An ending is the step at which Kong itself answers all requests of a route.
type ending struct {
	At   string `json:"at"`
	Text string `json:"text"`
}

// mostTies is as many as kicdump route names.
const mostTies = 3

func (b *builder) addAnswers(row *route, way follow.Way) {
	if way.StoppedAt != "" {
		row.Ending = &ending{way.StoppedAt, way.Ending}
	}
	if way.Answers == nil {
		return
	}
	row.Request = way.Sample.Method + " " + way.Sample.URL()
	for _, name := range slices.Sorted(maps.Keys(way.Sample.Headers)) {
		row.Headers = append(row.Headers, name+": "+way.Sample.Headers[name][0])
	}
	for _, given := range way.Answers {
		a := answer{StoppedAt: given.StoppedAt, Unknown: given.Unknown, Live: b.liveOf(row, given)}
		a.Ties = slices.Clone(given.Ties[:min(len(given.Ties), mostTies)])
		if way.IsOutranked {
			a.Route = *given.Route
		}
		if given.Status == 0 {
			a.Path, a.Steps = given.Path, given.Steps
		} else {
			a.Text = given.Outcome.String()
		}
		for _, step := range given.Trace {
			a.Trace = append(a.Trace, remark{step.Plugin, step.Text})
		}
		row.Answers = append(row.Answers, a)
		if row.Unchanged && slices.ContainsFunc(a.Live, func(l liveAnswer) bool { return l.Text != "" }) {
			row.Standing, row.Unchanged = routeDiffers, false
		}
	}
}

func (b *builder) liveOf(row *route, given *follow.Answer) (all []liveAnswer) {
	add := func(where string, outcome follow.Outcome, isSame bool) {
		one := liveAnswer{Where: where, Same: isSame}
		if outcome.Unknown != given.Unknown {
			one.Unknown = outcome.Unknown
		}
		if !isSame {
			one.Text = outcome.String()
		}
		if name := ptr.Deref(outcome.Route, ""); !isSame && name != row.Name {
			one.Route = name
		}
		if !isSame && outcome.Status == 0 {
			one.Targets = outcome.Targets
		}
		all = append(all, one)
	}
	for _, now := range given.Live {
		where := liveOn + strings.Join(now.Gateways, ", ")
		if now.Outcome == nil {
			all = append(all, liveAnswer{Where: where, Unknown: configUnread})
		} else {
			add(where, *now.Outcome, now.IsAsGiven)
		}
	}
	if given.Fallback != nil {
		add(inFallback, *given.Fallback, given.Fallback.IsLike(given.Outcome))
	}
	if was := given.LastGood; was != nil {
		// A config names a backend of several Services otherwise than a model, and then only the diff can tell.
		isSame := was.IsLike(given.Outcome) || row.Unchanged && ptr.Equal(was.Route, given.Route) && was.Status == 0
		add(inLastGood, *was, isSame)
	}
	return all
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
