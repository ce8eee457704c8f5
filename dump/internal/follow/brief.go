package follow

import (
	"strings"

	"k8s.io/utils/ptr"
)

// A Brief is an answer as the report draws it, whether it is of a sample or of a request that was typed.
type Brief struct {
	// Text and StoppedAt are set if Kong answers. Otherwise the backend gets Path.
	Text      string      `json:"text,omitempty"`
	StoppedAt string      `json:"stoppedAt,omitempty"`
	Path      string      `json:"path,omitempty"`
	Steps     []string    `json:"steps,omitempty"`
	Ties      []string    `json:"ties,omitempty"`
	Trace     []Remark    `json:"trace,omitempty"`
	Unknown   string      `json:"unknown,omitempty"`
	Live      []LiveBrief `json:"live,omitempty"`
}

// A Remark says what a plugin has done.
type Remark struct {
	Plugin string `json:"plugin"`
	Text   string `json:"text"`
}

// A LiveBrief is what becomes of the request under a config that Kong has, or may have.
type LiveBrief struct {
	Where string `json:"where"`
	Same  bool   `json:"same,omitempty"`
	Text  string `json:"text,omitempty"`
	// Route is set if another route takes it there.
	Route   string   `json:"route,omitempty"`
	Targets []string `json:"targets,omitempty"`
	Unknown string   `json:"unknown,omitempty"`
}

// Where else a request is followed.
const (
	liveOn       = "live, on "
	inFallback   = "in the fallback config"
	inLastGood   = "in the last good config"
	configUnread = "that config was not read"
	// LiveWording has them all, for the guard.
	LiveWording = liveOn + " " + inFallback + " " + inLastGood + " " + configUnread
)

// mostTies is as many as kicdump route names.
const mostTies = 3

// Brief takes isUnchanged if a diff has found the route to be as in the last good config. A config names a backend of
// several Services otherwise than a model, and then only the diff can tell.
func (a *Answer) Brief(isUnchanged bool) Brief {
	brief := Brief{StoppedAt: a.StoppedAt, Ties: firstOf(a.Ties, mostTies), Unknown: a.Unknown}
	if a.Status == 0 {
		brief.Path, brief.Steps = a.Path, a.Steps
	} else {
		brief.Text = a.Outcome.String()
	}
	for _, step := range a.Trace {
		brief.Trace = append(brief.Trace, Remark{step.Plugin, step.Text})
	}
	for _, now := range a.Live {
		where := liveOn + strings.Join(now.Gateways, ", ")
		if now.Outcome == nil {
			brief.Live = append(brief.Live, LiveBrief{Where: where, Unknown: configUnread})
		} else {
			brief.Live = append(brief.Live, a.liveBrief(where, *now.Outcome, now.IsAsGiven))
		}
	}
	if a.Fallback != nil {
		brief.Live = append(brief.Live, a.liveBrief(inFallback, *a.Fallback, a.Fallback.IsLike(a.Outcome)))
	}
	if was := a.LastGood; was != nil {
		isSame := was.IsLike(a.Outcome) || isUnchanged && ptr.Equal(was.Route, a.Route) && was.Status == 0
		brief.Live = append(brief.Live, a.liveBrief(inLastGood, *was, isSame))
	}
	return brief
}

func (a *Answer) liveBrief(where string, outcome Outcome, isSame bool) LiveBrief {
	live := LiveBrief{Where: where, Same: isSame}
	if outcome.Unknown != a.Unknown {
		live.Unknown = outcome.Unknown
	}
	if isSame {
		return live
	}
	live.Text = outcome.String()
	if !ptr.Equal(outcome.Route, a.Route) {
		live.Route = ptr.Deref(outcome.Route, "")
	}
	if outcome.Status == 0 {
		live.Targets = outcome.Targets
	}
	return live
}
