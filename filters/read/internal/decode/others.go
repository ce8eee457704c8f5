package decode

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"

	"github.com/kicdump/kicdump/pipeline"
)

// othersAmong picks out the objects that translation does not read, and that tell of Kong's surroundings.
// One that does not decode tells nothing.
func othersAmong(objects []*Object) *pipeline.Others {
	others := &pipeline.Others{}
	for _, o := range objects {
		switch kind := o.Ref.Kind; {
		case strings.HasPrefix(o.APIVersion, "gateway-operator.konghq.com/"):
			others.Operator = append(others.Operator, slices.Clone(o.JSON))
		case strings.HasPrefix(o.APIVersion, "cert-manager.io/") && strings.HasSuffix(kind, "Issuer"):
			others.Issuers = append(others.Issuers, slices.Clone(o.JSON))
		case kind == "Event" && bytes.Contains(o.JSON, []byte("KongConfiguration")):
			if event := o.event(); event != nil {
				others.Events = append(others.Events, event)
			}
		case kind == "ValidatingWebhookConfiguration":
			if webhook := new(admissionv1.ValidatingWebhookConfiguration); json.Unmarshal(o.JSON, webhook) == nil {
				others.Webhooks = append(others.Webhooks, webhook)
			}
		case kind == "Pod", kind == "Deployment", kind == "DaemonSet", kind == "StatefulSet", kind == "Rollout":
			if pod := o.pod(); pod != nil {
				others.Pods = append(others.Pods, pod)
				others.Operator = append(others.Operator, asOperators(pod)...)
			}
		}
	}
	return others
}

// pod gives a pod that has not ended, or a workload's template.
func (o *Object) pod() *corev1.Pod {
	text := o.JSON
	if o.Ref.Kind != "Pod" {
		text = []byte(gjson.GetBytes(text, "spec.template").Raw)
	}
	if !bytes.Contains(o.JSON, []byte("kong")) {
		const brief = `{"metadata":{metadata.labels},"status":{status.phase},"spec":{` +
			`"containers":spec.containers.#.{name,ports},"initContainers":spec.initContainers.#.{name,ports}}}`
		text = []byte(gjson.GetBytes(text, brief).Raw)
	}
	pod := &corev1.Pod{}
	err := json.Unmarshal(text, pod)
	if err != nil || pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed {
		return nil
	}
	pod.Name, pod.Namespace = o.Ref.Name, cmp.Or(o.Ref.Namespace, o.defaultNamespace)
	return pod
}

// asOperators gives a pod again if it has Kong Operator's image, since its flags say which Gateways are the operator's.
func asOperators(pod *corev1.Pod) []json.RawMessage {
	if !slices.ContainsFunc(pod.Spec.Containers, pipeline.IsOperator) {
		return nil
	}
	pod.Kind = "Pod"
	text, _ := json.Marshal(pod) // It was decoded from JSON.
	return []json.RawMessage{text}
}

// event also reads one of the API group events.k8s.io.
func (o *Object) event() *corev1.Event {
	var older corev1.Event
	var newer eventsv1.Event
	if json.Unmarshal(o.JSON, &older) != nil || json.Unmarshal(o.JSON, &newer) != nil {
		return nil
	}
	if older.InvolvedObject.Name == "" {
		older.InvolvedObject, older.Message = newer.Regarding, newer.Note
		older.Count, older.LastTimestamp = newer.DeprecatedCount, newer.DeprecatedLastTimestamp
	}
	return &older
}
