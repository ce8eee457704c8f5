package filters

import (
	"github.com/kicdump/kicdump/filters/internal/validate"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/object"
)

// A Fallback is what the controller goes on with, once Kong has rejected a config and named the entities at fault.
type Fallback struct {
	// Pass has the objects, and is ready to be translated.
	Pass *pipeline.Pass
	// Affected are the broken objects and all that depend on them. Each is left out, or is at its last valid version.
	Affected []object.Ref
}

// FallsBack reports whether the controller has a fallback for the rejections among some findings.
func FallsBack(settings *pipeline.Settings, findings []pipeline.Finding) bool {
	return validate.Broken(settings, findings) != nil
}

// FallbackOf works out the fallback for the objects of a pass and the findings on them. It is nil if there is none.
// lastValid, which may be nil, has the objects that the controller backfills from, if it is set to.
func FallbackOf(input *pipeline.Pass, findings []pipeline.Finding, lastValid *object.Store) *Fallback {
	broken := validate.Broken(&input.Settings, findings)
	if broken == nil || input.State != nil {
		return nil
	}
	fallback := &Fallback{input.Fork(), validate.WithDependants(input.Objects, broken)}
	for _, ref := range fallback.Affected {
		fallback.Pass.Objects.Remove(ref)
	}
	if !input.Settings.BackfillFallback || lastValid == nil {
		return fallback
	}
	for _, ref := range validate.WithDependants(lastValid, fallback.Affected) {
		if earlier := lastValid.Find(ref); earlier != nil {
			fallback.Pass.Objects.Put(earlier)
		}
	}
	return fallback
}
