package diff

import (
	"cmp"
	"slices"

	"github.com/kicdump/kicdump/pipeline/router"
)

// knowsCertificates is false for a baseline whose router has none.
func (d *differ) knowsCertificates() bool { return d.baseline.Model != nil && !d.blind }

// otherCertificate reports whether a host gets that of another Secret. One that is renewed is the same.
func (t *trafficDiffer) otherCertificate(request router.Request) bool {
	if request.Scheme != "https" && request.Scheme != "tls" || !t.knowsCertificates() {
		return false
	}
	was, is := t.before.Certificate(request.Host), t.after.Certificate(request.Host)
	if was == nil || is == nil {
		return was != is
	}
	isMoved := was.Origin.Owner().Object != is.Origin.Owner().Object
	return isMoved && was.Cert != is.Cert
}

// certificateBoundaries set apart the hosts whose certificate may be another.
func (t *trafficDiffer) certificateBoundaries() (all []router.Boundary) {
	for touched := range t.touched {
		if touched.entityType == "snis" && t.knowsCertificates() {
			all = append(all, router.Boundary{Host: touched.name})
		}
	}
	slices.SortFunc(all, func(a, b router.Boundary) int { return cmp.Compare(a.Host, b.Host) })
	return all
}
