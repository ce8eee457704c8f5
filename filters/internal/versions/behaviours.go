package versions

// A Behaviour is a way in which some releases translate otherwise than [Reference] does.
type Behaviour int

// The behaviours. [Table] says what each means.
const (
	BothProtocols Behaviour = iota
	ExpressionProtocols
	DefaultBackendProtocols
	RewriteReplacesExpression
	UnknownFiltersIgnored
	StreamTermination
	NoPluginIDs
	NullsDropped
	AutoFieldsNull
	JSONObjectsLost
	CertificatesUntagged
	SNIsUnlinked
	ProgrammedListenersOnly
	CertificateGrantsUnchecked
	CAChainsKept
	DuplicateCAsKept
	ThresholdIgnored
	FallbackCookieIgnored
	NoStickySessions
	NoDraining
	ManagesGateways
	UnprogrammedListenersToo
	LabelledSecretsOnly
	NoLegacyKinds
	TLSRoutesStable
	WildcardSNIs
	StrandedHostsInvalid
	RepeatedHeadersSkipped
	OwnListenerRules
	NoTLSRoutes
	NoGRPCOrPortRoutes
	AllListenersOrNone
	PortRoutesStable
	MatchesRanked
	EmptyRulesAnswer500
	ServicePerTimeout
	GRPCMatchesExact
)

// firstRevised is the first behaviour that came with revision 1 of the settings.
const firstRevised = OwnListenerRules

// A Row describes a behaviour.
type Row struct {
	Name string
	// In lists the releases that have it, each as a line such as 3.4, or as patches of one: 3.4.12, 3.4.0-13.
	// Those of Kong Operator start with 2.
	In  string
	Doc string
}

