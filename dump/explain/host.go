package explain

import (
	"slices"
	"strings"

	netv1 "k8s.io/api/networking/v1"

	"github.com/kicdump/kicdump/pipeline/crd"
	"github.com/kicdump/kicdump/pipeline/object"
)

// ForHost lists the objects with a rule for a host, by name or by a wildcard, whether or not the controller holds them.
// Those that are for any host are not among them.
func (x *Index) ForHost(host string) (refs []object.Ref) {
	fits := func(pattern string) bool {
		before, after, isWildcard := strings.Cut(pattern, "*")
		return pattern == host || isWildcard && strings.HasPrefix(host, before) && strings.HasSuffix(host, after)
	}
	for _, route := range x.router().Routes() {
		conditions := route.Conditions()
		if slices.ContainsFunc(slices.Concat(conditions.Hosts, conditions.SNIs), fits) {
			refs = append(refs, route.Owner())
		}
	}
	for _, o := range x.pass.Objects.All() {
		if slices.ContainsFunc(HostsOf(o), fits) {
			refs = append(refs, object.RefOf(o))
		}
	}
	return object.Distinct(refs, 0)
}

// Certificate names the Secret whose certificate Kong serves for a host, or says that it is Kong's default.
func (x *Index) Certificate(host string) string {
	certificate := x.router().Certificate(host)
	if certificate == nil {
		return "Kong's default"
	}
	return certificate.Origin.Owner().Object.String()
}

// HostsOf lists the hosts that an Ingress or a route asks for.
func HostsOf(o object.Object) (hosts []string) {
	switch o := o.(type) {
	case *netv1.Ingress:
		for _, rule := range o.Spec.Rules {
			hosts = append(hosts, rule.Host)
		}
	case *crd.TCPIngress:
		for _, rule := range o.Spec.Rules {
			hosts = append(hosts, rule.Host)
		}
	}
	route, _ := object.AsRoute(o)
	for _, hostname := range route.Hostnames {
		hosts = append(hosts, string(hostname))
	}
	return hosts
}
