// Package routes applies annotations to the routes of every kind of object.
package routes

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/kicdump/kicdump/filters/internal/annotation"
	"github.com/kicdump/kicdump/filters/internal/codes"
	"github.com/kicdump/kicdump/filters/internal/versions"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/object"
)

// Annotations applies them.
var Annotations = &pipeline.Filter{
	Name:  "route-annotations",
	Doc:   "apply the annotations of Ingresses and Gateway API routes to their Kong routes",
	Stage: pipeline.Model,
	Run:   annotateRoutes,
}

func annotateRoutes(pass *pipeline.Pass) error {
	isSNI := annotation.SNIRule(versions.Of(&pass.Settings))
	for _, route := range pass.Model.Routes() {
		owner := pass.State.Find(route.Origin.Owner().Object)
		if owner == nil {
			continue
		}
		a := annotator{pass, route, owner, isSNI}
		a.behaviour()
		if route.Expression == nil {
			a.matching()
			settleProtocols(route)
		} else {
			a.reportUnmatched()
		}
		route.Origin.Plugins = append(annotation.PluginsOf(owner), route.Origin.Plugins...)
	}
	return nil
}

type annotator struct {
	pass  *pipeline.Pass
	route *kong.Route
	owner object.Object
	isSNI func(string) bool
}

// read sets a field from an annotation, if parse takes its value.
func read[T any](a annotator, key, field, want string, into *T, parse func(string) (T, bool)) {
	value, given := a.owner.GetAnnotations()[key]
	if !given {
		return
	}
	at := object.AtAnnotation(a.owner, key)
	if parsed, ok := parse(value); ok {
		*into = parsed
		a.route.Origin.Supply(field, at)
	} else {
		annotation.Ignored(a.pass, at, key, value, want)
	}
}

func trueOrFalse(value string) (*bool, bool) {
	isTrue := strings.EqualFold(value, "true")
	return &isTrue, isTrue || strings.EqualFold(value, "false")
}

func anyBool(value string) (*bool, bool) {
	parsed, err := strconv.ParseBool(strings.ToLower(value))
	return &parsed, err == nil
}

// listOf parses a list that is not empty, all of whose entries are valid.
func listOf(valid func(string) bool) func(string) ([]string, bool) {
	return func(value string) ([]string, bool) {
		items := annotation.List(value)
		return items, items != nil && !slices.ContainsFunc(items, func(item string) bool { return !valid(item) })
	}
}

func (a annotator) behaviour() {
	route := a.route
	read(a, annotation.StripPath, "strip_path", "true or false", &route.StripPath, trueOrFalse)
	read(a, annotation.PreserveHost, "preserve_host", "true or false", &route.PreserveHost, trueOrFalse)
	read(a, annotation.RequestBuffering, "request_buffering", "true or false", &route.RequestBuffering, anyBool)
	read(a, annotation.ResponseBuffering, "response_buffering", "true or false", &route.ResponseBuffering, anyBool)
	if a.owner.GetAnnotations()[annotation.ForceSSLRedirect] == "true" {
		route.HTTPSRedirectStatusCode = 302
		route.Protocols = secure(route.Protocols)
		route.Origin.Supply("protocols", object.AtAnnotation(a.owner, annotation.ForceSSLRedirect))
	}
	read(a, annotation.RedirectCode, "https_redirect_status_code", wantRedirectCode,
		&route.HTTPSRedirectStatusCode, redirectCode)
	read(a, annotation.Protocols, "protocols", wantProtocols, &route.Protocols, listOf(annotation.IsProtocol))
}

func redirectCode(value string) (int, bool) {
	code, _ := strconv.Atoi(value)
	return code, slices.Contains([]int{301, 302, 307, 308, 426}, code)
}

func wholeNumber(value string) (*int, bool) {
	n, err := strconv.Atoi(value)
	return &n, err == nil
}

func mentions(protocols []string, family string) bool {
	return slices.ContainsFunc(protocols, func(p string) bool { return strings.Contains(p, family) })
}

func secure(protocols []string) []string {
	switch grpc := mentions(protocols, "grpc"); {
	case grpc && mentions(protocols, "http"):
		return []string{"grpcs", "https"}
	case grpc:
		return []string{"grpcs"}
	default:
		return []string{"https"}
	}
}

