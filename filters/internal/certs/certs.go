// Package certs turns TLS Secrets into certificates, and CA Secrets and ConfigMaps into CA certificates.
package certs

import (
	"bytes"
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"time"

	corev1 "k8s.io/api/core/v1"
	netv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/kicdump/kicdump/filters/internal/annotation"
	"github.com/kicdump/kicdump/filters/internal/codes"
	"github.com/kicdump/kicdump/filters/internal/lookup"
	"github.com/kicdump/kicdump/filters/internal/versions"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/crd"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/object"
)

// Certificates makes the certificates.
var Certificates = &pipeline.Filter{
	Name:  "certificates",
	Doc:   "turn the TLS Secrets of Ingresses, Gateways and Services into certificates and SNIs",
	Stage: pipeline.Model,
	Needs: []string{"api-defaults"},
	Run:   translateCertificates,
}

// A claim asks for a Secret's certificate to be served, for a host or for none.
type claim struct {
	secret object.Ref
	host   string
	by     object.Place
}

type certifier struct {
	pass    *pipeline.Pass
	release *versions.Release
	// bySecret holds nil for a Secret that is unusable. Secrets with equal content share an entry of byContent.
	bySecret  map[object.Ref]*kong.Certificate
	byContent map[[2]string]*kong.Certificate
	// owners holds the first claim on each host, and served the hosts that have a certificate.
	owners map[string]claim
	served map[string]bool
}

func translateCertificates(pass *pipeline.Pass) error {
	c := &certifier{
		pass:      pass,
		release:   versions.Of(&pass.Settings),
		bySecret:  map[object.Ref]*kong.Certificate{},
		byContent: map[[2]string]*kong.Certificate{},
		owners:    map[string]claim{},
		served:    map[string]bool{},
	}
	for _, ingress := range object.OldestFirst[*netv1.Ingress](pass.State) {
		c.claimForIngress(ingress, ingress.Spec.TLS)
	}
	for _, ingress := range object.OldestFirst[*crd.TCPIngress](pass.State) {
		c.claimForIngress(ingress, ingress.Spec.TLS)
	}
	clientCertificates := map[*kong.Service]*kong.Certificate{}
	for _, service := range pass.Model.Services {
		for _, displaced := range service.Origin.From {
			if displaced.Object.Kind == "Secret" {
				c.certificate(claim{secret: displaced.Object, by: service.Origin.Owner()})
			}
		}
		if secret, ok := service.Origin.Fields["client_certificate.id"]; ok {
			by := service.Origin.Fields["client_certificate"]
			clientCertificates[service] = c.certificate(claim{secret: secret.Object, by: by})
		}
	}
	c.claimForGateways()

	// Only now is it known whose ID each certificate takes.
	for service, certificate := range clientCertificates {
		service.ClientCertificate = ptr.Deref(certificate, kong.Certificate{}).ID
	}
	if c.release.Has(versions.SNIsUnlinked) {
		return nil
	}
	for _, certificate := range pass.Model.Certificates {
		for _, sni := range certificate.SNIs {
			sni.Certificate.ID = certificate.ID
		}
	}
	return nil
}

// claimForIngress gives each host to the first Ingress that asks, even if that one's Secret is unusable.
func (c *certifier) claimForIngress(ingress object.Object, sections []netv1.IngressTLS) {
	for i, section := range sections {
		at := object.At(ingress, "spec").Item("tls", i)
		if len(section.Hosts) == 0 || section.SecretName == "" {
			c.pass.Report(codes.FieldIgnored, at, "a tls entry is ignored unless it has both hosts and a secretName").
				Suggest("Add the missing field. Until then, Kong serves its default certificate.")
		}
		for _, host := range section.Hosts {
			if section.SecretName != "" {
				secret := object.Ref{Kind: "Secret", Namespace: ingress.GetNamespace(), Name: section.SecretName}
				cl := claim{secret, host, at}
				_, taken := c.owners[host]
				c.serve(cl, c.certificate(cl), taken)
			}
		}
	}
}

