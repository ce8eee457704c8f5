package proxying

import (
	"net/netip"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/kicdump/kicdump/filters/internal/annotation"
	"github.com/kicdump/kicdump/filters/internal/codes"
	"github.com/kicdump/kicdump/filters/internal/lookup"
	"github.com/kicdump/kicdump/filters/internal/traffic"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/object"
)

func checkHost(v *traffic.View, service *kong.Service, k8sService *corev1.Service) {
	hasHostHeader := k8sService.Annotations[annotation.HostHeader] != ""
	external := strings.TrimSuffix(k8sService.Spec.ExternalName, ".")
	if !hasHostHeader && (k8sService.Spec.Type != corev1.ServiceTypeExternalName || isNearby(v, external)) {
		return
	}
	for _, route := range service.Routes {
		_, isChosen := route.Origin.Fields["preserve_host"]
		setsHost := slices.ContainsFunc(v.Running(service, route), setsHostHeader)
		if !ptr.Deref(route.PreserveHost, false) || isChosen || setsHost || v.MayNotProxy(service, route) {
			continue
		}
		at := object.Place{Object: traffic.OwnerOf(route.Origin)}
		switch {
		case hasHostHeader:
			v.Report(codes.HostPreserved, at, "it keeps the client's Host header, so the %s of %s does nothing",
				annotation.HostHeader, lookup.NameOf(k8sService)).Involve(object.RefOf(k8sService))
		case !slices.Contains(traffic.HostsOf(v.State.Find(at.Object)), external):
			v.Report(codes.HostPreserved, at, "%s gets the client's Host header, and not its own name", external).
				Involve(object.RefOf(k8sService))
		}
	}
}

// isNearby reports whether an ExternalName stands for something in the cluster or beside it, which takes any Host.
func isNearby(v *traffic.View, host string) bool {
	if _, err := netip.ParseAddr(host); err == nil {
		return true
	}
	labels := strings.Split(host, ".")
	if len(labels) == 2 && object.Get[*corev1.Service](v.Objects, labels[1], labels[0]) != nil {
		return true
	}
	return len(labels) == 1 || slices.Contains(labels, "svc") ||
		traffic.IsOneOf(labels[len(labels)-1], "local internal")
}

func setsHostHeader(plugin *kong.Plugin) bool {
	if plugin.Name != "request-transformer" {
		return false
	}
	isUsers := strings.HasSuffix(traffic.OwnerOf(plugin.Origin).Kind, "Plugin")
	for field, text := range traffic.TemplatesOf(plugin) {
		// Redaction hides the name too in what comes from a Secret, so that may be any header.
		_, _, isSupplied := plugin.Origin.Supplier(field)
		mayBeHost := isUsers && isSupplied || strings.HasPrefix(strings.ToLower(text), "host:")
		if mayBeHost && strings.Contains(field, ".headers") {
			return true
		}
	}
	return false
}