// Table has a row for each change to the config from controller 3.4.0 and Kong Operator 2.0.0 on.
var Table = [...]Row{
	BothProtocols: {
		"both-protocols", "3.4.0-13 3.5.0-6 2.0 2.1.0-5",
		"Routes of Ingresses and HTTPRoutes take http and https, whatever their listeners. " +
			"Under the expressions router they name no protocols",
	},
	ExpressionProtocols: {
		"expression-protocols", "3.4.12-13 3.5.5-6 2.0.8-11 2.1.3-5",
		"Under the expressions router they name http and https too, and so do those of GRPCRoutes",
	},
	DefaultBackendProtocols: {
		"default-backend-protocols", "2.1.6-9 2.2 2.3",
		"The default backend's route takes http and https, not Kong's default",
	},
	RewriteReplacesExpression: {
		"rewrite-replaces-expression", "3.4.0-3",
		"Under the expressions router, a rule that rewrites a prefix matches on its path alone",
	},
	UnknownFiltersIgnored: {
		"unknown-filters-ignored", "3.4.0-4",
		"An HTTPRoute's filter of a newer type, such as CORS, is ignored, and the rule is kept",
	},
	StreamTermination: {
		"stream-termination", "3.4.0-8 3.5.0-1 2.0 2.1 2.2 2.3",
		"A TCP, UDP or TLS rule with no usable backend gets the plugin that answers 500",
	},
	NoPluginIDs: {
		"no-plugin-ids", "3.4.0-4",
		"Plugins get no ID",
	},
	NullsDropped: {
		"nulls-dropped", "3.4.0-9 3.5.0-2 2.0.0-4",
		"Null fields at the top of a plugin's config are left out, so Kong gives them their defaults",
	},
	AutoFieldsNull: {
		"auto-fields-null", "3.4.0-16 3.5.0-9 2.0 2.1 2.2 2.3",
		"A field of a plugin that Kong would generate is filled with null",
	},
	JSONObjectsLost: {
		"json-objects-lost", "3.4.0-18 3.5.0-11 2.0 2.1 2.2 2.3",
		"An object in a plugin's field of type json is replaced by the default",
	},
	CertificatesUntagged: {
		"certificates-untagged", "3.4.0-16 3.5.0-9 2.0 2.1.0-3",
		"Certificates have no tags",
	},
	SNIsUnlinked: {
		"snis-unlinked", "3.4.12 3.5.5 2.1.3",
		"An SNI does not name its certificate",
	},
	ProgrammedListenersOnly: {
		"programmed-listeners-only", "3.4.0-8 3.5.0-1",
		"A listener of a managed Gateway brings its certificate only while it is programmed",
	},
	CertificateGrantsUnchecked: {
		"certificate-grants-unchecked", "3.4.0-13 3.5.0-6 2.0 2.1 2.2 2.3",
		"Translation takes a listener's certificate from another namespace without looking for a ReferenceGrant",
	},
	CAChainsKept: {
		"ca-chains-kept", "3.4.0-9 3.5.0-2 2.0.0-5",
		"A CA certificate is posted as it is written, with whatever follows it",
	},
	DuplicateCAsKept: {
		"duplicate-cas-kept", "3.4.0-17 3.5.0-10 2.0.0-10 2.1.0-8 2.2.0-2",
		"CA certificates with one ID are all posted",
	},
	ThresholdIgnored: {
		"threshold-ignored", "3.4.0-9 3.5.0-2 2.0.0-5",
		"A KongUpstreamPolicy's healthchecks.threshold is ignored",
	},
	FallbackCookieIgnored: {
		"fallback-cookie-ignored", "3.4.0-7",
		"The cookie of a KongUpstreamPolicy's hashOnFallback is ignored",
	},
	NoStickySessions: {
		"no-sticky-sessions", "3.4",
		"A KongUpstreamPolicy's stickySessions is ignored",
	},
	NoDraining: {
		"no-draining", "3.4",
		"There is no drain support",
	},
	ManagesGateways: {
		"manages-gateways", "2.0 2.1 2.2 2.3",
		"A Gateway is accepted though its class is not marked as unmanaged, and gets a Service with its ports",
	},
	UnprogrammedListenersToo: {
		"unprogrammed-listeners-too", "2.0 2.1 2.2 2.3",
		"Any listener brings its certificate, programmed or not",
	},
	LabelledSecretsOnly: {
		"labelled-secrets-only", "2.0 2.1 2.2 2.3",
		"A Secret or ConfigMap without its selector's label is never seen, even if something refers to it",
	},
	NoLegacyKinds: {
		"no-legacy-kinds", "2.0 2.1 2.2 2.3",
		"There is no KongIngress, TCPIngress or UDPIngress",
	},
	TLSRoutesStable: {
		"tlsroutes-stable", "2.2 2.3",
		"A TLSRoute needs no feature gate and no passthrough, and takes its hostnames from its listeners",
	},
	WildcardSNIs: {
		"wildcard-snis", "2.2 2.3",
		"A server name may have a wildcard",
	},
	StrandedHostsInvalid: {
		"stranded-hosts-invalid", "2.2 2.3",
		"The host of a service with no usable backend ends in .invalid",
	},
	RepeatedHeadersSkipped: {
		"repeated-headers-skipped", "2.2.1-3 2.3",
		"Of the matches on one header, only the first counts",
	},
	OwnListenerRules: {
		"own-listener-rules", "2.0 2.1 2.2 2.3",
		"A listener takes only one certificate and the route kinds of its protocol, and shares no hostname",
	},
	NoTLSRoutes: {
		"no-tlsroutes", "2.0 2.1",
		"There are no TLS listeners, and so no TLSRoutes",
	},
	NoGRPCOrPortRoutes: {
		"no-grpc-or-port-routes", "2.0 2.1 2.2",
		"There are no TCP or UDP listeners, and no listener accepts a GRPCRoute",
	},
	AllListenersOrNone: {
		"all-listeners-or-none", "2.0 2.1 2.2",
		"A listener with an unsupported protocol or a conflict keeps the whole Gateway from being accepted",
	},
	PortRoutesStable: {
		"port-routes-stable", "2.3",
		"A TCPRoute or UDPRoute needs no feature gate, and only the oldest one on a listener gets its port",
	},
	MatchesRanked: {
		"matches-ranked", "2.3",
		"Under the traditional routers, an HTTPRoute's matches get a regex_priority in the order of Gateway API",
	},
	EmptyRulesAnswer500: {
		"empty-rules-answer-500", "2.3",
		"A rule with no backendRefs gets the plugin that answers 500, and a rule that redirects never does",
	},
	ServicePerTimeout: {
		"service-per-timeout", "2.3",
		"Rules with the same backends and different timeouts get a service each, and a timeout of 0 is the longest",
	},
	GRPCMatchesExact: {
		"grpc-matches-exact", "2.3",
		"An Exact gRPC method is no prefix or pattern. Under the expressions router, a GRPCRoute with no hostnames " +
			"takes its listeners'",
	},
}
