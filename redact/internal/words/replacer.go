package words

import (
	"slices"
	"strings"
)

// A Replacer replaces texts where no letter or digit adjoins them. Its zero value replaces nothing.
type Replacer struct {
	replacements map[string]string
	// lengths are those of the texts, the longest first.
	lengths []int
}

// Add has a text replaced.
func (r *Replacer) Add(text, replacement string) {
	if r.replacements == nil {
		r.replacements = map[string]string{}
	}
	r.replacements[text] = replacement
	if !slices.Contains(r.lengths, len(text)) {
		r.lengths = append(r.lengths, len(text))
		slices.SortFunc(r.lengths, func(a, b int) int { return b - a })
	}
}

// Has reports whether a text has been added.
func (r *Replacer) Has(text string) bool { return r.replacements[text] != "" }

// Len counts the texts.
func (r *Replacer) Len() int { return len(r.replacements) }

// Find lists what would be replaced in a text.
func (r *Replacer) Find(text []byte) (found []string) {
	if r.Len() > 0 {
		r.replace(string(text), func(hit string) { found = append(found, hit) })
	}
	return found
}

// Replace returns a text with the replacements made.
func (r *Replacer) Replace(text string) string {
	if r.Len() == 0 {
		return text
	}
	return r.replace(text, func(string) {})
}

func (r *Replacer) replace(text string, visit func(hit string)) string {
	isEdge := func(i int) bool { return i < 0 || i == len(text) || classOf(rune(text[i])) == other }
	var out strings.Builder
	for i := 0; i < len(text); {
		isHit := func(length int) bool {
			return isEdge(i-1) && i+length <= len(text) && isEdge(i+length) && r.Has(text[i:i+length])
		}
		if at := slices.IndexFunc(r.lengths, isHit); at >= 0 {
			hit := text[i : i+r.lengths[at]]
			visit(hit)
			out.WriteString(r.replacements[hit])
			i += len(hit)
		} else {
			out.WriteByte(text[i])
			i++
		}
	}
	return out.String()
}
