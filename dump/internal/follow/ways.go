package follow

import (
	"cmp"
	"slices"

	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/object"
	"github.com/kicdump/kicdump/pipeline/router"
)

// A Way is what one route does with the requests that it takes.
type Way struct {
	*RouteFacts
	// Findings and RivalFindings are those that an answer for the route has.
	Findings, RivalFindings []pipeline.Finding
	// Mark is the worst that is about this very route, or nil.
	Mark *pipeline.Finding
	// Cut are the objects that it misses, and that may only have been left out.
	Cut []object.Ref

	// Sample is a request that the route matches. The first of Answers is for that, and there are none without one.
	// A second one is for the same request with the credentials and the address that the route asks for.
	Sample  router.Request
	Answers []*Answer
	// HasNoCredentials is set in place of a second one, if no consumer has those.
	HasNoCredentials bool
	// IsOutranked is set if another route takes the sample.
	IsOutranked bool

	// Ending is set if Kong answers even such a request itself. It has only StoppedAt, Text and Unknown.
	Ending *Brief
}

// Router is that of the redacted config. It is not for concurrent use.
func (t *Traffic) Router() *router.Router { return t.shows }

// Way takes a route of [Traffic.Router]. A sample costs more than all the rest, and is left out once samples
// have cost too much.
func (t *Traffic) Way(route *router.Route, withSample bool) Way {
	t.mu.Lock()
	defer t.mu.Unlock()
	way := Way{RouteFacts: t.unplacedFactsOf(route)}
	findings, onRivals := t.findingsOn(route, way.RouteFacts)
	way.Findings, way.RivalFindings = firstOf(findings, mostListed), firstOf(onRivals, mostListed)
	if i := slices.IndexFunc(findings, func(f pipeline.Finding) bool { return t.isAbout(route, f) }); i >= 0 {
		way.Mark = &findings[i]
	}
	for _, f := range findings {
		if t.MayBeCut(f.Missing) && !slices.Contains(way.Cut, f.Missing) {
			way.Cut = append(way.Cut, f.Missing)
		}
	}

	// A route that Kong ends needs one, since only a request tells the status.
	lacksTargets := t.decides.LacksTargets(route.Service)
	if (withSample || way.Access.EndedBy != "" || lacksTargets) && t.tries() < mostTries {
		t.addSample(&way, route)
	}
	switch {
	case way.Answers != nil && !way.IsOutranked && !way.HasNoCredentials:
		if last := way.Answers[len(way.Answers)-1]; last.StoppedAt != "" {
			way.Ending = &Brief{StoppedAt: last.StoppedAt, Text: last.Outcome.String(), Unknown: last.Unknown}
		}
	case way.Access.EndedBy != "":
		plugin := way.Access.EndedBy
		way.Ending = &Brief{StoppedAt: plugin, Text: plugin + " answers in place of the backend"}
	case lacksTargets:
		way.Ending = &Brief{StoppedAt: router.AtTargets, Text: "no target can take it"}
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
	answer, _ := t.briefAnswer(admitted)
	if answer.IsLike(way.Answers[0].Outcome) {
		return
	}
	if answer.AnsweredBy == "" && t.admitsNoOne(route, way.Access) {
		admitted.IsAdmitted, admitted.Consumer = false, t.consumerWith(way.Access.Auth)
		if way.HasNoCredentials = admitted.Consumer == ""; way.HasNoCredentials {
			return
		}
		answer, _ = t.briefAnswer(admitted)
	}
	way.Answers = append(way.Answers, answer)
}

// admitsNoOne reports whether a route is known to need credentials, and to refuse those of each consumer.
func (t *Traffic) admitsNoOne(route *router.Route, access router.Access) bool {
	if len(access.Auth) == 0 || access.Open || t.lacksConsumers() {
		return false
	}
	admitted, isKnown := t.shows.Admitted(route)
	return isKnown && len(admitted) == 0
}

// consumerWith names one that has a credential for one of some plugins, if there is one.
func (t *Traffic) consumerWith(plugins []string) string {
	for _, kind := range kong.CredentialTypes() {
		if !slices.Contains(plugins, kind.Label) {
			continue
		}
		for _, consumer := range t.pass.Model.Consumers {
			if len(*kind.Of(consumer)) > 0 {
				return consumer.Name()
			}
		}
	}
	return ""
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
