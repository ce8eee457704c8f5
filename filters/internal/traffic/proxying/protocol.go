package proxying

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/kicdump/kicdump/filters/internal/annotation"
	"github.com/kicdump/kicdump/filters/internal/codes"
	"github.com/kicdump/kicdump/filters/internal/traffic"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/object"
)

func checkProtocol(v *traffic.View, service *kong.Service, k8sService *corev1.Service, i int) {
	ports := k8sService.Spec.Ports
	better, evidence := betterProtocol(service, ports[i], ports)
	if better == "" {
		return
	}
	proxied := slices.DeleteFunc(slices.Clone(service.Routes), func(route *kong.Route) bool {
		return slices.ContainsFunc(v.Running(service, route), (*kong.Plugin).Answers)
	})
	if len(proxied) == 0 {
		return
	}
	finding := v.Report(codes.BackendProtocol, object.At(k8sService, "spec").Item("ports", i),
		"Kong speaks %s to its port %d, but %s", spoken[service.Protocol], ports[i].Port, evidence)
	finding.Suggest("If its pods speak %s there, annotate it with %s: %s.", spoken[better], annotation.Protocol, better)
	if len(ports) > 1 {
		finding.Hint += " That applies to all of its ports, so give any other that Kong uses a Service of its own."
	}
	for _, route := range proxied {
		finding.Involve(traffic.OwnerOf(route.Origin))
	}
}

var spoken = map[string]string{
	"http": "plain HTTP", "https": "HTTPS", "grpc": "gRPC without TLS", "grpcs": "gRPC over TLS",
}

// betterProtocol says what a port seems to speak, and why, if that is not what Kong speaks to it.
func betterProtocol(service *kong.Service, port corev1.ServicePort, all []corev1.ServicePort) (better, why string) {
	tls, plain, grpc := signOfTLS(port, all), signOfPlain(port), signOfGRPC(port)
	if grpc == "" && slices.ContainsFunc(service.Routes, traffic.IsGRPC) {
		grpc = "its route is for gRPC"
	}
	_, isChosen := service.Origin.Fields["protocol"]
	switch protocol := service.Protocol; {
	case protocol == "http" && grpc != "" && tls != "", protocol == "https" && grpc != "":
		return "grpcs", grpc
	case protocol == "http" && grpc != "":
		return "grpc", grpc
	case protocol == "http" && tls != "":
		return "https", tls
	case protocol == "https" && plain != "":
		return "http", plain
	case protocol == "grpcs" && plain != "":
		return "grpc", plain
	case protocol == "grpcs" && !isChosen && tls == "" && traffic.IsOneOf(targetOf(port), "50051 "+plainTargets):
		return "grpc", "it leads to " + targetOf(port) + ", which seldom has TLS"
	case protocol == "grpc" && !isChosen && tls != "":
		return "grpcs", tls
	default:
		return "", ""
	}
}

func appProtocolOf(port corev1.ServicePort) string {
	return strings.TrimPrefix(strings.ToLower(ptr.Deref(port.AppProtocol, "")), "kubernetes.io/")
}

func declared(port corev1.ServicePort) string {
	return fmt.Sprintf("its appProtocol, which the controller does not read, is %s", appProtocolOf(port))
}

// targetOf is the pods' port. That of an ExternalName is its own.
func targetOf(port corev1.ServicePort) string {
	if port.TargetPort == (intstr.IntOrString{}) {
		return fmt.Sprint(port.Port)
	}
	return port.TargetPort.String()
}

// A port 443 that leads to one of these is often plain HTTP under a careless name.
const plainTargets = "80 3000 5000 8000 8080 http web"

func hasWord(name, words string) bool {
	for word := range strings.SplitSeq(name, "-") {
		if traffic.IsOneOf(word, words) {
			return true
		}
	}
	return false
}

func signOfTLS(port corev1.ServicePort, all []corev1.ServicePort) string {
	app := appProtocolOf(port)
	isNamed := hasWord(port.Name, "https tls")
	isNumbered := slices.ContainsFunc([]int32{port.Port, port.TargetPort.IntVal}, func(number int32) bool {
		return number == 443 || number == 8443
	})
	switch {
	case traffic.IsOneOf(app, "https tls wss grpcs"):
		return declared(port)
	case traffic.IsOneOf(app, "http h2c ws"), !isNamed && !isNumbered:
		return ""
	}
	target := targetOf(port)
	sharesTarget := func(other corev1.ServicePort) bool {
		return other.Port == 80 && other.Port != port.Port && targetOf(other) == target
	}
	switch {
	case traffic.IsOneOf(target, plainTargets), slices.ContainsFunc(all, sharesTarget):
		return ""
	case isNamed:
		return "it is named " + port.Name
	case traffic.IsOneOf(target, "443 8443 https"):
		return "it leads to " + target + ", which is usually for TLS"
	case hasWord(port.Name, "http web"):
		return ""
	default:
		return "that port is usually for TLS"
	}
}

// signOfPlain asks for more than a name, since charts call a port http whatever it speaks.
func signOfPlain(port corev1.ServicePort) string {
	app := appProtocolOf(port)
	switch {
	case traffic.IsOneOf(app, "http h2c ws"):
		return declared(port)
	case traffic.IsOneOf(app, "https tls wss grpcs"), hasWord(port.Name, "https tls"):
		return ""
	case targetOf(port) == "80":
		return "the pods' port is 80, which is seldom for TLS"
	default:
		return ""
	}
}

func signOfGRPC(port corev1.ServicePort) string {
	app := appProtocolOf(port)
	switch {
	case traffic.IsOneOf(app, "grpc grpcs"):
		return declared(port)
	case traffic.IsOneOf(app, "http https"), hasWord(port.Name, "http https web gateway"):
		return ""
	case hasWord(port.Name, "grpc"):
		return "it is named " + port.Name
	default:
		return ""
	}
}