// settleProtocols resolves a mix of gRPC and anything else in favour of HTTP.
func settleProtocols(route *kong.Route) {
	if !mentions(route.Protocols, "grpc") {
		return
	}
	isUnknown := func(protocol string) bool { return !annotation.IsProtocol(protocol) }
	if mentions(route.Protocols, "http") || slices.ContainsFunc(route.Protocols, isUnknown) {
		route.Protocols = []string{"http", "https"}
	}
	route.StripPath = nil
}

const (
	wantRedirectCode = "301, 302, 307, 308 or 426"
	wantProtocols    = "a list of " + annotation.KnownProtocols
	wantMethods      = "a list of methods such as GET,POST; with one invalid entry, the whole list is ignored"
	wantSNIs         = "a list of host names without wildcards; with one invalid entry, the whole list is ignored"
	wantHosts        = "a list of host names without scheme, port or underscore; with one invalid entry, " +
		"the whole list is ignored"
)

func methods(value string) ([]string, bool) {
	return listOf(annotation.IsMethod)(strings.ToUpper(value))
}

var versioned = regexp.MustCompile(`v\d`)

func pathHandling(value string) (string, bool) { return value, versioned.MatchString(value) }

func (a annotator) matching() {
	route := a.route
	read(a, annotation.RegexPriority, "regex_priority", "a whole number", &route.RegexPriority, wholeNumber)
	read(a, annotation.PathHandling, "path_handling", "v0 or v1", &route.PathHandling, pathHandling)
	read(a, annotation.Methods, "methods", wantMethods, &route.Methods, methods)
	read(a, annotation.SNIs, "snis", wantSNIs, &route.SNIs, func(value string) ([]string, bool) {
		snis, valid := listOf(a.isSNI)(value)
		return snis, valid || snis == nil // An empty one clears them.
	})
	read(a, annotation.HostAliases, "hosts", wantHosts, &route.Hosts, func(value string) ([]string, bool) {
		aliases, valid := listOf(annotation.IsHost)(value)
		hosts := slices.Clone(route.Hosts)
		for _, alias := range aliases {
			if !slices.Contains(hosts, alias) {
				hosts = append(hosts, alias)
			}
		}
		return hosts, valid
	})
	if headers := annotation.Headers(a.owner.GetAnnotations()); headers != nil {
		if len(route.Headers) > 0 {
			a.pass.Report(codes.FieldIgnored, route.Origin.Owner().Dot("headers"),
				"the %s annotations replace the rule's own header matches", annotation.HeaderPrefix+"*").
				Suggest("Match on headers in the rule, or in annotations, but not in both.")
		}
		route.Headers = headers
		for name := range headers {
			route.Origin.Supply("headers."+name, object.AtAnnotation(a.owner, annotation.HeaderPrefix+name))
		}
	}
}

// reportUnmatched reports the annotations that did not get into a route's expression.
func (a annotator) reportUnmatched() {
	owner := a.route.Origin.Owner()
	isIngressRule := owner.Object.Kind == "Ingress" && owner.Field != "spec.defaultBackend"
	takesSNIs := isIngressRule || owner.Object.Kind == "HTTPRoute" || owner.Object.Kind == "GRPCRoute"
	lists := map[string]func(string) ([]string, bool){
		annotation.Methods:     methods,
		annotation.HostAliases: listOf(annotation.IsHost),
		annotation.SNIs:        listOf(a.isSNI),
	}
	for key, value := range a.owner.GetAnnotations() {
		parse := lists[key]
		isMatcher := parse != nil || strings.HasPrefix(key, annotation.HeaderPrefix)
		isTaken := isIngressRule || key == annotation.SNIs && takesSNIs
		switch {
		case key == annotation.RegexPriority, key == annotation.PathHandling, isMatcher && !isTaken:
			a.pass.Report(codes.AnnotationIgnored, object.AtAnnotation(a.owner, key),
				"under the expressions router, %s is ignored here", key)
		case parse != nil:
			if _, valid := parse(value); !valid {
				a.pass.Report(codes.AnnotationIgnored, object.AtAnnotation(a.owner, key),
					"%s: %q has an invalid entry, which is ignored", key, value)
			}
		}
	}
}
