package crd

import (
	"encoding/json"

	"github.com/kicdump/kicdump/pipeline/kong"
)

// KongIngress is the deprecated way to set load balancing.
type KongIngress struct {
	Meta `json:",inline"`

	Upstream *kong.Balancing `json:"upstream,omitempty"`
	// The controller has stopped reading these two.
	Proxy json.RawMessage `json:"proxy,omitempty"`
	Route json.RawMessage `json:"route,omitempty"`
}

// KongUpstreamPolicy sets load balancing and health checks for the Services that name it.
type KongUpstreamPolicy struct {
	Meta `json:",inline"`

	Spec UpstreamPolicySpec `json:"spec"`
}

// UpstreamPolicySpec is the body of a [KongUpstreamPolicy].
type UpstreamPolicySpec struct {
	Algorithm      *string         `json:"algorithm,omitempty"`
	Slots          *int            `json:"slots,omitempty"`
	HashOn         *Hash           `json:"hashOn,omitempty"`
	HashOnFallback *Hash           `json:"hashOnFallback,omitempty"`
	Healthchecks   *Healthchecks   `json:"healthchecks,omitempty"`
	StickySessions *StickySessions `json:"stickySessions,omitempty"`
}

// Hash says what consistent hashing takes from a request.
type Hash struct {
	Input      *string `json:"input,omitempty"`
	Header     *string `json:"header,omitempty"`
	Cookie     *string `json:"cookie,omitempty"`
	CookiePath *string `json:"cookiePath,omitempty"`
	QueryArg   *string `json:"queryArg,omitempty"`
	URICapture *string `json:"uriCapture,omitempty"`
}

// StickySessions names the cookie that pins a client to a target.
type StickySessions struct {
	Cookie     string  `json:"cookie"`
	CookiePath *string `json:"cookiePath,omitempty"`
}

// Healthchecks is [kong.Healthchecks] in Kubernetes' spelling.
type Healthchecks struct {
	Active    *Healthcheck `json:"active,omitempty"`
	Passive   *Healthcheck `json:"passive,omitempty"`
	Threshold *float64     `json:"threshold,omitempty"`
}

// Healthcheck is [kong.Healthcheck] in Kubernetes' spelling.
type Healthcheck struct {
	Type                   *string             `json:"type,omitempty"`
	Concurrency            *int                `json:"concurrency,omitempty"`
	Timeout                *int                `json:"timeout,omitempty"`
	HTTPPath               *string             `json:"httpPath,omitempty"`
	HTTPSSNI               *string             `json:"httpsSni,omitempty"`
	HTTPSVerifyCertificate *bool               `json:"httpsVerifyCertificate,omitempty"`
	Headers                map[string][]string `json:"headers,omitempty"`
	Healthy                *HealthLimits       `json:"healthy,omitempty"`
	Unhealthy              *HealthLimits       `json:"unhealthy,omitempty"`
}

// HealthLimits is [kong.HealthLimits] in Kubernetes' spelling.
type HealthLimits struct {
	HTTPStatuses []int `json:"httpStatuses,omitempty"`
	Interval     *int  `json:"interval,omitempty"`
	Successes    *int  `json:"successes,omitempty"`
	HTTPFailures *int  `json:"httpFailures,omitempty"`
	TCPFailures  *int  `json:"tcpFailures,omitempty"`
	Timeouts     *int  `json:"timeouts,omitempty"`
}
