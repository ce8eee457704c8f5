// Package annotation names the controller's annotations, and reads their values as it does.
package annotation

import (
	"regexp"
	"slices"
	"strings"

	"github.com/kicdump/kicdump/filters/internal/codes"
	"github.com/kicdump/kicdump/filters/internal/versions"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/object"
)

// Prefix starts most of the controller's annotations.
const Prefix = "konghq.com/"

// On many kinds.
const (
	Class   = "kubernetes.io/ingress.class"
	Plugins = Prefix + "plugins"
	Tags    = Prefix + "tags"
)

// On Ingresses and routes.
const (
	Protocols         = Prefix + "protocols"
	StripPath         = Prefix + "strip-path"
	PreserveHost      = Prefix + "preserve-host"
	RedirectCode      = Prefix + "https-redirect-status-code"
	ForceSSLRedirect  = "ingress.kubernetes.io/force-ssl-redirect"
	RequestBuffering  = Prefix + "request-buffering"
	ResponseBuffering = Prefix + "response-buffering"
	RegexPriority     = Prefix + "regex-priority"
	Methods           = Prefix + "methods"
	SNIs              = Prefix + "snis"
	HostAliases       = Prefix + "host-aliases"
	HeaderPrefix      = Prefix + "headers."
	HeaderSeparator   = Prefix + "headers-separator"
	PathHandling      = Prefix + "path-handling"
	RegexPrefix       = Prefix + "regex-prefix"
	Rewrite           = Prefix + "rewrite"
)

// On Services.
const (
	Protocol        = Prefix + "protocol"
	Path            = Prefix + "path"
	ConnectTimeout  = Prefix + "connect-timeout"
	ReadTimeout     = Prefix + "read-timeout"
	WriteTimeout    = Prefix + "write-timeout"
	Retries         = Prefix + "retries"
	HostHeader      = Prefix + "host-header"
	ClientCert      = Prefix + "client-cert"
	TLSVerify       = Prefix + "tls-verify"
	TLSVerifyDepth  = Prefix + "tls-verify-depth"
	CASecrets       = Prefix + "ca-certificates-secrets"
	CAConfigMaps    = Prefix + "ca-certificates-configmaps"
	UpstreamPolicy  = Prefix + "upstream-policy"
	Override        = Prefix + "override"
	ServiceUpstream = "ingress.kubernetes.io/service-upstream"
)

// On classes and Gateways.
const (
	DefaultClass   = "ingressclass.kubernetes.io/is-default-class"
	Unmanaged      = Prefix + "gatewayclass-unmanaged"
	PublishService = Prefix + "publish-service"
)

// Labels on Secrets and ConfigMaps.
const (
	CredentialLabel = Prefix + "credential"
	CALabel         = Prefix + "ca-cert"
)

// List splits a value at commas, and drops space and empty entries.
func List(value string) (items []string) {
	for item := range strings.SplitSeq(value, ",") {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

// Headers reads the header matches among annotations. It is nil if there are none.
func Headers(annotations map[string]string) (headers map[string][]string) {
	separator, given := annotations[HeaderSeparator]
	if !given {
		separator = ","
	}
	for key, value := range annotations {
		name, ok := strings.CutPrefix(key, HeaderPrefix)
		if !ok || name == "" || value == "" {
			continue
		}
		if headers == nil {
			headers = map[string][]string{}
		}
		for one := range strings.SplitSeq(value, separator) {
			headers[name] = append(headers[name], strings.TrimSpace(one))
		}
	}
	return headers
}

// PluginUses reads a list of plugins, each NAME or NAMESPACE:NAME.
func PluginUses(value string, by object.Place) (uses []kong.PluginUse) {
	for item := range strings.SplitSeq(value, ",") {
		namespace, name, spelled := strings.Cut(item, ":")
		if !spelled {
			namespace, name = "", item
		}
		if strings.TrimSpace(item) != "" && name != "" && (namespace != "" || !spelled) {
			namespace, name = strings.TrimSpace(namespace), strings.TrimSpace(name)
			uses = append(uses, kong.PluginUse{Namespace: namespace, Name: name, By: by})
		}
	}
	return uses
}

// PluginsOf reads the plugins that an object's annotation names.
func PluginsOf(o object.Object) []kong.PluginUse {
	if value := o.GetAnnotations()[Plugins]; value != "" {
		return PluginUses(value, object.AtAnnotation(o, Plugins))
	}
	return nil
}

// Tag gives the tags of an entity that is tied to o, and records where the user's own came from.
func Tag(origin *kong.Origin, o object.Object, extra ...string) []string {
	if o.GetAnnotations()[Tags] != "" {
		origin.Supply("tags", object.AtAnnotation(o, Tags))
	}
	return kong.Tags(o, extra...)
}

// Ignored reports a value that the controller cannot use. Only annotations that redaction keeps may be passed.
func Ignored(pass *pipeline.Pass, at object.Place, key, value, want string) {
	pass.Report(codes.AnnotationIgnored, at, "%s: %q is ignored", key, value).Suggest("The value must be %s.", want)
}

// KnownProtocols are those that the controller takes in an annotation, and that every Kong has.
// The controller does not know udp.
const KnownProtocols = "http, https, grpc, grpcs, tls, tcp, tls_passthrough"

// IsProtocol reports whether the controller takes a protocol. Only Kong Enterprise has ws and wss.
func IsProtocol(name string) bool {
	return slices.Contains(List(KnownProtocols), name) || name == "ws" || name == "wss"
}

const dnsName = `[a-zA-Z0-9]+(-[a-zA-Z0-9]+)*(\.[a-zA-Z0-9]+(-[a-zA-Z0-9]+)*)*`

// What the controller takes for a host, a server name and a method.
var (
	IsHost   = regexp.MustCompile(`^(\*\.)?` + dnsName + `(\.\*)?$`).MatchString
	isSNI    = regexp.MustCompile(`^` + dnsName + `$`).MatchString
	IsMethod = regexp.MustCompile(`^[A-Z]+$`).MatchString
)

// SNIRule gives what a release takes for a server name.
func SNIRule(release *versions.Release) func(string) bool {
	if release.Has(versions.WildcardSNIs) {
		return IsHost
	}
	return isSNI
}
