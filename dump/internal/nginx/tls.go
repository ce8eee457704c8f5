package nginx

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	netv1 "k8s.io/api/networking/v1"

	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/object"
)

// tls is how a host is served over https.
type tls struct {
	// isOn is set even where the certificate is the default one.
	isOn        bool
	certificate object.Ref
	// doubt says why a host with no certificate of its own may have had one.
	doubt string
}

// tlsOf takes the Secret that is listed for a host, or else the first whose certificate has it among its names.
func (c *Controller) tlsOf(ingress *netv1.Ingress, host string) tls {
	if len(ingress.Spec.TLS) == 0 {
		return tls{}
	}
	secretOf := func(entry netv1.IngressTLS) object.Ref {
		return object.Ref{Kind: "Secret", Namespace: ingress.Namespace, Name: entry.SecretName}
	}
	covers := func(listed string) bool { return listed == host || listed == wildcardOf(host) }
	for _, entry := range ingress.Spec.TLS {
		if entry.SecretName != "" && slices.ContainsFunc(entry.Hosts, covers) {
			return tls{isOn: true, certificate: secretOf(entry)}
		}
	}
	found := tls{isOn: true, doubt: "the certificate of ingress-nginx's --default-ssl-certificate"}
	for _, entry := range ingress.Spec.TLS {
		secret, exists := c.objects.Find(secretOf(entry)).(*corev1.Secret)
		if !exists {
			if entry.SecretName != "" {
				found.doubt = "whether a host that spec.tls does not list got its certificate, which the baseline lacks"
			}
			continue
		}
		if leaf := kong.Leaf(string(secret.Data[corev1.TLSCertKey])); leaf != nil && leaf.VerifyHostname(host) == nil {
			return tls{isOn: true, certificate: secretOf(entry)}
		}
	}
	return found
}
