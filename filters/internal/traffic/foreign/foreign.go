// Package foreign warns of annotations that this controller does not read.
package foreign

import (
	"slices"
	"strings"
	"sync"

	"github.com/kicdump/kicdump/filters/internal/annotation"
	"github.com/kicdump/kicdump/filters/internal/traffic"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/object"
)

// Filter finds the annotations that are not for this controller.
var Filter = &pipeline.Filter{
	Name:  "foreign-annotations",
	Doc:   "warn of other controllers' annotations and Kong's retired ones, and say what does the job now",
	Stage: pipeline.Model,
	Run:   traffic.Rules(findRetired, findForeign),
}

// A use is a route that an annotated object defines or stands behind.
type use struct {
	*traffic.View

	service *kong.Service
	route   *kong.Route
}

// eachAnnotated visits the objects that Kong serves and that have some annotations, with those keys in order.
func eachAnnotated(v *traffic.View, isWanted func(key string) bool, visit func(object.Object, []string, []use)) {
	uses := sync.OnceValue(func() map[object.Ref][]use { return usesByObject(v) })
	for _, kind := range []string{"Ingress", "TCPIngress", "HTTPRoute", "GRPCRoute", "Service", "KongConsumer"} {
		for _, o := range v.State.OfKind(kind) {
			var keys []string
			for key := range o.GetAnnotations() {
				if !strings.HasPrefix(key, annotation.Prefix) && key != annotation.Class && isWanted(key) {
					keys = append(keys, key)
				}
			}
			// A Service that no route uses is another controller's alone.
			if keys != nil && (kind != "Service" || uses()[object.RefOf(o)] != nil) {
				slices.Sort(keys)
				visit(o, keys, uses()[object.RefOf(o)])
			}
		}
	}
}

func usesByObject(v *traffic.View) map[object.Ref][]use {
	uses := map[object.Ref][]use{}
	for service, route := range v.Model.Routes() {
		owner := traffic.OwnerOf(route.Origin)
		uses[owner] = append(uses[owner], use{v, service, route})
		for _, backend := range service.Backends {
			uses[backend.Target] = append(uses[backend.Target], use{v, service, route})
		}
	}
	return uses
}
