package pipeline

import (
	"slices"

	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/object"
)

// A Pass is one configuration on its way through the stages. A stage is nil until a filter of it runs.
type Pass struct {
	Settings Settings
	Schemas  kong.Schemas

	Objects *object.Store
	State   *object.Store
	Model   *kong.Config
	Config  *kong.Config

	// Sources says where the objects that came from files stand.
	Sources map[object.Ref]object.Source
	// Gaps lists what could not be read.
	Gaps []Gap
	// Cuts lists what was left out on request.
	Cuts []Cut
	// Repository is set if some objects are manifests, where what is absent need not be missing.
	Repository *Repository
	// Others is nil once Surroundings has been drawn from it.
	Others       *Others
	Surroundings Surroundings
	// Health is set once a cluster's controller and gateways have been looked at.
	Health *Health
	// Redacted is set once secrets have been replaced.
	Redacted bool
	// Kept lists the patterns that redaction was told to keep.
	Kept []string

	// Complete is the last stage that is whole, and Done names the filters of the next one that have run.
	Complete Stage
	Done     []string

	redactedFor string
	findings    []*Finding
	reported    map[findingKey]*Finding
}

// NewPass starts a pass on these objects, with the controller's default settings.
func NewPass(objects ...object.Object) *Pass {
	pass := &Pass{Settings: DefaultSettings(), Objects: &object.Store{}, Sources: map[object.Ref]object.Source{}}
	for _, o := range objects {
		pass.Objects.Put(o)
	}
	return pass
}

// Fork returns a pass that goes on from the objects of this one, with its settings and the findings so far.
func (p *Pass) Fork() *Pass {
	fork := &Pass{
		Settings: p.Settings.Clone(), Schemas: p.Schemas, Objects: p.Objects.Clone(), Sources: p.Sources, Gaps: p.Gaps,
		Redacted: p.Redacted, Kept: p.Kept, Complete: p.Complete, Done: slices.Clone(p.Done), Model: p.Model,
	}
	fork.Repository, fork.Others, fork.Surroundings, fork.Health = p.Repository, p.Others, p.Surroundings, p.Health
	fork.Cuts, fork.redactedFor = p.Cuts, p.redactedFor
	if p.State != nil {
		fork.State = p.State.Clone()
	}
	fork.SetFindings(p.Findings())
	return fork
}

// Stage is the stage that the pass is in, whole or not.
func (p *Pass) Stage() Stage {
	if len(p.Done) > 0 {
		return p.Complete + 1
	}
	return max(p.Complete, Objects)
}

func (p *Pass) awaits(f *Filter) bool {
	return f.Stage > p.Complete && !slices.Contains(p.Done, f.Name)
}

// begin gives a stage its starting point: the state starts as all the objects, the model and the config as nothing.
func (p *Pass) begin(stage Stage) {
	p.finish(stage - 1)
	if stage >= State && p.State == nil {
		p.State = p.Objects.Clone()
	}
	if stage >= Model && p.Model == nil {
		p.Model = &kong.Config{}
	}
	if stage == Config && p.Config == nil {
		p.Config = &kong.Config{}
	}
}

func (p *Pass) finish(stage Stage) {
	if stage > p.Complete {
		p.Complete, p.Done = stage, nil
	}
}
