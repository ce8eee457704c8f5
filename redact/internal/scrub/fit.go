package scrub

import (
	"crypto/sha256"
	"slices"
	"strings"

	"github.com/kicdump/kicdump/redact/internal/placeholder"
)

// The templates that fit tries. Each list starts with the plainest.
var (
	validTemplates = []string{
		"%s", "/%s", "%s:%s", "https://%s.invalid", "http://%s.invalid", "%s@example.invalid", `return "%s"`,
		placeholder.Address, "REDACTED", "200-299", "{vault://%s}",
	}
	invalidTemplates = []string{"%s", "%s (", "/%s (", "https://%s.invalid/#%s", "%s:$(%s ..)", `/%s\`, ""}
)

// fit returns the stand-in if Kong gives it the value's verdict, and otherwise one that it does.
func (s site) fit(accepts func(any) bool, value, standIn string) string {
	if standIn == value || s.masks != nil {
		return standIn
	}
	valid := accepts(value)
	templates := invalidTemplates
	if valid {
		templates = validTemplates
	}
	if slices.ContainsFunc(templates, func(template string) bool { return placeholder.Fills(template, value) }) {
		return value
	}
	if accepts(standIn) == valid {
		return standIn
	}
	if valid && strings.HasPrefix(value, placeholder.UUIDPrefix) && len(value) == 36 {
		return value
	}
	for _, candidate := range candidates(templates, s.hide(value)) {
		if accepts(candidate) == valid {
			return candidate
		}
	}
	return standIn
}

// candidates puts a placeholder in each template, and adds a UUID and stand-ins of other lengths.
func candidates(templates []string, word string) (all []string) {
	for _, template := range templates {
		all = append(all, strings.ReplaceAll(template, "%s", word))
	}
	id := placeholder.UUIDOf(sha256.Sum256([]byte(word)))
	return append(all, id, "redacted", "r", strings.Repeat(word, 4), strings.Repeat(word, 64))
}
