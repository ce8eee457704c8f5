package load

import (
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

// hasOperator reports whether some objects have Kong Operator start a controller. settings may have its name.
func hasOperator(pass *pipeline.Pass, settings pipeline.Settings) bool {
	objects, _ := operator.Decode(ptr.Deref(pass.Others, pipeline.Others{}).Operator)
	return len(instancesIn(pass, objects, settings)) > 0
}

// reconfigure has the settings follow from the GatewayConfigurations, before and after an overlay that changes one.
func (l *Loaded) reconfigure(warn func(string)) {
	if l.hasOwnSettings() || l.Pass.Others == nil {
		warn("the overlay's GatewayConfiguration is not used: a cluster or a bundle keeps its settings; " +
			"check it with the manifests, or with an export")
		return
	}
	others := *l.Pass.Others
	others.Operator = operator.WithoutDerived(others.Operator)
	l.Pass.Others = &others
}
