// Package surroundings draws conclusions from what redaction removes: pods, webhooks, and the labels and annotations
// of Services. Rules read those conclusions, which a bundle keeps.
package surroundings

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/object"
)

// Filter fills [pipeline.Pass.Surroundings].
var Filter = &pipeline.Filter{
	Name:  "surroundings",
	Doc:   "note the load balancer, the mesh and the pods' ports, and warn of another Kong's admission webhook",
	Stage: pipeline.Objects,
	Run:   run,
}

// A survey looks at the real objects.
type survey struct {
	*pipeline.Pass
	others *pipeline.Others
	// pods is by namespace, and labelled by each of their labels.
	pods     map[string][]*corev1.Pod
	labelled map[podLabel][]*corev1.Pod
	// proxy is Kong's proxy Service, or nil. kongs are the pods of the Kong that the controller configures.
	proxy *corev1.Service
	kongs []*corev1.Pod
}

func run(pass *pipeline.Pass) error {
	s := &survey{Pass: pass, others: cmp.Or(pass.Others, &pipeline.Others{}), pods: map[string][]*corev1.Pod{}}
	s.labelled = map[podLabel][]*corev1.Pod{}
	pass.Others = nil
	if pass.Redacted {
		return nil
	}
	for _, pod := range s.others.Pods {
		s.pods[pod.Namespace] = append(s.pods[pod.Namespace], pod)
		for key, value := range pod.Labels {
			label := podLabel{pod.Namespace, key, value}
			s.labelled[label] = append(s.labelled[label], pod)
		}
	}
	s.findKong()
	pass.Surroundings = pipeline.Surroundings{
		Balancer:     s.balancer(),
		InMesh:       slices.ContainsFunc(s.kongs, s.hasSidecar),
		SolvesHTTP01: slices.ContainsFunc(s.others.Issuers, s.solvesHTTP01),
		// A cluster has one for the API server, at least.
		LacksSlices: !pass.IsManifests() && len(pass.Objects.OfKind("EndpointSlice")) == 0 &&
			pass.Objects.Find(object.Ref{Kind: "Namespace", Name: metav1.NamespaceSystem}) != nil,
	}
	for _, k8sService := range object.List[*corev1.Service](pass.Objects) {
		s.notePorts(k8sService)
	}
	s.checkWebhooks()
	return nil
}

// findKong takes the publish Service or, where none is named, the only load balancer that leads to a Kong.
func (s *survey) findKong() {
	kongs := slices.DeleteFunc(slices.Clone(s.others.Pods), func(pod *corev1.Pod) bool { return kongIn(pod) == nil })
	namespace, name, isNamed := strings.Cut(s.Settings.PublishService, "/")
	s.proxy = object.Get[*corev1.Service](s.Objects, namespace, name)
	if !isNamed && len(kongs) > 0 {
		proxies := slices.DeleteFunc(object.List[*corev1.Service](s.Objects), func(k8sService *corev1.Service) bool {
			return k8sService.Spec.Type != corev1.ServiceTypeLoadBalancer || selected(k8sService, kongs) == nil
		})
		if len(proxies) == 1 {
			s.proxy = proxies[0]
		}
	}
	if len(kongs) > 0 {
		namespace = cmp.Or(namespace, kongs[0].Namespace)
	}
	switch isApart := func(pod *corev1.Pod) bool { return pod.Namespace != namespace }; {
	case s.proxy != nil && s.proxy.Spec.Selector != nil:
		s.kongs = selected(s.proxy, kongs)
	case isNamed || !slices.ContainsFunc(kongs, isApart):
		s.kongs = slices.DeleteFunc(kongs, isApart)
	}
}

// solvesHTTP01 reports whether an issuer of cert-manager's makes Ingresses of the controller's class, or HTTPRoutes.
func (s *survey) solvesHTTP01(issuer json.RawMessage) bool {
	solvers := gjson.GetBytes(issuer, "spec.acme.solvers.#.http01").Array()
	return slices.ContainsFunc(solvers, func(solver gjson.Result) bool {
		class := cmp.Or(solver.Get("ingress.ingressClassName").Str, solver.Get("ingress.class").Str)
		parent := solver.Get("gatewayHTTPRoute.parentRefs.0.name").Str
		return class == s.Settings.IngressClass || len(s.Objects.Named("Gateway", parent)) > 0
	})
}
