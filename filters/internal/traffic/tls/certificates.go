package tls

import (
	"crypto/x509"
	"encoding/pem"
	"slices"
	"strings"

	netv1 "k8s.io/api/networking/v1"

	"github.com/kicdump/kicdump/filters/internal/annotation"
	"github.com/kicdump/kicdump/filters/internal/codes"
	"github.com/kicdump/kicdump/filters/internal/lookup"
	"github.com/kicdump/kicdump/filters/internal/traffic"
	"github.com/kicdump/kicdump/pipeline/crd"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/object"
)

// A served is a certificate with the hosts that it is for. Those are nil for a stand-in.
type served struct {
	secret object.Ref
	names  []string
	// listed counts the names that findings have listed.
	listed int
}

// servedBySNI holds nil for a name whose Secret is missing or unread.
type servedBySNI map[string]*served

func checkCertificates(v *traffic.View) {
	bySNI := servedBySNI{}
	ingresses := object.List[*netv1.Ingress](v.State)
	tcpIngresses := object.List[*crd.TCPIngress](v.State)
	for _, ingress := range ingresses {
		bySNI.claim(ingress.Spec.TLS)
	}
	for _, ingress := range tcpIngresses {
		bySNI.claim(ingress.Spec.TLS)
	}
	for _, certificate := range v.Model.Certificates {
		s := &served{secret: traffic.OwnerOf(certificate.Origin), names: namesIn(certificate)}
		for _, sni := range certificate.SNIs {
			bySNI[sni.Name] = s
			checkCovers(v, s, sni.Name, sni.Origin.Owner())
		}
	}

	for _, ingress := range ingresses {
		checkIngressHosts(v, ingress, bySNI)
	}
	for _, ingress := range tcpIngresses {
		checkStreamHosts(v, ingress, bySNI)
	}
	if len(v.Model.Certificates) > 0 {
		checkRouteHosts(v, bySNI)
	}
}

func (b servedBySNI) claim(sections []netv1.IngressTLS) {
	for _, section := range sections {
		for _, host := range section.Hosts {
			b[host] = nil
		}
	}
}

// find looks for a host's certificate as Kong does.
func (b servedBySNI) find(host string) (sni string, found bool) {
	for _, sni := range []string{host, wildcardFor(host), "*"} {
		if _, found := b[sni]; found {
			return sni, true
		}
	}
	return "", false
}

func wildcardFor(host string) string {
	_, parent, _ := strings.Cut(host, ".")
	return "*." + parent
}

func namesIn(certificate *kong.Certificate) []string {
	block, _ := pem.Decode([]byte(certificate.Cert))
	if block == nil {
		return nil
	}
	leaf, err := x509.ParseCertificate(block.Bytes)
	switch {
	case err != nil:
		return nil
	case len(leaf.DNSNames) == 0 && annotation.IsHost(leaf.Subject.CommonName):
		return []string{leaf.Subject.CommonName}
	default:
		return leaf.DNSNames
	}
}

// covers reports whether the certificate is for a host or, given a wildcard, for any host that it stands for.
func (s *served) covers(host string) bool {
	suffix, isWildcard := strings.CutPrefix(host, "*")
	return slices.ContainsFunc(s.names, func(name string) bool {
		name = strings.ToLower(name)
		return name == host || name == wildcardFor(host) || isWildcard && strings.HasSuffix(name, suffix)
	})
}

func checkCovers(v *traffic.View, s *served, host string, at object.Place) {
	if s == nil || s.names == nil || s.covers(host) {
		return
	}
	some, more := lookup.Some(s.names, 1)
	finding := v.Report(codes.CertificateMismatch, at, "%s gets the certificate in %s, which is for %s",
		host, lookup.Name(s.secret), some).Involve(s.secret)

	const mostListed = 10_000 // Many names times many hosts would make the findings quadratic.
	if s.listed < mostListed {
		finding.More = more
		s.listed += len(more)
	}
}

// checkIngressHosts looks at the hosts that an Ingress with a certificate has left out of its spec.tls.
func checkIngressHosts(v *traffic.View, ingress *netv1.Ingress, bySNI servedBySNI) {
	namesNoHost := func(section netv1.IngressTLS) bool { return len(section.Hosts) == 0 }
	if len(ingress.Spec.TLS) == 0 || slices.ContainsFunc(ingress.Spec.TLS, namesNoHost) {
		return
	}
	for i, rule := range ingress.Spec.Rules {
		at := object.At(ingress, "spec").Item("rules", i).Dot("host")
		sni, found := bySNI.find(rule.Host)
		switch {
		case rule.Host == "", sni == rule.Host:
		case found:
			checkCovers(v, bySNI[sni], rule.Host, at)
		case !strings.HasPrefix(rule.Host, "*"):
			v.Report(codes.CertificateMismatch, at,
				"%s is not among the hosts in spec.tls, so Kong serves it its default certificate", rule.Host).
				Suggest("List it in spec.tls, with a Secret whose certificate is valid for it.")
		}
	}
}

// checkRouteHosts looks at the hosts that get a listener's certificate through a wildcard.
func checkRouteHosts(v *traffic.View, bySNI servedBySNI) {
	for _, route := range v.Model.Routes() {
		owner := traffic.OwnerOf(route.Origin)
		isSecure := slices.Contains(route.Protocols, "https") || slices.Contains(route.Protocols, "grpcs")
		if !isSecure || !strings.HasSuffix(owner.Kind, "Route") {
			continue
		}
		for _, host := range traffic.HostsOf(v.State.Find(owner)) {
			sni, found := bySNI.find(host)
			if found && sni != host {
				checkCovers(v, bySNI[sni], host, object.Place{Object: owner, Field: "spec.hostnames"})
			}
		}
	}
}
