package follow

import (
	"cmp"
	"fmt"
	"maps"
	"net"
	"net/url"
	"slices"
	"strconv"

	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/router"
)

// An entry is how a request gets from the load balancer to Kong.
type entry struct {
	// request is as Kong gets it.
	request router.Request
	// isTLS is set if Kong ends its TLS.
	isTLS bool
	notes []string
	// doubt is set if the request may not get to the router at all.
	doubt string
}

// enter takes a request through the proxy Service, if that is known and has the URL's port.
func (t *Traffic) enter(request router.Request) entry {
	e := entry{request: request, isTLS: request.Scheme == "https" || request.Scheme == "tls"}
	address := url.URL{Host: request.Host}
	number, _ := strconv.Atoi(cmp.Or(address.Port(), map[string]string{"http": "80", "https": "443"}[request.Scheme]))
	balancer := t.pass.Surroundings.Balancer
	i := slices.IndexFunc(balancer.Ports, func(port pipeline.BalancerPort) bool {
		return port.Port == number && port.UDP == (request.Scheme == "udp")
	})
	if i < 0 {
		return e
	}
	port := balancer.Ports[i]
	for _, f := range t.findings[balancer.Service] {
		if f.Has(pipeline.StopsRequests) && f.Field == fmt.Sprintf("spec.ports[%d]", port.Index) {
			e.doubt = "the request may not reach the router: at " + balancer.Service.String() + ", " + f.Message
		}
	}
	switch listener, _ := t.pass.Settings.Listener(port.Target); {
	case request.IsStream() && port.Target != 0:
		e.request.Host = net.JoinHostPort(address.Hostname(), strconv.Itoa(port.Target))
	case request.Scheme == "https" && port.EndsTLS && listener == "HTTP":
		e.request.Scheme, e.isTLS = "http", false
		e.notes = []string{"The load balancer ends TLS, so Kong gets plain HTTP."}
		if port.IsHTTP {
			e.request.Headers = map[string][]string{"x-forwarded-proto": {"https"}}
			maps.Copy(e.request.Headers, request.Headers)
		}
	}
	return e
}
