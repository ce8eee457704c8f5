// Package proxying warns of what goes wrong between Kong and a backend.
package proxying

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/kicdump/kicdump/filters/internal/traffic"
	"github.com/kicdump/kicdump/pipeline"
)

// Filter finds the backends that do not get what they expect.
var Filter = &pipeline.Filter{
	Name:  "backend-mismatches",
	Doc:   "warn of backends that get another protocol or Host header than they expect, and of rules with none",
	Stage: pipeline.Model,
	Run:   traffic.Rules(checkBackends, findRulesWithoutBackends),
}

func checkBackends(v *traffic.View) {
	for _, service := range v.Model.Services {
		if !traffic.IsOneOf(service.Protocol, "http https grpc grpcs") {
			continue
		}
		for _, backend := range service.Backends {
			k8sService, isService := v.State.Find(backend.Target).(*corev1.Service)
			if !isService || v.Unknown(backend.Target) { // A stand-in says nothing of the real one.
				continue
			}
			checkProtocol(v, service, k8sService, backend.Port)
			checkHost(v, service, k8sService)
		}
	}
}
