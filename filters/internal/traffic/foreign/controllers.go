package foreign

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/kicdump/kicdump/filters/internal/annotation"
	"github.com/kicdump/kicdump/filters/internal/codes"
	"github.com/kicdump/kicdump/filters/internal/lookup"
	"github.com/kicdump/kicdump/filters/internal/traffic"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/object"
)

// controllers maps the part of a key before its slash to whose it is. Redaction keeps the keys of the same ones.
var controllers = []struct{ prefix, name string }{
	{"nginx.ingress.kubernetes.io/", "ingress-nginx"},
	{"nginx.org/", "NGINX's controller"},
	{"nginx.com/", "NGINX's controller"},
	{"traefik.", "Traefik"},
	{"haproxy.org/", "HAProxy"},
	{"haproxy.com/", "HAProxy"},
	{"haproxy-ingress.github.io/", "HAProxy"},
	{"haproxy.router.openshift.io/", "OpenShift's router"},
	{"route.openshift.io/", "OpenShift's router"},
	{"alb.ingress.kubernetes.io/", "AWS's load balancer controller"},
	{"appgw.ingress.kubernetes.io/", "Azure's Application Gateway"},
	{"networking.gke.io/managed-certificates", "GKE's controller"},
	{"networking.gke.io/v1beta1.FrontendConfig", "GKE's controller"},
	{"kubernetes.io/ingress.allow-http", "GKE's controller"},
	{"kubernetes.io/ingress.global-static-ip-name", "GKE's controller"},
	{"projectcontour.io/", "Contour"},
	{"contour.heptio.com/", "Contour"},
	{"k8s.apisix.apache.org/", "APISIX"},
	{"ingress.cilium.io/", "Cilium"},
	{"ingress.pomerium.io/", "Pomerium"},
	{"higress.io/", "Higress"},
	{"zalando.org/skipper-", "Skipper"},
}

// controllerOf says whose an annotation is. It is empty for this controller's, and for one that no controller reads.
func controllerOf(key string) string {
	for _, controller := range controllers {
		if strings.HasPrefix(key, controller.prefix) {
			return controller.name
		}
	}
	isOurs := key == annotation.ForceSSLRedirect || key == annotation.ServiceUpstream
	if !isOurs && strings.Contains(key, "ingress.kubernetes.io/") {
		return "another controller"
	}
	return ""
}

func findForeign(v *traffic.View) {
	isForeign := func(key string) bool { return successorOf(key) == "" && controllerOf(key) != "" }
	allJobs := sync.OnceValue(jobs)
	eachAnnotated(v, isForeign, func(o object.Object, keys []string, uses []use) {
		reportForeign(v, o, keys, allJobs(), uses)
	})
}

// reportForeign makes one finding of the annotations that share a job, unless that is done in Kong's own way too.
func reportForeign(v *traffic.View, o object.Object, keys []string, all []job, uses []use) {
	keysByJob := map[int][]string{}
	for _, key := range keys {
		i := slices.IndexFunc(all, func(j job) bool { return j.has(key) })
		if i < 0 || !all[i].isMoot(o.GetAnnotations()[key]) {
			keysByJob[i] = append(keysByJob[i], key)
		}
	}
	for _, i := range slices.Sorted(maps.Keys(keysByJob)) {
		keys := keysByJob[i]
		at := object.AtAnnotation(o, keys[0])
		what := fmt.Sprintf("%s is for %s, and does nothing in Kong", keys[0], controllerOf(keys[0]))
		some, more := lookup.Some(keys, 1)
		if more != nil {
			what = fmt.Sprintf("%s are for %s, and do nothing in Kong", some, controllerOf(keys[0]))
		}
		if i < 0 {
			finding := v.Report(codes.AnnotationForeign, at, "%s", what)
			finding.More, finding.Severity = more, pipeline.Info
			continue
		}
		j := all[i]
		if j.isDone != nil && len(uses) > 0 && !slices.ContainsFunc(uses, j.isUndone) {
			continue
		}
		finding := v.Report(cmp.Or(j.code, codes.AnnotationForeign), at, "%s: %s", what, j.lost)
		finding.More, finding.Hint = more, j.instead
		// Another controller may well route to the same Service.
		if object.RefOf(o).Kind == "Service" && !j.describesPods {
			finding.Severity = pipeline.Info
		}
	}
}
