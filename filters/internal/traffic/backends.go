package traffic

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/kicdump/kicdump/filters/internal/annotation"
	"github.com/kicdump/kicdump/filters/internal/codes"
	"github.com/kicdump/kicdump/filters/internal/lookup"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/object"
)

// Backends finds the backends that do not get what they expect.
var Backends = &pipeline.Filter{
	Name:  "backend-mismatches",
	Doc:   "warn of backends that get another protocol or Host header than they expect, and of rules with none",
	Stage: pipeline.Model,
	Run:   rules(checkBackends, findRulesWithoutBackends),
}

func checkBackends(v *view) {
	for _, service := range v.Model.Services {
		if !isOneOf(service.Protocol, "http https grpc grpcs") {
			continue
		}
		for _, backend := range service.Backends {
			k8sService, isService := v.State.Find(backend.Target).(*corev1.Service)
			if !isService || v.Unknown(backend.Target) { // A stand-in says nothing of the real one.
				continue
			}
			v.checkProtocol(service, k8sService, backend.Port)
			v.checkHost(service, k8sService)
		}
	}
}

func (v *view) checkProtocol(service *kong.Service, k8sService *corev1.Service, wanted intstr.IntOrString) {
	ports := k8sService.Spec.Ports
	i := slices.IndexFunc(ports, func(port corev1.ServicePort) bool {
		if wanted.Type == intstr.String {
			return port.Name == wanted.StrVal
		}
		return port.Port == wanted.IntVal || wanted.IntVal <= 0 && len(ports) == 1
	})
	if i < 0 {
		return
	}
	better, evidence := betterProtocol(service, ports[i], ports)
	if better == "" {
		return
	}
	proxied := slices.DeleteFunc(slices.Clone(service.Routes), func(route *kong.Route) bool {
		return slices.ContainsFunc(v.running(service, route), (*kong.Plugin).Answers)
	})
	if len(proxied) == 0 {
		return
	}
	finding := v.Report(codes.BackendProtocol, object.At(k8sService, "spec").Item("ports", i),
		"Kong speaks %s to its port %d, but %s", spoken[service.Protocol], ports[i].Port, evidence)
	finding.Suggest("If its pods speak %s there, annotate it with %s: %s.", spoken[better], annotation.Protocol, better)
	if len(ports) > 1 {
		finding.Hint += " That holds for all of its ports, so give any other that Kong uses a Service of its own."
	}
	for _, route := range proxied {
		finding.Involve(ownerOf(route.Origin))
	}
}

var spoken = map[string]string{
	"http": "plain HTTP", "https": "HTTPS", "grpc": "gRPC without TLS", "grpcs": "gRPC over TLS",
}

