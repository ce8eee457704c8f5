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
	namespaces := append([]string{s.Namespace}, s.WatchNamespaces...)
	slices.Sort(namespaces)
	return slices.Compact(namespaces)
}

func rule(group, verb string, resources ...string) rbacv1.PolicyRule {
	return rbacv1.PolicyRule{APIGroups: []string{group}, Resources: resources, Verbs: []string{verb}}
}

func (s Spec) hasClusterRole() bool { return len(s.WatchNamespaces) == 0 || s.ClusterScoped }

// listRules allow the lists of what the controller watches, of its Events, and of pods and Deployments, to find it.
func listRules(namespaced, clusterScoped bool) (rules []rbacv1.PolicyRule) {
	if namespaced {
		rules = append(rules, rule("", "list", "events", "pods"), rule("apps", "list", "deployments"))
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
		rules = append(rules, rule("gateway-operator.konghq.com", "list", "controlplanes"),
			rule("admissionregistration.k8s.io", "list", "validatingwebhookconfigurations"),
			rule("cert-manager.io", "list", "clusterissuers"))
	}
	return rules
}

// discoveryRules allow following the controller's settings to their sources, and to the gateways.
func discoveryRules() []rbacv1.PolicyRule {
	return []rbacv1.PolicyRule{
		rule("", "get", "pods", "configmaps", "secrets"),
		rule("coordination.k8s.io", "get", "leases"),
	}
}

func (s Spec) access() []any {
	account := &corev1.ServiceAccount{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "ServiceAccount"},
		ObjectMeta: meta(s.Namespace),
	}
	objects := append([]any{account}, s.grant("ClusterRole", "", s.clusterRules())...)
	for _, namespace := range s.namespaces() {
		objects = append(objects, s.grant("Role", namespace, s.rulesIn(namespace))...)
	}
	return objects
}

func (s Spec) clusterRules() []rbacv1.PolicyRule {
	switch {
	case len(s.WatchNamespaces) == 0:
		return append(listRules(true, true), discoveryRules()...)
	case s.ClusterScoped:
		return listRules(false, true)
	default:
		return nil
	}
}

func (s Spec) rulesIn(namespace string) (rules []rbacv1.PolicyRule) {
	if len(s.WatchNamespaces) > 0 { // The Job's own too, since the controller watches its publish Service's.
		rules = append(listRules(true, false), discoveryRules()...)
	}
	if s.PortForward && namespace == s.Namespace {
		rules = append(rules, rule("", "get", "pods/portforward"), rule("", "create", "pods/portforward"))
	}
	return rules
}

// grant gives a role and its binding, or nothing for no rules. A Role and a ClusterRole are written alike.
func (s Spec) grant(kind, namespace string, rules []rbacv1.PolicyRule) []any {
	if rules == nil {
		return nil
	}
	version := rbacv1.SchemeGroupVersion.String()
	role := &rbacv1.Role{
		TypeMeta:   metav1.TypeMeta{APIVersion: version, Kind: kind},
		ObjectMeta: meta(namespace),
		Rules:      rules,
	}
	binding := &rbacv1.RoleBinding{
		TypeMeta:   metav1.TypeMeta{APIVersion: version, Kind: kind + "Binding"},
		ObjectMeta: meta(namespace),
		Subjects:   []rbacv1.Subject{{Kind: "ServiceAccount", Name: name, Namespace: s.Namespace}},
		RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: kind, Name: name},
	}
	return []any{role, binding}
}
