package load

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/kicdump/kicdump/dump/internal/container"
	"github.com/kicdump/kicdump/dump/internal/operator"
	"github.com/kicdump/kicdump/dump/live"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/object"
)

// takeOperator gives objects from files the settings of Kong Operator, if they are for that.
// chosen are the caller's settings, to be applied afterwards.
func takeOperator(pass *pipeline.Pass, chosen pipeline.Settings) {
	objects, isWhole := operator.Decode(pass.Others.Operator)
	instances := operator.Instances(pass.Objects, objects, chosen)
	if pass.Settings.Origins["controller-version"] != "" && chosen.Origins["controller-version"] == "" {
		return // The manifests deploy the stand-alone controller.
	}
	all := instancesIn(pass, objects, chosen)
	if len(instances) == 0 && (operator.IsNamedIn(chosen) || len(all) > 0 && chosen.GatewayToReconcile != "") {
		instances = []*operator.Instance{{}}
	}
	if len(instances) == 0 || !operator.IsMeant(pass.Objects, chosen) {
		return
	}

	doubt := func(format string, args ...any) *pipeline.Finding {
		return pass.Report(live.SettingUnknown, object.Place{}, format, args...)
	}
	if !isWhole {
		doubt("one of Kong Operator's own objects has a field of the wrong type, so its settings are not used")
	}
	if len(instances) > 1 {
		doubt("Kong Operator runs %d controllers, each with a Kong of its own; "+
			"they are checked as one, with the settings of %s", len(instances), instances[0].Name).
			Suggest("Choose one with --gateway-to-reconcile or --ingress-class.")
	}
	source := container.InManifests(pass.Objects)
	for _, why := range instances[0].Apply(&pass.Settings, chosen, pass.Others.Pods, source) {
		doubt("%s", why)
	}
	for _, instance := range all { // A Service has its plugins on every gateway.
		instance.AddMetrics(pass.Objects, objects)
	}
	operator.ReportFaults(pass, instances, objects)
}

// instancesIn lists Kong Operator's controllers, also those that the settings rule out.
func instancesIn(pass *pipeline.Pass, objects []*operator.Object, chosen pipeline.Settings) []*operator.Instance {
	chosen = chosen.Clone()
	chosen.GatewayToReconcile = ""
	delete(chosen.Origins, "ingress-class")
	return operator.Instances(pass.Objects, objects, chosen)
}

// byGateway splits manifests with several Gateways of Kong Operator, since each has a controller and a Kong of its own.
func (l *Loaded) byGateway() (all []*Loaded) {
	gateways := l.separateGateways()
	if len(gateways) < 2 {
		return []*Loaded{l}
	}
	for _, gateway := range gateways {
		part, repository := *l, *l.Pass.Repository
		repository.Environment = strings.TrimSpace(repository.Environment + " Gateway " + gateway)
		part.Pass = l.Pass.Fork()
		part.Pass.Repository = &repository
		part.input.Settings = append(slices.Clip(l.input.Settings),
			Setting{"gateway-to-reconcile", gateway, "Kong Operator's objects"})
		all = append(all, &part)
	}
	return all
}

// separateGateways lists the Gateways that can be judged one by one. It lists none for a change that removes or
// renames a Gateway, since the routes of that one would then be in no comparison.
func (l *Loaded) separateGateways() (gateways []string) {
	chosen, err := l.input.withDefaults().chosen()
	if err != nil || !l.IsManifests() || l.Pass.Others == nil || !operator.IsMeant(l.Pass.Objects, chosen) {
		return nil
	}
	objects, _ := operator.Decode(l.Pass.Others.Operator)
	for _, instance := range operator.Instances(l.Pass.Objects, objects, chosen) {
		gateways = append(gateways, instance.Gateway)
	}
	deploysController := func(pod *corev1.Pod) bool { return container.Controller(pod, nil) != nil }
	if len(gateways) < 2 || slices.Contains(gateways, "") || isURL(l.input.LastGood) ||
		!operator.IsNamedIn(chosen) && slices.ContainsFunc(l.Pass.Others.Pods, deploysController) {
		return nil
	}
	if !l.input.namesFiles() {
		return gateways
	}
	saved, err := l.saved()
	if err != nil || saved.environments == nil {
		return nil
	}
	for _, was := range l.twinOf(saved).Objects.OfKind("Gateway") {
		if l.Pass.Objects.Find(object.RefOf(was)) == nil {
			return nil
		}
	}
	return gateways
}

// hadSharedIngresses reports whether the last good config has Ingresses on one Kong for all Gateways.
func (l *Loaded) hadSharedIngresses() bool {
	if !l.input.namesFiles() {
		return false
	}
	saved, err := l.saved()
	if err != nil || saved.environments == nil {
		return false
	}
	was := l.twinOf(saved)
	return len(was.Objects.OfKind("Ingress")) > 0 && !hasOperator(was, pipeline.DefaultSettings())
}

// hasOperator reports whether some objects have Kong Operator start a controller. settings may have its name.
func hasOperator(pass *pipeline.Pass, settings pipeline.Settings) bool {
	objects, _ := operator.Decode(ptr.Deref(pass.Others, pipeline.Others{}).Operator)
	return len(instancesIn(pass, objects, settings)) > 0
}