// betterProtocol says what a port seems to speak, and why, if that is not what Kong speaks to it.
func betterProtocol(service *kong.Service, port corev1.ServicePort, all []corev1.ServicePort) (better, why string) {
	tls, plain, grpc := signOfTLS(port, all), signOfPlain(port), signOfGRPC(port)
	if grpc == "" && slices.ContainsFunc(service.Routes, isGRPC) {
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
	case protocol == "grpcs" && !isChosen && tls == "" && isOneOf(targetOf(port), "50051 "+plainTargets):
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
		if isOneOf(word, words) {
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
	case isOneOf(app, "https tls wss grpcs"):
		return declared(port)
	case isOneOf(app, "http h2c ws"), !isNamed && !isNumbered:
		return ""
	}
	target := targetOf(port)
	sharesTarget := func(other corev1.ServicePort) bool {
		return other.Port == 80 && other.Port != port.Port && targetOf(other) == target
	}
	switch {
	case isOneOf(target, plainTargets), slices.ContainsFunc(all, sharesTarget):
		return ""
	case isNamed:
		return "it is named " + port.Name
	case isOneOf(target, "443 8443 https"):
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
	case isOneOf(app, "http h2c ws"):
		return declared(port)
	case isOneOf(app, "https tls wss grpcs"), hasWord(port.Name, "https tls"):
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
	case isOneOf(app, "grpc grpcs"):
		return declared(port)
	case isOneOf(app, "http https"), hasWord(port.Name, "http https web gateway"):
		return ""
	case hasWord(port.Name, "grpc"):
		return "it is named " + port.Name
	default:
		return ""
	}
}

func (v *view) checkHost(service *kong.Service, k8sService *corev1.Service) {
	hasHostHeader := k8sService.Annotations[annotation.HostHeader] != ""
	external := strings.TrimSuffix(k8sService.Spec.ExternalName, ".")
	if !hasHostHeader && (k8sService.Spec.Type != corev1.ServiceTypeExternalName || v.isNearby(external)) {
		return
	}
	for _, route := range service.Routes {
		_, isChosen := route.Origin.Fields["preserve_host"]
		setsHost := slices.ContainsFunc(v.running(service, route), setsHostHeader)
		if !ptr.Deref(route.PreserveHost, false) || isChosen || setsHost || v.mayNotProxy(service, route) {
			continue
		}
		at := object.Place{Object: ownerOf(route.Origin)}
		switch {
		case hasHostHeader:
			v.Report(codes.HostPreserved, at, "it keeps the client's Host header, so the %s of %s does nothing",
				annotation.HostHeader, lookup.NameOf(k8sService)).Involve(object.RefOf(k8sService))
		case !v.isForHost(at.Object, external):
			v.Report(codes.HostPreserved, at, "%s gets the client's Host header, and not its own name", external).
				Involve(object.RefOf(k8sService))
		}
	}
}

// isNearby reports whether an ExternalName stands for something in the cluster or beside it, which takes any Host.
func (v *view) isNearby(host string) bool {
	if _, err := netip.ParseAddr(host); err == nil {
		return true
	}
	labels := strings.Split(host, ".")
	if len(labels) == 2 && object.Get[*corev1.Service](v.Objects, labels[1], labels[0]) != nil {
		return true
	}
	return len(labels) == 1 || slices.Contains(labels, "svc") || isOneOf(labels[len(labels)-1], "local internal")
}

func (v *view) isForHost(ref object.Ref, host string) bool {
	return slices.Contains(hostsOf(v.State.Find(ref)), host)
}

func setsHostHeader(plugin *kong.Plugin) bool {
	if plugin.Name != "request-transformer" {
		return false
	}
	isUsers := strings.HasSuffix(ownerOf(plugin.Origin).Kind, "Plugin")
	for field, text := range templatesOf(plugin) {
		// Redaction hides the name too in what comes from a Secret, so that may be any header.
		_, _, isSupplied := plugin.Origin.Supplier(field)
		mayBeHost := isUsers && isSupplied || strings.HasPrefix(strings.ToLower(text), "host:")
		if mayBeHost && strings.Contains(field, ".headers") {
			return true
		}
	}
	return false
}

func findRulesWithoutBackends(v *view) {
	takesTraffic := func(backend kong.Backend) bool { return ptr.Deref(backend.Weight, 1) > 0 }
	for service, route := range v.Model.Routes() {
		if slices.ContainsFunc(service.Backends, takesTraffic) {
			continue
		}
		at, rule, isRule := v.ruleOf(route)
		switch {
		case !isRule, route.HasStreamProtocol(), v.mayNotProxy(service, route):
		case len(rule.Backends) == 0:
			v.Report(codes.BackendAbsent, at, "the rule has no backendRefs, so Kong answers 503 for what it matches").
				Suggest("Give it backendRefs. If the next rule has them and no matches, join the two: " +
					"a stray dash has split them.")
		case len(service.Backends) == len(rule.Backends):
			v.Report(codes.BackendAbsent, at, "each backend has weight 0, so Kong answers 503 for what it matches").
				Suggest("Give one of them a weight.")
		}
	}
}

// ruleOf finds the rule of a Gateway API route that a Kong route was made from.
func (v *view) ruleOf(route *kong.Route) (at object.Place, rule object.Rule, found bool) {
	owner := route.Origin.Owner()
	k8sRoute, isRoute := object.AsRoute(v.State.Find(owner.Object))
	var i int
	_, err := fmt.Sscanf(owner.Field, "spec.rules[%d]", &i)
	if !isRoute || err != nil || i >= len(k8sRoute.Rules) {
		return at, rule, false
	}
	return object.At(k8sRoute.Object, "spec").Item("rules", i), k8sRoute.Rules[i], true
}
