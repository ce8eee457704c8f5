package load

import (
	"errors"

	corev1 "k8s.io/api/core/v1"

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
	if len(instances) == 0 && operator.IsNamedIn(chosen) {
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
	for _, why := range instances[0].Apply(&pass.Settings, chosen, pass.Others.Pods, configMapsOf(pass)) {
		if finding := doubt("%s", why); why == operator.MetricsDoubt {
			finding.Involve(operator.Metered(objects)...)
		}
	}
	if chosen.Origins["secret-label-selector"] != "" {
		pass.Settings.SecretLabelSelector = chosen.SecretLabelSelector
	}
	operator.ReportFaults(pass, instances, objects)
}

// namesOperator reports whether a Gateway of some objects is Kong Operator's.
func namesOperator(pass *pipeline.Pass) bool {
	return len(operator.Instances(pass.Objects, nil, pipeline.DefaultSettings())) > 0
}

// configMapsOf is a source of the values that a pod in manifests takes from other objects.
func configMapsOf(pass *pipeline.Pass) func(object.Ref) (map[string]string, error) {
	return func(ref object.Ref) (map[string]string, error) {
		if configMap, found := pass.Objects.Find(ref).(*corev1.ConfigMap); found {
			return configMap.Data, nil
		}
		return nil, errors.New("it is not in the manifests")
	}
}
