package running

import (
	"cmp"
	"context"
	"crypto/sha256"
	"slices"
	"time"

	"github.com/kicdump/kicdump/dump/internal/analysis"
	"github.com/kicdump/kicdump/dump/internal/baseline"
	"github.com/kicdump/kicdump/dump/internal/diff"
	"github.com/kicdump/kicdump/dump/internal/jsontext"
	"github.com/kicdump/kicdump/filters"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/object"
)

// A Judgement is what the gateways serve, beside the findings that [Observation.Judge] has given the analysis.
type Judgement struct {
	Served []baseline.Served
	// Diff is against the gateway that is furthest behind, of those that have a config. It is nil if none does.
	Diff *diff.Diff
}

// A judge has real names, which the analysis replaces once it is given the findings.
type judge struct {
	*Observation
	analysis *analysis.Analysis
	found    *pipeline.Pass
	health   *pipeline.Health
	// lasting has, by gateway, the changes that it lacks and that no sync is about to bring.
	lasting    map[string][]diff.Change
	isRejected bool
}

// Judge gives an analysis the health of the controller and its gateways, and the findings on them. Where a gateway
// differs for no known reason, it waits for a sync and asks again.
func (o *Observation) Judge(ctx context.Context, a *analysis.Analysis) (*Judgement, error) {
	j := &judge{Observation: o, analysis: a, found: pipeline.NewPass()}
	j.found.Sources = a.Real.Sources
	j.isRejected = hasRejection(a.Real)
	if err := j.compare(ctx); err != nil {
		return nil, err
	}
	for _, r := range j.readings {
		if err := j.checkForeign(r); err != nil {
			return nil, err
		}
	}
	j.checkEvents()
	j.isRejected = j.isRejected || hasRejection(j.found)
	if o.installation != nil {
		j.health = &pipeline.Health{Controllers: o.controller.Replicas, Gateways: []pipeline.Replica{}}
		j.checkController()
		j.checkGateways(ctx)
	}
	if err := a.Mend(ctx); err != nil {
		return nil, err
	}
	a.Add(j.found.Findings(), j.health)
	return j.result(), ctx.Err()
}

func hasRejection(pass *pipeline.Pass) bool {
	findings := pass.Findings() // The worst comes first.
	return len(findings) > 0 && findings[0].Severity == pipeline.Rejected
}

func (j *judge) compare(ctx context.Context) (err error) {
	if j.lasting, err = j.changes(); err != nil || len(j.lasting) == 0 || j.isRejected || j.controller.Down != "" {
		return err
	}
	// A large config takes Kong longer.
	forSize := min(time.Duration(len(j.analysis.Real.Objects.All()))*time.Millisecond, time.Minute)
	select {
	case <-time.After(time.Until(j.asked.Add(2*j.controller.SyncPeriod + 2*time.Second + forSize))):
	case <-ctx.Done():
		return ctx.Err()
	}
	earlier := j.lasting
	j.readings = nil // They are large.
	j.readings = j.read(ctx)
	j.lasting, err = j.changes()
	for name, changes := range j.lasting {
		// An object's changes count together: a Service whose pods come and go always has one that Kong lacks.
		was, is := bySubject(earlier[name]), bySubject(changes)
		isMoving := func(change diff.Change) bool { return was[change.Subject()] != is[change.Subject()] }
		if j.lasting[name] = slices.DeleteFunc(slices.Clone(changes), isMoving); len(j.lasting[name]) == 0 {
			delete(j.lasting, name)
		}
	}
	return err
}

// bySubject sums up each object's changes.
func bySubject(changes []diff.Change) map[object.Ref][sha256.Size]byte {
	sums := map[object.Ref][sha256.Size]byte{}
	for _, change := range changes {
		sum := sums[change.Subject()]
		sums[change.Subject()] = sha256.Sum256(append(jsontext.Compact(change), sum[:]...))
	}
	return sums
}

// changes has an entry for each gateway that differs from the objects.
func (j *judge) changes() (_ map[string][]diff.Change, err error) {
	byGateway, merged := map[string][]diff.Change{}, map[object.Ref]bool{}
	for _, f := range j.analysis.Real.Findings() {
		for _, ref := range f.Objects {
			merged[ref] = merged[ref] || f.Is(filters.Duplicate) && f.Severity == pipeline.Dropped
		}
	}
	for _, r := range j.readings {
		if r.own == nil {
			continue
		}
		if r.diff, err = diff.Compare(j.analysis, r.own); err != nil {
			return nil, err
		}
		changes := slices.DeleteFunc(r.changes(), func(change diff.Change) bool { return merged[change.Subject()] })
		for _, g := range r.gateways {
			if len(changes) > 0 {
				byGateway[g.Name] = changes
			}
		}
	}
	return byGateway, nil
}

func (r *reading) changes() []diff.Change {
	real := diff.Unrenamed(r.diff)
	return slices.Concat(real.Changes, real.Endpoints)
}

func (j *judge) checkController() {
	if c := j.controller; c.Down != "" {
		at := object.Place{Object: cmp.Or(append([]object.Ref{c.Workload}, c.Pods...)...)}
		j.found.Report(controllerDown, at, "the controller %s, so Kong gets no changes", c.Down).Involve(c.Pods...)
	}
}

func (j *judge) result() *Judgement {
	result, most := &Judgement{}, -1
	for _, r := range j.readings {
		served := baseline.Served{Config: r.whole(), HasOthers: len(r.foreign["consumers"]) > 0}
		for _, g := range r.gateways {
			served.Gateways = append(served.Gateways, g.Name)
		}
		if r.own != nil && len(r.changes())+len(r.foreign) == 0 {
			served.Config, served.IsCurrent = nil, true
		}
		if r.own != nil && !r.isEmpty && len(r.changes()) > most {
			result.Diff, most = r.diff, len(r.changes())
		}
		result.Served = append(result.Served, served)
	}
	return result
}
