// Package crd declares Kong's custom resources, as version 1.5.2 of their definitions has them.
//
// Kong publishes Go types too, but their module brings in controller-runtime and the Konnect SDK.
package crd

import (
	"cmp"
	"encoding/json"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/object"
)

// Group is the API group of all of these but [KongServiceFacade], whose group is [IncubatorGroup].
const (
	Group          = "configuration.konghq.com"
	IncubatorGroup = "incubator.ingress-controller.konghq.com"
)

// Meta is what every resource here has.
type Meta struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`

	// Status is the controller's own output, which translation never reads.
	Status json.RawMessage `json:"status,omitempty"`
}

// KongPlugin configures a plugin for the objects that name it.
type KongPlugin struct {
	Meta       `json:",inline"`
	PluginSpec `json:",inline"`
}

// KongClusterPlugin configures a plugin for all namespaces or, with the label global, for all traffic.
type KongClusterPlugin struct {
	Meta       `json:",inline"`
	PluginSpec `json:",inline"`
}

// A Plugin is a [KongPlugin] or a [KongClusterPlugin].
type Plugin interface {
	object.Object
	Spec() *PluginSpec
}

// PluginSpec is the body of both kinds of plugin.
type PluginSpec struct {
	Plugin        string          `json:"plugin"`
	Config        json.RawMessage `json:"config,omitempty"`
	ConfigFrom    *ConfigSource   `json:"configFrom,omitempty"`
	ConfigPatches []ConfigPatch   `json:"configPatches,omitempty"`
	Disabled      bool            `json:"disabled,omitempty"`
	InstanceName  string          `json:"instance_name,omitempty"`
	Protocols     []string        `json:"protocols,omitempty"`
	Ordering      *kong.Ordering  `json:"ordering,omitempty"`
	RunOn         string          `json:"run_on,omitempty"`
	ConsumerRef   string          `json:"consumerRef,omitempty"`
}

// Spec implements [Plugin].
func (s *PluginSpec) Spec() *PluginSpec { return s }

// Sources lists the values that the config takes from Secrets: that of configFrom, and then those of the patches.
func (s *PluginSpec) Sources() (sources []ConfigSource) {
	if s.ConfigFrom != nil {
		sources = append(sources, *s.ConfigFrom)
	}
	for _, patch := range s.ConfigPatches {
		sources = append(sources, patch.ValueFrom)
	}
	return sources
}

// ConfigPatch puts a JSON value from a Secret at a JSON Pointer in the config.
type ConfigPatch struct {
	Path      string       `json:"path"`
	ValueFrom ConfigSource `json:"valueFrom"`
}

// ConfigSource points into a Secret.
type ConfigSource struct {
	SecretKeyRef SecretKeyRef `json:"secretKeyRef"`
}

// SecretKeyRef names one value of a Secret. Only a [KongClusterPlugin] gives the namespace.
type SecretKeyRef struct {
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
	Key       string `json:"key"`
}

// Secret names the Secret that this source means when plugin holds it.
func (s ConfigSource) Secret(plugin Plugin) object.Ref {
	namespace := cmp.Or(plugin.GetNamespace(), s.SecretKeyRef.Namespace)
	return object.Ref{Kind: "Secret", Namespace: namespace, Name: s.SecretKeyRef.Name}
}
