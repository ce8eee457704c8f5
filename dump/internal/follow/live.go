package follow

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"sync"

	"k8s.io/utils/ptr"

	"github.com/kicdump/kicdump/dump/internal/analysis"
	"github.com/kicdump/kicdump/dump/internal/baseline"
	"github.com/kicdump/kicdump/dump/internal/flat"
	"github.com/kicdump/kicdump/filters"
	"github.com/kicdump/kicdump/pipeline/object"
	"github.com/kicdump/kicdump/pipeline/router"
)

// A Live is what some gateways do with a request now.
type Live struct {
	// Gateways are NAMESPACE/POD.
	Gateways []string `json:"gateways"`
	// Status is Kong's own answer. Without one, the Path goes to one of the Targets.
	Status  *int     `json:"status"`
	Path    string   `json:"path,omitempty"`
	Targets []string `json:"targets"`
	// Outcome has the rest. It is nil if their config is not known.
	Outcome *Outcome `json:"outcome,omitempty"`
	// IsAsGiven is set if that is what the objects give.
	IsAsGiven bool `json:"asGiven"`
}

// served is a config that gateways have.
type served struct {
	gateways []string
	// router is nil if the config is not known.
	router *router.Router
}

// Others are the configs that requests are followed through, besides that of the objects. Each may be nil.
type Others struct {
	LastGood *baseline.Baseline
	Served   []baseline.Served
	// Fallback has the objects that the controller falls back to.
	Fallback *filters.Fallback
	// LacksBackfill is set if it would also have earlier versions of some, which are not known.
	LacksBackfill bool
}

// routerOf also tells the redactor of the secrets in a config that has no objects to learn them from.
func (t *Traffic) routerOf(a *analysis.Analysis, config *baseline.Baseline) (*router.Router, error) {
	opened, err := baseline.Open(a, config)
	if err != nil {
		return nil, err
	}
	return t.routerOfOpened(a, opened)
}

func (t *Traffic) routerOfOpened(a *analysis.Analysis, opened *baseline.Opened) (_ *router.Router, err error) {
	var entities []*flat.Entity
	if opened.Pass == nil || opened.Pass.Model != nil {
		entities = opened.Entities(a.Redacted)
	}
	if entities != nil && t.analysis != nil {
		err = baseline.Learn(a, entities)
	}
	r, _ := opened.Router(a, entities, a.Redacted.Settings)
	return r, err
}

func (t *Traffic) openOthers(a *analysis.Analysis, others Others) (err error) {
	if others.LastGood != nil {
		t.basis.LastGood = others.LastGood.Source
		if err = t.openLastGood(a, others.LastGood); err != nil {
			return err
		}
	}
	for _, config := range others.Served {
		s := served{gateways: config.Gateways}
		if config.Config != nil {
			if s.router, err = t.routerOf(a, config.Config); err != nil {
				return err
			}
			s.router.TargetsUnknown, s.router.ConsumersUnknown = nil, config.HasOthers
		}
		t.served = append(t.served, s)
	}
	if others.Fallback == nil {
		return nil
	}
	fallback, err := baseline.OfInput(others.Fallback.Pass)
	if err == nil {
		t.fallback, err = t.routerOf(a, fallback)
	}
	t.basis.Fallback, t.lacksBackfill = shownAs(t, others.Fallback.Affected), others.LacksBackfill
	return err
}

// otherOutcome is that under another config than the objects'.
func otherOutcome(r *router.Router, request router.Request) (Outcome, router.Outcome) {
	o := r.Follow(request)
	return outcomeOf(r, request, o, withoutKeys), o
}

