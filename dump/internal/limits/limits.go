// Package limits puts into words how a route treats the requests that it passes on, so that two can be compared.
package limits

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/kicdump/kicdump/pipeline/router"
)

// Limits has each in words. One that is empty is not compared.
type Limits [limitCount]string

// The indexes of [Limits].
const (
	ConnectTimeout = iota
	ReadTimeout
	WriteTimeout
	RequestBuffering
	ResponseBuffering
	BodyLimit
	Balancing
	retries
	BackendTLS
	passthrough
	limitCount
)

// Of gives those of a route.
func Of(r *router.Router, route *router.Route) (l Limits) {
	const wait = 60_000
	service := route.Service
	l.SetTimeouts(ptr.Deref(service.ConnectTimeout, wait), ptr.Deref(service.ReadTimeout, wait),
		ptr.Deref(service.WriteTimeout, wait))
	if !route.IsStream() {
		l.SetBuffering(cmp.Or(route.RequestBuffering, new(true)), cmp.Or(route.ResponseBuffering, new(true)))
		l.SetBodyLimit(r.BodyLimit(route))
	}
	b := r.Balancing(service)
	hashOn, algorithm := ptr.Deref(b.HashOn, "none"), ptr.Deref(b.Algorithm, "round-robin")
	switch {
	case hashOn == "cookie" || algorithm == "sticky-sessions":
		l[Balancing] = CookieAffinity
	case hashOn != "none":
		l[Balancing] = HashAffinity + " of the " + choiceOr(hashOn, "request")
	default:
		l[Balancing] = choiceOr(algorithm, "unknown") + " balancing"
	}
	l[retries] = fmt.Sprint(ptr.Deref(service.Retries, 5), " retries")
	l.SetBackendTLS(ptr.Deref(service.TLSVerify, false), service.ClientCertificate != "")
	l[passthrough] = fmt.Sprint("TLS passthrough ", slices.Contains(route.Protocols, "tls_passthrough"))
	return l
}

// SetBackendTLS says whether the backend's certificate is verified, and whether the backend is shown one.
func (l *Limits) SetBackendTLS(verifies, hasCertificate bool) {
	l[BackendTLS] = fmt.Sprintf("backend verification %t, with a client certificate %t", verifies, hasCertificate)
}

// The kinds of affinity, as [Balancing] starts with them.
const (
	CookieAffinity = "affinity by cookie"
	HashAffinity   = "affinity by a hash"
)

// choiceOr quotes only what Kong accepts for hash_on or algorithm. Anything else could be a secret.
func choiceOr(value, other string) string {
	choices := []string{
		"consumer", "ip", "header", "path", "query_arg", "uri_capture",
		"round-robin", "consistent-hashing", "least-connections", "latency",
	}
	if slices.Contains(choices, value) {
		return value
	}
	return other
}

// SetTimeouts takes milliseconds, or 0 for what is not compared.
func (l *Limits) SetTimeouts(connect, read, write int) {
	names := []string{"connect", "read", "write"}
	for i, milliseconds := range []int{connect, read, write} {
		if milliseconds > 0 {
			l[ConnectTimeout+i] = fmt.Sprintf("a %s timeout of %d ms", names[i], milliseconds)
		}
	}
}

// SetBuffering takes nil for what is not compared.
func (l *Limits) SetBuffering(request, response *bool) {
	if request != nil {
		l[RequestBuffering] = fmt.Sprint("request buffering ", *request)
	}
	if response != nil {
		l[ResponseBuffering] = fmt.Sprint("response buffering ", *response)
	}
}

// SetBodyLimit takes 0 for none.
func (l *Limits) SetBodyLimit(bytes int64) {
	l[BodyLimit] = "no body limit"
	if bytes > 0 {
		l[BodyLimit] = fmt.Sprintf("a body limit of %d bytes", bytes)
	}
}

// OtherThan lists those that differ.
func (l Limits) OtherThan(now Limits) (was, is []string) {
	for i, limit := range l {
		if limit != now[i] && limit != "" && now[i] != "" {
			was, is = append(was, limit), append(is, now[i])
		}
	}
	return was, is
}
