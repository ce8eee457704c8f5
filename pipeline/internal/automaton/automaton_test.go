package automaton_test

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"testing"

	"github.com/kicdump/kicdump/pipeline/internal/automaton"
)

func compile(t *testing.T, sources ...string) (patterns []*automaton.Pattern) {
	t.Helper()
	for _, source := range sources {
		pattern, err := automaton.Compile(source, false)
		if err != nil {
			t.Fatal(err)
		}
		patterns = append(patterns, pattern)
	}
	return patterns
}

func TestEveryTextHasItsClass(t *testing.T) {
	t.Parallel()
	texts := []string{""}
	for i := 0; len(texts[i]) < 5; i++ {
		texts = append(texts, texts[i]+"a", texts[i]+"b", texts[i]+"A", texts[i]+"/")
	}
	parts := []string{"a", "b", "/", "a*", "[ab]+", ".", "(a|/b)", "(?i:a)", "b?", "(/|$)", "[^/]{2}"}
	for seed := range uint64(60) {
		random := rand.New(rand.NewPCG(seed, 0))
		pick := func(items ...string) string { return items[random.IntN(len(items))] }
		var sources []string
		var expressions []*regexp.Regexp
		for range 4 {
			source := pick("^", "^", "") + pick(parts...) + pick(parts...) + pick(parts...) + pick("$", "")
			sources, expressions = append(sources, source), append(expressions, regexp.MustCompile(source))
		}
		matches := func(text string) string {
			var indexes []int
			for i, expression := range expressions {
				if expression.MatchString(text) {
					indexes = append(indexes, i)
				}
			}
			return fmt.Sprint(indexes)
		}
		classes, isComplete := automaton.Classes(compile(t, "^")[0], compile(t, sources...), 1e6)
		found := map[string]bool{}
		for _, class := range classes {
			if got := matches(class.Example); got != fmt.Sprint(class.Matches) || found[got] || !isComplete {
				t.Fatalf("%q: the class %v matches %s, or is listed twice", sources, class, got)
			}
			found[fmt.Sprint(class.Matches)] = true
		}
		for _, text := range texts {
			if !found[matches(text)] {
				t.Fatalf("%q: no class has %q", sources, text)
			}
		}
	}
}

func TestASearchEndsWithItsSteps(t *testing.T) {
	t.Parallel()
	if _, isComplete := automaton.Classes(compile(t, "^")[0], compile(t, "a.{30}$"), 10_000); isComplete {
		t.Error("a search of a billion states is complete")
	}
}
