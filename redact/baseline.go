package redact

import (
	"cmp"
	"slices"

	"github.com/kicdump/kicdump/pipeline"
)

// Learn tells the redactor of the objects that a baseline was made from. Their Secrets are then as secret as the
// input's, on both sides. Call [Redactor.Pass] first, and ask [Redactor.Stale] afterwards.
func (r *Redactor) Learn(baseline *pipeline.Pass) error {
	if err := baseline.CheckPluginLimits(); err != nil {
		return err
	}
	own, _ := New(Options{Keep: r.redacted.Kept, Redact: r.options.Redact}) // The patterns have been compiled before.
	own.schemas, own.now, own.isAnonymous = r.schemas, r.now, IsAnonymous(baseline.Findings())
	own.objects(cmp.Or(baseline.State, baseline.Objects), baseline.Settings)

	const where = "the baseline's "
	for _, s := range own.secrets {
		r.secrets = append(r.secrets, secret{s.value, where + s.place, s.certain})
	}
	for _, s := range own.suspects {
		r.suspects = append(r.suspects, suspect{s.text, where + s.place, s.mayBeID})
	}
	for _, name := range own.consumerNames {
		r.consumerNames = append(r.consumerNames, KeptText{where + name.Place, name.Value})
	}
	for _, text := range own.kept {
		r.name(text.Value)
	}
	r.names = slices.Concat(r.names, own.names)
	return nil
}
