package follow

import (
	"cmp"
	"slices"

	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/router"
)

// A Way is what one route does with the requests that it takes.
type Way struct {
	*RouteFacts
	// Findings are those that an answer for the route has. Mark is the worst that is about this very route, or nil.
	Findings []pipeline.Finding
	Mark     *pipeline.Finding

	// Sample is a request that the route matches. The first of Answers is for that, and there are none without one.
	// A second one is for the same request with the credentials and the address that the route asks for.
	Sample  router.Request
	Answers []*Answer
	// IsOutranked is set if another route takes the sample.
	IsOutranked bool

	// StoppedAt is set if Kong answers even such a request itself, as [Answer.StoppedAt]. Ending says what and why.
	StoppedAt, Ending string
}

// Router is that of the redacted config. It is not for concurrent use.
func (t *Traffic) Router() *router.Router { return t.shows }

// Way takes a route of [Traffic.Router]. A sample costs more than all the rest, and is left out once samples
// have cost too much.
func (t *Traffic) Way(route *router.Route, withSample bool) Way {
	t.mu.Lock()
	defer t.mu.Unlock()
	way := Way{RouteFacts: t.unplacedFactsOf(route)}
	findings := t.findingsOn(route, way.RouteFacts)
	way.Findings = firstOf(findings, mostListed)
	if i := slices.IndexFunc(findings, func(f pipeline.Finding) bool { return isAbout(route, f) }); i >= 0 {
		way.Mark = &findings[i]
	}

	// A route that Kong ends needs one, since only a request tells the status.
	lacksTargets := t.decides.LacksTargets(route.Service)
	if (withSample || way.Access.EndedBy != "" || lacksTargets) && t.tries() < mostTries {
		t.addSample(&way, route)
	}
	switch {
	case way.Answers != nil && !way.IsOutranked:
		if last := way.Answers[len(way.Answers)-1]; last.StoppedAt != "" {
			way.StoppedAt, way.Ending = last.StoppedAt, last.Outcome.String()
		}
	case way.Access.EndedBy != "":
		way.StoppedAt, way.Ending = way.Access.EndedBy, way.Access.EndedBy+" answers in place of the backend"
	case lacksTargets:
		way.StoppedAt, way.Ending = router.AtTargets, router.NoTargets
	}
	return way
}

// mostTries bounds the work for all samples. Where many routes match one request, that would grow with their square.
const mostTries = 100_000

func (t *Traffic) tries() int {
	tries := t.decides.Tries()
	for _, s := range append(slices.Clip(t.served), served{router: t.lastGood}, served{router: t.fallback}) {
		if s.router != nil && s.router != t.decides {
			tries += s.router.Tries()
		}
	}
	return tries
}

// addSample prefers one that the route wins.
func (t *Traffic) addSample(way *Way, route *router.Route) {
	const mostTried = 4
	for i, sample := range firstOf(t.shows.Samples(route), mostTried) {
		answer, winner := t.briefAnswer(sample)
		if i == 0 || winner == route {
			way.Sample, way.Answers, way.IsOutranked = sample, []*Answer{answer}, winner != route && winner != nil
		}
		if winner == route {
			break
		}
	}
	if way.Answers == nil || way.IsOutranked || way.Answers[0].AnsweredBy == "" {
		return
	}
	admitted := way.Sample
	admitted.IsAdmitted = true
	if answer, _ := t.briefAnswer(admitted); !answer.IsLike(way.Answers[0].Outcome) {
		way.Answers = append(way.Answers, answer)
	}
}

// briefAnswer has the outcomes that [Traffic.Follow] gives, without what explains the choice of the route.
func (t *Traffic) briefAnswer(request router.Request) (_ *Answer, winner *router.Route) {
	entered := t.enter(request)
	o := t.decides.Follow(entered.request)
	t.addDoubts(&o, entered)
	answer := &Answer{Outcome: outcomeOf(t.decides, entered.request, o, withoutKeys), Trace: o.Trace}
	answer.StoppedAt = stoppedAt(o)
	t.addOthers(answer, entered.request, nil)
	t.hideSecrets(answer)
	return answer, t.twins[o.Route]
}

func stoppedAt(o router.Outcome) string {
	if o.Status == 0 {
		return ""
	}
	return cmp.Or(o.StoppedAt, "router")
}
