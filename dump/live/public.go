package live

import (
	"context"
	"path"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kicdump/kicdump/filters/read"
)

// isPublic reports whether the text of a setting only names objects of the cluster.
// A bundle has their names anyway, so it is no secret, even if the controller takes it from one.
func (s Search) isPublic(ctx context.Context, flag, text string) bool {
	const gatewayAPI = "/apis/gateway.networking.k8s.io/v1"
	namespace, name, _ := strings.Cut(text, "/")
	switch flag {
	case "ingress-class":
		return s.hasAll(ctx, "/apis/networking.k8s.io/v1/ingressclasses", text)
	case "gateway-api-controller-name":
		return s.hasAll(ctx, gatewayAPI+"/gatewayclasses", text)
	case "watch-namespace":
		return s.hasAll(ctx, "/api/v1/namespaces", strings.Split(text, ",")...)
	case "publish-service", "publish-service-udp":
		return s.hasAll(ctx, path.Join("/api/v1/namespaces", namespace, "services"), name)
	case "gateway-to-reconcile":
		return s.hasAll(ctx, path.Join(gatewayAPI, "namespaces", namespace, "gateways"), name)
	default:
		return false
	}
}

// hasAll reports whether a list has each name, as that of an object or of a GatewayClass's controller.
func (s Search) hasAll(ctx context.Context, list string, names ...string) bool {
	type named struct {
		Metadata metav1.ObjectMeta `json:"metadata"`
		Spec     struct {
			ControllerName string `json:"controllerName"`
		} `json:"spec"`
	}
	objects, _ := read.List(ctx, s.Cluster, list, nil, all[named])
	for _, name := range names {
		bearsIt := func(o *named) bool { return name == o.Metadata.Name || name == o.Spec.ControllerName }
		if name == "" || !slices.ContainsFunc(objects, bearsIt) {
			return false
		}
	}
	return true
}
