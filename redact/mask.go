package redact

import (
	"fmt"
	"regexp"
	"strings"
)

// A Masker hides in entities all that redaction would replace, so that they can be compared and the result shown.
type Masker struct{ redactor *Redactor }

// Masker returns a masker. If compare is set, equal secrets get equal masks and others different ones.
// If not, all get the same, as do placeholders: that is for when one side is redacted.
func (r *Redactor) Masker(compare bool) Masker {
	masking := *r
	masking.masks = &masks{}
	if compare {
		masking.masks.numbers = map[string]int{}
	}
	return Masker{&masking}
}

// Entity masks an entity. Its arguments are those of [Redactor.Entity].
// Pass what is shown of the result through [Unmask].
func (m Masker) Entity(entityType, place string, fields map[string]any, fromSecret []string) map[string]any {
	kept := m.redactor.kept
	masked := m.redactor.Entity(entityType, place, fields, fromSecret)
	for _, text := range m.redactor.kept[len(kept):] { // They are public, but no part of the review.
		m.redactor.name(text.Value)
	}
	m.redactor.kept = kept
	return masked
}

// Type gives the name of an entity type if it is a known one, or else "others".
func (m Masker) Type(entityType string) string {
	if allowedConfig()[entityType] == nil && m.redactor.schemas.Entity(entityType) == nil {
		return "others"
	}
	return entityType
}

// HasPlaceholders reports whether a text has been through redaction.
func HasPlaceholders(text []byte) bool { return placeholders.Match(text) }

// Placeholders lists those that a text has.
func Placeholders(text string) []string { return placeholders.FindAllString(text, -1) }

// mask is what stands for a secret in what is shown.
const mask = "[redacted]"

var numberedMask = regexp.MustCompile(`\[redacted #\d+\]`)

// Unmask takes the numbers off the masks in a text, since they tell which secrets are equal.
func Unmask(text []byte) []byte { return numberedMask.ReplaceAllLiteral(text, []byte(mask)) }

type masks struct {
	numbers map[string]int
}

func (m *masks) of(value string) string {
	if m.numbers == nil {
		return mask
	}
	if m.numbers[value] == 0 {
		m.numbers[value] = len(m.numbers) + 1
	}
	return fmt.Sprintf("[redacted #%d]", m.numbers[value])
}

// collapse masks an object whole if any of its keys is masked: such keys cannot be lined up, or put in order.
func (m *masks) collapse(masked, real map[string]any) any {
	for key := range masked {
		if strings.Contains(key, "[redacted") {
			return m.of(string(encode(real)))
		}
	}
	return masked
}
