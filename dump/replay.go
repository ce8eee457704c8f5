package dump

import (
	"github.com/kicdump/kicdump/pipeline"
)

// A Replay is how the translation of a bundle's objects differs from what the bundle holds.
type Replay struct {
	Changes []Change
	// Lost are findings that the bundle has and the replay does not, and New the other way round.
	Lost, New []pipeline.Finding
}

// Matches reports whether the bundle reproduces.
func (r *Replay) Matches() bool { return len(r.Changes)+len(r.Lost)+len(r.New) == 0 }

// Replay compares the analysis of a bundle's objects with that bundle.
func (a *Analysis) Replay(bundle *Bundle) (*Replay, error) {
	stored, err := bundle.Findings()
	if err != nil {
		return nil, err
	}
	baseline, err := bundle.baseline("the bundle")
	if err != nil {
		return nil, err
	}
	diff, err := a.Diff(baseline)
	if err != nil {
		return nil, err
	}
	replay := &Replay{Changes: append(diff.Changes, diff.Endpoints...)}
	replay.New, _, replay.Lost = CompareFindings(stored, a.Redacted.Findings())
	return replay, nil
}

// CompareFindings sorts findings into those that only after has, those that both have, and those that only before has.
func CompareFindings(before, after []pipeline.Finding) (added, kept, removed []pipeline.Finding) {
	waiting := map[string][]pipeline.Finding{}
	key := func(f pipeline.Finding) string { return f.Code + f.Subject().String() + f.Field + "\x00" + f.Message }
	for _, f := range before {
		waiting[key(f)] = append(waiting[key(f)], f)
	}
	for _, f := range after {
		// One that has come to involve another object is news for that object.
		if twins := waiting[key(f)]; len(twins) > 0 && (f.Severity < pipeline.Dropped || len(f.Objects) <= len(twins[0].Objects)) {
			kept, waiting[key(f)] = append(kept, f), twins[1:]
		} else {
			added = append(added, f)
			delete(waiting, key(f))
		}
	}
	for _, f := range before {
		if twins := waiting[key(f)]; len(twins) > 0 {
			removed, waiting[key(f)] = append(removed, f), twins[1:]
		}
	}
	return added, kept, removed
}
