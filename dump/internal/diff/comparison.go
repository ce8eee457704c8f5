package diff

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/kicdump/kicdump/dump/internal/operator"
	"github.com/kicdump/kicdump/dump/verdict"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/crd"
	"github.com/kicdump/kicdump/pipeline/object"
)

// A Comparison says how far the diff's traffic can be trusted to be all that changes.
type Comparison struct {
	// Method is [Proven] or [Sampled], and Reason then says why it is no proof.
	Method string `json:"method"`
	Reason string `json:"reason,omitempty"`
	// Routes counts those of both sides. Requests were sent for those that are not the same on both.
	Routes   int `json:"routes"`
	Requests int `json:"requests"`
	// NotCompared lists what may change unseen, whatever the method.
	NotCompared []Uncompared `json:"notCompared,omitempty"`
}

// Uncompared is something that may change unseen.
type Uncompared struct {
	What string `json:"what"`
	// Annotation completes it, if it is the effect of one.
	Annotation string       `json:"annotation,omitempty"`
	Objects    []object.Ref `json:"objects"`
}

func (u Uncompared) String() string {
	text := strings.TrimSpace(u.What + " " + u.Annotation)
	switch len(u.Objects) {
	case 0:
		return text
	case 1:
		return fmt.Sprintf("%s (%s)", text, u.Objects[0])
	}
	return fmt.Sprintf("%s (%s and %d more)", text, u.Objects[0], len(u.Objects)-1)
}

// The methods of a [Comparison].
const (
	// Proven means that a request was tried for each class that the two sides can tell apart.
	Proven  = "proven"
	Sampled = "sampled"
)

const someUnknown = "the outcome of some requests is not known"

// sampledIf keeps the first reason that is not empty.
func (c *Comparison) sampledIf(reason string) {
	if reason != "" && c.Reason == "" {
		c.Method, c.Reason = Sampled, reason
	}
}

func (c *Comparison) String() string {
	text := "Compared " + counted(c.Routes, "route", "routes")
	if c.Requests == 0 && len(c.NotCompared) > 0 {
		return text + ": each is the same on both sides, apart from what was not compared."
	}
	if c.Requests == 0 {
		return text + ": proven, since each is the same on both sides."
	}
	text += " with " + counted(c.Requests, "request", "requests")
	switch {
	case c.Method == Sampled:
		return text + ": sampled, since " + c.Reason + "."
	case len(c.NotCompared) > 0:
		return text + ": proven for every class of request, apart from what was not compared."
	}
	return text + ": proven for every class of request."
}

// addUncompared names what a change rests on, and no request was sent through.
func (d *differ) addUncompared() {
	add := func(applies bool, what string, objects []object.Ref) {
		if c := d.diff.Comparison; applies {
			c.NotCompared = append(c.NotCompared, Uncompared{What: what, Objects: objects})
		}
	}
	assumed, custom, gateways := d.newlyAssumed(), d.unseenCustomEntities(), operator.Gateways(d.Real)
	if earlier := d.baseline.EarlierObjects(); earlier != nil && len(gateways) < 2 {
		gateways = operator.Gateways(&pipeline.Pass{Objects: earlier, Settings: d.baseline.Settings(d.Real.Settings)})
	}
	for _, u := range d.Real.Unknowns() {
		add(u.Sort == pipeline.CutObjects, verdict.Count(u.Count, u.Noun)+", "+u.Reason, []object.Ref{})
	}
	add(assumed != nil, "objects that the change needs, and that are assumed to exist", assumed)
	if redacted := d.redactedDeciders(); redacted != nil {
		add(true, "redacted values and certificates that routes, plugins or backends depend on", redacted)
		d.diff.Comparison.sampledIf("some values are redacted")
	}
	former, shared := d.formerlyAssumed(), d.sharedRules()
	add(former != nil, "objects that are not in the input, and that only the baseline refers to", former)
	add(shared != nil, severalBackends, shared)
	add(d.mayLosePorts(), "the ports of listeners, since the baseline is not manifests", operator.Gateways(d.Real))
	add(custom != nil, "custom entities that have no schema", custom)
	add(len(gateways) > 1, "which of Kong Operator's Gateways serves each route", gateways)
	_, unknown := d.otherSettings()
	add(unknown != nil, "settings of Kong that only the baseline has: "+strings.Join(unknown, ", "), []object.Ref{})
	add(d.diff.HasBlindSpots(), "the effects of the new findings", []object.Ref{})
}

func (d *differ) newlyAssumed() (refs []object.Ref) {
	hasChanges := len(d.diff.Changes) > 0
	for _, u := range d.Real.Unknowns() {
		// A config does not say what was assumed for it.
		was := d.baseline.Translated
		if u.Sort == pipeline.AssumedObject && (was != nil && !was.Unknown(u.Object()) || was == nil && hasChanges) {
			refs = append(refs, u.Object())
		}
	}
	return refs
}

// unseenCustomEntities lists those that differ, and that no change is about.
func (d *differ) unseenCustomEntities() (refs []object.Ref) {
	was, is := d.baseline.EarlierObjects(), d.current().Objects
	if was == nil {
		return nil
	}
	isSeen := map[object.Ref]bool{}
	for _, change := range d.diff.Changes {
		for _, ref := range change.Objects {
			isSeen[ref] = true
		}
	}
	for _, o := range slices.Concat(was.OfKind("KongCustomEntity"), is.OfKind("KongCustomEntity")) {
		ref := object.RefOf(o)
		before, _ := was.Find(ref).(*crd.KongCustomEntity)
		after, _ := is.Find(ref).(*crd.KongCustomEntity)
		if !isSeen[ref] && (before == nil || after == nil || !reflect.DeepEqual(before.Spec, after.Spec)) {
			isSeen[ref], refs = true, append(refs, ref)
		}
	}
	return refs
}
