// Package lint warns of what Kong takes, but that is unlikely to be what was meant.
package lint

import (
	"slices"
	"strings"

	"github.com/kicdump/kicdump/filters/internal/annotation"
	"github.com/kicdump/kicdump/filters/internal/codes"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/object"
)

// Annotations finds the annotations that do nothing.
var Annotations = &pipeline.Filter{
	Name:  "stray-annotations",
	Doc:   "warn of konghq.com annotations that are misspelt, or on a kind that does not support them",
	Stage: pipeline.State,
	Run:   checkAnnotations,
}

func checkAnnotations(pass *pipeline.Pass) error {
	for kinds, taken := range map[string][]string{
		"Ingress": slices.Concat(annotation.OnRoutes, annotation.OnIngressesAlone),
		"TCPIngress UDPIngress HTTPRoute GRPCRoute TCPRoute UDPRoute TLSRoute": annotation.OnRoutes,
		"Service KongServiceFacade":      annotation.OnServices,
		"KongConsumer KongConsumerGroup": {annotation.Plugins},
		"Gateway":                        {annotation.PublishService},
	} {
		for kind := range strings.FieldsSeq(kinds) {
			for _, o := range pass.State.OfKind(kind) {
				reportStrays(pass, o, taken)
			}
		}
	}
	return nil
}

func reportStrays(pass *pipeline.Pass, o object.Object, taken []string) {
	for key := range o.GetAnnotations() {
		name := key
		if strings.HasPrefix(key, annotation.HeaderPrefix) {
			name = annotation.HeaderPrefix
		}
		isOurs := strings.HasPrefix(key, annotation.Prefix) || key == annotation.ServiceUpstream
		if !isOurs || key == annotation.Tags || slices.Contains(taken, name) {
			continue
		}
		pass.Report(codes.AnnotationIgnored, object.AtAnnotation(o, key),
			"%s means nothing on this kind of object", key).Suggest("%s", whereItBelongs(name, taken))
	}
}

func whereItBelongs(key string, taken []string) string {
	place, near := annotation.PlaceFor(key), pipeline.NearMiss(key, taken)
	switch {
	case key == annotation.Protocol || key == annotation.Protocols:
		// They are a letter apart, and the wrong one turns a working route into a 426 or a 502.
		return annotation.Protocol + " goes on the Service, and is what its pods speak. " +
			annotation.Protocols + " goes on the Ingress or the route, and is what clients may use."
	case key == annotation.Override:
		return annotation.InPlaceOfKongIngress
	case place == "the Service":
		return "It belongs on the Service, where it applies to every route to that Service."
	case place != "":
		return "It belongs on " + place + "."
	case near != "":
		return "Did you mean " + near + "?"
	default:
		return "The controller has no such annotation."
	}
}
