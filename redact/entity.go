package redact

import (
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/redact/internal/allow"
	"github.com/kicdump/kicdump/redact/internal/scrub"
)

// Entity redacts the fields of a Kong entity that has no objects behind it, such as one of a baseline.
// fromSecret lists the fields, such as config.redis, whose values came from a Secret or may have.
// place names the entity, and must hold no secret. Call [Redactor.Pass] first, for the schemas.
func (r *Redactor) Entity(entityType, place string, fields map[string]any, fromSecret []string) map[string]any {
	redacted := r.scrubber.Entity(entityType, place, fields, fromSecret)
	if r.scrubber.Renames.Aliases != nil {
		r.namer.LearnEntity(entityType, redacted)
	}
	return redacted
}

// SecretFields lists the fields of a plugin of the model that came from Secrets.
func SecretFields(entity *kong.Entity) []string { return scrub.SecretFields(entity) }

// A Masker hides in entities all that redaction would replace, so that they can be compared and the result shown.
type Masker struct{ redactor *Redactor }

// Masker returns a masker. If compare is set, equal secrets get equal masks and others different ones.
// If not, all get the same, as do placeholders: that is for when one side is redacted.
func (r *Redactor) Masker(compare bool) Masker {
	masking := *r
	masking.scrubber = r.scrubber.Masking(compare)
	return Masker{&masking}
}

// Entity masks an entity. Its arguments are those of [Redactor.Entity].
// Pass what is shown of the result through [Unmask].
func (m Masker) Entity(entityType, place string, fields map[string]any, fromSecret []string) map[string]any {
	kept := m.redactor.scrubber.Kept
	masked := m.redactor.Entity(entityType, place, fields, fromSecret)
	for _, text := range m.redactor.scrubber.Kept[len(kept):] {
		m.redactor.scrubber.KeepElsewhere(text.Value)
	}
	m.redactor.scrubber.Kept = kept
	return masked
}

// Type gives the name of an entity type if it is a known one, or else "others".
func (m Masker) Type(entityType string) string {
	if allow.Config()[entityType] == nil && m.redactor.scrubber.Schemas.Entity(entityType) == nil {
		return "others"
	}
	return entityType
}
