package surroundings

import (
	"cmp"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/kicdump/kicdump/filters/internal/codes"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/crd"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/object"
)

const releaseLabel = "app.kubernetes.io/instance"

// checkWebhooks warns of another Kong's admission webhook. That judges a plugin of any class by its own Kong.
func (s *survey) checkWebhooks() {
	for _, configuration := range s.others.Webhooks {
		for _, webhook := range configuration.Webhooks {
			to := webhook.ClientConfig.Service
			if to == nil || !strings.HasSuffix(webhook.Name, "konghq.com") || s.isOurs(configuration, to) {
				continue
			}
			for _, o := range slices.Concat(s.Objects.OfKind("KongPlugin"), s.Objects.OfKind("KongClusterPlugin")) {
				if s.judges(webhook, o) {
					s.reportWebhook(configuration.Name, to.Namespace, o.(crd.Plugin))
				}
			}
		}
	}
}

// isOurs holds unless the webhook is known to be another release's.
func (s *survey) isOurs(configuration metav1.Object, to *admissionv1.ServiceReference) bool {
	if len(s.kongs) == 0 {
		return true
	}
	release, own := configuration.GetLabels()[releaseLabel], s.kongs[0].Labels[releaseLabel]
	if release != "" && own != "" {
		return release == own
	}
	isAnother := func(pod *corev1.Pod) bool { return kongIn(pod) != nil && !slices.Contains(s.kongs, pod) }
	return to.Namespace == s.kongs[0].Namespace || !slices.ContainsFunc(s.pods[to.Namespace], isAnother)
}

// judges is false where that depends on the labels of a namespace that was not read.
func (s *survey) judges(webhook admissionv1.ValidatingWebhook, o object.Object) bool {
	plural := pipeline.KindNamed(object.RefOf(o).Kind).Plural
	isForKind := func(rule admissionv1.RuleWithOperations) bool {
		return slices.Contains(rule.Resources, plural) || slices.Contains(rule.Resources, "*")
	}
	selects := func(given *metav1.LabelSelector, set labels.Set) bool {
		selector, err := metav1.LabelSelectorAsSelector(cmp.Or(given, &metav1.LabelSelector{}))
		return err == nil && selector.Matches(set)
	}
	namespace := cmp.Or(object.Get[*corev1.Namespace](s.Objects, "", o.GetNamespace()), &corev1.Namespace{})
	ofNamespace := labels.Merge(namespace.Labels, labels.Set{corev1.LabelMetadataName: o.GetNamespace()})
	return slices.ContainsFunc(webhook.Rules, isForKind) && selects(webhook.ObjectSelector, o.GetLabels()) &&
		(o.GetNamespace() == "" || selects(webhook.NamespaceSelector, ofNamespace))
}

// reportWebhook warns only of a plugin that the other Kong may lack.
func (s *survey) reportWebhook(name, namespace string, k8sPlugin crd.Plugin) {
	plugin := k8sPlugin.Spec().Plugin
	loads := func(pod *corev1.Pod) bool {
		listed := strings.FieldsFunc(settingOf(pod, "KONG_PLUGINS"), func(r rune) bool { return r == ',' || r == ' ' })
		return !slices.Contains(s.kongs, pod) && slices.Contains(listed, plugin)
	}
	const start = "the admission webhook %s, of a second Kong in namespace %s, also judges "
	if kong.FirstKnown(plugin, false) != 0 || slices.ContainsFunc(s.pods[namespace], loads) {
		s.Report(codes.WebhookForeign, object.Place{}, start+"these plugins", name, namespace).
			Involve(object.RefOf(k8sPlugin)).Severity = pipeline.Info
		return
	}
	s.Report(codes.WebhookForeign, object.At(k8sPlugin, "plugin"),
		start+"it, and refuses it unless that Kong loads this plugin too", name, namespace)
}
