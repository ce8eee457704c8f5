package history

import (
	"cmp"
	"crypto/sha256"
	"maps"
	"slices"
	"time"

	"k8s.io/utils/ptr"

	"github.com/kicdump/kicdump/dump/internal/analysis"
	"github.com/kicdump/kicdump/dump/internal/follow"
	"github.com/kicdump/kicdump/dump/internal/jsontext"
	"github.com/kicdump/kicdump/pipeline/object"
	"github.com/kicdump/kicdump/redact"
)

// A Revision is the input as one commit or one bundle has it.
type Revision struct {
	Name, Author string
	Time         time.Time

	digests map[object.Ref][sha256.Size]byte
	// concerned are the objects to list if they change. outcome is nil unless a request is followed.
	concerned Set
	outcome   *Outcome
}

// Take keeps as little of an analysis as comparing needs. The answer may be nil.
func (r *Revision) Take(a *analysis.Analysis, basis follow.Basis, answer *follow.Answer) {
	r.digests = map[object.Ref][sha256.Size]byte{}
	for _, o := range a.Input().Objects.All() {
		ref := redact.Rename(a.Redactor, object.RefOf(o))
		o = object.Clone(o)
		o.SetResourceVersion("")
		r.digests[ref] = sha256.Sum256(jsontext.Compact(o))
	}
	if answer == nil {
		r.concerned = All(a.Redacted)
		maps.DeleteFunc(r.concerned, func(ref object.Ref, _ bool) bool { return ref.Kind == "EndpointSlice" })
		return
	}
	r.concerned = Behind(a.Redacted, basis, answer)
	r.outcome = &Outcome{ptr.Deref(answer.Fallback, answer.Outcome), basis.Rejected && answer.Fallback == nil}
	r.outcome.Targets = nil // They come and go, unless a gateway keeps to old ones.
	for _, now := range answer.Live {
		r.outcome.IsRejected = r.outcome.IsRejected && now.Outcome == nil
		if now.Outcome != nil && !now.IsAsGiven {
			r.outcome.Outcome = *now.Outcome
		}
	}
}

// Since lists what has changed from an earlier revision. For a request, that is nothing if its outcome is the same.
func (r *Revision) Since(earlier *Revision) (changes []Change) {
	if r.outcome != nil && earlier.outcome != nil && r.outcome.IsRejected == earlier.outcome.IsRejected &&
		r.outcome.IsLike(earlier.outcome.Outcome) && (r.outcome.Targets == nil) == (earlier.outcome.Targets == nil) {
		return nil
	}
	change := Change{Time: r.Time, Manager: r.Author, Revision: r.Name, Before: earlier.outcome, After: r.outcome}
	concerned := slices.AppendSeq(slices.Collect(maps.Keys(r.concerned)), maps.Keys(earlier.concerned))
	for _, ref := range object.Distinct(concerned, 0) {
		was, existed := earlier.digests[ref]
		is, exists := r.digests[ref]
		switch change.Object = ref; {
		case was == is:
			continue
		case !existed:
			change.What = "created"
		case !exists:
			change.What = "deleted"
		default:
			change.What = "changed"
		}
		changes = append(changes, change)
	}
	if changes != nil || r.outcome == nil {
		return changes
	}
	if earlier.outcome == nil {
		return nil
	}
	change.Object = cmp.Or(slices.Concat(r.outcome.Objects, earlier.outcome.Objects)...)
	change.What = "is the same, but the settings or the gateways changed"
	return []Change{change}
}
