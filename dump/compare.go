package dump

import (
	"cmp"
	"context"
	"errors"

	"github.com/kicdump/kicdump/dump/internal/diff"
	"github.com/kicdump/kicdump/dump/internal/follow"
	"github.com/kicdump/kicdump/dump/internal/load"
	"github.com/kicdump/kicdump/pipeline"
)

// Compared is what [Compare] has found.
type Compared struct {
	*Diff
	// Rejected has what Kong would reject.
	Rejected []pipeline.Finding
	// Controller is nil unless the controller's debug server has answered.
	Controller *ControllerAccount

	gateway string
}

// Compare finds what changes from a job's last good config to its input, on each Gateway of Kong Operator. The log may
// be nil. The job's output plays no part.
func Compare(ctx context.Context, job Job, log *Log) (all *Compared, _ error) {
	job.Hooks, job.Input.Running = job.Hooks.orSilent(), true
	inputs, err := load.EachGateway(ctx, job.Input, job.Hooks.forLoad(job.Filters))
	if err != nil {
		return nil, err
	}
	if len(inputs) > 1 && log != nil {
		return nil, follow.ErrLogOfSeveral
	}
	for _, input := range inputs {
		one, err := compare(ctx, job, input, log)
		if err != nil {
			return nil, err
		}
		if len(inputs) > 1 {
			diff.OfGateway(one.Diff, one.gateway)
		}
		if all == nil {
			all = one
			continue
		}
		diff.Join(all.Diff, one.Diff)
		all.Rejected = append(all.Rejected, one.Rejected...)
	}
	return all, nil
}

func compare(ctx context.Context, job Job, input *Loaded, log *Log) (*Compared, error) {
	lastGood, err := input.LastGood(ctx)
	if err != nil {
		return nil, err
	}
	if !lastGood.Found() {
		unnamed := errors.New("diff needs something to compare with; name it with --last-good")
		return nil, cmp.Or(lastGood.Missing, unnamed)
	}
	steps := pipeline.Pipeline{Filters: job.Filters, After: job.Hooks.Filtered}
	analysis, err := analyzeLoaded(ctx, input, Options{Pipeline: steps, Redaction: job.Redaction}, job.Hooks)
	if err != nil {
		return nil, err
	}
	compared := &Compared{gateway: analysis.Redacted.Settings.GatewayToReconcile}
	if log == nil {
		compared.Diff, err = analysis.Compare(lastGood)
	} else {
		compared.Diff, err = analysis.compareLog(lastGood, log)
	}
	for _, f := range analysis.Redacted.Findings() {
		if f.Severity == pipeline.Rejected {
			compared.Rejected = append(compared.Rejected, f)
		}
	}
	if lastGood.Controller != nil {
		compared.Controller = new(analysis.ExplainController(lastGood.Controller))
	}
	return compared, err
}

// Differs reports whether there is a change or a new finding. With onlyOutcomes, a change counts only if a request
// would notice it.
func (c *Compared) Differs(onlyOutcomes bool) bool {
	differs := len(c.Changes) > 0
	if onlyOutcomes { // Kong keeps its last config in place of one that it rejects.
		differs = len(c.Rejected) > 0
	}
	return differs || c.ChangesOutcome() || len(c.Findings) > 0
}
