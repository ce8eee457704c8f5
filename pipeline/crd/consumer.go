package crd

// KongConsumer is a client of the gateway.
type KongConsumer struct {
	Meta `json:",inline"`

	Username string `json:"username,omitempty"`
	CustomID string `json:"custom_id,omitempty"`
	// Credentials names Secrets, and ConsumerGroups names KongConsumerGroups, in the same namespace.
	Credentials    []string    `json:"credentials,omitempty"`
	ConsumerGroups []string    `json:"consumerGroups,omitempty"`
	Spec           KonnectSpec `json:"spec,omitzero"`
}

// KongConsumerGroup is a group of consumers, in Kong Enterprise.
type KongConsumerGroup struct {
	Meta `json:",inline"`

	Spec ConsumerGroupSpec `json:"spec,omitzero"`
}

// ConsumerGroupSpec is for Kong Operator; the controller names a group after its object.
type ConsumerGroupSpec struct {
	KonnectSpec `json:",inline"`

	Name string `json:"name,omitempty"`
}

// KonnectSpec holds the fields that hand an object to Kong Operator.
type KonnectSpec struct {
	ControlPlaneRef *ControlPlaneRef `json:"controlPlaneRef,omitempty"`
	Tags            []string         `json:"tags,omitempty"`
}

// ControlPlaneRef says who configures an object. The controller takes only the type "kic".
type ControlPlaneRef struct {
	Type                 string     `json:"type,omitempty"`
	KonnectID            string     `json:"konnectID,omitempty"`
	KonnectNamespacedRef *Reference `json:"konnectNamespacedRef,omitempty"`
}

// Reference names another object.
type Reference struct {
	Group     string `json:"group,omitempty"`
	Kind      string `json:"kind,omitempty"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
}
