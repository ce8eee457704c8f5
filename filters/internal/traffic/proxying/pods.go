package proxying

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/kicdump/kicdump/filters/internal/annotation"
	"github.com/kicdump/kicdump/filters/internal/codes"
	"github.com/kicdump/kicdump/filters/internal/lookup"
	"github.com/kicdump/kicdump/filters/internal/traffic"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/object"
)

// checkPods warns where Kong's targets do not fit the pods behind them.
func checkPods(v *traffic.View) {
	around := v.Surroundings
	if !around.InMesh && len(around.UndeclaredPorts) == 0 {
		return
	}
	sendsToServices := lookup.ClassOptions(v.Pass).ServiceUpstream
	for _, service := range v.Model.Services {
		for _, backend := range service.Backends {
			k8sService, i := v.PortOf(backend)
			if i < 0 || k8sService.Spec.Type == corev1.ServiceTypeExternalName {
				continue
			}
			if port := v.Among(backend, around.UndeclaredPorts); port != nil {
				reportUndeclared(v, k8sService, port).Involve(backend.By.Object)
			}
			if around.InMesh && !sendsToServices && k8sService.Annotations[annotation.ServiceUpstream] != "true" {
				v.Report(codes.MeshBypassed, object.Place{},
					"Kong is in a mesh and sends straight to the pods of these Services, "+
						"so the mesh's rules for the Services do not apply").Involve(backend.Target)
			}
		}
	}
}

func reportUndeclared(v *traffic.View, k8sService *corev1.Service, port *pipeline.ServicePort) *pipeline.Finding {
	target := k8sService.Spec.Ports[port.Index].TargetPort
	outcome := "Kong answers 502 unless they listen there anyway"
	if target.Type == intstr.String {
		outcome = "there are no endpoints, and Kong answers 503"
	}
	declared := strings.ReplaceAll(strings.Trim(fmt.Sprint(port.Declared), "[]"), " ", ", ")
	return v.Report(codes.PortUndeclared, object.At(k8sService, "spec").Item("ports", port.Index).Dot("targetPort"),
		"its targetPort is %s, and its pods declare only %s, so %s", target.String(), declared, outcome)
}