func (c *certifier) claimForGateways() {
	grants := lookup.IndexGrants(c.pass.State)
	for _, gateway := range object.OldestFirst[*gatewayv1.Gateway](c.pass.State) {
		for i := range gateway.Spec.Listeners {
			c.claimForListener(grants, gateway, i)
		}
	}
}

func (c *certifier) claimForListener(grants lookup.Grants, gateway *gatewayv1.Gateway, i int) {
	listener := gateway.Spec.Listeners[i]
	at := object.At(gateway, "spec").Item("listeners", i)
	refs := ptr.Deref(listener.TLS, gatewayv1.ListenerTLSConfig{}).CertificateRefs
	if listener.Protocol == gatewayv1.HTTPSProtocolType && len(refs) == 0 {
		c.pass.Report(codes.FieldIgnored, at, "listener %s brings Kong no certificate", listener.Name).
			Suggest("Add tls.certificateRefs, unless Kong's default certificate or another object's will do.")
	}
	status := lookup.ListenerStatus(gateway, listener.Name)
	if len(refs) == 0 || status == nil {
		return
	}
	if c.needsProgramming(gateway) && !meta.IsStatusConditionTrue(status.Conditions, "Programmed") {
		return
	}

	at = at.Dot("tls.certificateRefs")
	group := string(ptr.Deref(refs[0].Group, ""))
	secret := object.Ref{Kind: "Secret", Namespace: lookup.In(gateway, refs[0].Namespace), Name: string(refs[0].Name)}
	needsGrant := secret.Namespace != gateway.Namespace && !c.release.Has(versions.CertificateGrantsUnchecked)
	switch {
	case c.isReportedUnusable(gateway, status) && c.pass.State.Find(secret) == nil:
	case len(refs) > 1:
		c.pass.Report(codes.Unsupported, at,
			"listener %s has several certificates, so Kong serves none of them", listener.Name).
			Suggest("Keep one.")
	case needsGrant && !grants.Allow(at.Object, group, secret):
		lookup.Ungranted(c.pass, at, group, secret, "Kong serves its default certificate")
	default:
		cl := claim{secret, string(ptr.Deref(listener.Hostname, "*")), at}
		if certificate := c.certificate(cl); certificate != nil {
			c.serve(cl, certificate, c.served[cl.host])
		}
	}
}

// isReportedUnusable reports whether a listener of Kong Operator has its finding already, from the filter gateways.
func (c *certifier) isReportedUnusable(gateway *gatewayv1.Gateway, status *gatewayv1.ListenerStatus) bool {
	asRead := object.Get[*gatewayv1.Gateway](c.pass.Objects, gateway.Namespace, gateway.Name)
	return c.release.Has(versions.OwnListenerRules) && asRead != nil && len(asRead.Status.Listeners) == 0 &&
		!meta.IsStatusConditionTrue(status.Conditions, "Programmed")
}

// needsProgramming reports whether a Gateway's listeners bring their certificates only while they are programmed.
func (c *certifier) needsProgramming(gateway *gatewayv1.Gateway) bool {
	if c.release.Has(versions.UnprogrammedListenersToo) {
		return false
	}
	return c.release.Has(versions.ProgrammedListenersOnly) || lookup.IsUnmanaged(c.pass.State, gateway)
}

func (c *certifier) serve(cl claim, certificate *kong.Certificate, taken bool) {
	owner := c.owners[cl.host]
	switch {
	case !taken:
		c.owners[cl.host] = cl
		c.served[cl.host] = certificate != nil
		if certificate != nil {
			certificate.SNIs = append(certificate.SNIs, &kong.SNI{Name: cl.host, Origin: kong.From(cl.by)})
		}
	case certificate != nil && certificate != c.bySecret[owner.secret]:
		finding := c.pass.Report(codes.ConflictLost, cl.by,
			"%s claimed %s first, so Kong does not serve %s for it",
			lookup.Name(owner.by.Object), cl.host, lookup.Name(cl.secret)).
			Involve(owner.by.Object).Suggest("Use one Secret for the host.")
		if cl.host == "*" {
			finding.Suggest("A listener with no hostname claims every name. Give each listener its hostname.")
		}
		if owner.by.Object.Kind == "Gateway" && owner.by.Object != cl.by.Object {
			c.pass.Report(codes.Flapping, cl.by,
				"two Gateways have different certificates for %s, and either may win", cl.host).
				Involve(owner.by.Object)
		}
	}
}

