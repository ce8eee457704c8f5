package load

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/kicdump/kicdump/dump/internal/baseline"
	"github.com/kicdump/kicdump/dump/internal/container"
	"github.com/kicdump/kicdump/dump/internal/operator"
	"github.com/kicdump/kicdump/dump/live"
	"github.com/kicdump/kicdump/filters"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/object"
)

// This file is about files with several Gateways of Kong Operator, each of which has a controller and a Kong.

// EachGateway is [One] for each Gateway of Kong Operator, where each can be compared with what it was.
func EachGateway(ctx context.Context, input Input, hooks Hooks) ([]*Loaded, error) {
	return inParts(ctx, input, hooks, func(l *Loaded) []*Loaded {
		if parts := l.byGateway(); len(parts) == 1 || !l.hadSharedIngresses() {
			return parts
		}
		return []*Loaded{l}
	})
}

// hadSharedIngresses reports whether one Kong served the baseline's Ingresses, for all the Gateways that replace it.
func (l *Loaded) hadSharedIngresses() bool {
	was, _ := l.earlierObjects()
	return was != nil && len(was.Objects.OfKind("Ingress")) > 0 && !hasOperator(was, pipeline.DefaultSettings())
}

// GatewayOf names the Gateway that an input is for, if that is one of several.
func GatewayOf(l *Loaded) string { return l.gateway }

func (l *Loaded) byGateway() (all []*Loaded) {
	for _, gateway := range l.separateGateways() {
		all = append(all, l.forGateway(gateway))
	}
	if all == nil {
		return []*Loaded{l}
	}
	return all
}

// asOneKong is for a result that is one config. Gateways with the same settings go into it together. Otherwise it is
// the first one's, since the routes of the others would be judged by settings that are not theirs.
func (l *Loaded) asOneKong(warn func(string)) []*Loaded {
	if l.separateGateways() == nil {
		return []*Loaded{l}
	}
	instances := l.instancesOf(l.Pass)
	chosen, _ := l.chosen() // It has passed in instancesOf.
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
	warn("Kong Operator's Gateways have different settings, and this is the config of " + part.gateway +
		" alone; choose another with --gateway-to-reconcile")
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

func hasGateway(pass *pipeline.Pass, gateway string) bool {
	namespace, name, _ := strings.Cut(gateway, "/")
	return pass.Objects.Find(object.Ref{Kind: "Gateway", Namespace: namespace, Name: name}) != nil
}

// emptyIfGone leaves no objects for a Gateway that a change removes, since its Kong goes with it.
func (l *Loaded) emptyIfGone() {
	if l.gateway != "" && !hasGateway(l.Pass, l.gateway) {
		l.Pass.Objects, l.Pass.Repository, l.isGone = &object.Store{}, nil, true
		l.Pass.SetFindings(nil)
	}
}

// withoutIngressesIfNew keeps the Kong of a Gateway that a change adds from having served Ingresses before that.
// Its other routes name their Gateway.
func (l *Loaded) withoutIngressesIfNew(earlier *pipeline.Pass) {
	if l.gateway == "" || hasGateway(earlier, l.gateway) {
		return
	}
	for _, o := range earlier.Objects.All() {
		if ref := object.RefOf(o); slices.Contains([]string{"Ingress", "TCPIngress", "UDPIngress"}, ref.Kind) {
			earlier.Objects.Remove(ref)
		}
	}
}

// separateGateways lists those that can be judged one by one, if there are several. Those that a change removes come
// last, so that their routes show as removed.
func (l *Loaded) separateGateways() []string {
	gateways := gatewaysOf(l.instancesOf(l.Pass))
	if gateways == nil {
		return nil
	}
	was, isDivisible := l.earlierObjects()
	if !isDivisible {
		return nil
	}
	earlier := gatewaysOf(l.instancesOf(was))
	if was != nil && was.Redacted { // A bundle has the Gateways, and none of the operator's own objects.
		earlier = operator.AllGateways(was)
	}
	isGone := func(gateway object.Object) bool { return l.Pass.Objects.Find(object.RefOf(gateway)) == nil }
	switch {
	case len(gateways) == 1 && len(earlier) <= 1: // It may have a new name.
		return nil
	case earlier == nil && was != nil && slices.ContainsFunc(was.Objects.OfKind("Gateway"), isGone):
		return nil // Nothing tells which of the new ones replaces that of the other controller.
	}
	if !l.input.namesFiles() { // An overlay removes none, and one that is left out is no change.
		earlier = nil
	}
	isKept := func(gateway string) bool { return slices.Contains(gateways, gateway) }
	return append(gateways, slices.DeleteFunc(earlier, isKept)...)
}

// instancesOf is nil unless each controller of some objects, which may be nil, is a Gateway's, and none was chosen.
func (l *Loaded) instancesOf(pass *pipeline.Pass) []*operator.Instance {
	chosen, err := l.chosen()
	if err != nil || chosen.GatewayToReconcile != "" || pass == nil || pass.Others == nil ||
		!operator.IsMeant(pass.Objects, chosen) {
		return nil
	}
	objects, _ := operator.Decode(pass.Others.Operator)
	instances := operator.Instances(pass.Objects, objects, chosen)
	servesIngresses := func(in *operator.Instance) bool { return in.Gateway == "" }
	deploysController := func(pod *corev1.Pod) bool { return container.Controller(pod, nil) != nil }
	if slices.ContainsFunc(instances, servesIngresses) ||
		!operator.IsNamedIn(chosen) && slices.ContainsFunc(pass.Others.Pods, deploysController) {
		return nil
	}
	return instances
}

func gatewaysOf(instances []*operator.Instance) (gateways []string) {
	for _, in := range instances {
		gateways = append(gateways, in.Gateway)
	}
	return gateways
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
		return was, err == nil && len(operator.Gateways(was)) == 1
	}
	return nil, false
}

