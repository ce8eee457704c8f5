package follow

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/object"
	"github.com/kicdump/kicdump/pipeline/router"
)

// Kongs has the traffic of each Gateway of Kong Operator, or of the one Kong that any other input has.
type Kongs []*Traffic

// ErrLogOfSeveral is for a log that is given to several Gateways.
var ErrLogOfSeveral = errors.New("a log is that of one Gateway; choose it with --gateway-to-reconcile")

func (t *Traffic) gateway() string { return t.pass.Settings.GatewayToReconcile }

// reachedBy lists the Kongs that a request is most likely to reach. DNS decides that, and is not in the input, so they
// are those with a route that names its host, and among those the ones that have a route for it, or had one.
func (all Kongs) reachedBy(request router.Request) (reached Kongs) {
	if len(all) == 1 {
		return all
	}
	best := -1
	for _, t := range all {
		switch claim := t.claimTo(request); {
		case claim > best:
			best, reached = claim, Kongs{t}
		case claim == best:
			reached = append(reached, t)
		}
	}
	return reached
}

func (t *Traffic) claimTo(request router.Request) (claim int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	namesHost := func(route *router.Route) bool { return len(hostsOf(route)) > 0 && serves(route, request.Host) }
	if slices.ContainsFunc(t.decides.Routes(), namesHost) {
		claim += 4
	}
	switch request = t.enter(request).request; {
	case t.decides.Match(request).Route != nil:
		claim += 2
	case t.lastGood != nil && t.lastGood.Match(request).Route != nil:
		claim++
	}
	return claim
}

// WithHosts is [Traffic.WithHosts] on the Kong that each request reaches, or on all of them if it has no host.
func (all Kongs) WithHosts(questions []Question) (complete []Question, _ error) {
	for i, question := range questions {
		asked := all
		if !question.IsLogged || loggedHost(question) != "" {
			named := question.Request
			named.Host = cmp.Or(loggedHost(question), named.Host)
			asked = all.reachedBy(named)[:1]
		}
		before := len(complete)
		for _, t := range asked {
			complete = append(complete, t.withHost(question)...)
		}
		if len(complete) == before {
			return nil, fmt.Errorf("request %d: the log has no host, and no host has a route for its path, "+
				"so Kong answers 404; for the near misses, add -H 'Host: NAME'", i+1)
		}
	}
	return complete, nil
}

// Follow is [Traffic.Follow] on the Kong that each request reaches. The basis is that of the Kongs that have answered.
func (all Kongs) Follow(questions []Question) ([]*Answer, Basis, error) {
	if len(all) == 1 {
		answers, err := all[0].Follow(questions)
		return answers, all[0].basis, err
	}
	reached, asked := make([]Kongs, len(questions)), map[*Traffic][]Question{}
	for i, question := range questions {
		reached[i] = all.reachedBy(question.Request)
		if err := reached[i][0].checkConsumer(i, question); err != nil {
			return nil, Basis{}, err
		}
		asked[reached[i][0]] = append(asked[reached[i][0]], question)
	}
	given, hasAnswered := map[*Traffic][]*Answer{}, map[*Traffic]bool{}
	for t, its := range asked {
		given[t], hasAnswered[t] = t.follow(its), true
	}
	answers := make([]*Answer, len(questions))
	for i, question := range questions {
		t := reached[i][0]
		answers[i], given[t] = given[t][0], given[t][1:]
		answers[i].Gateway = t.gateway()
		for _, other := range all {
			if other != t && (slices.Contains(reached[i], other) || other.drops(answers[i].Winner)) {
				answers[i].weigh(other.gateway(), other.follow([]Question{question})[0])
				hasAnswered[other] = true
			}
		}
	}
	isIdle := func(t *Traffic) bool { return !hasAnswered[t] && len(questions) > 0 }
	return answers, slices.DeleteFunc(slices.Clone(all), isIdle).Basis(), nil
}

// drops reports whether another Kong's route, which may be nil, is meant for this one too and does not reach it whole.
func (t *Traffic) drops(route *RouteFacts) bool {
	return route != nil && slices.ContainsFunc(t.findings[route.Object], func(f pipeline.Finding) bool {
		return f.Severity == pipeline.Dropped && f.Subject() == route.Object
	})
}

// weigh takes in the answer of another Gateway that the request may reach.
func (a *Answer) weigh(gateway string, other *Answer) {
	if a.IsLike(other.Outcome) && a.Unknown == other.Unknown && slices.Equal(a.Failures, other.Failures) {
		if a.Route != nil {
			a.Notes = append(a.Notes, "The Gateway "+gateway+" does the same.")
		}
		return
	}
	a.Unknown = cmp.Or(a.Unknown, "it may reach the Gateway "+gateway+" instead, which answers differently; "+
		"choose one with --gateway-to-reconcile")
	if a.Passed != nil && *a.Passed {
		a.Passed, a.Failures = new(false), []string{unknowable}
	}
}

// Tally is [Traffic.Tally], which only a single Kong has.
func (all Kongs) Tally(log *Log) (Tally, error) {
	if len(all) > 1 {
		return Tally{}, ErrLogOfSeveral
	}
	return all[0].Tally(log), nil
}

// Basis is that of the first Kong, with what the others add.
func (all Kongs) Basis() Basis {
	basis := all[0].basis
	for _, t := range all[1:] {
		if t.basis.Rejected {
			basis.Rejected, basis.Meaning = true, t.basis.Meaning
			basis.Culprits = object.Distinct(slices.Concat(basis.Culprits, t.basis.Culprits), 0)
		}
		notes := slices.Clone(t.basis.Notes)
		if t.basis.RouterFlavor != basis.RouterFlavor {
			notes = append(notes, "The Gateway "+t.gateway()+" has the "+t.basis.RouterFlavor+" router.")
		}
		isKnown := func(note string) bool { return slices.Contains(basis.Notes, note) }
		basis.Notes = slices.Concat(basis.Notes, slices.DeleteFunc(notes, isKnown))
	}
	return basis
}

// Table is [Traffic.Table], for one Kong after another.
func (all Kongs) Table(host, namespace string) []*RouteFacts {
	rows := []*RouteFacts{}
	for _, t := range all {
		for _, row := range t.Table(host, namespace) {
			if len(all) > 1 {
				row.Gateway = t.gateway()
			}
			rows = append(rows, row)
		}
	}
	return rows
}
