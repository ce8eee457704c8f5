package redact

import (
	"slices"

	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/redact/internal/placeholder"
)

// Rename returns a value as it may be shown, if it was made from real names or by [Redactor.Entity].
// It changes each string as [Redactor.Pass] has changed the kept text, which is mostly not at all.
// It leaves the value as it is.
func Rename[T any](r *Redactor, value T) T {
	if r.scrubber.Renames.IsEmpty() {
		return value
	}
	return placeholder.Rename(value, r.scrubber.Renames.Prose)
}

// Hidden returns a real value with only its secrets replaced, as [Redactor.Pass] has replaced them in the kept text.
// Unlike [Rename], it leaves the names that an anonymous pass would replace.
func Hidden[T any](r *Redactor, value T) T {
	if r.scrubber.Renames.Count() == 0 {
		return value
	}
	return placeholder.Rename(value, r.scrubber.Renames.Hide)
}

// Reveal gives text of an anonymous pass its real names. Unlike [Rename], it adds nothing to the name map.
func (r *Redactor) Reveal(text string) string {
	if aliases := r.scrubber.Renames.Aliases; aliases != nil {
		return aliases.Reveal(text)
	}
	return text
}

// Replaced lists the places whose values are gone.
func (r *Redactor) Replaced() []Replacement { return listed(r, r.scrubber.Replaced) }

// Kept lists the free text that is still there.
func (r *Redactor) Kept() []KeptText { return listed(r, r.scrubber.Kept) }

func listed[T comparable](r *Redactor, entries []T) []T {
	if r.scrubber.Renames.IsEmpty() {
		return slices.Compact(slices.Clone(entries))
	}
	seen := map[T]bool{} // The objects have been redacted more than once.
	return slices.DeleteFunc(Rename(r, entries), func(entry T) bool {
		isRepeat := seen[entry]
		seen[entry] = true
		return isRepeat
	})
}

// Findings gives findings that quote no secret the names that [Redactor.Pass] would.
func (r *Redactor) Findings(real []pipeline.Finding) (shown []pipeline.Finding) {
	for _, f := range real {
		f.Objects, f.More = Rename(r, f.Objects), Rename(r, f.More)
		f.Message, f.Hint = Rename(r, f.Message), Rename(r, f.Hint)
		shown = append(shown, f)
	}
	return shown
}
