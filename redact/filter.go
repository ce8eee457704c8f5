package redact

import (
	"fmt"
	"maps"
	"reflect"
	"strings"

	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/object"
	"github.com/kicdump/kicdump/redact/internal/rewrite"
	"github.com/kicdump/kicdump/redact/internal/scrub"
)

// Filter returns a filter for a redacted pass that runs another, and then redacts what that has added or changed.
// A filter sees no secret in such a pass, but it may bring one of its own, such as the token of a logging plugin.
func (r *Redactor) Filter(other *pipeline.Filter) *pipeline.Filter {
	filter := *other
	filter.Run = func(pass *pipeline.Pass) error {
		state := pass.State
		if state != nil {
			state = state.Clone()
		}
		model, config := fieldsOf(pass.Model), fieldsOf(pass.Config)
		if err := other.Run(pass); err != nil {
			return err
		}
		r.noteWording(pass.Findings())
		if state != nil {
			r.redactNewObjects(pass, state)
		}
		if err := r.redactChanges(other.Name, pass.Model, model); err != nil {
			return err
		}
		return r.redactChanges(other.Name, pass.Config, config)
	}
	return &filter
}

// noteWording tells the guard of the words in which a filter speaks of anonymous objects. They are no names.
func (r *Redactor) noteWording(findings []pipeline.Finding) {
	if r.scrubber.Renames.Aliases == nil {
		return
	}
	for _, f := range findings {
		r.NoteWording(f.Code + " " + f.Message + " " + strings.Join(f.More, " ") + " " + f.Hint)
	}
}

// NoteWording tells the guard of text that has nothing of the input's, so that no word of it is taken for a real name.
func (r *Redactor) NoteWording(text string) { r.scrubber.Wording.Add(text) }

func (r *Redactor) redactNewObjects(pass *pipeline.Pass, before *object.Store) {
	var redacted *object.Store
	for _, o := range pass.State.All() {
		ref := object.RefOf(o)
		if before.Find(ref) == o {
			continue
		}
		if redacted == nil {
			// All of them, since they say what a Secret is for.
			redacted = r.scrubber.Objects(pass.State, pass.Settings)
		}
		pass.State.Remove(ref)
		if clean := redacted.Find(ref); clean != nil {
			pass.State.Put(Rename(r, clean))
		}
	}
}

// fieldsOf copies the fields of each entity, by its address.
func fieldsOf(config *kong.Config) map[any]map[string]any {
	all := map[any]map[string]any{}
	if config != nil {
		config.Visit(func(entity *kong.Entity) { all[entity.Value] = rewrite.Decoded(entity.Fields()) })
	}
	return all
}

func (r *Redactor) redactChanges(filter string, config *kong.Config, before map[any]map[string]any) error {
	if config == nil {
		return nil
	}
	for i, entity := range config.Entities() {
		was, fields := before[entity.Value], rewrite.Decoded(entity.Fields())
		if reflect.DeepEqual(was, fields) {
			continue
		}
		place := fmt.Sprintf("%s %d after the filter %s", kong.Singular(entity.Type), i, filter)
		redacted := Rename(r, r.Entity(entity.Type, place, fields, SecretFields(entity)))
		if _, isCustom := entity.Value.(*kong.CustomEntity); !isCustom {
			isUnchanged := func(name string, _ any) bool { return reflect.DeepEqual(was[name], fields[name]) }
			maps.DeleteFunc(redacted, isUnchanged)
		}
		if err := scrub.SetFields(entity, redacted); err != nil {
			return err
		}
	}
	return nil
}