// fromBundleOfGateway takes a bundle whose config is that of one Gateway as the baseline of any. For another Gateway,
// only its objects count.
func (l *Loaded) fromBundleOfGateway(source string, bundled *pipeline.Pass, found *LastGood) (err error) {
	// What was said of the settings when it was made is not fixed by this run's looking at all Gateways.
	isOfSettings := func(f pipeline.Finding) bool { return f.Is(live.SettingUnknown) }
	bundled.SetFindings(slices.DeleteFunc(bundled.Findings(), isOfSettings))
	found.objects = func() (*pipeline.Pass, error) { return bundled.Fork(), nil }
	if own := operator.Gateways(bundled)[0]; own.Namespace+"/"+own.Name == l.gateway {
		return nil
	}
	existed := hasGateway(bundled, l.gateway)
	l.withoutIngressesIfNew(bundled)
	if found.Baseline, err = baseline.OfManifests(source, bundled, l.Pass); err != nil || !existed || l.isGone {
		return err
	}
	const doubt = "the bundle has the settings of one Gateway, so a change to those of another is not seen"
	found.Baseline.Notes = append(found.Baseline.Notes, "Not compared: "+doubt+".")
	for _, f := range l.Pass.Findings() {
		if f.Is(filters.OperatorRefuses) {
			bundled.SetFindings(append(bundled.Findings(), f))
		}
	}
	l.Pass.Report(live.SettingUnknown, object.Place{}, doubt).Suggest("Give manifests as --last-good.")
	return nil
}

// checkChosenGateway warns of a --gateway-to-reconcile that names no Gateway, or one whose settings a bundle lacks.
func (l *Loaded) checkChosenGateway() {
	chosen, own := l.Pass.Settings.GatewayToReconcile, l.own.settings.GatewayToReconcile
	switch {
	case chosen == "" || chosen == own || l.gateway != "":
	case !hasGateway(l.Pass, chosen) && len(l.Pass.Objects.OfKind("Gateway")) > 0:
		l.Pass.Report(live.SettingUnknown, object.Place{}, "--gateway-to-reconcile names no Gateway of the input").
			Suggest("Check its namespace and name.")
	case own != "" && operator.IsNamedIn(l.own.settings):
		l.Pass.Report(live.SettingUnknown, object.Place{},
			"the Gateway %s is checked with the settings of %s, since the input has no others", chosen, own).
			Suggest("Make a new bundle, with this --gateway-to-reconcile.")
	}
}

func warnIfTakenAsOne(pass *pipeline.Pass, warn func(string)) {
	if gateways := operator.Gateways(pass); len(gateways) > 1 {
		warn(fmt.Sprintf("Kong Operator runs a Kong for each of %d Gateways, and they are taken as one; "+
			"choose one with --gateway-to-reconcile", len(gateways)))
	}
}