// certificate returns the certificate that a claim asks for, or nil.
func (c *certifier) certificate(cl claim) *kong.Certificate {
	const consequence = "Kong does not have this certificate"
	want := cl.secret
	secret := lookup.Find[*corev1.Secret](c.pass, codes.SecretMissing, want.Namespace, want.Name, cl.by, consequence)
	if secret == nil {
		return nil
	}
	certificate, seen := c.bySecret[cl.secret]
	if !seen {
		certificate = c.load(secret)
		c.bySecret[cl.secret] = certificate
	}
	if certificate == nil {
		c.pass.Report(codes.CertificateUnusable, object.At(secret, "data"),
			"tls.crt and tls.key are not a certificate and its key, so %s", consequence).
			Involve(cl.by.Object)
	} else if from := certificate.Origin.From; from[len(from)-1] != cl.by {
		certificate.Origin.From = append(certificate.Origin.From, cl.by)
	}
	return certificate
}

func (c *certifier) load(secret *corev1.Secret) *kong.Certificate {
	cert := bytes.TrimSpace(secret.Data[corev1.TLSCertKey])
	key := bytes.TrimSpace(secret.Data[corev1.TLSPrivateKeyKey])
	pair, err := tls.X509KeyPair(cert, key)
	if err != nil {
		return nil
	}
	at := object.At(secret, "data[tls.crt]")
	content := [2]string{string(cert), string(key)}
	warnOfExpiry(c.pass, at, pair.Leaf)

	isTagged := !c.release.Has(versions.CertificatesUntagged)
	twin := c.byContent[content]
	if twin == nil {
		certificate := &kong.Certificate{
			ID:     string(secret.UID),
			Cert:   content[0],
			Key:    content[1],
			Origin: kong.From(at),
		}
		if isTagged {
			certificate.Tags = annotation.Tag(&certificate.Origin, secret)
		}
		certificate.Origin.Supply("id", object.At(secret, "metadata.uid"))
		c.byContent[content] = certificate
		c.pass.Model.Certificates = append(c.pass.Model.Certificates, certificate)
		return certificate
	}
	// Equal certificates merge under the ID of the oldest Secret, with the tags of whichever the controller sees first.
	holder := c.pass.State.Find(twin.Origin.Fields["id"].Object)
	if cmp.Or(object.CompareAge(secret, holder), cmp.Compare(secret.UID, holder.GetUID())) < 0 {
		twin.ID = string(secret.UID)
		twin.Origin.Supply("id", object.At(secret, "metadata.uid"))
	}
	twin.Origin.From = append(twin.Origin.From, at)
	if isTagged {
		c.pass.Report(codes.Flapping, twin.Origin.Owner(),
			"several Secrets contain this certificate, and it may get the tags of any of them").
			Involve(at.Object).
			Suggest("The only harm is that Kong reloads its config. A Gateway can share one Secret among namespaces.")
	}
	return twin
}

const expiryNotice = 14 * 24 * time.Hour

func warnOfExpiry(pass *pipeline.Pass, at object.Place, cert *x509.Certificate) {
	switch day := cert.NotAfter.UTC().Format(time.DateOnly); {
	case pass.Settings.Now.After(cert.NotAfter):
		pass.Report(codes.CertificateExpiring, at, "the certificate expired on %s", day)
	case pass.Settings.Now.Add(expiryNotice).After(cert.NotAfter):
		pass.Report(codes.CertificateExpiring, at, "the certificate expires on %s", day)
	}
}
