package words

import (
	"iter"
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
		for _, hit := range r.hits(string(text)) {
			found = append(found, hit)
		}
	}
	return found
}

// Replace returns a text with the replacements made.
func (r *Replacer) Replace(text string) string {
	if r.Len() == 0 {
		return text
	}
	var out strings.Builder
	end := 0
	for start, hit := range r.hits(text) {
		out.WriteString(text[end:start] + r.replacements[hit])
		end = start + len(hit)
	}
	return out.String() + text[end:]
}

// hits yields what is to be replaced, with its offset.
func (r *Replacer) hits(text string) iter.Seq2[int, string] {
	isEdge := func(i int) bool { return i < 0 || i == len(text) || classOf(rune(text[i])) == other }
	return func(yield func(int, string) bool) {
		for i := 0; i < len(text); i++ {
			if !isEdge(i - 1) {
				continue
			}
			for _, length := range r.lengths {
				if end := i + length; end <= len(text) && isEdge(end) && r.Has(text[i:end]) {
					if !yield(i, text[i:end]) {
						return
					}
					i = end - 1
					break
				}
			}
		}
	}
}
