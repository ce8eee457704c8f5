package load

import (
	"context"
	"fmt"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/kicdump/kicdump/dump/internal/baseline"
	"github.com/kicdump/kicdump/dump/internal/container"
	"github.com/kicdump/kicdump/dump/internal/operator"
	"github.com/kicdump/kicdump/dump/live"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/object"
)

// This file is about files with several Gateways of Kong Operator, each of which has a controller and a Kong.

// EachGateway is [One] for each Gateway of Kong Operator, where each can be compared with what it was.
func EachGateway(ctx context.Context, input Input, hooks Hooks) ([]*Loaded, error) {
	return inParts(ctx, input, hooks, func(l *Loaded) []*Loaded {
		was, _ := l.earlierObjects()
		if was != nil && len(was.Objects.OfKind("Ingress")) > 0 && !hasOperator(was, pipeline.DefaultSettings()) {
			return []*Loaded{l} // One Kong served those, for all the Gateways that replace it.
		}
		return l.byGateway()
	})
}

// GatewayOf names the Gateway that an input is for, if that is one of several.
func GatewayOf(l *Loaded) string { return l.gateway }

func (l *Loaded) byGateway() (all []*Loaded) {
	for _, instance := range l.separateInstances() {
		all = append(all, l.forGateway(instance.Gateway))
	}
	if all == nil {
		return []*Loaded{l}
	}
	return all
}

// asOneKong is for a result that is one config. Gateways with the same settings go into it together. Otherwise it is
// the first one's, since the routes of the others would be judged by settings that are not theirs.
func (l *Loaded) asOneKong() []*Loaded {
	instances := l.separateInstances()
	if instances == nil {
		return []*Loaded{l}
	}
	chosen, _ := l.chosen() // It has passed in separateInstances.
	settingsOf := func(in *operator.Instance) pipeline.Settings {
		settings := pipeline.DefaultSettings()
		in.Apply(&settings, chosen, l.Pass.Others.Pods, container.InManifests(l.Pass.Objects))
		settings.Origins = nil
		return settings
	}
	first := settingsOf(instances[0])
	differs := func(in *operator.Instance) bool { return !reflect.DeepEqual(settingsOf(in), first) }
	if !slices.ContainsFunc(instances, differs) {
		return []*Loaded{l}
	}
	part := l.forGateway(instances[0].Gateway)
	live.ReportOnlyFirst(part.Pass, instances)
	return []*Loaded{part}
}

func (l *Loaded) forGateway(gateway string) *Loaded {
	part := *l
	part.gateway, part.Pass = gateway, l.Pass.Fork()
	if l.Before != nil {
		part.Before = l.Before.Fork()
	}
	part.input.Settings = append(slices.Clip(l.input.Settings),
		Setting{"gateway-to-reconcile", gateway, "Kong Operator's objects"})
	return &part
}

// separateInstances lists the Gateways that can be judged one by one, if there are several. It lists none for a change
// that removes or renames a Gateway, since the routes of that one would then be in no comparison.
func (l *Loaded) separateInstances() []*operator.Instance {
	chosen, err := l.chosen()
	if err != nil || l.hasOwnSettings() || l.Pass.Others == nil || !operator.IsMeant(l.Pass.Objects, chosen) {
		return nil
	}
	objects, _ := operator.Decode(l.Pass.Others.Operator)
	instances := operator.Instances(l.Pass.Objects, objects, chosen)
	servesIngresses := func(in *operator.Instance) bool { return in.Gateway == "" }
	deploysController := func(pod *corev1.Pod) bool { return container.Controller(pod, nil) != nil }
	if len(instances) < 2 || slices.ContainsFunc(instances, servesIngresses) ||
		!operator.IsNamedIn(chosen) && slices.ContainsFunc(l.Pass.Others.Pods, deploysController) {
		return nil
	}
	was, isDivisible := l.earlierObjects()
	isGone := func(gateway object.Object) bool { return l.Pass.Objects.Find(object.RefOf(gateway)) == nil }
	if !isDivisible || was != nil && slices.ContainsFunc(was.Objects.OfKind("Gateway"), isGone) {
		return nil
	}
	return instances
}

// chosen gives the caller's settings for this input.
func (l *Loaded) chosen() (pipeline.Settings, error) {
	return l.input.forObjects(l.IsManifests()).chosen()
}

// earlierObjects is nil if the input is compared with nothing. A last good config is not divisible by Gateway if it has
// no objects, or if one Kong had it for all of them.
func (l *Loaded) earlierObjects() (_ *pipeline.Pass, isDivisible bool) {
	if !l.input.namesFiles() {
		return l.Before, !isURL(l.input.LastGood)
	}
	switch saved, err := l.saved(); {
	case err != nil:
	case saved.environments != nil:
		return l.twinOf(saved), true
	case saved.bundled != nil:
		was, err := saved.bundled()
		return was, err == nil && operator.IsNamedIn(was.Settings) && was.Settings.GatewayToReconcile != ""
	}
	return nil, false
}

// fromOtherGateway makes a baseline of the objects in a bundle whose config is that of another Gateway.
func (l *Loaded) fromOtherGateway(source string, bundled *pipeline.Pass, found *LastGood) (err error) {
	if found.Baseline, err = baseline.OfManifests(source, bundled, l.Pass); err != nil {
		return err
	}
	found.Baseline.Notes = append(found.Baseline.Notes,
		"The bundle has the settings of one Gateway, so those of the others are assumed to be unchanged.")
	found.objects = func() (*pipeline.Pass, error) { return bundled.Fork(), nil }
	return nil
}

func warnIfTakenAsOne(pass *pipeline.Pass, warn func(string)) {
	if gateways := operator.Gateways(pass); len(gateways) > 1 {
		warn(fmt.Sprintf("Kong Operator runs a Kong for each of %d Gateways, and they are taken as one; "+
			"choose one with --gateway-to-reconcile", len(gateways)))
	}
}
