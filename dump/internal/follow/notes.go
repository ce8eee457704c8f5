package follow

import (
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"time"

	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/router"
)

// notes says what else could become of a request.
func (t *Traffic) notes(request router.Request, o router.Outcome) (notes []string) {
	if t.helm != nil {
		other := t.helm().Follow(request)
		if RouteName(other) != RouteName(o) || other.Path != o.Path || other.Status != o.Status {
			notes = append(notes, "Under the traditional router, which the Helm chart sets, "+contrast(other, o)+
				". Set Kong's router with --router-flavor.")
		}
	}
	if note := t.cacheNote(request, o); note != "" {
		notes = append(notes, note)
	}
	if note := t.expiryNote(request); note != "" {
		notes = append(notes, note)
	}
	if o.Route != nil && o.Status == 0 {
		notes = append(notes, t.decides.Hazards(o.Route)...)
	}
	return notes
}

func (t *Traffic) expiryNote(request router.Request) string {
	certificate := t.shows.Certificate(shownAs(t, request.Host))
	if certificate == nil || request.Scheme != "https" && request.Scheme != "tls" {
		return ""
	}
	block, _ := pem.Decode([]byte(certificate.Cert))
	if block == nil || t.pass.Unknown(certificate.Origin.Owner().Object) {
		return ""
	}
	leaf, err := x509.ParseCertificate(block.Bytes)
	if err != nil || !t.pass.Settings.Now.After(leaf.NotAfter) {
		return ""
	}
	return "The certificate expired on " + leaf.NotAfter.Format(time.DateOnly) +
		", so a client that checks it sends no request."
}

// RouteName is empty if no route takes the request.
func RouteName(o router.Outcome) string {
	if o.Route == nil {
		return ""
	}
	return o.Route.Name
}

// contrast says how one outcome differs from another. It quotes no path, which a rewrite could make a secret.
func contrast(o, from router.Outcome) string {
	switch {
	case o.Route == nil:
		return "no route matches"
	case RouteName(o) != RouteName(from):
		return "route " + o.Route.Name + " matches it"
	}
	return "the backend gets another path"
}

func (t *Traffic) cacheNote(request router.Request, o router.Outcome) string {
	const cause = "Kong's expressions router caches its answers without their scheme"
	if t.basis.RouterFlavor != kong.Expressions || request.IsStream() {
		return ""
	}
	if o.CachedAs != nil {
		return fmt.Sprintf("%s, so this one is that of an earlier request over %s. By itself, %s.",
			cause, o.CachedAs.Scheme, contrast(t.decides.Follow(request), o))
	}
	other := request
	other.Scheme = OtherScheme(request.Scheme)
	if stale := t.decides.FollowAll([]router.Request{other, request})[1]; stale.CachedAs != nil {
		return fmt.Sprintf("%s. After the same request over %s, %s.", cause, other.Scheme, contrast(stale, o))
	}
	return ""
}

// OtherScheme swaps http and https.
func OtherScheme(scheme string) string {
	if scheme == "http" {
		return "https"
	}
	return "http"
}
