package pipeline

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/kicdump/kicdump/pipeline/kong"
)

// Settings are all that translation depends on besides the objects: the controller's flags, what it learns from Kong,
// and the time. [Options] documents them.
type Settings struct {
	Now time.Time `json:"now"`

	// ControllerVersion is the release to match, such as 3.4.18 or operator-2.1.0. It is empty in the settings of a
	// bundle that is older than this field, which is translated as it was then: see [Settings.KnowsVersions].
	ControllerVersion string `json:"controllerVersion,omitempty"`
	// Revision counts the corrections to how releases are modelled. A bundle is translated as it was when it was made.
	Revision int `json:"revision,omitempty"`

	IngressClass           string          `json:"ingressClass"`
	WatchNamespaces        []string        `json:"watchNamespaces,omitempty"`
	GatewayControllerName  string          `json:"gatewayControllerName"`
	GatewayToReconcile     string          `json:"gatewayToReconcile,omitempty"`
	SecretLabelSelector    string          `json:"secretLabelSelector,omitempty"`
	ConfigMapLabelSelector string          `json:"configMapLabelSelector"`
	PublishService         string          `json:"publishService,omitempty"`
	PublishServiceUDP      string          `json:"publishServiceUDP,omitempty"`
	CombinedServices       bool            `json:"combinedServices,omitempty"`
	DrainSupport           bool            `json:"drainSupport,omitempty"`
	ClusterDomain          string          `json:"clusterDomain,omitempty"`
	Workspace              string          `json:"workspace,omitempty"`
	FilterTags             []string        `json:"filterTags"`
	SkipCACertificates     bool            `json:"skipCACertificates,omitempty"`
	BackfillFallback       bool            `json:"backfillFallback,omitempty"`
	KonnectLicensing       bool            `json:"konnectLicensing,omitempty"`
	DisabledControllers    []string        `json:"disabledControllers,omitempty"`
	FeatureGates           map[string]bool `json:"featureGates"`
	AssumeAttached         bool            `json:"assumeAttached,omitempty"`

	KongVersion  string `json:"kongVersion"`
	RouterFlavor string `json:"routerFlavor"`
	// KongListeners maps the ports that Kong listens on to HTTP, HTTPS, TCP, TLS or UDP, and
	// KongPlugins lists the plugins that it has enabled. Each is nil if it is not known.
	KongListeners map[int]string `json:"kongListeners,omitzero"`
	KongPlugins   []string       `json:"kongPlugins,omitzero"`
	Kong          KongConf       `json:"kong,omitzero"`

	// Origins says, by option, where each setting that is not assumed came from.
	Origins map[string]string `json:"origins,omitempty"`
}

// The controller's feature gates.
const (
	GateFillIDs       = "FillIDs"
	GateCustomEntity  = "KongCustomEntity"
	GateGatewayAlpha  = "GatewayAlpha"
	GateRewriteURIs   = "RewriteURIs"
	GateServiceFacade = "KongServiceFacade"
	GateFallback      = "FallbackConfiguration"
)

const newestController = "3.5.13"

// DefaultSettings are those of a controller started with no flags, beside Kong 3.9. Set Now before a run.
func DefaultSettings() Settings {
	return Settings{
		ControllerVersion:      newestController,
		Revision:               1,
		IngressClass:           "kong",
		GatewayControllerName:  "konghq.com/kic-gateway-controller",
		ConfigMapLabelSelector: "konghq.com/configmap",
		FilterTags:             []string{"managed-by-ingress-controller"},
		KongVersion:            "3.9.1",
		RouterFlavor:           kong.TraditionalCompatible,
		FeatureGates: map[string]bool{
			GateFillIDs: true, GateCustomEntity: true, "SanitizeKonnectConfigDumps": true,
			GateGatewayAlpha: false, GateRewriteURIs: false, GateServiceFacade: false, GateFallback: false,
		},
	}
}

// Clone returns settings that can be changed without changing these.
func (s Settings) Clone() Settings {
	s.FeatureGates = maps.Clone(s.FeatureGates)
	s.Origins = maps.Clone(s.Origins)
	s.DisabledControllers = slices.Clone(s.DisabledControllers)
	return s
}

// KnowsVersions is false for settings that were written when kicdump knew one controller and one Kong's schemas.
// A run with those knows no more, so that it gives what it gave then.
func (s *Settings) KnowsVersions() bool { return s.ControllerVersion != "" }

// Expressions reports whether Kong has the expressions router, the only one that changes translation.
func (s *Settings) Expressions() bool { return s.RouterFlavor == kong.Expressions }

// Enterprise reports whether Kong is the Enterprise edition, whose versions have four parts.
func (s *Settings) Enterprise() bool {
	release, _, _ := strings.Cut(s.KongVersion, "-")
	return strings.Count(release, ".") == 3 || strings.Contains(s.KongVersion, "enterprise")
}

// KongAtLeast reports whether Kong is of this version or a later one.
func (s *Settings) KongAtLeast(major, minor int) bool {
	hasMajor, hasMinor := s.kongNumbers()
	return slices.Compare([]int{hasMajor, hasMinor}, []int{major, minor}) >= 0
}

func (s *Settings) kongNumbers() (major, minor int) {
	_, _ = fmt.Sscanf(s.KongVersion, "%d.%d", &major, &minor) // What does not parse counts as 0.
	return major, minor
}

// KongSchemas returns the schemas of the Kong that the settings name: given, on top of those that are built in for it.
func (s *Settings) KongSchemas(given kong.Schemas) kong.Schemas {
	if s.Enterprise() && s.KnowsVersions() {
		return given.Enterprise(s.kongNumbers())
	}
	return given
}

// HasBuiltInSchemas reports whether Kong is the one whose schemas are built in: open-source 3.9.
func (s *Settings) HasBuiltInSchemas() bool {
	return !s.Enterprise() && s.KongAtLeast(3, 9) && !s.KongAtLeast(3, 10)
}

// SelectorFor returns the labels that select a Secret or a ConfigMap. It is empty for any other kind.
func (s *Settings) SelectorFor(kind string) labels.Set {
	selector := map[string]string{"Secret": s.SecretLabelSelector, "ConfigMap": s.ConfigMapLabelSelector}[kind]
	set := labels.Set{}
	for label := range strings.FieldsFuncSeq(selector, func(r rune) bool { return r == ',' }) {
		key, value, hasValue := strings.Cut(label, "=")
		if !hasValue {
			value = "true"
		}
		set[key] = value
	}
	return set
}

// Watches reports whether the controller sees a namespace.
// It always sees cluster-scoped objects, and its publish Service's.
func (s *Settings) Watches(namespace string) bool {
	return len(s.WatchNamespaces) == 0 || namespace == "" || slices.Contains(s.WatchNamespaces, namespace) ||
		strings.HasPrefix(s.PublishService, namespace+"/")
}
