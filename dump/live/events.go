package live

import (
	"cmp"
	"context"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/kicdump/kicdump/filters/read"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/object"
)

// An Event is a warning of the controller's. Its message may quote secrets.
type Event struct {
	Object   object.Ref `json:"object"`
	Reason   string     `json:"reason"`
	Message  string     `json:"message"`
	Count    int32      `json:"count"`
	LastSeen time.Time  `json:"lastSeen,omitzero"`
	// IsPast is set if the controller has recorded a sync that succeeded since.
	IsPast bool `json:"past,omitempty"`
}

// The reasons of the controller's Events. For a fallback, they start with that word.
const (
	ApplyFailed       = "KongConfigurationApplyFailed"
	translationFailed = "KongConfigurationTranslationFailed"
	succeeded         = "KongConfigurationSucceeded"
)

// Events reads the controller's Warning Events, in the namespaces that it watches.
// It returns what it could read, with any error.
func Events(ctx context.Context, cluster *read.Cluster, settings pipeline.Settings) (_ []Event, err error) {
	var found []*corev1.Event
	for _, namespace := range read.Namespaces(settings) {
		root := "/api/v1"
		if namespace != "" {
			root += "/namespaces/" + namespace
		}
		for _, selector := range []string{"type=Warning", "reason=" + succeeded} {
			some, listErr := read.List(ctx, cluster, root+"/events", url.Values{"fieldSelector": {selector}},
				func(e *corev1.Event) bool { return strings.Contains(e.Reason, "KongConfiguration") })
			found, err = append(found, some...), cmp.Or(err, listErr)
		}
	}
	return EventsAmong(found), err
}

// EventsAmong picks out the controller's warnings.
func EventsAmong(all []*corev1.Event) (events []Event) {
	lastSeen := func(e *corev1.Event) time.Time { return cmp.Or(e.LastTimestamp.Time, e.EventTime.Time).UTC() }
	// A gateway that takes the config says nothing of one that does not, so each counts by itself.
	succeededAt := map[string]time.Time{}
	for _, e := range all {
		if gateway := gatewayIn(e.Message); e.Reason == succeeded && lastSeen(e).After(succeededAt[gateway]) {
			succeededAt[gateway] = lastSeen(e)
		}
	}
	for _, e := range all {
		if reason := strings.TrimPrefix(e.Reason, "Fallback"); reason != translationFailed && reason != ApplyFailed {
			continue
		}
		involved := e.InvolvedObject
		about := object.Ref{Kind: involved.Kind, Namespace: involved.Namespace, Name: involved.Name}
		event := Event{Object: about, Reason: e.Reason, Message: e.Message, Count: e.Count, LastSeen: lastSeen(e)}
		for gateway, at := range succeededAt {
			isOfIt := about.Kind != "Pod" || gateway == gatewayIn(e.Message)
			if isOfIt && at.After(event.LastSeen) && strings.HasSuffix(e.Reason, ApplyFailed) {
				event.IsPast = true
			}
		}
		events = append(events, event)
	}
	slices.SortStableFunc(events, func(a, b Event) int {
		return cmp.Or(a.Object.Compare(b.Object), a.LastSeen.Compare(b.LastSeen))
	})
	return events
}

var gatewayIn = regexp.MustCompile(`https?://\S*[^\s:]`).FindString
