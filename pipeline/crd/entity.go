package crd

import "encoding/json"

// KongVault declares a store that {vault://...} references resolve in.
type KongVault struct {
	Meta `json:",inline"`

	Spec VaultSpec `json:"spec"`
}

// VaultSpec is the body of a [KongVault].
type VaultSpec struct {
	KonnectSpec `json:",inline"`

	Backend     string          `json:"backend"`
	Prefix      string          `json:"prefix"`
	Description string          `json:"description,omitempty"`
	Config      json.RawMessage `json:"config,omitempty"`
}

// KongLicense holds a licence for Kong Enterprise.
type KongLicense struct {
	Meta `json:",inline"`

	RawLicenseString string `json:"rawLicenseString"`
	Enabled          *bool  `json:"enabled,omitempty"`
}

// KongCustomEntity is an entity of a type that the controller has no resource for.
type KongCustomEntity struct {
	Meta `json:",inline"`

	Spec CustomEntitySpec `json:"spec"`
}

// CustomEntitySpec is the body of a [KongCustomEntity].
type CustomEntitySpec struct {
	Type           string          `json:"type"`
	ControllerName string          `json:"controllerName"`
	Fields         json.RawMessage `json:"fields,omitempty"`
	// ParentRef names the plugin whose service, route or consumer fills the entity's foreign fields.
	ParentRef *Reference `json:"parentRef,omitempty"`
}
