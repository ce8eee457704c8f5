// Package explain tells what has become of an object, as data and in words.
//
// It shows what its pass holds, so give it a redacted one.
package explain

import (
	"fmt"
	"slices"
	"sync"

	"github.com/kicdump/kicdump/dump/verdict"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/object"
	"github.com/kicdump/kicdump/pipeline/router"
)

// An Object is the explanation of one object.
type Object struct {
	Ref  object.Ref `json:"ref"`
	File string     `json:"file,omitempty"`
	Line int        `json:"line,omitempty"`
	Standing
	// Entities are those that it goes into, each after the one that it is nested in. Targets are a fact of upstreams.
	Entities []Entity `json:"entities,omitempty"`
	// NamedBy lists the objects that refer to it.
	NamedBy []object.Ref `json:"namedBy,omitempty"`
	// Findings name the object, and Related are the worst of those on what it depends on.
	Findings []pipeline.Finding `json:"findings,omitempty"`
	Related  []pipeline.Finding `json:"related,omitempty"`
}

// A Standing says whether the controller holds an object.
type Standing struct {
	Held bool `json:"held"`
	// Summary says so in a sentence.
	Summary string `json:"summary"`
}

// An Entity is a Kong entity, with what there is to know of it.
type Entity struct {
	// Title reads "route shop.cart.80".
	Title string `json:"title"`
	Facts []Fact `json:"facts,omitempty"`
}

// A Fact is one line about an entity. Several may have one label.
type Fact struct {
	Label string `json:"label"`
	Text  string `json:"text"`
	// Notable marks one that often comes as a surprise, such as a plugin that does not run.
	Notable bool `json:"notable,omitempty"`
}

// An Index explains the objects of a pass that has a model. It builds each part on first use, so it is not for
// concurrent use.
type Index struct {
	pass     *pipeline.Pass
	findings []pipeline.Finding
	// related holds, for the objects that were asked about, the positions of the findings on them and on all below.
	related map[object.Ref][]int

	findingsBy func() map[object.Ref][]int
	globals    func() []object.Ref
	entities   func() map[object.Ref][]*kong.Entity
	namedBy    func() map[object.Ref][]object.Ref
	router     func() *router.Router
	withSlices func() map[object.Ref]bool
	services   func() map[string]*kong.Service
	upstreams  func() map[string]*kong.Upstream
	routes     func() map[*kong.Route]*router.Route
}

// New starts an index.
func New(pass *pipeline.Pass) *Index {
	x := &Index{pass: pass, findings: pass.Findings(), related: map[object.Ref][]int{}}
	x.findingsBy = sync.OnceValue(x.indexFindings)
	x.globals = sync.OnceValue(x.listGlobals)
	x.entities = sync.OnceValue(x.indexEntities)
	x.namedBy = sync.OnceValue(x.indexReferences)
	x.router = sync.OnceValue(func() *router.Router {
		r := router.New(pass.Model, pass.Settings)
		r.IsUnread = pass.Unknown
		return r
	})
	x.withSlices = sync.OnceValue(x.indexSlices)
	x.services = sync.OnceValue(x.indexServices)
	x.upstreams = sync.OnceValue(x.indexUpstreams)
	x.routes = sync.OnceValue(x.indexRoutes)
	return x
}

// Object explains an object in full. For each route with authentication, it goes through all consumers.
func (x *Index) Object(ref object.Ref) Object {
	source := x.pass.Sources[ref]
	o := Object{Ref: ref, File: source.File, Line: source.Line, Standing: x.Standing(ref), NamedBy: x.namedBy()[ref]}
	o.Findings, o.Related = x.Findings(ref)
	for _, entity := range x.entities()[ref] {
		o.Entities = append(o.Entities, x.Entity(entity))
	}
	return o
}

// Standing says whether the controller holds an object. It builds no index.
func (x *Index) Standing(ref object.Ref) Standing {
	switch {
	case x.pass.Repository != nil && x.pass.Repository.Elsewhere[ref] != "":
		return Standing{true, "It is not in the input, and is assumed to exist."}
	case x.pass.State.Find(ref) == nil:
		return Standing{false, "The controller has not accepted it."}
	case x.pass.Unknown(ref) && ref.Kind == "Secret":
		return Standing{true, "It could not be read in full, so a placeholder is used here."}
	default:
		return Standing{true, "The controller has accepted it."}
	}
}

// Refusal says that Kong refuses the config or does not get it, so that no object is live as it is explained, and
// names the culprits. It is empty if neither is so.
func (x *Index) Refusal() (sentence string, culprits []object.Ref) {
	judged := verdict.Of(x.pass, x.findings)
	if judged.Outcome != verdict.Rejected && !slices.ContainsFunc(x.findings, verdict.IsOutage) {
		return "", nil
	}
	for _, f := range x.findings {
		if f.Severity == pipeline.Rejected {
			culprits = append(culprits, f.Objects...)
		} else if verdict.IsOutage(f) && len(f.Objects) > 0 {
			culprits = append(culprits, f.Subject())
		}
	}
	doubt := "is not"
	if x.pass.Settings.FeatureGates[pipeline.GateFallback] || x.pass.Settings.HasDatabase() ||
		judged.Outcome != verdict.Rejected {
		doubt = "may not be"
	}
	return fmt.Sprintf("%s What follows %s live as shown.", judged.Meaning, doubt), object.Distinct(culprits, 0)
}

func (x *Index) indexEntities() map[object.Ref][]*kong.Entity {
	byObject := map[object.Ref][]*kong.Entity{}
	for _, entity := range x.pass.Model.Entities() {
		if entity.Type == "targets" {
			continue
		}
		for _, ref := range entity.Origin.Objects() {
			byObject[ref] = append(byObject[ref], entity)
		}
	}
	return byObject
}

func (x *Index) indexReferences() map[object.Ref][]object.Ref {
	namedBy := map[object.Ref][]object.Ref{}
	for _, o := range x.pass.Objects.All() {
		for _, ref := range object.Distinct(References(x.pass.State, o), 0) {
			namedBy[ref] = append(namedBy[ref], object.RefOf(o))
		}
	}
	return namedBy
}

// References lists what an object names, without a KongClusterPlugin whose name means a KongPlugin there.
func References(objects *object.Store, o object.Object) []object.Ref {
	return slices.DeleteFunc(pipeline.References(o), func(ref object.Ref) bool {
		namesake := object.Ref{Kind: "KongPlugin", Namespace: o.GetNamespace(), Name: ref.Name}
		return ref.Kind == "KongClusterPlugin" && objects.Find(namesake) != nil
	})
}

func (x *Index) indexRoutes() map[*kong.Route]*router.Route {
	routes := map[*kong.Route]*router.Route{}
	for _, route := range x.router().Routes() {
		routes[route.Route] = route
	}
	return routes
}
