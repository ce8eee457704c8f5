package scrub

import (
	"fmt"
	"strings"

	"github.com/kicdump/kicdump/redact/internal/placeholder"
	"github.com/kicdump/kicdump/redact/internal/rewrite"
)

type masks struct {
	numbers map[string]int
}

func (m *masks) of(value string) string {
	if m.numbers == nil {
		return placeholder.Mask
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
			return m.of(string(rewrite.JSON(real)))
		}
	}
	return masked
}

// Masking returns a scrubber that hides all that this one would replace. If compare is set, equal secrets get equal
// masks and others different ones. If not, all get the same, as do placeholders.
func (r *Scrubber) Masking(compare bool) *Scrubber {
	masking := *r
	masking.masks = &masks{}
	if compare {
		masking.masks.numbers = map[string]int{}
	}
	return &masking
}
