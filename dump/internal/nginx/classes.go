package nginx

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	netv1 "k8s.io/api/networking/v1"
	"k8s.io/utils/ptr"

	"github.com/kicdump/kicdump/pipeline/object"
)

// classes holds the names of those that only annotations show to be ingress-nginx's.
type classes map[string]bool

// otherController matches the usual classes of other controllers, where such annotations are leftovers.
var otherController = regexp.MustCompile(`kong|traefik|haproxy|contour|istio|cilium|apisix|azure|\b(alb|gce)\b`)

func classesIn(objects *object.Store, isKongs map[object.Ref]bool) classes {
	found, kongs := classes{}, classes{"": true}
	for _, ingress := range object.List[*netv1.Ingress](objects) {
		name := classOf(ingress)
		kongs[name] = kongs[name] || isKongs[object.RefOf(ingress)]
		if hasAnnotation(ingress, annotationPrefix) && !otherController.MatchString(name) {
			found[name] = true
		}
	}
	maps.DeleteFunc(found, func(name string, _ bool) bool { return kongs[name] })
	return found
}

func classOf(ingress *netv1.Ingress) string {
	return ptr.Deref(ingress.Spec.IngressClassName, ingress.Annotations["kubernetes.io/ingress.class"])
}

func hasAnnotation(ingress *netv1.Ingress, prefix string) bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(ingress.Annotations)), func(key string) bool {
		return strings.HasPrefix(key, prefix)
	})
}

// ingressClass is nil if the objects lack it.
func ingressClass(objects *object.Store, name string) *netv1.IngressClass {
	for _, class := range object.List[*netv1.IngressClass](objects) {
		if class.Name == name || name == "" && class.Annotations[netv1.AnnotationIsDefaultIngressClass] == "true" {
			return class
		}
	}
	return nil
}

// take goes by the IngressClass. Manifests seldom have that, and then it goes by names and annotations.
func (c classes) take(objects *object.Store, ingress *netv1.Ingress) bool {
	name := classOf(ingress)
	if class := ingressClass(objects, name); class != nil {
		controller, isKubernetes := strings.CutPrefix(class.Spec.Controller, "k8s.io/")
		return isKubernetes && strings.Contains(controller, "nginx")
	}
	if name == "" {
		return hasAnnotation(ingress, annotationPrefix)
	}
	return (c[name] || strings.Contains(name, "nginx")) && !hasAnnotation(ingress, "nginx.org/")
}

// LosesIngress reports whether one that may have been ingress-nginx's is gone, or has another controller's class.
func LosesIngress(before, after *object.Store) bool {
	c := classesIn(before, nil)
	return slices.ContainsFunc(object.List[*netv1.Ingress](before), func(was *netv1.Ingress) bool {
		is := object.Get[*netv1.Ingress](after, was.Namespace, was.Name)
		return c.take(before, was) && (is == nil || !c.take(after, is))
	})
}

// A config is what the ConfigMap of one controller sets.
type config struct {
	values map[string]string
	// doubt says what of it is not known.
	doubt string
}

const instanceLabel = "app.kubernetes.io/instance"

// configOf finds the ConfigMap of a class. Of several that may be it, it takes what they agree on.
func (c *Controller) configOf(class string) config {
	if known, isKnown := c.configs[class]; isKnown {
		return known
	}
	candidates := slices.DeleteFunc(slices.Clone(object.List[*corev1.ConfigMap](c.objects)), isUnrelated)
	if own := ingressClass(c.objects, class); own != nil && own.Labels[instanceLabel] != "" {
		candidates = slices.DeleteFunc(candidates, func(m *corev1.ConfigMap) bool {
			return m.Labels[instanceLabel] != "" && m.Labels[instanceLabel] != own.Labels[instanceLabel]
		})
	}
	if named := namedAfter(class, candidates); len(named) > 0 {
		candidates = named
	}
	found := config{doubt: "the settings of ingress-nginx's ConfigMap, which the baseline does not have"}
	if len(candidates) > 0 {
		found = config{values: maps.Clone(candidates[0].Data)}
	}
	for _, other := range candidates {
		for _, key := range slices.Concat(inherited, global) {
			if other.Data[key] != candidates[0].Data[key] {
				delete(found.values, key)
				found.doubt = "the settings in which ingress-nginx's ConfigMaps differ, since several fit the class"
			}
		}
	}
	c.configs[class] = found
	return found
}

// configMapName matches the names that the charts and the manifests of the controller give it.
var configMapName = regexp.MustCompile(`nginx.*-controller$|^nginx-configuration$`)

func isUnrelated(m *corev1.ConfigMap) bool {
	hasKey := func(key string) bool { return m.Data[key] != "" }
	mayBeIt := strings.Contains(m.Namespace+m.Name+m.Labels["app.kubernetes.io/name"], "nginx")
	return !configMapName.MatchString(m.Name) &&
		!(mayBeIt && (slices.ContainsFunc(inherited, hasKey) || slices.ContainsFunc(global, hasKey)))
}

// namedAfter keeps those whose name or namespace has a word that sets a class apart, such as internal.
func namedAfter(class string, candidates []*corev1.ConfigMap) []*corev1.ConfigMap {
	return slices.DeleteFunc(slices.Clone(candidates), func(m *corev1.ConfigMap) bool {
		words := strings.Split(m.Namespace+"-"+m.Name, "-")
		return !slices.ContainsFunc(strings.Split(class, "-"), func(word string) bool {
			return word != "nginx" && word != "ingress" && slices.Contains(words, word)
		})
	})
}
