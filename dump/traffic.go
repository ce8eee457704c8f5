package dump

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/kicdump/kicdump/dump/internal/flat"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/object"
	"github.com/kicdump/kicdump/pipeline/router"
	"github.com/kicdump/kicdump/redact"
)

// Traffic says what Kong does with requests, under the config of an analysis. It is safe for concurrent use.
type Traffic struct {
	mu   sync.Mutex
	pass *pipeline.Pass
	// decides has the real values where they are known. All that is told of a route comes from its twin in shows.
	decides, shows *router.Router
	twins          map[*router.Route]*router.Route
	// helm is the router that the Helm chart sets, where the flavor was only assumed.
	helm *router.Router
	// lastGood is nil if there is no such config.
	lastGood *router.Router
	basis    TrafficBasis

	// analysis is nil where only redacted values decide. To hide a secret that was guessed would be to confirm it.
	analysis *Analysis
	findings map[object.Ref][]pipeline.Finding
	leftOut  func() *router.Router
	// placeholders lists those in the hosts and paths of the routes that decide.
	placeholders func() []string
}

// TrafficBasis is what answers about traffic rest on.
type TrafficBasis struct {
	RouterFlavor string `json:"routerFlavor"`
	// Assumed is set if nothing said which router Kong has.
	Assumed bool `json:"assumed,omitempty"`
	// Rejected is set if Kong refuses the config, so that it does not have these routes. Culprits are to blame.
	Rejected bool         `json:"rejected,omitempty"`
	Culprits []object.Ref `json:"culprits,omitempty"`
	// LastGood names the last good config, if there is one.
	LastGood string `json:"lastGood,omitempty"`
	// Notes say what was not read.
	Notes []string `json:"notes,omitempty"`
}

// Traffic prepares to follow requests. Real values decide, unless the analysis was made with NoDiff, and yet the
// answers hold no secret. lastGood may be nil.
func (a *Analysis) Traffic(lastGood *LastGood) (*Traffic, error) {
	deciding := a.real
	if deciding.Model == nil {
		deciding = a.Redacted
	}
	baseline := lastGood.storedBaseline()
	if lastGood != nil && lastGood.Baseline != nil {
		baseline = lastGood.Baseline
	}
	var entities []*flat.Entity
	if baseline != nil {
		var err error
		if baseline, err = baseline.translated(a.filters); err != nil {
			return nil, err
		}
		entities = formOf(a.Redacted).FromJSON(baseline.config)
		if baseline.pass != nil && baseline.pass.Model != nil { // A model document has no objects to learn from.
			entities = formOf(a.Redacted).FromModel(baseline.model)
		}
		if err := cmp.Or(a.learnObjects(baseline), a.learnEntities(entities)); err != nil {
			return nil, err
		}
	}
	t, err := a.traffic(deciding, baseline, entities)
	if err != nil {
		return nil, err
	}
	t.analysis = a
	return t, nil
}

// Traffic prepares to follow requests from strangers. Only what the bundle holds decides, so that no run of questions
// can find out a secret.
func (r *Result) Traffic() (*Traffic, error) {
	a, baseline := r.Analysis, (&LastGood{stored: r.Diff}).storedBaseline()
	if baseline == nil {
		return a.traffic(a.Redacted, nil, nil)
	}
	return a.traffic(a.Redacted, baseline, formOf(a.Redacted).FromJSON(redact.Rename(a.redactor, baseline.config)))
}

// storedBaseline is the redacted baseline that comes with a diff, or nil.
func (g *LastGood) storedBaseline() *Baseline {
	if g == nil || g.stored == nil || g.stored.lastGood == nil {
		return nil
	}
	return &Baseline{BaselineInfo: g.stored.Baseline, config: g.stored.lastGood(), redacted: true}
}

