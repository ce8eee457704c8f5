package pipeline

import (
	"strings"

	"github.com/agnivade/levenshtein"
)

// NearMiss returns the choice that word is most likely a misspelling of, or nothing.
func NearMiss(word string, choices []string) (nearest string) {
	// A short word has to be closer, or any other short word would do.
	best := min(2, (len(word)+1)/3) + 1
	for _, choice := range choices {
		if choice == word || len(choice)-len(word) > 2 || len(word)-len(choice) > 2 {
			continue
		}
		if distance := levenshtein.ComputeDistance(strings.ToLower(word), strings.ToLower(choice)); distance < best {
			nearest, best = choice, distance
		}
	}
	return nearest
}
