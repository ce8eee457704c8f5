// Package admit does the API server's part and the controller's watches: it decides which objects the controller holds.
package admit

import (
	"cmp"
	"slices"

	"github.com/google/uuid"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	netv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/kicdump/kicdump/filters/internal/annotation"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/crd"
	"github.com/kicdump/kicdump/pipeline/object"
)

// Defaults gives manifests what the API server would.
var Defaults = &pipeline.Filter{
	Name:  "api-defaults",
	Doc:   "fill in what the API server would: defaults, stringData, and a generated UID where there is none",
	Stage: pipeline.Objects,
	Run:   applyDefaults,
}

var standInUIDs = uuid.NewSHA1(uuid.NameSpaceURL, []byte("kicdump"))

// applyDefaults is the one filter that edits objects in place: copying them all would double the memory in use.
func applyDefaults(pass *pipeline.Pass) error {
	defaultClasses := object.OldestFirst[*netv1.IngressClass](pass.Objects)
	defaultClasses = slices.DeleteFunc(defaultClasses, func(c *netv1.IngressClass) bool { return !isDefault(c) })
	for _, o := range pass.Objects.All() {
		ref := object.RefOf(o)
		if kind := pipeline.KindNamed(ref.Kind); kind != nil {
			o.GetObjectKind().SetGroupVersionKind(kind.GroupVersionKind())
		}
		if o.GetUID() == "" {
			o.SetUID(types.UID(uuid.NewSHA1(standInUIDs, []byte(ref.String())).String()))
		}
		switch o := o.(type) {
		case *corev1.Namespace:
			metav1.SetMetaDataLabel(&o.ObjectMeta, corev1.LabelMetadataName, o.Name)
		case *corev1.Secret:
			secretDefaults(o)
		case *corev1.Service:
			serviceDefaults(o)
		case *discoveryv1.EndpointSlice:
			for i := range o.Ports {
				fill(&o.Ports[i].Name, "")
				fill(&o.Ports[i].Protocol, corev1.ProtocolTCP)
			}
		case *netv1.Ingress:
			if creating(o) && len(defaultClasses) > 0 {
				// This depends on other objects, so a pass that shares the Ingress may come to another result.
				ingress := object.Clone(o)
				assignDefaultClass(ingress, defaultClasses)
				pass.Objects.Put(ingress)
			}
		case *crd.KongLicense:
			fill(&o.Enabled, true)
		case *crd.KongUpstreamPolicy:
			if sticky := o.Spec.StickySessions; sticky != nil {
				fill(&sticky.CookiePath, "/")
			}
		default:
			gatewayAPIDefaults(o)
		}
	}
	return nil
}

func fill[T any](field **T, value T) {
	if *field == nil {
		*field = &value
	}
}

// creating reports whether an object has yet to be stored, and marks it as stored,
// so that what happens on creation happens once.
func creating(o object.Object) bool {
	if o.GetGeneration() > 0 {
		return false
	}
	o.SetGeneration(1)
	return true
}

func secretDefaults(secret *corev1.Secret) {
	if secret.Data == nil && len(secret.StringData) > 0 {
		secret.Data = map[string][]byte{}
	}
	for key, value := range secret.StringData {
		secret.Data[key] = []byte(value)
	}
	secret.StringData, secret.Type = nil, cmp.Or(secret.Type, corev1.SecretTypeOpaque)
}

func serviceDefaults(service *corev1.Service) {
	service.Spec.Type = cmp.Or(service.Spec.Type, corev1.ServiceTypeClusterIP)
	for i := range service.Spec.Ports {
		port := &service.Spec.Ports[i]
		port.Protocol = cmp.Or(port.Protocol, corev1.ProtocolTCP)
		if port.TargetPort.IntVal == 0 && port.TargetPort.StrVal == "" {
			port.TargetPort = intstr.FromInt32(port.Port)
		}
	}
}

