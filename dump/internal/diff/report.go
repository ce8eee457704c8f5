package diff

import (
	"bytes"
	"cmp"
	"maps"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/kicdump/kicdump/dump/internal/follow"
	"github.com/kicdump/kicdump/dump/internal/jsontext"
	"github.com/kicdump/kicdump/pipeline/object"
)

// report gives the diff what the requests have shown.
func (t *trafficDiffer) report() {
	for _, r := range t.changes {
		t.diff.Traffic = append(t.diff.Traffic, t.tell(r))
	}
	slices.SortFunc(t.diff.Traffic, func(a, b RequestChange) int {
		order := cmp.Or(b.Logged-a.Logged, cmp.Compare(a.URL, b.URL),
			cmp.Compare(ptr.Deref(a.Before.Route, ""), ptr.Deref(b.Before.Route, "")),
			cmp.Compare(ptr.Deref(a.After.Route, ""), ptr.Deref(b.After.Route, "")))
		if order != 0 {
			return order
		}
		return bytes.Compare(jsontext.Compact(a), jsontext.Compact(b))
	})
	t.diff.TrafficUnknown = len(t.doubted)
	for _, key := range slices.SortedFunc(maps.Keys(t.uncompared), func(a, b [2]string) int {
		return slices.Compare(a[:], b[:])
	}) {
		objects := slices.SortedFunc(maps.Keys(t.uncompared[key]), object.Ref.Compare)
		objects = slices.DeleteFunc(objects, func(ref object.Ref) bool { return ref == object.Ref{} })
		t.diff.Comparison.NotCompared = append(t.diff.Comparison.NotCompared, Uncompared{key[0], key[1], objects})
	}
}

func (t *trafficDiffer) tell(r *tried) RequestChange {
	change := RequestChange{Method: r.request.Method, Differs: r.differs, Logged: r.logged, FirstLine: r.line}
	change.URL, change.Headers = follow.ShowSample(r.request)
	change.After = follow.OfSample(t.after, r.request, r.after)
	if slices.Contains(r.differs, "certificate") {
		change.After.Certificate = follow.CertificateOf(t.after, r.request.Host)
	}
	if r.moved != nil {
		change.Before = t.move.Tell(r.moved, &change.After)
		change.Hints, change.IsOpened = r.moved.Hints, r.moved.Opens
	} else {
		t.tellBefore(&change, r)
	}
	if r.line > 0 {
		change.hideRequest()
	}
	return change
}

func (t *trafficDiffer) tellBefore(change *RequestChange, r *tried) {
	change.Before = follow.OfSample(t.before, r.request, r.before)
	for _, aspect := range r.differs {
		switch aspect {
		case "access":
			access := t.verdictOn(r.before.Route, r.after.Route).access
			change.Before.Access, change.After.Access = access.before, access.after
			change.Lost, change.Gained, change.IsOpened = access.lost, access.gained, access.opens
		case "backend":
			targets := t.verdictOn(r.before.Route, r.after.Route).targets
			change.Before.Targets = t.shownNames("targets", "target", targets[0])
			change.After.Targets = t.shownNames("targets", "target", targets[1])
		case "plugins":
			verdict := t.verdictOn(r.before.Route, r.after.Route)
			if change.Configs = verdict.plugins.configs; r.after.Status != 0 {
				change.Configs = verdict.answering.configs
			}
		case "limits":
			verdict := t.verdictOn(r.before.Route, r.after.Route)
			change.Before.Limits, change.After.Limits = verdict.was, verdict.is
		case "certificate":
			change.Before.Certificate = follow.CertificateOf(t.before, r.request.Host)
			if _, hint := t.otherCertificate(r.request); hint != "" {
				change.Hints = []string{hint}
			}
		}
	}
}
