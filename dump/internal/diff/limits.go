package diff

import (
	"fmt"

	"k8s.io/utils/ptr"

	"github.com/kicdump/kicdump/pipeline/router"
)

// limitsOf tells how long Kong waits for a route's backend, and whether it holds back bodies.
func limitsOf(route *router.Route) []string {
	const wait = 60_000
	service := route.Service
	return []string{
		fmt.Sprintf("a connect timeout of %d ms", ptr.Deref(service.ConnectTimeout, wait)),
		fmt.Sprintf("a read timeout of %d ms", ptr.Deref(service.ReadTimeout, wait)),
		fmt.Sprintf("a write timeout of %d ms", ptr.Deref(service.WriteTimeout, wait)),
		fmt.Sprintf("request buffering %t", ptr.Deref(route.RequestBuffering, true)),
		fmt.Sprintf("response buffering %t", ptr.Deref(route.ResponseBuffering, true)),
	}
}

// otherLimits lists those that differ.
func otherLimits(before, after *router.Route) (was, is []string) {
	now := limitsOf(after)
	for i, limit := range limitsOf(before) {
		if limit != now[i] {
			was, is = append(was, limit), append(is, now[i])
		}
	}
	return was, is
}

// losesCertificate reports whether a host that had a certificate of its own now gets Kong's default one.
func (t *trafficDiffer) losesCertificate(request router.Request) bool {
	return request.Scheme == "https" && t.baseline.Model != nil && !t.blind &&
		t.before.Certificate(request.Host) != nil && t.after.Certificate(request.Host) == nil
}
