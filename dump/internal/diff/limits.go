package diff

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/kicdump/kicdump/pipeline/router"
)

// limits say in words how a route treats the requests that it passes on. One that is empty is not compared.
type limits [limitCount]string

// The indexes of [limits].
const (
	connectTimeout = iota
	readTimeout
	writeTimeout
	requestBuffering
	responseBuffering
	bodyLimit
	balancing
	retries
	backendTLS
	limitCount
)

func limitsOf(r *router.Router, route *router.Route) (l limits) {
	const wait = 60_000
	service := route.Service
	l.setTimeouts(ptr.Deref(service.ConnectTimeout, wait), ptr.Deref(service.ReadTimeout, wait),
		ptr.Deref(service.WriteTimeout, wait))
	if !route.IsStream() {
		l.setBuffering(cmp.Or(route.RequestBuffering, new(true)), cmp.Or(route.ResponseBuffering, new(true)))
		l.setBodyLimit(r.BodyLimit(route))
	}
	b := r.Balancing(service)
	hashOn, algorithm := ptr.Deref(b.HashOn, "none"), ptr.Deref(b.Algorithm, "round-robin")
	switch {
	case hashOn == "cookie" || algorithm == "sticky-sessions":
		l[balancing] = cookieAffinity
	case hashOn != "none":
		l[balancing] = hashAffinity + " of the " + choiceOr(hashOn, "request")
	default:
		l[balancing] = choiceOr(algorithm, "unknown") + " balancing"
	}
	l[retries] = fmt.Sprint(ptr.Deref(service.Retries, 5), " retries")
	l[backendTLS] = fmt.Sprintf("backend verification %t, with a client certificate %t",
		ptr.Deref(service.TLSVerify, false), service.ClientCertificate != "")
	return l
}

const (
	cookieAffinity = "affinity by cookie"
	hashAffinity   = "affinity by a hash"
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

// setTimeouts takes milliseconds, or 0 for what is not compared.
func (l *limits) setTimeouts(connect, read, write int) {
	names := []string{"connect", "read", "write"}
	for i, milliseconds := range []int{connect, read, write} {
		if milliseconds > 0 {
			l[connectTimeout+i] = fmt.Sprintf("a %s timeout of %d ms", names[i], milliseconds)
		}
	}
}

// setBuffering takes nil for what is not compared.
func (l *limits) setBuffering(request, response *bool) {
	if request != nil {
		l[requestBuffering] = fmt.Sprint("request buffering ", *request)
	}
	if response != nil {
		l[responseBuffering] = fmt.Sprint("response buffering ", *response)
	}
}

func (l *limits) setBodyLimit(bytes int64) {
	l[bodyLimit] = "no body limit"
	if bytes > 0 {
		l[bodyLimit] = fmt.Sprintf("a body limit of %d bytes", bytes)
	}
}

// otherThan lists those that differ.
func (l limits) otherThan(now limits) (was, is []string) {
	for i, limit := range l {
		if limit != now[i] && limit != "" && now[i] != "" {
			was, is = append(was, limit), append(is, now[i])
		}
	}
	return was, is
}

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
