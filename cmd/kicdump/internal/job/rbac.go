package job

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kicdump/kicdump/pipeline"
)

// namespaces lists those that get objects: the Job's own, and the watched ones.
func (s Spec) namespaces() []string {
	return slices.Compact(slices.Sorted(slices.Values(append([]string{s.Namespace}, s.WatchNamespaces...))))
}

func rule(group, verb string, resources ...string) rbacv1.PolicyRule {
	return rbacv1.PolicyRule{APIGroups: []string{group}, Resources: resources, Verbs: []string{verb}}
}

func (s Spec) hasClusterRole() bool { return len(s.WatchNamespaces) == 0 || s.ClusterScoped }

// listRules allow the lists of what the controller watches, of its Events, and of pods, to find it.
func listRules(namespaced, clusterScoped bool) (rules []rbacv1.PolicyRule) {
	if namespaced {
		rules = append(rules, rule("", "list", "events", "pods"))
	}
	for _, kind := range pipeline.Kinds() {
		i := slices.IndexFunc(rules, func(r rbacv1.PolicyRule) bool { return r.APIGroups[0] == kind.Group })
		switch {
		case kind.ClusterScoped && !clusterScoped, !kind.ClusterScoped && !namespaced:
		case i < 0:
			rules = append(rules, rule(kind.Group, "list", kind.Plural))
		default:
			rules[i].Resources = append(rules[i].Resources, kind.Plural)
		}
	}
	if namespaced && clusterScoped {
		rules = append(rules, rule("gateway-operator.konghq.com", "list", "controlplanes"))
	}
	return rules
}

// discoveryRules allow following the controller's settings to their sources, and to the gateways.
func discoveryRules() []rbacv1.PolicyRule {
	return []rbacv1.PolicyRule{rule("", "get", "pods", "configmaps", "secrets"), rule("coordination.k8s.io", "get", "leases")}
}

func (s Spec) access() []any {
	typed := func(kind string) metav1.TypeMeta {
		return metav1.TypeMeta{APIVersion: rbacv1.SchemeGroupVersion.String(), Kind: kind}
	}
	subjects := []rbacv1.Subject{{Kind: "ServiceAccount", Name: name, Namespace: s.Namespace}}
	objects := []any{&corev1.ServiceAccount{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "ServiceAccount"}, ObjectMeta: s.meta(s.Namespace)}}
	grant := func(kind, namespace string, rules []rbacv1.PolicyRule) {
		if rules != nil { // A Role and a ClusterRole are written alike, and so are their bindings.
			objects = append(objects, &rbacv1.Role{TypeMeta: typed(kind), ObjectMeta: s.meta(namespace), Rules: rules}, &rbacv1.RoleBinding{
				TypeMeta: typed(kind + "Binding"), ObjectMeta: s.meta(namespace), Subjects: subjects,
				RoleRef: rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: kind, Name: name},
			})
		}
	}
	if len(s.WatchNamespaces) == 0 {
		grant("ClusterRole", "", append(listRules(true, true), discoveryRules()...))
	} else if s.ClusterScoped {
		grant("ClusterRole", "", listRules(false, true))
	}
	for _, namespace := range s.namespaces() {
		var rules []rbacv1.PolicyRule
		if len(s.WatchNamespaces) > 0 { // The Job's own too, since the controller watches its publish Service's.
			rules = append(listRules(true, false), discoveryRules()...)
		}
		if s.PortForward && namespace == s.Namespace {
			rules = append(rules, rule("", "get", "pods/portforward"), rule("", "create", "pods/portforward"))
		}
		grant("Role", namespace, rules)
	}
	return objects
}
