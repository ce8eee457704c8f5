// Package follow says what Kong does with a request. Real values decide, and no answer holds a secret.
package follow

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/kicdump/kicdump/dump/explain"
	"github.com/kicdump/kicdump/dump/internal/analysis"
	"github.com/kicdump/kicdump/dump/internal/nginx"
	"github.com/kicdump/kicdump/dump/verdict"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/object"
	"github.com/kicdump/kicdump/pipeline/router"
)

// Traffic says what Kong does with requests, under the config of an analysis. It is safe for concurrent use.
type Traffic struct {
	mu   sync.Mutex
	pass *pipeline.Pass
	// decides has the real values where they are known. All that is told of a route comes from its twin in shows.
	decides, shows *router.Router
	twins          map[*router.Route]*router.Route
	// helm is the router that the Helm chart sets, where the flavor was only assumed.
	helm func() *router.Router
	// lastGood and fallback are nil if there is no such config.
	lastGood, fallback *router.Router
	// nginx is nil unless the last good config has Ingresses of ingress-nginx.
	nginx         *nginx.Controller
	lacksBackfill bool
	served        []served
	basis         Basis

	// analysis is nil where only redacted values decide. To hide a secret that was guessed would be to confirm it.
	analysis *analysis.Analysis
	findings map[object.Ref][]pipeline.Finding
	leftOut  func() *router.Router
	// lacksConsumers tells whether there may be consumers or credentials that the config does not have.
	lacksConsumers func() bool
	// placeholders lists those in the hosts and paths of the routes that decide.
	placeholders func() []string
}

// Basis is what answers about traffic rest on.
type Basis struct {
	RouterFlavor string `json:"routerFlavor"`
	// Assumed is set if nothing said which router Kong has.
	Assumed bool `json:"assumed,omitempty"`
	// Rejected is set if Kong refuses the config, so that it does not have these routes. Culprits are to blame.
	Rejected bool         `json:"rejected,omitempty"`
	Culprits []object.Ref `json:"culprits,omitempty"`
	// Meaning says what a rejection leads to.
	Meaning string `json:"-"`
	// Fallback lists the objects that the controller's fallback config is without, or has earlier versions of.
	Fallback []object.Ref `json:"fallback,omitempty"`
	// NotLive says why Kong may not do what the objects give, if anything is known to be wrong.
	NotLive []string `json:"notLive,omitempty"`
	// LastGood names the last good config, if there is one.
	LastGood string `json:"lastGood,omitempty"`
	// Notes say what was not read.
	Notes []string `json:"notes,omitempty"`
}

// New prepares to follow requests. Real values decide, unless the analysis was made with NoDiff.
func New(a *analysis.Analysis, others Others) (*Traffic, error) {
	t := &Traffic{analysis: a}
	if a.Real.Model == nil {
		return t, t.prepare(a, a.Redacted, others)
	}
	return t, t.prepare(a, a.Real, others)
}

// ForStrangers prepares to follow requests by redacted values alone, so that no run of questions can find out
// a secret. The other configs must be redacted.
func ForStrangers(a *analysis.Analysis, others Others) (*Traffic, error) {
	t := &Traffic{}
	return t, t.prepare(a, a.Redacted, others)
}

func (t *Traffic) prepare(a *analysis.Analysis, deciding *pipeline.Pass, others Others) error {
	pass := a.Redacted
	if pass.Config == nil {
		return errors.New("traffic needs an analysis that has run to the end")
	}
	if err := t.openOthers(a, others); err != nil { // Their secrets may change the redacted pass.
		return err
	}
	t.pass, t.findings = pass, map[object.Ref][]pipeline.Finding{}
	t.basis.RouterFlavor = pass.Settings.RouterFlavor
	t.basis.Assumed = pass.Settings.Origins["router-flavor"] == ""
	t.readFindings()
	t.leftOut = sync.OnceValue(t.routerOfLeftOut)
	t.lacksConsumers = sync.OnceValue(func() bool { return t.Lacking().Consumers != nil })
	t.placeholders = sync.OnceValue(t.placeholdersOfRoutes)

	t.shows = a.NewRouter(pass.Model, pass.Settings, true)
	t.decides = t.shows
	if deciding != pass {
		t.decides = a.NewRouter(deciding.Model, deciding.Settings, deciding.Redacted)
	}
	t.decides.TargetsUnknown = t.targetsUnknown()
	t.basis.Notes = append(t.basis.Notes, t.shows.Defects()...)
	t.twins = a.Twins(t.decides.Routes(), t.shows.Routes())
	if t.basis.Assumed && pass.Settings.RouterFlavor == kong.TraditionalCompatible {
		t.helm = sync.OnceValue(func() *router.Router {
			settings := pass.Settings
			settings.RouterFlavor = kong.Traditional
			helm := a.NewRouter(deciding.Model, settings, deciding.Redacted)
			helm.TargetsUnknown = t.decides.TargetsUnknown
			return helm
		})
	}
	for i, config := range others.Served {
		if config.IsCurrent {
			t.served[i].router = t.decides
		}
	}
	if t.fallback != nil {
		t.fallback.TargetsUnknown = t.decides.TargetsUnknown
	}
	return nil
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
		if f.Has(pipeline.AboutRunning) && f.Severity >= pipeline.Warning {
			t.basis.NotLive = append(t.basis.NotLive, fmt.Sprintf("[%s] %s", f.Code, withSubject(f)))
		}
	}
	t.basis.Meaning = verdict.OfRejection(&t.pass.Settings, t.pass.Findings())
	t.basis.Culprits = object.Distinct(t.basis.Culprits, 0)
	t.basis.Notes = append(t.basis.Notes, analysis.VersionNotes(t.pass)...)
	t.basis.Notes = append(t.basis.Notes, t.UnknownNotes()...)
}

// targetsUnknown tells the services whose endpoints were not read.
func (t *Traffic) targetsUnknown() func(*kong.Service) bool {
	index := explain.New(t.pass)
	isUnknown := func(backend kong.Backend) bool {
		backend.Target, backend.By.Object = shownAs(t, backend.Target), shownAs(t, backend.By.Object)
		return index.TargetsUnknown(backend)
	}
	return func(service *kong.Service) bool { return slices.ContainsFunc(service.Backends, isUnknown) }
}

// Basis says what the answers rest on.
func (t *Traffic) Basis() Basis { return t.basis }

func withSubject(f pipeline.Finding) string {
	if len(f.Objects) == 0 {
		return f.Message
	}
	return f.Subject().String() + ": " + f.Message
}
