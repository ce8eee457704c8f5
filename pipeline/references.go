package pipeline

import (
	"cmp"
	"strings"

	discoveryv1 "k8s.io/api/discovery/v1"
	netv1 "k8s.io/api/networking/v1"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/kicdump/kicdump/pipeline/crd"
	"github.com/kicdump/kicdump/pipeline/object"
)

// References lists the objects that o names, whether or not they exist. A plugin's name yields both kinds of plugin.
func References(o object.Object) []object.Ref {
	r := references{namespace: o.GetNamespace()}
	r.annotations(o.GetAnnotations())
	switch o := o.(type) {
	case *netv1.Ingress:
		r.ingress(o)
	case *netv1.IngressClass:
		if p := o.Spec.Parameters; p != nil && p.Namespace != nil {
			r.addIn(*p.Namespace, p.Kind, p.Name)
		}
	case *crd.TCPIngress:
		r.stream(o.Spec)
	case *crd.UDPIngress:
		r.stream(o.Spec)
	case *crd.KongServiceFacade:
		r.add("Service", o.Spec.BackendRef.Name)
	case *discoveryv1.EndpointSlice:
		r.add("Service", o.Labels[discoveryv1.LabelServiceName])
	case crd.Plugin:
		for _, source := range o.Spec().Sources() {
			r.refs = append(r.refs, source.Secret(o))
		}
	case *crd.KongConsumer:
		r.add("Secret", o.Credentials...)
		r.add("KongConsumerGroup", o.ConsumerGroups...)
	case *crd.KongCustomEntity:
		if p := o.Spec.ParentRef; p != nil {
			r.plugin(cmp.Or(p.Namespace, r.namespace), p.Name)
		}
	default:
		r.gatewayAPI(o)
	}
	return r.refs
}

type references struct {
	namespace string
	refs      []object.Ref
}

func (r *references) add(kind string, names ...string) {
	for _, name := range names {
		r.addIn(r.namespace, kind, name)
	}
}

func (r *references) addIn(namespace, kind, name string) {
	if name = strings.TrimSpace(name); name != "" {
		r.refs = append(r.refs, object.Ref{Kind: kind, Namespace: strings.TrimSpace(namespace), Name: name})
	}
}

func (r *references) plugin(namespace, name string) {
	r.addIn(namespace, "KongPlugin", name)
	r.addIn("", "KongClusterPlugin", name)
}

func (r *references) annotations(annotations map[string]string) {
	if len(annotations) == 0 {
		return
	}
	for use := range strings.SplitSeq(annotations["konghq.com/plugins"], ",") {
		if namespace, name, spelled := strings.Cut(use, ":"); spelled {
			r.plugin(namespace, name)
		} else {
			r.plugin(r.namespace, use)
		}
	}
	r.add("Secret", annotations["konghq.com/client-cert"])
	r.add("Secret", strings.Split(annotations["konghq.com/ca-certificates-secrets"], ",")...)
	r.add("ConfigMap", strings.Split(annotations["konghq.com/ca-certificates-configmaps"], ",")...)
	r.add("KongUpstreamPolicy", annotations["konghq.com/upstream-policy"])
	r.add("KongIngress", annotations["konghq.com/override"])
}

func (r *references) ingress(ingress *netv1.Ingress) {
	backend := func(b *netv1.IngressBackend) {
		if b != nil && b.Service != nil {
			r.add("Service", b.Service.Name)
		} else if b != nil && b.Resource != nil {
			r.add(b.Resource.Kind, b.Resource.Name)
		}
	}
	backend(ingress.Spec.DefaultBackend)
	for _, rule := range ingress.Spec.Rules {
		for _, path := range ptr.Deref(rule.HTTP, netv1.HTTPIngressRuleValue{}).Paths {
			backend(&path.Backend)
		}
	}
	r.stream(crd.StreamSpec{TLS: ingress.Spec.TLS})
}

func (r *references) stream(spec crd.StreamSpec) {
	for _, rule := range spec.Rules {
		r.add("Service", rule.Backend.ServiceName)
	}
	for _, tls := range spec.TLS {
		r.add("Secret", tls.SecretName)
	}
}

func (r *references) gatewayAPI(o object.Object) {
	in := func(namespace *gatewayv1.Namespace) string {
		return string(ptr.Deref(namespace, gatewayv1.Namespace(r.namespace)))
	}
	switch o := o.(type) {
	case *gatewayv1.Gateway:
		r.addIn("", "GatewayClass", string(o.Spec.GatewayClassName))
		for _, listener := range o.Spec.Listeners {
			for _, ref := range ptr.Deref(listener.TLS, gatewayv1.ListenerTLSConfig{}).CertificateRefs {
				r.addIn(in(ref.Namespace), "Secret", string(ref.Name))
			}
		}
	case *gatewayv1.BackendTLSPolicy:
		for _, target := range o.Spec.TargetRefs {
			r.add(string(target.Kind), string(target.Name))
		}
		for _, ca := range o.Spec.Validation.CACertificateRefs {
			r.add(string(ca.Kind), string(ca.Name))
		}
	case *gatewayv1.HTTPRoute:
		for _, rule := range o.Spec.Rules {
			for _, filter := range rule.Filters {
				if filter.ExtensionRef != nil {
					r.plugin(r.namespace, string(filter.ExtensionRef.Name))
				}
			}
		}
	}
	route, _ := object.AsRoute(o)
	for _, parent := range route.Parents {
		r.addIn(in(parent.Namespace), "Gateway", string(parent.Name))
	}
	for _, rule := range route.Rules {
		for _, backend := range rule.Backends {
			r.addIn(in(backend.Namespace), string(ptr.Deref(backend.Kind, "Service")), string(backend.Name))
		}
	}
}
