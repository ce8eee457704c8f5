package bundle

import (
	"slices"

	"github.com/kicdump/kicdump/dump/internal/analysis"
	"github.com/kicdump/kicdump/dump/internal/diff"
	"github.com/kicdump/kicdump/dump/verdict"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/object"
)

// A Replay is how the translation of a bundle's objects differs from what the bundle holds.
type Replay struct {
	Changes []diff.Change
	// Lost are findings that the bundle has and the replay does not, and New the other way round.
	Lost, New []pipeline.Finding
	// Withdrawn and Later take their place if another kicdump wrote the bundle. They are no difference:
	// each release knows more than the last.
	Withdrawn, Later []pipeline.Finding
}

// Matches reports whether the bundle reproduces.
func (r *Replay) Matches() bool { return len(r.Changes)+len(r.Lost)+len(r.New) == 0 }

// Reproduce compares the analysis of a bundle's objects with that bundle.
func Reproduce(a *analysis.Analysis, bundle *Bundle) (*Replay, error) {
	stored, err := bundle.Findings()
	if err != nil {
		return nil, err
	}
	lastGood, err := AsBaseline(bundle, "the bundle")
	if err != nil {
		return nil, err
	}
	d, err := diff.Compare(a, lastGood)
	if err != nil {
		return nil, err
	}
	replay := &Replay{Changes: append(d.Changes, d.Endpoints...)}
	found := a.Redacted.Findings()

	saysItDiffers := slices.ContainsFunc(stored, func(f pipeline.Finding) bool {
		return f.Is(analysis.RedactionDiffers)
	})
	if bundle.Manifest.isOfThisKicdump() || saysItDiffers || len(replay.Changes) > 0 {
		compared := verdict.Compare(stored, found)
		replay.New, replay.Lost = verdict.With(verdict.New, compared), verdict.With(verdict.Fixed, compared)
	} else {
		replay.Later, replay.Withdrawn = lacking(stored, found), lacking(found, stored)
	}
	return replay, nil
}

// isOfThisKicdump does not go by the version alone, since all builds from source have the same.
func (m Manifest) isOfThisKicdump() bool {
	return m.Tool.Version == Version() && m.Codes == codesDigest()
}

// lacking returns those of some findings that others have in no wording.
func lacking(others, findings []pipeline.Finding) []pipeline.Finding {
	type topic struct {
		code    string
		subject object.Ref
	}
	has := map[topic]bool{}
	for _, f := range others {
		has[topic{f.Code, f.Subject()}] = true
	}
	return slices.DeleteFunc(slices.Clone(findings), func(f pipeline.Finding) bool {
		return has[topic{f.Code, f.Subject()}]
	})
}
