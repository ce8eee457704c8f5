package traffic

import (
	"cmp"
	"strings"

	netv1 "k8s.io/api/networking/v1"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/kicdump/kicdump/filters/internal/annotation"
	"github.com/kicdump/kicdump/pipeline/object"
)

// HostsOf lists the hosts that an Ingress or a route is for.
func HostsOf(o object.Object) (hosts []string) {
	if ingress, isIngress := o.(*netv1.Ingress); isIngress {
		for _, rule := range ingress.Spec.Rules {
			hosts = append(hosts, rule.Host)
		}
	}
	route, _ := object.AsRoute(o)
	for _, hostname := range route.Hostnames {
		hosts = append(hosts, string(hostname))
	}
	return hosts
}

// A LiteralPath is a path that is not marked as a regular expression. It stands in a list of a rule.
type LiteralPath struct {
	Value       string
	List        string
	Rule, Index int
}

// LiteralPaths lists those of an Ingress or an HTTPRoute.
func LiteralPaths(o object.Object) (paths []LiteralPath) {
	switch o := o.(type) {
	case *netv1.Ingress:
		mark := cmp.Or(o.Annotations[annotation.RegexPrefix], "/~")
		for i, rule := range o.Spec.Rules {
			for j, path := range ptr.Deref(rule.HTTP, netv1.HTTPIngressRuleValue{}).Paths {
				if !strings.HasPrefix(path.Path, mark) {
					paths = append(paths, LiteralPath{path.Path, "http.paths", i, j})
				}
			}
		}
	case *gatewayv1.HTTPRoute:
		for i, rule := range o.Spec.Rules {
			for j, match := range rule.Matches {
				if *match.Path.Type != gatewayv1.PathMatchRegularExpression {
					paths = append(paths, LiteralPath{*match.Path.Value, "matches", i, j})
				}
			}
		}
	}
	return paths
}
