package load

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/kicdump/kicdump/pipeline"
)

// pairs gives each environment the earlier one of its name or, as after a move, the one that is most like it.
// An earlier one is given once, so that a new copy of an environment has no past.
func (s *saved) pairs(environments []*pipeline.Pass) map[*pipeline.Pass]*pipeline.Pass {
	type match struct {
		is, was  *pipeline.Pass
		likeness int
	}
	if len(environments) == 1 && len(s.environments) == 1 {
		return map[*pipeline.Pass]*pipeline.Pass{environments[0]: s.environments[0]}
	}
	var matches []match
	for _, is := range environments {
		for _, was := range s.environments {
			matches = append(matches, match{is, was, likeness(is, was)})
		}
	}
	slices.SortStableFunc(matches, func(a, b match) int { return cmp.Compare(b.likeness, a.likeness) })
	paired, isTaken := map[*pipeline.Pass]*pipeline.Pass{}, map[*pipeline.Pass]bool{}
	for _, m := range matches {
		if paired[m.is] == nil && !isTaken[m.was] && m.likeness > 0 {
			paired[m.is], isTaken[m.was] = m.was, true
		}
	}
	return paired
}

func likeness(is, was *pipeline.Pass) (shared int) {
	if is.Repository != nil && was.Repository != nil && is.Repository.Environment == was.Repository.Environment {
		return math.MaxInt
	}
	for ref, source := range was.Sources {
		if twin, isShared := is.Sources[ref]; isShared && twin.File == source.File {
			shared += 2
		} else if isShared {
			shared++
		}
	}
	return shared
}

// unpaired lists the earlier environments with routes that no later one follows.
func (s *saved) unpaired(environments []*pipeline.Pass) []*pipeline.Pass {
	followed := slices.Collect(maps.Values(s.pairs(environments)))
	return slices.DeleteFunc(slices.Clone(s.environments), func(was *pipeline.Pass) bool {
		return slices.Contains(followed, was) || was.Repository == nil || was.Repository.Environment == "" ||
			routingOf(was) == nil
	})
}

// twinOf copies what the input's environment was.
func (l *Loaded) twinOf(s *saved) *pipeline.Pass {
	if l.was == nil {
		l.was = cmp.Or(s.pairs(l.siblings())[l.Pass], pipeline.NewPass())
	}
	return l.was.Fork()
}

// Gone gives an empty input for each environment that a change deletes, so that its routes show as removed.
func Gone(l *Loaded) (gone []*Loaded) {
	if !l.input.namesFiles() || l.input.Reader.Environment != "" {
		return nil
	}
	saved, _ := l.saved() // A failure has been reported.
	if saved == nil {
		return nil
	}
	for _, was := range saved.unpaired(l.siblings()) {
		empty := *l
		empty.Pass, empty.was, empty.isGone = pipeline.NewPass(), was, true
		empty.Pass.Settings, empty.Pass.Schemas = l.Pass.Settings.Clone(), l.Pass.Schemas
		empty.Pass.Repository = &pipeline.Repository{Environment: was.Repository.Environment}
		gone = append(gone, &empty)
	}
	return gone
}
