package diff

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"

	"github.com/kicdump/kicdump/dump/internal/analysis"
	"github.com/kicdump/kicdump/dump/internal/baseline"
	"github.com/kicdump/kicdump/dump/internal/jsontext"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/kong"
)

func randomValue(random *rand.Rand, depth int) any {
	switch kind := random.IntN(4); {
	case depth == 0 || kind == 0:
		return fmt.Sprint(random.IntN(5))
	case kind == 1:
		record := map[string]any{}
		for range random.IntN(4) {
			record[[]string{"a", "b/c", "~d"}[random.IntN(3)]] = randomValue(random, depth-1)
		}
		return record
	default:
		list := []any{}
		for range random.IntN(7) {
			list = append(list, randomValue(random, depth-1))
		}
		return list
	}
}

func checkPatch(t *testing.T, before, after map[string]any) string {
	t.Helper()
	operations, err := patchOf(before, after)
	if err != nil {
		t.Fatal(err)
	}
	patch := jsontext.Compact(append([]Operation{}, operations...))
	decoded, err := jsonpatch.DecodePatch(patch)
	if err != nil {
		t.Fatal(err)
	}
	got, err := decoded.Apply(jsontext.Compact(before))
	if err != nil || !jsonpatch.Equal(got, jsontext.Compact(after)) {
		t.Fatalf("%.500s on %.500s gives %.500s (%v), want %.500s", patch, jsontext.Compact(before), got, err,
			jsontext.Compact(after))
	}
	return string(patch)
}

func TestAPatchTurnsBeforeIntoAfter(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		depth := 1 + random.IntN(3)
		before, after := randomValue(random, depth), randomValue(random, depth)
		checkPatch(t, map[string]any{"config": before}, map[string]any{"config": after})
	}
}

func TestAPatchOfALongListHasOnlyWhatChanged(t *testing.T) {
	var before []any
	for i := range 3 * longestAligned {
		before = append(before, i)
	}
	inConfig := func(list []any) map[string]any { return map[string]any{"config": map[string]any{"a/b": list}} }
	after := slices.Clone(before)
	after[2020] = "changed"
	after = slices.Insert(after, 2010, "new")
	after = slices.Delete(after, 2005, 2006)
	want := `[{"op":"remove","path":"/config/a~1b/2005","old":2005},` +
		`{"op":"add","path":"/config/a~1b/2009","value":"new"},` +
		`{"op":"replace","path":"/config/a~1b/2020","value":"changed","old":2020}]`
	if got := checkPatch(t, inConfig(before), inConfig(after)); got != want {
		t.Errorf("got %.1000s, want %s", got, want)
	}

	// Changes that lie far apart are not lined up, and the patch is still right.
	checkPatch(t, inConfig(before), inConfig(append(after[1:], "last", "very last")))
}

func TestAPanicInTheDiffIsAnError(t *testing.T) {
	a, err := analysis.Run(t.Context(), pipeline.NewPass(), analysis.Options{}, analysis.Writer{})
	if err != nil {
		t.Fatal(err)
	}
	_, _, err = newDiffer(a, &baseline.Opened{Model: &kong.Config{Services: []*kong.Service{nil}}}).flatten()
	if err == nil || !strings.HasPrefix(err.Error(), "internal error") {
		t.Errorf("the error is %v", err)
	}
}