// assignDefaultClass gives an Ingress with no class the newest default one that there was at its creation.
func assignDefaultClass(ingress *netv1.Ingress, oldestFirst []*netv1.IngressClass) {
	if _, annotated := ingress.Annotations[annotation.Class]; annotated || ingress.Spec.IngressClassName != nil {
		return
	}
	var chosen *netv1.IngressClass
	for _, class := range oldestFirst {
		if object.CompareAge(class, ingress) <= 0 && (chosen == nil || object.CompareAge(chosen, class) < 0) {
			chosen = class
		}
	}
	if chosen != nil {
		ingress.Spec.IngressClassName = new(chosen.Name)
	}
}

func gatewayAPIDefaults(o object.Object) {
	switch o := o.(type) {
	case *gatewayv1.Gateway:
		creating(o)
		for i := range o.Spec.Listeners {
			listenerDefaults(&o.Spec.Listeners[i])
		}
	case *gatewayv1.HTTPRoute:
		httpRouteDefaults(o)
	case *gatewayv1.GRPCRoute:
		for _, rule := range o.Spec.Rules {
			for _, match := range rule.Matches {
				if match.Method != nil {
					fill(&match.Method.Type, gatewayv1.GRPCMethodMatchExact)
				}
				for i := range match.Headers {
					fill(&match.Headers[i].Type, gatewayv1.GRPCHeaderMatchExact)
				}
			}
		}
	}
	route, _ := object.AsRoute(o)
	for i := range route.Parents {
		fill(&route.Parents[i].Group, gatewayv1.GroupName)
		fill(&route.Parents[i].Kind, "Gateway")
	}
	for _, rule := range route.Rules {
		for _, backend := range rule.Backends {
			fill(&backend.Group, "")
			fill(&backend.Kind, "Service")
			fill(&backend.Weight, 1)
		}
	}
}

func listenerDefaults(listener *gatewayv1.Listener) {
	fill(&listener.AllowedRoutes, gatewayv1.AllowedRoutes{})
	fill(&listener.AllowedRoutes.Namespaces, gatewayv1.RouteNamespaces{})
	fill(&listener.AllowedRoutes.Namespaces.From, gatewayv1.NamespacesFromSame)
	for i := range listener.AllowedRoutes.Kinds {
		fill(&listener.AllowedRoutes.Kinds[i].Group, gatewayv1.GroupName)
	}
	if tls := listener.TLS; tls != nil {
		fill(&tls.Mode, gatewayv1.TLSModeTerminate)
		for i := range tls.CertificateRefs {
			fill(&tls.CertificateRefs[i].Group, "")
			fill(&tls.CertificateRefs[i].Kind, "Secret")
		}
	}
}

func httpRouteDefaults(route *gatewayv1.HTTPRoute) {
	// An empty list stays empty, and is written back as none, so only a new object's lists are filled.
	isNew := creating(route)
	if isNew && route.Spec.Rules == nil {
		route.Spec.Rules = make([]gatewayv1.HTTPRouteRule, 1)
	}
	for i := range route.Spec.Rules {
		rule := &route.Spec.Rules[i]
		if isNew && rule.Matches == nil {
			rule.Matches = make([]gatewayv1.HTTPRouteMatch, 1)
		}
		for j := range rule.Matches {
			match := &rule.Matches[j]
			fill(&match.Path, gatewayv1.HTTPPathMatch{})
			fill(&match.Path.Type, gatewayv1.PathMatchPathPrefix)
			fill(&match.Path.Value, "/")
			for k := range match.Headers {
				fill(&match.Headers[k].Type, gatewayv1.HeaderMatchExact)
			}
			for k := range match.QueryParams {
				fill(&match.QueryParams[k].Type, gatewayv1.QueryParamMatchExact)
			}
		}
		for _, filter := range rule.Filters {
			if filter.RequestRedirect != nil {
				fill(&filter.RequestRedirect.StatusCode, 302)
			}
		}
	}
}