// addOthers gives an answer the outcomes under the other configs, and holds the gateways to the expectation too.
func (t *Traffic) addOthers(answer *Answer, request router.Request, expect *Expectation) {
	if t.lastGood != nil {
		answer.LastGood = t.lastGoodOutcome(request)
	}
	if t.fallback != nil {
		outcome, _ := otherOutcome(t.fallback, request)
		isAffected := func(ref object.Ref) bool { return slices.Contains(t.basis.Fallback, shownAs(t, ref)) }
		if t.lacksBackfill && slices.ContainsFunc(answer.Objects, isAffected) {
			outcome.Unknown = "the controller keeps the last valid version of " + answer.Objects[0].String() +
				", if it has one; give those manifests or a bundle with --last-good"
		}
		answer.Fallback = &outcome
	}
	for _, s := range t.served {
		live := Live{Gateways: s.gateways, Targets: []string{}}
		switch {
		case s.router == t.decides:
			live.take(answer.Outcome, answer.Outcome)
		case s.router != nil:
			outcome, o := otherOutcome(s.router, request)
			live.take(outcome, answer.Outcome)
			answer.Failures = append(answer.Failures, t.liveFailures(expect, s, outcome, o)...)
		}
		answer.Live = withLive(answer.Live, live)
	}
}

func (l *Live) take(outcome, given Outcome) {
	l.Outcome, l.IsAsGiven = &outcome, outcome.IsLike(given)
	if outcome.Status != 0 {
		l.Status = &outcome.Status
	} else {
		l.Path, l.Targets = outcome.Path, append(l.Targets, outcome.Targets...)
	}
}

// withLive joins the gateways whose answer a client and a backend could not tell apart.
func withLive(all []Live, live Live) []Live {
	for i, other := range all {
		if (other.Outcome == nil) == (live.Outcome == nil) && ptr.Equal(other.Status, live.Status) &&
			other.Path == live.Path && slices.Equal(other.Targets, live.Targets) {
			gateways := slices.Sorted(slices.Values(slices.Concat(other.Gateways, live.Gateways)))
			if other.IsAsGiven { // The one that differs has more to say.
				all[i] = live
			}
			all[i].Gateways = gateways
			return all
		}
	}
	return append(all, live)
}

func (t *Traffic) liveFailures(expect *Expectation, s served, outcome Outcome, o router.Outcome) (failures []string) {
	if expect == nil {
		return nil
	}
	answer := Answer{Outcome: outcome}
	if o.Route != nil {
		answer.Winner = &RouteFacts{Facts: s.router.Facts(o.Route)}
	}
	for _, failure := range t.failures(expect, answer, o) {
		failures = append(failures, "on "+listed(s.gateways)+", "+failure)
	}
	return failures
}

// A Leftover is a route of a config that Kong has or may have, whose conditions no route of the objects has.
type Leftover struct {
	Name, Where string
	IsStream    bool
	router.Conditions
}

// Leftovers lists them. It takes configs that are redacted, as [ForStrangers] does.
func (t *Traffic) Leftovers() (all []Leftover) {
	t.mu.Lock()
	defer t.mu.Unlock()
	key := func(route *router.Route) string { return fmt.Sprint(route.Conditions()) }
	current := sync.OnceValue(func() map[string]bool {
		keys := map[string]bool{}
		for _, route := range t.shows.Routes() {
			keys[key(route)] = true
		}
		return keys
	})
	add := func(where string, other *router.Router) {
		if other == nil || other == t.decides {
			return
		}
		for _, route := range other.Routes() {
			if !current()[key(route)] {
				all = append(all, Leftover{route.Name, where, route.IsStream(), route.Conditions()})
			}
		}
	}
	for _, s := range t.served {
		add(liveOn+strings.Join(s.gateways, ", "), s.router)
	}
	add(inLastGood, t.lastGood)
	return all
}

// StillBehind lists the Services that Kong, or else the last good config, has an address as a target of.
// A port of 0 stands for any.
func (t *Traffic) StillBehind(address netip.Addr, port int) (refs []object.Ref) {
	t.mu.Lock()
	defer t.mu.Unlock()
	isSought := func(target router.Target) bool {
		found, _ := netip.ParseAddrPort(target.Address) // A name is no address.
		return found.Addr() == address && (port == 0 || int(found.Port()) == port)
	}
	for _, s := range append(slices.Clone(t.served), served{router: t.lastGood}) {
		if s.router == nil {
			continue
		}
		for _, route := range s.router.Routes() {
			if backend := s.router.Facts(route).Backend; slices.ContainsFunc(backend.Targets, isSought) {
				refs = append(refs, backend.Services...)
			}
		}
	}
	return shownAs(t, object.Distinct(refs, 0))
}
