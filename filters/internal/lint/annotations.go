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
	Doc:   "warn of konghq.com annotations that are misspelt, or on a kind that does not take them",
	Stage: pipeline.State,
	Run:   checkAnnotations,
}

var (
	onRoutes = []string{
		annotation.Plugins, annotation.Protocols, annotation.StripPath, annotation.PreserveHost, annotation.RedirectCode,
		annotation.RequestBuffering, annotation.ResponseBuffering, annotation.RegexPriority, annotation.Methods, annotation.SNIs,
		annotation.HostAliases, annotation.HeaderPrefix, annotation.HeaderSeparator, annotation.PathHandling,
	}
	onIngresses = append(slices.Clip(onRoutes), annotation.RegexPrefix, annotation.Rewrite)
	onServices  = []string{
		annotation.Plugins, annotation.Protocol, annotation.Path, annotation.ConnectTimeout, annotation.ReadTimeout, annotation.WriteTimeout,
		annotation.Retries, annotation.HostHeader, annotation.ClientCert, annotation.TLSVerify, annotation.TLSVerifyDepth,
		annotation.CASecrets, annotation.CAConfigMaps, annotation.UpstreamPolicy, annotation.Override, annotation.ServiceUpstream,
	}
	takenBy = map[string][]string{
		"Ingress": onIngresses, "TCPIngress": onRoutes, "UDPIngress": onRoutes,
		"HTTPRoute": onRoutes, "GRPCRoute": onRoutes, "TCPRoute": onRoutes, "UDPRoute": onRoutes, "TLSRoute": onRoutes,
		"Service": onServices, "KongServiceFacade": onServices,
		"KongConsumer": {annotation.Plugins}, "KongConsumerGroup": {annotation.Plugins}, "Gateway": {annotation.PublishService},
	}
)

func checkAnnotations(pass *pipeline.Pass) error {
	for kind, taken := range takenBy {
		for _, o := range pass.State.OfKind(kind) {
			for key := range o.GetAnnotations() {
				name := key
				if strings.HasPrefix(key, annotation.HeaderPrefix) {
					name = annotation.HeaderPrefix
				}
				if (strings.HasPrefix(key, annotation.Prefix) || key == annotation.ServiceUpstream) && key != annotation.Tags && !slices.Contains(taken, name) {
					pass.Report(codes.AnnotationIgnored, object.AtAnnotation(o, key), "%s means nothing on this kind of object", key).Suggest("%s", whereItBelongs(name, taken))
				}
			}
		}
	}
	return nil
}

func whereItBelongs(key string, taken []string) string {
	switch near := pipeline.NearMiss(key, taken); {
	case slices.Contains(onIngresses, key) && !slices.Contains(onRoutes, key):
		return "It works on an Ingress only."
	case near != "":
		return "Did you mean " + near + "?"
	case slices.Contains(onRoutes, key):
		return "It belongs on the Ingress or the route."
	case slices.Contains(onServices, key):
		return "It belongs on the Service."
	default:
		return "The controller has no such annotation."
	}
}
