// Package proxying warns of what goes wrong between Kong and a backend.
package proxying

import (
	"github.com/kicdump/kicdump/filters/internal/traffic"
	"github.com/kicdump/kicdump/pipeline"
)

// Filter finds the backends that do not get what they expect.
var Filter = &pipeline.Filter{
	Name:  "backend-mismatches",
	Doc:   "warn of backends that get another protocol, port or Host header than expected, and of rules with none",
	Stage: pipeline.Model,
	Run:   traffic.Rules(checkBackends, findRulesWithoutBackends, checkPods),
}

func checkBackends(v *traffic.View) {
	for _, service := range v.Model.Services {
		if !traffic.IsOneOf(service.Protocol, "http https grpc grpcs") {
			continue
		}
		for _, backend := range service.Backends {
			k8sService, port := v.PortOf(backend)
			if port >= 0 {
				checkProtocol(v, service, k8sService, port)
			}
			if k8sService != nil {
				checkHost(v, service, k8sService)
			}
		}
	}
}
