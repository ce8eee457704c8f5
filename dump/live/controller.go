package live

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/kicdump/kicdump/filters/read"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/object"
)

// A ControllerReport is what the controller's debug server holds. Its config and its error have secrets.
type ControllerReport struct {
	// Source names the pod.
	Source string
	// Successful is the last config that Kong took, and RawError Kong's reply to the last that it did not. Either may be nil.
	Successful, RawError []byte
	Fallback             *Fallback
}

// Fallback says what the controller's fallback configuration leaves out.
type Fallback struct {
	Broken     []object.Ref `json:"broken,omitempty"`
	Excluded   []object.Ref `json:"excluded,omitempty"`
	Backfilled []object.Ref `json:"backfilled,omitempty"`
}

// Controller asks the leader's debug server, which is off in most clusters. It may be called on nil.
func (in *Installation) Controller(ctx context.Context) (*ControllerReport, error) {
	if in == nil {
		return nil, errNoController
	}
	if !in.controller.isOn("dump-config") {
		return nil, errors.New("it does not run with --dump-config")
	}
	port, _ := strconv.Atoi(cmp.Or(in.controller.text("diagnostic-server-port"), "10256"))
	server, err := in.connect(endpoint{in.leader(ctx), "http", port}, Access{}, false)
	if err != nil {
		return nil, err
	}
	report := &ControllerReport{Source: server.Name}
	if report.RawError, err = server.get(ctx, "/debug/config/raw-error", smallReply); err != nil && !errors.Is(err, statusError(http.StatusNoContent)) {
		return nil, fmt.Errorf("%s: %w", server.Name, err)
	}
	report.Successful, _ = server.get(ctx, "/debug/config/successful", largeReply) // There is none before the first success.

	type affected []struct{ Kind, Namespace, Name string }
	var fallback struct {
		Status                                            string
		BrokenObjects, ExcludedObjects, BackfilledObjects affected
	}
	refs := func(objects affected) (refs []object.Ref) {
		for _, o := range objects {
			refs = append(refs, object.Ref(o))
		}
		return object.Distinct(refs, 0)
	}
	if server.getJSON(ctx, "/debug/config/fallback", smallReply, &fallback) == nil && fallback.Status == "triggered" {
		report.Fallback = &Fallback{refs(fallback.BrokenObjects), refs(fallback.ExcludedObjects), refs(fallback.BackfilledObjects)}
	}
	return report, nil
}

// leader is the replica that holds the Lease or, with no election, the newest.
func (in *Installation) leader(ctx context.Context) *corev1.Pod {
	var lease struct {
		Spec struct {
			HolderIdentity string `json:"holderIdentity"`
		} `json:"spec"`
	}
	c := in.controller
	_ = in.search.Cluster.Get(ctx, path.Join("/apis/coordination.k8s.io/v1/namespaces", cmp.Or(c.text("election-namespace"), c.pod.Namespace),
		"leases", cmp.Or(c.text("election-id"), "5b374a9e.konghq.com")), &lease)
	holder, _, _ := strings.Cut(lease.Spec.HolderIdentity, "_")
	return in.replicas[max(0, slices.IndexFunc(in.replicas, func(pod *corev1.Pod) bool { return pod.Name == holder }))]
}

// An Event is a warning of the controller's. Its message may quote secrets.
type Event struct {
	Object   object.Ref `json:"object"`
	Reason   string     `json:"reason"`
	Message  string     `json:"message"`
	Count    int32      `json:"count"`
	LastSeen time.Time  `json:"lastSeen,omitzero"`
}

// Events reads the controller's Warning Events, in the namespaces that it watches. It returns what it could read, with any error.
func Events(ctx context.Context, cluster *read.Cluster, settings pipeline.Settings) (events []Event, err error) {
	for _, namespace := range read.Namespaces(settings) {
		root := "/api/v1"
		if namespace != "" {
			root += "/namespaces/" + namespace
		}
		found, listErr := read.List(ctx, cluster, root+"/events", url.Values{"fieldSelector": {"type=Warning"}}, func(e *corev1.Event) bool {
			return kongReason.MatchString(e.Reason)
		})
		for _, e := range found {
			about := object.Ref{Kind: e.InvolvedObject.Kind, Namespace: e.InvolvedObject.Namespace, Name: e.InvolvedObject.Name}
			events = append(events, Event{about, e.Reason, e.Message, e.Count, e.LastTimestamp.UTC()})
		}
		err = cmp.Or(err, listErr)
	}
	slices.SortStableFunc(events, func(a, b Event) int { return cmp.Or(a.Object.Compare(b.Object), a.LastSeen.Compare(b.LastSeen)) })
	return events, err
}

var kongReason = regexp.MustCompile(`^(Fallback)?KongConfiguration(Translation|Apply)Failed$`)