// traffic takes a baseline that is translated, and its entities if it is a config.
func (a *Analysis) traffic(deciding *pipeline.Pass, baseline *Baseline, entities []*flat.Entity) (*Traffic, error) {
	pass := a.Redacted
	if pass.Config == nil {
		return nil, errors.New("traffic needs an analysis that has run to the end")
	}
	t := &Traffic{pass: pass, findings: map[object.Ref][]pipeline.Finding{}}
	t.basis.RouterFlavor = pass.Settings.RouterFlavor
	t.basis.Assumed = pass.Settings.Origins["router-flavor"] == ""
	t.readFindings()
	t.leftOut = sync.OnceValue(t.routerOfLeftOut)
	t.placeholders = sync.OnceValue(t.placeholdersOfRoutes)

	t.shows = newRouter(pass.Model, pass.Settings, true)
	t.decides = newRouter(deciding.Model, deciding.Settings, deciding.Redacted)
	t.decides.TargetsUnknown = t.targetsUnknown()
	t.twins = a.twins(t.decides.Routes(), t.shows.Routes())
	if t.basis.Assumed && pass.Settings.RouterFlavor == kong.TraditionalCompatible {
		settings := pass.Settings
		settings.RouterFlavor = kong.Traditional
		t.helm = newRouter(deciding.Model, settings, deciding.Redacted)
		t.helm.TargetsUnknown = t.decides.TargetsUnknown
	}
	if baseline != nil {
		t.lastGood, _ = baseline.router(entities, pass.Settings)
		t.basis.LastGood = baseline.Source
	}
	return t, nil
}

func newRouter(config *kong.Config, settings pipeline.Settings, isRedacted bool) *router.Router {
	r := router.New(config, settings)
	if isRedacted {
		r.IsHidden = isPlaceholder
	}
	return r
}

func isPlaceholder(value string) bool { return redact.HasPlaceholders([]byte(value)) }

// twins pairs routes by name. Several can have one name.
func (a *Analysis) twins(routes, others []*router.Route) map[*router.Route]*router.Route {
	waiting := map[string][]*router.Route{}
	for _, other := range others {
		waiting[other.Name] = append(waiting[other.Name], other)
	}
	paired := make(map[*router.Route]*router.Route, len(routes))
	for _, route := range routes {
		name := redact.Rename(a.redactor, route.Name)
		if named := waiting[name]; len(named) > 0 {
			paired[route], waiting[name] = named[0], named[1:]
		}
	}
	return paired
}

func (t *Traffic) readFindings() {
	for _, f := range t.pass.Findings() {
		for _, ref := range f.Objects {
			t.findings[ref] = append(t.findings[ref], f)
		}
		if f.Severity == pipeline.Rejected {
			t.basis.Rejected = true
			t.basis.Culprits = append(t.basis.Culprits, f.Objects...)
		}
	}
	t.basis.Culprits = object.Distinct(t.basis.Culprits, 0)
	t.basis.Notes = append(t.basis.Notes, versionNotes(t.pass)...)
	var unread []string
	for _, gap := range t.pass.Gaps {
		if pipeline.KindNamed(gap.Kind) != nil && !slices.Contains(unread, gap.Kind) {
			unread = append(unread, gap.Kind)
		}
	}
	if unread != nil {
		t.basis.Notes = append(t.basis.Notes,
			fmt.Sprintf("Not all was read, and the rest may change the answer: %s.", strings.Join(unread, ", ")))
	}
	if t.pass.Repository != nil && len(t.pass.Repository.Unread) > 0 {
		t.basis.Notes = append(t.basis.Notes, "Some files were left unread, and may hold routes; check lists them.")
	}
}

// targetsUnknown tells the services whose endpoints were not read. Manifests have none until the pods run.
func (t *Traffic) targetsUnknown() func(*kong.Service) bool {
	hasEndpoints := map[object.Ref]bool{}
	for _, slice := range t.pass.Objects.OfKind("EndpointSlice") {
		name := slice.GetLabels()["kubernetes.io/service-name"]
		hasEndpoints[object.Ref{Kind: "Service", Namespace: slice.GetNamespace(), Name: name}] = true
	}
	isUnknown := func(backend kong.Backend) bool {
		service, by := shownAs(t, backend.Target), shownAs(t, backend.By.Object)
		lacksPort := func(f pipeline.Finding) bool { return f.Code == "port-missing" && f.Field == backend.By.Field }
		switch {
		case hasEndpoints[service] || slices.ContainsFunc(t.findings[by], lacksPort):
			return false
		case t.pass.Objects.Find(service) == nil:
			return t.pass.Unknown(service)
		}
		endpoints := object.Ref{Kind: "EndpointSlice", Namespace: service.Namespace}
		return t.pass.Repository != nil || t.pass.Unknown(endpoints)
	}
	return func(service *kong.Service) bool { return slices.ContainsFunc(service.Backends, isUnknown) }
}

// Basis says what the answers rest on.
func (t *Traffic) Basis() TrafficBasis { return t.basis }
