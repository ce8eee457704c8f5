// Package tls warns of what goes wrong with TLS between a client and Kong.
package tls

import (
	"github.com/kicdump/kicdump/filters/internal/traffic"
	"github.com/kicdump/kicdump/pipeline"
)

// Filter finds what keeps TLS from working as meant.
var Filter = &pipeline.Filter{
	Name:  "tls-mismatches",
	Doc:   "warn of hosts that get the wrong certificate, and of routes that wait for TLS which never reaches Kong",
	Stage: pipeline.Model,
	Run:   traffic.Rules(checkCertificates, findOffloadedTLS, findDowngrades),
}
