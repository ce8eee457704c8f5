package diff

import (
	"bytes"
	"cmp"
	"crypto/x509"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/kicdump/kicdump/dump/internal/flat"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/object"
	"github.com/kicdump/kicdump/pipeline/router"
)

// leafOf gives an empty certificate for a text that has none.
func leafOf(text string) *x509.Certificate { return cmp.Or(kong.Leaf(text), &x509.Certificate{}) }

// otherCertificate reports whether a client could tell that a host's certificate has changed, other than by a renewal.
// The hint is set if it has become invalid.
func (t *trafficDiffer) otherCertificate(request router.Request) (differs bool, hint string) {
	if request.Scheme != "https" && request.Scheme != "tls" {
		return false, ""
	}
	before, after := t.before.Certificate(request.Host), t.after.Certificate(request.Host)
	if before == nil || after == nil {
		return before != after, ""
	}
	if !t.blind && strings.TrimSpace(before.Cert) == strings.TrimSpace(after.Cert) {
		return false, ""
	}
	holders := after.Origin.Objects()
	isShared := func(ref object.Ref) bool { return ref.Kind == "Secret" && slices.Contains(holders, ref) }
	isMoved := !slices.ContainsFunc(before.Origin.Objects(), isShared) // Several Secrets may hold one certificate.
	if t.current().Unknown(after.Origin.Owner().Object) {
		return isMoved, ""
	}
	was, is := leafOf(before.Cert), leafOf(after.Cert)
	host, now := (&url.URL{Host: request.Host}).Hostname(), t.Real.Settings.Now
	covers := func(c *x509.Certificate) bool { return c.VerifyHostname(host) == nil }
	isCurrent := func(c *x509.Certificate) bool { return !now.Before(c.NotBefore) && !now.After(c.NotAfter) }
	switch {
	case covers(was) && !covers(is):
		return true, "The new certificate does not have this host among its names."
	case isCurrent(was) && !isCurrent(is):
		return true, "The new certificate has expired, or is not valid yet."
	}
	// A client trusts another Secret's as it did this one, if one authority has signed both.
	isSelfSigned := bytes.Equal(is.RawIssuer, is.RawSubject)
	isCopy := t.blind && was.NotBefore.Equal(is.NotBefore) && slices.Equal(was.DNSNames, is.DNSNames)
	isAlike := covers(is) && bytes.Equal(was.RawIssuer, is.RawIssuer) && (!isSelfSigned || isCopy)
	return isMoved && !isAlike, ""
}

// certificateBoundaries set apart the hosts whose certificate may be another.
func (t *trafficDiffer) certificateBoundaries() (all []router.Boundary) {
	hosts := map[string]bool{}
	for touched := range t.touched {
		if touched.entityType == "snis" {
			hosts[touched.name] = true
		}
	}
	for _, certificate := range t.current().Model.Certificates {
		for _, sni := range certificate.SNIs {
			if t.touched[entityName{"certificates", certificate.ID}] {
				hosts[sni.Name] = true
			}
		}
	}
	for _, host := range slices.Sorted(maps.Keys(hosts)) {
		all = append(all, router.Boundary{Host: host})
	}
	return all
}

// isOtherClient reports whether a certificate that Kong shows to a backend now names someone else.
func (d *differ) isOtherClient(pair flat.Pair) bool {
	if pair.Before == nil || pair.After == nil || d.current().Unknown(pair.After.Tagged) {
		return false
	}
	isShown := func(service *kong.Service) bool { return service.ClientCertificate == pair.After.ID }
	was, is := leafOf(pair.Before.Text("cert")), leafOf(pair.After.Text("cert"))
	return !bytes.Equal(was.RawSubject, is.RawSubject) && slices.ContainsFunc(d.current().Model.Services, isShown)
}
