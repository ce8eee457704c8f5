package operator

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/kicdump/kicdump/dump/internal/container"
	"github.com/kicdump/kicdump/pipeline/object"
)

// A manager is the container of Kong Operator itself. The zero value has the default flags.
type manager struct{ *container.Container }

func managersAmong(objects []*Object, store *object.Store) []manager {
	var pods []*corev1.Pod
	for _, o := range objects {
		pods = append(pods, &o.pod)
	}
	return managersIn(pods, container.InManifests(store))
}

// managersIn gives at least one.
func managersIn(pods []*corev1.Pod, source container.Source) (all []manager) {
	for _, pod := range pods {
		if c := container.Operator(pod, source); c != nil {
			all = append(all, manager{c})
		}
	}
	if all == nil {
		return []manager{{}}
	}
	return all
}

// flag looks on the command line, and then at the present and the deprecated variable.
func (m manager) flag(name string) (_ container.Value, isSet bool) {
	if m.Container == nil {
		return container.Value{}, false
	}
	if flag := m.Flag(name); flag.Origin != "" {
		return flag.Value, true
	}
	variable := strings.ToUpper(strings.ReplaceAll(name, "-", "_"))
	if value, isSet := m.Variable("KONG_OPERATOR_" + variable); isSet {
		return value, true
	}
	return m.Variable("GATEWAY_OPERATOR_" + variable)
}

func isKnown(value container.Value) bool { return !value.Secret && value.Unresolved == "" }

// text is empty for a flag that is not set, or whose value is not known.
func (m manager) text(name string) string {
	if value, _ := m.flag(name); isKnown(value) {
		return value.Text
	}
	return ""
}

func (m manager) version() string {
	if m.Container == nil {
		return ""
	}
	return m.Version()
}

func (m manager) controllerName() string { return cmp.Or(m.text("controller-name"), controllerName) }

func (m manager) disables(controller string) bool {
	on, err := strconv.ParseBool(m.text("enable-controller-" + controller))
	return err == nil && !on
}

// namespaces is empty if it watches all.
func (m manager) namespaces() []string {
	return strings.Fields(strings.ReplaceAll(m.text("watch-namespaces"), ",", " "))
}

func (m manager) watches(namespace string) bool {
	return len(m.namespaces()) == 0 || slices.Contains(m.namespaces(), namespace)
}

// managerOf prefers the manager that watches a namespace, since a cluster may have one for each team.
func managerOf(managers []manager, namespace string) manager {
	return managers[max(0, slices.IndexFunc(managers, func(m manager) bool { return m.watches(namespace) }))]
}
