// Package history says when objects changed, and who changed them.
package history

import (
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/kicdump/kicdump/dump/internal/analysis"
	"github.com/kicdump/kicdump/dump/internal/follow"
	"github.com/kicdump/kicdump/dump/internal/jsontext"
	"github.com/kicdump/kicdump/dump/live"
	"github.com/kicdump/kicdump/pipeline/object"
	"github.com/kicdump/kicdump/redact"
)

// A History lists changes, the newest first. It holds no secret.
type History struct {
	Changes []Change `json:"changes"`
	// Notes say what it cannot show.
	Notes []string `json:"notes,omitempty"`
}

// A Change is one thing that has happened to one object.
type Change struct {
	Time   time.Time  `json:"time"`
	Object object.Ref `json:"object"`
	// Manager is a field manager, or the author of a commit. It is empty if that is not known.
	Manager string `json:"manager"`
	What    string `json:"what"`
	// Revision names the commit or the bundle. Before and After are then what it does to a request.
	Revision string   `json:"revision,omitempty"`
	Before   *Outcome `json:"before,omitempty"`
	After    *Outcome `json:"after,omitempty"`
}

// An Outcome is what becomes of a request at one revision.
type Outcome struct {
	follow.Outcome
	// IsRejected is set if Kong does not take that revision, and no gateway says what it does instead.
	IsRejected bool `json:"rejected,omitempty"`
}

// Since leaves the changes from a time on, in order.
func (h *History) Since(start time.Time) {
	h.Changes = slices.DeleteFunc(append([]Change{}, h.Changes...), func(c Change) bool { return c.Time.Before(start) })
	slices.SortStableFunc(h.Changes, func(a, b Change) int { return b.Time.Compare(a.Time) })
}

// Limits says what a history of [Recorded] cannot show.
const Limits = "Kubernetes keeps only the last write of each manager, nothing of a deleted object, " +
	"and Events for about an hour."

// Recorded joins what Kubernetes has recorded of some objects. With none given, it takes all but EndpointSlices,
// which change with each pod.
func Recorded(written, warnings []Change, only Set) History {
	isOther := func(c Change) bool { return !only[c.Object] }
	if only == nil {
		isOther = func(c Change) bool { return c.Object.Kind == "EndpointSlice" }
	}
	h := History{Changes: slices.DeleteFunc(slices.Concat(written, warnings), isOther), Notes: []string{Limits}}
	h.Since(time.Time{})
	return h
}

// Written lists what the objects that bear on Kong say of their own past. Its names are the real ones.
func Written(a *analysis.Analysis) []Change { return OfKong(a, PastOf(a.Input().Objects)) }

// PastOf lists what objects say of their own past.
func PastOf(store *object.Store) (changes []Change) {
	objects := store.All()
	if !slices.ContainsFunc(objects, func(o object.Object) bool { return o.GetManagedFields() != nil }) {
		return nil
	}
	changes = make([]Change, 0, len(objects))
	for _, o := range objects {
		changes = append(append(changes, writesOf(o)...), conditionsOf(o)...)
	}
	return changes
}

// OfKong picks the changes to the objects that bear on Kong.
func OfKong(a *analysis.Analysis, all []Change) (changes []Change) {
	if len(all) == 0 {
		return nil
	}
	matters := All(a.Redacted)
	isOther := func(c Change) bool { return !matters[redact.Rename(a.Redactor, c.Object)] }
	if changes = slices.DeleteFunc(slices.Clone(all), isOther); len(changes) == 0 {
		return nil
	}
	return changes
}

func writesOf(o object.Object) (changes []Change) {
	created := Change{Time: o.GetCreationTimestamp().UTC(), Object: object.RefOf(o), What: "created"}
	// Times are in whole seconds. Of the writes in the first, the one that owns the most is taken for the creation.
	// The reader has put that one first.
	for _, write := range o.GetManagedFields() {
		manager := write.Manager
		for _, key := range redact.Keys(manager) {
			manager = strings.ReplaceAll(manager, key, "[redacted]")
		}
		if at := ptr.Deref(write.Time, metav1.Time{}).UTC(); at.After(created.Time) || created.Manager != "" {
			changes = append(changes, Change{Time: at, Object: created.Object, Manager: manager, What: "changed"})
		} else {
			created.Manager = manager
		}
	}
	if created.Time.IsZero() {
		return changes
	}
	return append(changes, created)
}

// conditionsOf tells when the controller last said that a Gateway or a route does not work.
func conditionsOf(o object.Object) (changes []Change) {
	ref := object.RefOf(o)
	if !strings.HasSuffix(ref.Kind, "Route") && ref.Kind != "Gateway" {
		return nil
	}
	const all = "[status.conditions,status.parents.#.conditions,status.listeners.#.conditions]|@flatten:{\"deep\":true}"
	for _, condition := range gjson.GetBytes(jsontext.Compact(o), all).Array() {
		name := condition.Get("type").Str
		at := condition.Get("lastTransitionTime").Time().UTC()
		change := Change{Time: at, Object: ref, What: "stopped being " + name}
		isKnown := slices.Contains([]string{"Accepted", "Programmed", "ResolvedRefs"}, name)
		if isKnown && condition.Get("status").Str == "False" && !slices.Contains(changes, change) {
			changes = append(changes, change)
		}
	}
	return changes
}

// Warnings gives the controller's Events as changes, redacted.
func Warnings(a *analysis.Analysis, events []live.Event) (changes []Change) {
	clean := a.Redactor.Text()
	for _, event := range events {
		changes = append(changes, Change{
			Time: event.LastSeen, Object: redact.Rename(a.Redactor, event.Object),
			What: "last had the Event " + event.Reason + ": " + strings.Join(strings.Fields(clean(event.Message)), " "),
		})
	}
	return changes
}
