package verdict

import (
	"slices"

	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/object"
)

// A Cause is a finding, with the findings that go away when it is fixed.
type Cause struct {
	pipeline.Finding
	Effects []pipeline.Finding `json:"effects,omitempty"`
}

// Fold puts each finding that follows from another under that one. The findings come worst first, and keep their order.
func Fold(findings []pipeline.Finding) []Cause {
	byObject := map[object.Ref][]int{}
	for i, f := range findings {
		for _, ref := range named(f) {
			byObject[ref] = append(byObject[ref], i)
		}
	}
	// Each finding points to its cause, or to itself.
	causeOf := make([]int, len(findings))
	for i := range causeOf {
		causeOf[i] = i
	}
	rootOf := func(i int) int {
		for causeOf[i] != i {
			i = causeOf[i]
		}
		return i
	}
	for i, effect := range findings {
		for _, candidate := range candidates(effect, byObject) {
			cause := findings[candidate]
			isRepeat := candidate < i && lacksTheSame(cause, effect)
			if rootOf(candidate) != i && cause.Severity >= effect.Severity && (isRepeat || effect.Follows(cause)) {
				causeOf[i] = candidate
				break
			}
		}
	}

	effects := map[int][]pipeline.Finding{}
	for i, f := range findings {
		if root := rootOf(i); root != i {
			effects[root] = append(effects[root], f)
		}
	}
	var causes []Cause
	for i, f := range findings {
		if causeOf[i] == i {
			causes = append(causes, Cause{f, effects[i]})
		}
	}
	return causes
}

func named(f pipeline.Finding) []object.Ref {
	if f.Missing == (object.Ref{}) {
		return f.Objects
	}
	return append(slices.Clone(f.Objects), f.Missing)
}

// candidates lists findings that share an object with this one. The limit keeps a popular one from costing its square.
func candidates(f pipeline.Finding, byObject map[object.Ref][]int) (indexes []int) {
	const most = 50
	for _, ref := range named(f) {
		sharing := byObject[ref]
		indexes = append(indexes, sharing[:min(len(sharing), most)]...)
	}
	return indexes
}

// lacksTheSame finds one absence, which each object that it hurts reports.
func lacksTheSame(a, b pipeline.Finding) bool {
	return a.Missing != object.Ref{} && a.Missing == b.Missing && a.Code == b.Code && !a.Has(pipeline.PerObject)
}
